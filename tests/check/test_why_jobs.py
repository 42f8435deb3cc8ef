"""`why` on dumps: public reports, jobs that are not idle, users, and the ways to write a job's id."""

import json
from pathlib import Path

import pytest

from htcondor_exporter import cli
from tests.check.ads import NOW
from tests.check.test_waiting import idle, machine, run  # noqa: F401

CASES = Path(__file__).parent / "cases"
ON_A_SLOT = {"RemoteHost": "slot1@a.test"}


@pytest.mark.parametrize(
    ("case", "reason", "words"),
    [
        ("stock-25-12-unknown", "busy", "3 machines would fit it if drained"),
        ("own-clause-excludes-wanted-site", "refused_by_machines", 'its DESIRED_Sites is "T3_Home"'),
        ("own-clause-excludes-wanted-site", "refused_by_machines", '"volunteer@example.org"` excludes the 3 machines'),
        ("scheduler-job-never-starts", "refused_by_schedd", "can never start: a job of the scheduler universe"),
        ("no-common-protocol", "no_common_protocol", "2 machines that would take it now have only IPv6, and its sch"),
    ],
)
def test_public_reports(capsys, case, reason, words):
    dumps = ["--format=json", "--from", *(str(CASES / case / name) for name in ("status.txt", "queue.txt"))]
    cli.main(["why", "1.0", *dumps])
    told = json.loads(capsys.readouterr().out)
    assert (told["reason"], words in told["why"], told["fitting_now"]) == (reason, True, 0)
    cli.main(["check", *dumps])
    assert [wait["why"] for wait in json.loads(capsys.readouterr().out)["waiting"]] == [told["why"]]


@pytest.fixture
def why(run):  # noqa: F811
    return lambda *words, ads: json.loads(run("why", *words, "--format=json", ads=[machine("a"), *ads])[1])


@pytest.mark.parametrize(
    ("status", "attributes", "reason", "seconds", "words"),
    [
        (2, ON_A_SLOT | {"TransferringInput": False, "TransferQueued": True}, "running", 3600, "on slot1@a.test"),
        (2, ON_A_SLOT | {"JobCurrentReconnectAttempt": 2}, "running", 3600, "lost touch"),
        (2, {"TransferringInput": True, "TransferInStarted": NOW - 50}, "transferring", 50, "transfer of its input"),
        (6, {"TransferOutStarted": NOW - 7, "TransferInStarted": NOW - 50}, "transferring", 7, "of its output"),
        (
            2,
            {"TransferringOutput": True, "TransferQueued": True, "TransferOutQueued": NOW - 9},
            "transferring",
            9,
            "turn",
        ),
        (2, {"TransferringOutput": True}, "transferring", None, "its output"),
        (7, ON_A_SLOT | {"LastSuspensionTime": NOW - 60}, "suspended", 60, "condor_continue 1.0"),
        (7, {"LastSuspensionTime": NOW - 60}, "suspended", 60, "on no slot"),
        (5, {"HoldReasonCode": 1, "TransferringInput": True}, "held", 3600, "It waits for condor_release 1.0"),
        (5, {"HoldReasonCode": 16}, "held", 3600, "has sent all its input"),
        (5, {"HoldReasonCode": 13, "PeriodicRelease": True}, "held", 3600, "periodic_release"),
        (3, ON_A_SLOT, "removed", 3600, "to be stopped on slot1@a.test"),
        (3, {"LeaveJobInQueue": False}, "removed", 3600, "waits for the schedd"),
        (4, {"LeaveJobInQueue": True}, "completed", 3600, "leave_in_queue"),
        (99, {}, "unknown", None, "JobStatus"),
    ],
)
def test_a_job_that_is_not_idle_says_what_it_waits_for_and_since_when(why, status, attributes, reason, seconds, words):
    told = why("1.0", ads=[idle(1, JobStatus=status, **attributes)])
    assert (told["reason"], told["status_seconds"], told["waited_seconds"]) == (reason, seconds, None)
    assert words in f"{told['why']} {told['advice']}"


def test_a_shortage_is_an_object_in_the_json(capsys):
    cli.main(["why", "1.0", "--format=json", "--from", *map(str, (CASES / "stock-25-12-unknown").iterdir())])
    assert json.loads(capsys.readouterr().out)["shortage"] == {
        "resource": "cpus",
        "machines_if_drained": 3,
        "free_cpus": 0,
    }


@pytest.mark.parametrize("subject", ["3004", "3004.", "3004.0", "3004.000.000", "ap1.test#3004.0#1"])
def test_ways_to_write_a_job(why, subject):
    assert why(subject, ads=[idle(3004)])["job"] == "3004.0"


def test_an_address_is_no_job(why):
    assert why("10.0.0.0", ads=[idle(10)])["reason"] == "not_in_pool"


def test_a_users_jobs_are_summed_up(why, run):  # noqa: F811
    ads = [idle(cluster, RequestMemory=2**30, waited=60 * cluster) for cluster in (1, 2)]
    ads += [idle(cluster, JobStatus=2, **ON_A_SLOT) for cluster in (3, 4, 5)]
    ads += [idle(6, JobStatus=5, schedd="ap2.test"), idle(7, User="a@test"), idle(8, User="b@test", Owner="portal")]
    for words in (["someone"], ["--user", "SomeOne"], ["--user", "someone@test"]):
        told = why(*words, ads=ads)
        assert (told["reason"], told["why"]) == ("no_machine", "6 jobs: 2 no_machine, 1 held, 3 running.")
        assert [(alike["example"], alike["longest_seconds"]) for alike in told["jobs"]][:2] == [
            ("2.0", 120),
            ("6.0", 3600),
        ]
    assert why("someone", "--schedd", "ap2", ads=ads)["why"] == "1 job: 1 held."
    assert "2 no_machine on ap1.test; the oldest is 2.0, for 2m" in run("why", "someone", ads=[machine("a"), *ads])[1]
    assert (why("a", ads=ads)["machine"], why("--user", "a", ads=ads)["why"]) == ("a.test", "1 job: 1 unexplained.")
    assert (why("nobody", ads=ads)["reason"], why("--user", "nobody", ads=ads)["reason"]) == ("not_in_pool", "no_jobs")
    assert run("why", "--user", " ", ads=ads)[::2] == (1, "htcondor-exporter: name a job, a machine or a user\n")
