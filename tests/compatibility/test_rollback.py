"""A site can go back to either release: they read all that this code can store."""

import sqlite3
from contextlib import closing

import msgspec
import pytest
from msgspec import inspect

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.model.history import Episode
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore
from tests.compatibility import read_by_0_1_0, read_by_0_2_0
from tests.compatibility.shapes import example
from tests.store.host import Host

CHOICES = range(40)
SHARED_MEMORIES = [declared for declared in signals.MEMORIES if declared.name in read_by_0_2_0.MEMORIES]


def rows_of(path, query):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        return db.execute(query).fetchall()


@pytest.mark.parametrize("release", [read_by_0_1_0, read_by_0_2_0], ids=["0.1.0", "0.2.0"])
def test_it_reads_whatever_a_roster_can_hold(tmp_path, release):
    store = RosterStore(tmp_path / "roster.sqlite")
    for choice in CHOICES:
        store.write(example(inspect.type_info(Roster), choice), (), 0)
        assert rows_of(store.path, "SELECT name FROM forget_requests") == []
        rows = rows_of(store.path, "SELECT kind, json FROM entries")
        assert {kind for kind, _ in rows} == release.KINDS.keys()
        for kind, entry in rows:
            msgspec.json.decode(entry, type=release.KINDS[kind])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        pytest.param(WordedFinding, read_by_0_2_0.Finding, id="finding"),
        pytest.param(Episode, read_by_0_2_0.Episode, id="episode"),
        *(pytest.param(kept.type, read_by_0_2_0.MEMORIES[kept.name], id=kept.name) for kept in SHARED_MEMORIES),
    ],
)
def test_each_value_is_read_both_ways_between_0_2_0_and_this_code(written, read):
    """A memory that cannot keep its shape must take a new name."""
    for writer, reader in ((written, read), (read, written)):
        for choice in CHOICES:
            stored = msgspec.msgpack.encode(example(inspect.type_info(writer), choice))
            # That reason goes into a memory of its own, which has the same type; test_wasted.py shows it.
            stored = stored.replace(b"drained", b"evicted")
            again = msgspec.msgpack.encode(msgspec.msgpack.decode(stored, type=reader))
            if writer is read:
                assert msgspec.msgpack.decode(again, type=read) == msgspec.msgpack.decode(stored, type=read)


@pytest.mark.parametrize("clock_error", [0, 7200, -7200])
def test_0_2_0_finds_its_alerts_windows_and_history_by_the_wall_clock(tmp_path, monkeypatch, capsys, clock_error):
    """It knows no stamps, and drops findings that are from the future or two hours old."""
    host = Host(tmp_path, monkeypatch, capsys)
    host.clock_error = clock_error
    host.start()
    host.watch(7)
    host.nodes[0].lose_power()
    host.run("maintenance", "add", "node1", "--for=1h", "--reason=a new disk")
    host.clock_error = 0
    host.watch(30)
    roster = roster_path(host.config)
    history = roster.with_suffix(".history")

    stored = msgspec.msgpack.decode(roster.with_suffix(".findings").read_bytes(), type=read_by_0_2_0.FindingsFile)
    [finding] = stored.tracked.findings
    assert (finding.alert, finding.machine, finding.pending) == ("HTCondorMachineMissing", "node0.test", False)
    assert stored.tracked.at == host.now
    assert msgspec.msgpack.decode(stored.remembered["outages"], type=read_by_0_2_0.Outages).at == host.now

    windows = msgspec.convert(rows_of(roster, "SELECT * FROM windows"), list[read_by_0_2_0.WINDOW])
    assert [window[:3] for window in windows] == [("node1.test", host.now - 1800, host.now + 1800)]

    episodes = msgspec.convert(rows_of(history, "SELECT * FROM episodes"), list[read_by_0_2_0.Episode])
    assert {episode.kind for episode in episodes} == {"outage", "maintenance", "finding"}
    assert {len(row) for row in rows_of(history, "SELECT * FROM episodes")} == {12}  # it inserts by position
    assert msgspec.convert(rows_of(history, "SELECT * FROM totals"), list[read_by_0_2_0.TOTAL])
    assert rows_of(history, "SELECT * FROM watched") == [(host.now - 36 * 60, host.now)]
    assert rows_of(history, "SELECT * FROM written") == [(host.now,)]


@pytest.mark.parametrize(
    ("pool", "name"),
    [
        ("CM.example.org:9618", "roster-cm.example.org-79a1c30c.sqlite"),
        ("cm2.example.org,[fd00::1]:9619", "roster-_fd00__1__9619-d1e7b31b.sqlite"),
    ],
)
def test_a_roster_keeps_its_name(tmp_path, pool, name):
    assert roster_path(Config(pool=pool, state_dir=tmp_path)).name == name
