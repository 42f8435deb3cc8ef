import contextlib
import os
import resource
import sqlite3
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import KnownSchedd, Record, Retirement, Roster
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore
from htcondor_exporter.store.roster_file import FORMAT_VERSION

SMALL = Roster(machines={"a": Record(slots=2)}, collectors={"cm1": 1.0})
LARGE = Roster(machines={f"node{number}": Record(address="x" * 100) for number in range(2000)})


@pytest.fixture
def store(tmp_path):
    store = RosterStore(tmp_path / "roster.sqlite")
    store.open(0)
    store.write(SMALL, (), 0)
    return store


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_format_1_can_be_opened_for_ever(tmp_path):
    """Never regenerate the fixture: it stands for the rosters that sites already have."""
    path = tmp_path / "roster.sqlite"
    run_sql(path, (Path(__file__).parent / "roster-format-1.sql").read_text())
    store = RosterStore(path)

    roster = store.open(0)

    assert roster.machines == {
        "new.test": Record(),
        "gpu1.test": Record(
            group="gpu",
            advertised_group="a100",
            listed=True,
            slots=2,
            cpus=48.5,
            run=1700000000,
            address="<192.0.2.1:9618?sock=startd_1_a>",
            master_address="<192.0.2.1:9618?sock=master_1_a>",
            heard=1700000100,
            heard_by=("cm.test",),
            status="missing",
            cause="startd_hung",
            away_since=1700000200,
            goodbye_until=1700001000,
            shut_down=True,
            short_since=1700000050,
            probe=ProbeResult.SILENT,
            probed=1700000900,
        ),
    }
    assert roster.retired == {"old.test": Retirement(1700000300, 1690000000)}
    location = ScheddLocation("submit.test", "<192.0.2.2:9618>", "25.0.3", 1700000400, 12)
    assert roster.schedds == {"submit.test": KnownSchedd(location, 1700000500)}
    assert roster.collectors == {"cm.test": 1700000600}
    assert roster.inventories == {"hosts.csv": (Host("gpu1.test", 2, 48, "gpu", "maintenance"), Host("new.test"))}
    assert store.forget_requests() == ("gone.test",)


records = st.builds(Record, group=st.text(), slots=st.integers(0, 999), heard=st.floats(0, 2e9))
rosters = st.builds(Roster, machines=st.dictionaries(st.sampled_from("abc") | st.text(), records, max_size=4))


@given(st.lists(rosters, max_size=3))
def test_what_was_last_written_is_read(tmp_path_factory, rosters):
    store = RosterStore(tmp_path_factory.mktemp("state") / "roster.sqlite")
    for roster in rosters:
        store.write(roster, (), 0)
        assert RosterStore(store.path).read() == roster


def test_reading_makes_no_file(tmp_path):
    store = RosterStore(tmp_path / "state" / "roster.sqlite")
    assert (store.read(), store.forget_requests(), list(tmp_path.iterdir())) == (Roster(), (), [])


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"hello" * 1000),
    "cut off": lambda path: os.truncate(path, 5000),
    "no table": lambda path: run_sql(path, "DROP TABLE entries"),
    "not JSON": lambda path: run_sql(path, "UPDATE entries SET json = '{'"),
    "not UTF-8": lambda path: run_sql(path, "UPDATE entries SET json = CAST(x'ff' AS TEXT)"),
    "wrong type": lambda path: run_sql(path, """UPDATE entries SET json = '{"slots": "two"}'"""),
    "unknown kind": lambda path: run_sql(path, "INSERT INTO entries VALUES ('ships', 'a', '1')"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_roster_is_set_aside_untouched(store, damage, caplog):
    damage(store.path)
    damaged = store.path.read_bytes()
    with pytest.raises(InputError, match="damaged"):
        RosterStore(store.path).read()

    assert RosterStore(store.path).open(123) == Roster()

    assert store.path.with_name("roster.sqlite.damaged-123").read_bytes() == damaged
    assert "roster.sqlite.damaged-123" in caplog.text


def test_a_second_damaged_roster_does_not_replace_the_first(store):
    for text in (b"first" * 100, b"second" * 100):
        store.path.write_bytes(text)
        store.open(123)
    assert {path.read_bytes()[:5] for path in store.path.parent.glob("*.damaged-*")} == {b"first", b"secon"}


@pytest.mark.parametrize("harm", [DAMAGE["not a database"], Path.unlink])
def test_a_roster_that_is_lost_while_serving_is_written_anew_in_full(store, harm):
    harm(store.path)
    store.write(SMALL, (), 1)
    assert RosterStore(store.path).read() == SMALL


def test_a_newer_format_is_refused_and_left_alone(store):
    run_sql(store.path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = store.path.read_bytes()

    for use in (store.read, lambda: store.open(0), lambda: store.write(LARGE, (), 0)):
        with pytest.raises(InputError, match="from a newer release"):
            use()

    assert [path.read_bytes() for path in store.path.parent.iterdir()] == [before]


def test_a_full_disk_loses_nothing_and_the_next_write_catches_up(store):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
    try:
        with pytest.raises(InputError, match="cannot be used"):
            store.write(LARGE, (), 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert RosterStore(store.path).read() == SMALL

    store.write(LARGE, (), 2)
    assert RosterStore(store.path).read() == LARGE


@contextlib.contextmanager
def without_privileges():
    """Root may write anywhere."""
    ids = os.getresuid()
    if os.geteuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(*ids)


@pytest.mark.parametrize("what", ["state folder", "roster"])
def test_a_read_only_roster_can_be_read_but_not_served(what):
    with without_privileges(), tempfile.TemporaryDirectory(dir="/tmp") as folder:
        store = RosterStore(Path(folder, "roster.sqlite"))
        store.write(SMALL, (), 0)
        (store.path if what == "roster" else store.path.parent).chmod(0o500)

        assert store.read() == SMALL
        with pytest.raises(InputError, match=f"the {what} cannot be written"):
            store.open(0)


def test_a_state_folder_that_is_a_file(store):
    with pytest.raises(InputError, match="the state folder cannot be made"):
        RosterStore(store.path / "roster.sqlite").open(0)


def test_a_request_to_forget_waits_until_it_has_been_taken_in(store):
    RosterStore(store.path).request_forgetting(["a"])
    taken = store.forget_requests()
    RosterStore(store.path).request_forgetting(["b"])

    store.write(Roster(), taken, 1)

    assert (taken, store.forget_requests()) == (("a",), ("b",))


def test_pools_never_share_a_roster_and_a_pool_keeps_its_own(tmp_path):
    def path(pool):
        return roster_path(Config(pool=pool, state_dir=tmp_path))

    assert path("CM1.:9618") == path("cm1") != path("cm1:9619")
    assert path("cm1,cm2") == path("cm2,cm1")
    RosterStore(path("cm1")).write(SMALL, (), 0)
    assert path("cm0,cm1") == path("cm1") != path("other")


def test_the_state_folder_is_systemds_else_the_users(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    monkeypatch.setenv("STATE_DIRECTORY", "/first:/second")
    assert roster_path(Config(pool="cm")).parent == Path("/first")
    monkeypatch.delenv("STATE_DIRECTORY")
    assert roster_path(Config(pool="cm")).parent == Path("/xdg/htcondor-exporter")
