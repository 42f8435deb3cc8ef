"""`why MACHINE` on dumps."""

import io
import json

import pytest

from htcondor_exporter import cli
from tests.check.ads import NOW, job, long_form, slot
from tests.check.test_waiting import idle, machine

WELL = machine("a") + machine("b")
SILENT = machine("c", LastHeardFrom=NOW - 1200, MyCurrentTime=NOW - 1200)


@pytest.fixture
def why(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def why(name, ads, *flags, hosts=None):
        (tmp_path / "dump").write_text(ads)
        if hosts:
            (tmp_path / "hosts").write_text(hosts)
        assert cli.main(["why", name, *flags, *(["--inventory=hosts"] if hosts else []), "--from", "dump"]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--format=json" in flags else out

    return why


def alerts(answer):
    return [finding["alert"] for finding in answer["findings"]]


def test_a_sound_machine_is_not_given_the_findings_of_others(why):
    answer = why("a", WELL + SILENT + idle(1), "--format=json")
    assert (answer["reason"], answer["findings"], answer["notes"], answer["gaps"]) == ("unexplained", [], [], [])
    assert why("a", WELL + SILENT + idle(1)).startswith("a.test: unexplained\n")


def test_a_silent_machine(why):
    answer = why("c", WELL + SILENT, "--format=json")
    assert (answer["reason"], answer["advice"], alerts(answer)) == ("away", "", ["HTCondorMachineAdStale"])


def test_a_missing_machine_is_known_by_its_short_name(why):
    text = why("gone", WELL, hosts="a.test\nb.test\ngone.test\n")
    assert text.startswith("WARNING gone.test\n  HTCondorMachineMissing: gone.test is missing")
    assert text.endswith("gone.test: not_in_pool\n  The collector has no slot of it.\n")


def test_a_machine_in_maintenance_and_an_unknown_one(why):
    hosts = "machine,status\na.test,\nb.test,\ngone.test,maintenance\n"
    assert why("gone", WELL, hosts=hosts).endswith("It is in maintenance: marked in the inventory.\n")
    assert "Check the name" in why("gnoe", WELL, hosts=hosts)


def test_a_machine_with_a_finding_is_not_said_to_be_just_waiting(why):
    stuck = long_form([slot("a", Name="slot2@a.test", State="Matched", EnteredCurrentState=NOW - 900)])
    answer = why("a", f"{WELL}{stuck}\n{idle(1)}", "--format=json")
    assert (answer["reason"], alerts(answer)) == ("unexplained", ["HTCondorSlotStuckMatched"])
    assert answer["why"] == "Idle jobs fit it. Its findings may be why they do not start there."


def test_a_faulty_inventory_costs_only_the_findings(why):
    text = why("a", WELL + idle(1), hosts="<html>")
    assert text.startswith("a.test: unexplained\n")
    assert "Caveats\n  - no machine is judged: hosts: is HTML" in text


def test_a_dump_on_standard_input_serves_both_parts(capsys, monkeypatch):
    ads = WELL + SILENT + long_form([job(5, "slot1@a.test", JobStatus=4)])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(ads.encode())))
    cli.main(["why", "c", "--format=json", "--from", "-"])
    answer = json.loads(capsys.readouterr().out)
    assert (answer["reason"], alerts(answer)) == ("away", ["HTCondorMachineAdStale"])
