import json

import pytest
from msgspec.structs import replace

from htcondor_exporter import cli, clock
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.roster import KnownSchedd, Record, Roster
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore

GONE = Record(group="Labs", slots=2, cpus=2, status="missing", cause="startd_down")


def make_store(folder, pool):
    heard = round(clock.now()) - 7200
    machines = {f"lab{number:02}.a.test": replace(GONE, heard=heard) for number in range(1, 5)}
    machines |= {"twin.a.test": Record(heard=heard), "twin.b.test": Record(heard=heard)}
    machines |= {"new\x1b": Record(listed=True, status="missing", cause="never_seen")}
    schedds = {"Jobs@ap.test": KnownSchedd(ScheddLocation("Jobs@ap.test", "<192.0.2.1:9618>", ""), heard)}
    store = RosterStore(roster_path(Config(pool=pool, state_dir=folder)))
    store.write(
        Roster(machines, schedds=schedds, collectors={pool: heard}, negotiators={"match.test": heard}), (), heard
    )
    return store


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path, "cm.test")


@pytest.fixture
def roster(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("htcondor_exporter.sources.condor.configured_collectors", lambda: "")
    return lambda *words: (cli.main(["roster", *words, "--state.dir", str(tmp_path)]), *capsys.readouterr())


def test_the_table(store, roster):
    code, out, _ = roster("list")
    rows = [" ".join(line.split()) for line in out.splitlines()]
    assert code == 0
    assert rows[1].startswith("lab01.a.test machine Labs missing startd_down 2 2 2h")
    assert rows[5] == r"new\x1b machine default missing never_seen - - never inventory"
    assert rows[-1] == "7 machines (5 missing, 2 present), 1 schedd, 1 negotiator, 1 collector"


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["LAB[01,03-99]"], ["lab01.a.test", "lab03.a.test", "lab04.a.test"]),
        (["lab02.a.test.,jobs@ap.test", "cm.test"], ["lab02.a.test", "Jobs@ap.test", "cm.test"]),
        (["LAB0*"], ["lab01.a.test", "lab02.a.test", "lab03.a.test", "lab04.a.test"]),
        (["l?b0[2-3]", "*.b.test"], ["lab02.a.test", "lab03.a.test", "twin.b.test"]),
        (["twin*,jobs@*"], ["twin.a.test", "twin.b.test", "Jobs@ap.test"]),
        (["--status", "present"], ["twin.a.test", "twin.b.test"]),
        (["--group", "labs", "lab01", "twin.a.test"], ["lab01.a.test"]),
        (["--cause", "never_seen"], ["new\x1b"]),
        (["--status", "offline"], []),
    ],
)
def test_selecting(store, roster, words, names):
    assert [entry["name"] for entry in json.loads(roster("list", "--format", "json", *words)[1])] == names


def test_forgetting_shows_at_once_and_leaves_the_entries_to_the_exporter(store, roster):
    before = store.read()
    code, out, err = roster("forget", "lab[01-03]", "jobs@ap.test")
    assert (code, err) == (0, "")
    assert out.startswith("Forgot 3 machines (lab[01-03].a.test) and 1 schedd (Jobs@ap.test).")
    assert roster("list", "--group", "labs", "--format", "names")[1] == "lab04.a.test\n"
    assert set(store.forget_requests()) == {"lab01.a.test", "lab02.a.test", "lab03.a.test", "Jobs@ap.test"}
    assert store.read() == before


def test_forgetting_a_negotiator(store, roster):
    assert roster("forget", "match")[1].startswith("Forgot 1 negotiator (match.test).")
    assert "negotiator" not in roster("list")[1]


def test_it_warns_of_what_will_come_back(store, roster):
    code, _, err = roster("forget", "--group", "default")
    assert code == 0
    assert r"the inventory will bring back 1 machine (new\x1b)" in err
    assert "2 machines (twin.a.test twin.b.test) will be learned again" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the machines"),
        ([""], "nothing matches"),
        (["lab01", "lab1"], "lab1: matches nothing"),
        (["lab01", "ab*"], "ab*: matches nothing"),
        (["lab[01-*"], "brackets"),
        (["twin"], "could be twin.a.test or twin.b.test"),
        (["lab[01-"], "brackets"),
        (["lab[1-999999999]"], "more than"),
        (["--group", "lab"], "it has Labs, default"),
        (["--status", "offline"], "nothing matches"),
        (["cm.test"], "a collector"),
        (["lab01", "--pool", "other.test"], "no roster of that pool; choose with --pool cm.test"),
    ],
)
def test_a_mistake_forgets_nothing(store, roster, words, message):
    code, out, err = roster("forget", *words)
    assert (code, out, err.count("\n"), store.forget_requests()) == (1, "", 1, ())
    assert message in err


def test_with_no_roster_or_several(roster, tmp_path):
    assert "there is no roster here" in roster("forget", "lab01")[2]
    assert not list(tmp_path.iterdir())
    first, second = make_store(tmp_path, "a.test"), make_store(tmp_path, "b.test")
    assert "choose with --pool a.test or --pool b.test" in roster("list")[2]
    assert roster("forget", "lab01", "--pool", "b.test")[0] == 0
    assert (first.forget_requests(), second.forget_requests()) == ((), ("lab01.a.test",))
