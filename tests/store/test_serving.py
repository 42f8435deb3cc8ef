"""A pool keeps its roster, and a roster has one exporter."""

import shutil
import socket
import sqlite3
from contextlib import closing

import pytest

from htcondor_exporter import cli
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.roster import Record, Roster
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store import lock
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.serving import ServedRoster

HOSTS = {"cm": "192.0.2.1", "cm.test": "192.0.2.1", "alias.test": "192.0.2.1", "other.test": "192.0.2.2"}


def machines(numbers, network="10.0.0"):
    return {f"node{number}": Record(heard=1, address=f"<{network}.{number}:9618>") for number in numbers}


KNOWN = Roster(machines(range(10)), collectors={"cm.test": 1})


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts beside the roster of cm.test, whose exporter has ended."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, port, type: resolve(HOSTS.get(host, host), port, flags=socket.AI_NUMERICHOST),
    )
    monkeypatch.setattr(lock, "_TRIES", 1)

    def serve(pool):
        return ServedRoster(Config(pool=pool, state_dir=tmp_path), first_start=True)

    serve("cm.test").save(Memory(KNOWN), ())
    return serve


@pytest.mark.parametrize("pool", ["192.0.2.1", "192.0.2.1:9618", "cm", "alias.test?sock=collector", "other.test,cm"])
def test_another_spelling_of_the_collector(serve, pool, caplog):
    assert serve(pool).opened == KNOWN
    assert not caplog.messages


@pytest.mark.parametrize("pool", ["other.test", "cm.test:9619", "cm.test?sock=second", "unknown.test"])
def test_another_pool_starts_afresh_and_says_so(serve, pool, caplog):
    served = serve(pool)
    assert served.opened == Roster()
    assert "beside that of --pool cm.test" in caplog.text
    assert not served.recognises(Roster(machines(range(10), network="10.0.1")))
    assert not served.recognises(KNOWN), "only its first machines tell"


def test_a_pool_whose_collector_has_moved_is_known_by_its_startds(serve, tmp_path):
    served = serve("other.test")
    assert not served.recognises(Roster())

    assert served.recognises(Roster(machines(range(7, 11))))

    assert served.opened == KNOWN
    assert list(tmp_path.glob("roster-other*")) == []


def test_a_roster_that_is_being_served_is_not_taken(serve):
    first = serve("cm.test")
    for pool in ("cm.test", "192.0.2.1"):
        with pytest.raises(InputError, match="another exporter is serving"):
            serve(pool)
    assert not serve("other.test").recognises(KNOWN)
    del first
    assert serve("cm.test").opened == KNOWN


def test_a_crash_in_the_middle_of_a_write(serve, tmp_path, tmp_path_factory, capsys):
    path, crashed = roster_path(Config(pool="cm.test", state_dir=tmp_path)), tmp_path_factory.mktemp("crashed")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA cache_size = 1")  # so that half of it reaches the file
        db.execute("DELETE FROM entries")
        db.executemany("INSERT INTO entries VALUES ('machines', ?, ?)", ((n, "x" * 4000) for n in range(100)))
        shutil.copytree(tmp_path, crashed, dirs_exist_ok=True)
    left = {file: file.read_bytes() for file in crashed.iterdir()}
    assert any(file.name.endswith("-journal") for file in left)

    assert cli.main(["roster", "list", "--format=names", "--state.dir", str(crashed)]) == 0
    assert capsys.readouterr().out.split() == [*KNOWN.machines]
    assert {file: file.read_bytes() for file in crashed.iterdir()} == left

    assert ServedRoster(Config(pool="added.test,cm.test", state_dir=crashed), first_start=True).opened == KNOWN
