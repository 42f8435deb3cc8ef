import json
import time

import pytest

from htcondor_exporter import cli
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.roster import KnownSchedd, Record, Roster
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore

SCHEDDS = ("a@ap.test", "b@ap.test", "node1", "Big Queue@ap2.test")
COLLECTORS = ("cm.test:9618", "cm.test:9619", "[2001:db8::1]:9618")
WINDOW = ("--for=1h", "--reason=upgrade")


@pytest.fixture
def run(tmp_path, capsys):
    now = time.time()
    roster = Roster(
        machines={"node1.test": Record(), "node2.test": Record(group="gpu")},
        schedds={name: KnownSchedd(ScheddLocation(name, "<192.0.2.1:9618>", ""), now) for name in SCHEDDS},
        collectors=dict.fromkeys(COLLECTORS, now),
        negotiators={"cm.test": now},
    )
    path = roster_path(Config(pool="cm.test", state_dir=tmp_path))
    path.parent.mkdir(exist_ok=True, parents=True)
    RosterStore(path).write(roster, (), now)

    def run(*words, code=0):
        ended = cli.main([*words, "--state.dir", str(tmp_path)])
        out, err = capsys.readouterr()
        assert bool(ended) == bool(code), err
        return out + err

    return run


def listed(run, *words):
    return {
        entry["machine"]: entry["daemons"] for entry in json.loads(run("maintenance", "list", *words, "--format=json"))
    }


def test_every_name_in_the_roster_can_be_added_listed_and_ended(run):
    names = [entry["name"] for entry in json.loads(run("roster", "list", "--format=json"))]
    assert len(names) == 10
    for name in names:
        run("maintenance", "add", name, *WINDOW)
        assert len(listed(run)) == 1 and listed(run, name) == listed(run)
        assert "upgrade" in run("maintenance", "list")
        run("maintenance", "end", name)
        assert not listed(run)


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        (["A@AP.test"], {"a@ap.test": ["schedd"]}),
        (["a@ap"], {"a@ap.test": ["schedd"]}),
        (["ap", "a@ap.test"], {"ap.test": ["schedd"]}),
        (["cm.test:9619"], {"cm.test:9619": ["collector"]}),
        (["cm"], {"cm.test": ["collector", "negotiator"]}),
        (["node1"], {"node1.test": ["schedd"]}),
        (["--group=gpu"], {"node2.test": []}),
    ],
)
def test_what_a_name_stands_for(run, words, stored):
    run("maintenance", "add", *words, *WINDOW)
    assert listed(run) == stored


def test_adding_a_host_says_all_that_is_on_it(run):
    assert "1 machine (node1.test), 1 schedd (node1)." in run("maintenance", "add", "node1", *WINDOW)


def test_ending_a_host_ends_its_daemons_windows_but_not_the_other_way_round(run):
    run("maintenance", "add", "a@ap.test", *WINDOW)
    run("maintenance", "add", "ap", *WINDOW)
    assert listed(run, "b@ap.test") == {"ap.test": ["schedd"]}
    assert "the whole host ap.test has a window" in run("maintenance", "end", "b@ap.test", code=1)
    run("maintenance", "end", "ap")
    assert not listed(run)


def test_the_configs_marks_are_listed_and_cannot_be_ended(run, tmp_path):
    (config := tmp_path / "config.yml").write_text("maintenance: [cm, a@ap.test]")
    assert listed(run, f"--config.file={config}").keys() == {"cm.test", "cm.test:9618", "cm.test:9619", "a@ap.test"}
    assert "end that there" in run("maintenance", "end", "a@ap.test", f"--config.file={config}", code=1)


def test_a_name_that_matches_nothing_changes_nothing(run):
    assert "matches nothing" in run("maintenance", "add", "a@ap.test", "c@ap.test", *WINDOW, code=1)
    assert not listed(run)
