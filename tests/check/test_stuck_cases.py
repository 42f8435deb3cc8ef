"""Dumps of pools whose slots are claimed, and do no work."""

from tests.check.ads import NOW, WELL, claim, job, slot
from tests.check.test_cases import JSON, files


def test_a_wedged_transfer_queue_is_judged_by_age(check):
    done = check(*JSON, "--from", *files("transfer-queue-wedged"))
    [finding] = done.json["findings"]
    assert (done.code, finding["alert"], finding["schedd"]) == (1, "HTCondorTransfersStuck", "ap.example.org")
    assert finding["unconfirmed"]
    assert finding["evidence"][:2] == [
        "it keeps 8 jobs and 8 CPUs waiting",
        "job 101.0 has held a place for 6h, for its output, on slot1_1@wn1.example.org",
    ]


def test_jobs_that_are_suspended_on_no_slot_are_a_note(check):
    done = check(*JSON, "--from", *files("suspended-with-no-slot"))
    [note] = done.json["notes"]
    assert (done.code, note["summary"]) == (0, "3 jobs of ap.example.org have been suspended on no slot for up to 5d")
    assert note["evidence"] == [f"job 1.{proc} for 5d" for proc in range(3)]


def test_a_removed_job_that_keeps_its_slot(check):
    removed = job(7, "slot1@ep3.test", JobStatus=3, EnteredCurrentStatus=NOW - 3600)
    held = slot("ep3", State="Claimed", Activity="Busy", PublicClaimId=claim(7), GlobalJobId=removed["GlobalJobId"])
    done = check(*JSON, "--from", [*WELL, held], [removed])
    assert (done.code, done.alerts) == (1, [("SlotStuck", "ep3.test")])
