"""Each command, and the pages' search, reads dates and names in the same way."""

import json

import pytest

from htcondor_exporter import cli
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.store.history import history_database, history_path
from htcondor_exporter.web import selection
from htcondor_exporter.web.catalog import Catalog
from htcondor_exporter.web.rows import Row
from tests.commands.test_roster import make_store

pytestmark = pytest.mark.usefixtures("in_berlin")


@pytest.fixture
def store(tmp_path):
    store = make_store(tmp_path, "cm.test")
    with history_database(history_path(store.path)).writing():
        pass
    return store


@pytest.fixture
def run(store, capsys):
    def run(*words):
        code = cli.main([*words, "--state.dir", str(store.path.parent)])
        out, err = capsys.readouterr()
        return err if code else out

    return run


def search(names, text):
    rows = [Row(machine=name, group="default", status="present", state="present") for name in names]
    return [row.machine for row in selection.select(Catalog(rows), {"q": text}).rows]


def test_a_report_takes_whole_local_days_and_prints_their_zone(run):
    days = ("--since", "2024-03-30", "--until", "31.03.2024")
    assert run("report", *days).startswith("From 2024-03-30 00:00 CET to 2024-04-01 00:00 CEST\n")
    report = json.loads(run("report", "--format=json", *days))
    assert (report["since"], report["until"]) == ("2024-03-29T23:00:00Z", "2024-03-31T22:00:00Z")
    assert "to 2024-03-31 00:00 CET" in run("report", "--since=2024-03-30", "--until=2024-03-30")


def test_a_window_starts_at_a_local_time(run):
    added = run("maintenance", "add", "lab0*", "--start", "11/20/2126 2:30 PM", "--for=4h", "--reason=a switch")
    assert "from 2126-11-20 14:30 CET until 2126-11-20 18:30 CET: 4 machines" in added
    assert "2126-11-20 14:30 CET  2126-11-20 18:30 CET" in run("maintenance", "list")
    assert json.loads(run("maintenance", "list", "--format=json"))[0]["start"] == "2126-11-20T13:30:00Z"
    assert "of 2 machines (lab[01-02].a.test)" in run("maintenance", "end", "l?b0[1-2]")


@pytest.mark.parametrize("flag", [["report", "--since"], ["report", "--until"], ["maintenance", "add", "--start"]])
@pytest.mark.parametrize(("text", "why"), [("01/02/2024", "could be"), ("1900-01-01", "between 1970 and 2242")])
def test_a_doubtful_date_is_refused(run, flag, text, why):
    assert why in run(*flag, text)


@pytest.mark.parametrize("pattern", ["lab0*", "LAB0?", "*.b.test", "l*0[2-3]", "lab[01-02]", "twin.?.test"])
def test_a_pattern_means_what_it_does_in_the_config(run, store, pattern):
    machines = sorted(store.read().machines)
    meant = list(filter(Pattern.parse(pattern).matches, machines))
    assert 0 < len(meant) < len(machines)
    assert run("roster", "list", "--format=names", pattern).split() == meant
    assert search(machines, pattern) == meant
    assert run("report", pattern).startswith("From")
    run("maintenance", "add", pattern, "--for=1h", "--reason=a switch")
    assert run("maintenance", "list", "--format=names").split() == meant


@pytest.mark.parametrize("text", ["ab*", "lab[0*", "lab[1-2000]*", "x[1-600]* lab[1-600]*"])
def test_a_search_for_part_of_a_name_or_for_too_many_wildcards_finds_nothing(text):
    assert search(["lab1.test"], text) == []
