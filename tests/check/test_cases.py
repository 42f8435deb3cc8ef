"""Small dumps, made up after public reports and what real daemons send."""

from pathlib import Path

import pytest

from tests.check.ads import NOW, WELL, job, master

CASES = Path(__file__).with_name("cases")
JSON = ("--format", "json")


def files(case):
    return sorted((CASES / case).glob("*.txt"))


def test_the_masters_of_pilots_are_not_missing_machines(check):
    done = check(*JSON, "--from", *files("container-pilot-masters"))
    assert (done.code, done.alerts) == (0, [])


@pytest.mark.parametrize("skew", [0, 3600, -3600])
@pytest.mark.parametrize(("running_for", "alerts"), [(5, []), (3600, [("MachineMissing", "ep3.test")])])
def test_a_startd_that_has_just_begun_gets_its_grace(check, running_for, alerts, skew):
    new = master("ep3", MyCurrentTime=NOW + skew, STARTD_StartTime=NOW + skew - running_for)
    assert check(*JSON, "--from", [*WELL, new]).alerts == alerts


def test_a_master_that_has_not_yet_started_its_startd_gets_it_too(check):
    done = check("--from", [*WELL, master("ep3", STARTD_StartTime=0, DaemonStartTime=NOW - 1)])
    assert (done.code, "too early to tell" in done.out) == (0, True)


def test_jobs_that_ended_well_after_a_reconnect_accuse_nobody(check):
    ended = {"JobCurrentStartDate": NOW - 600, "ShadowBday": NOW - 70, "EpochWriteDate": NOW - 60, "ExitCode": 0}
    assert check(*JSON, "--from", WELL, [job(number, "slot1@ep1.test", **ended) for number in range(12)]).alerts == []


def test_dictionaries_printed_by_python_are_not_called_cut_off(check):
    done = check("--from", *files("python-repr"))
    assert done.code == 3
    assert "status.txt:1: Python's dictionaries are not a format that we read" in done.err
