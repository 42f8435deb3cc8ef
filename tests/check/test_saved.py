import gzip
import io
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.check.ads import NOW, WELL, claim, failed_epoch, job, long_form, master, slot

JSON = ("--format", "json")
TCP = "UPDATE_COLLECTOR_WITH_TCP = true"
SHARED = "slot1_1@ep3.test"
HUNG = [slot("ep3", age=20_220, State="Matched", EnteredCurrentState=NOW - 20_220)]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(host=None, *_, **__):
        if host != socket.gethostname():
            pytest.fail("a dump's hosts must be left alone")

    for name in "getaddrinfo", "socket":
        monkeypatch.setattr(socket, name, refuse)


def test_a_healthy_dump_says_what_it_lacks(check):
    done = check("--from", WELL)
    assert done.code == 0
    assert "Read 2 slots, as of 2027-01-15T08:00:00Z (the newest stamp)." in done.out
    assert "holds no queue" in done.out
    assert "missing ones may go unnoticed" in done.out


def test_an_empty_queue_is_fine_beside_slots_only(check):
    done = check("--from", WELL, [])
    assert (done.code, "holds no queue" in done.out, "dump2 holds no ads" in done.out) == (0, False, True)
    done = check("--from", [], [])
    assert (done.code, done.out) == (3, "")
    assert "the dump is empty. Save one with `condor_status -any -long" in done.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Name     OpSys   Arch\nslot1@a  LINUX   X86_64\n", "summary table"),
        ('<classads>\n<c>\n<a n="Name"><s>slot', "cut off"),
        ("-- Failed to fetch ads from: <192.0.2.1:9618> : ap1.test\n", "could not read a schedd"),
    ],
)
def test_a_bad_file_spoils_a_good_one(check, tmp_path, text, message):
    (tmp_path / "bad").write_text(text)
    done = check("--from", WELL, "bad")
    assert (done.code, done.out, done.err.count("\n")) == (3, "", 1)
    assert message in done.err


def test_a_queue_that_lacks_a_schedd_is_not_healthy(check, tmp_path):
    failure = "-- Failed to fetch ads from: <192.0.2.1:9618> : ap2.test\n\n"
    (tmp_path / "queue").write_text(failure + long_form([job(1, None, JobStatus=1)]))
    assert check("--from", WELL, "queue").out.startswith("HTCONDOR UNKNOWN: queue lacks the jobs of 1 schedd")


def test_gzipped_on_standard_input(check, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(long_form(WELL + HUNG).encode("utf-16"))))
    )
    assert check("--from", "-") == check("--from", WELL + HUNG)


def test_one_startd_cannot_date_its_dump(check):
    own_daemon_ad = {"MyType": "StartD", "Name": "ep3.test", "LastHeardFrom": NOW - 20_220}
    done = check("--from", [*HUNG, own_daemon_ad])
    assert done.code == 3
    assert "only one startd dates the dump; give the time of saving as --at" in done.out


@pytest.mark.parametrize(
    "more",
    [
        ["--at", NOW],
        ["--at", "2027-01-15T09:00:00+01:00"],
        ["--at", "2027-01-15 08:00:00 UTC"],
        [[master("ep3")]],
        [[job(1, None, JobStatus=1)]],
        [WELL],
    ],
)
def test_anything_else_dates_it(check, more):
    done = check("--from", HUNG, *more)
    assert done.code == 1
    assert "slot1@ep3.test has been Matched for 5h 37m" in done.out
    assert "Restart the startd" in done.out


def test_a_queue_saved_later_accuses_no_machine(check):
    done = check(*JSON, "--from", WELL, [job(1, None, JobStatus=1, ServerTime=NOW + 7200)])
    assert (done.code, done.alerts) == (3, [])
    assert "saved 2h after the slots" in done.json["headline"]


def test_too_early_a_time_hides_nothing(check):
    assert "--at is 6h before" in check("--at", NOW - 21_600, "--from", WELL + HUNG).out.splitlines()[0]


def test_slots_with_no_stamp_or_no_state(check):
    bare = [{"Name": f"slot1@ep{number}.test", "State": "Unclaimed", "Activity": "Idle"} for number in (1, 2)]
    assert check("--from", bare).out.startswith("HTCONDOR UNKNOWN: ages cannot be judged")
    stuck = [bare[0] | {"State": "Matched", "EnteredCurrentState": NOW - 600}]
    assert check(*JSON, "--at", NOW, "--from", stuck).alerts == [("SlotStuckMatched", "ep1.test")]
    assert "UNKNOWN: its slot ads lack" in check("--from", [slot("ep1", State=None)]).out


def test_missing_machines_by_inventory_master_and_absent_ad(check, tmp_path):
    (tmp_path / "hosts.csv").write_text("machine,status\nep[1-3],\nep6,maintenance\n")
    others = [master("ep4"), slot("ep5", age=900, Absent=True), master("cm", STARTD_StartTime=None)]
    done = check(*JSON, "--inventory", "hosts.csv", "--from", WELL + others)
    missing = [finding for finding in done.json["findings"] if finding["alert"] == "HTCondorMachineMissing"]
    assert [finding["machine"] for finding in missing] == ["ep3", "ep4.test", "ep5.test"]
    assert all(TCP in finding["next_steps"][-1] for finding in missing)
    assert done.code == 2


def test_jobs_alone_make_no_listed_machine_missing(check, tmp_path):
    (tmp_path / "hosts").write_text("ep[1-9]\n")
    done = check(*JSON, "--inventory", "hosts", "--from", [job(1, SHARED)])
    assert (done.code, done.alerts) == (3, [])


def test_the_config_applies(check, tmp_path):
    (tmp_path / "config.yml").write_text("pool: cm.test\nthresholds: {ad_stale: 90s}\n")
    assert check(*JSON, "--config.file", "config.yml", "--from", WELL).alerts == [("MachineAdStale", "ep2.test")]


def test_a_dead_negotiator(check):
    negotiator = {"MyType": "Negotiator", "Name": "cm.test", "LastHeardFrom": NOW - 2000}
    assert check(*JSON, "--from", [*WELL, negotiator]).alerts == [("NegotiatorMissing", None)]


def test_duplicate_claims_are_unconfirmed_and_count(check):
    held = slot("ep3", "slot1_1", DynamicSlot=True, State="Claimed", Activity="Busy", PublicClaimId=claim(2))
    jobs = [job(1, SHARED), job(2, SHARED, "ap2.test"), job(3, SHARED), job(4, SHARED, JobStatus=1)]
    done = check("--from", [*WELL, slot("ep3", PartitionableSlot=True), held], jobs)
    assert done.out.startswith(f"HTCONDOR CRITICAL: 3 jobs of 2 schedds run on {SHARED}, unconfirmed")
    assert "job 2.0 of ap2.test, running for 10m: holds the slot" in done.out
    assert done.out.count(": a ghost") == 2
    assert done.code == 2


@pytest.mark.parametrize(
    ("kept", "first"),
    [
        (["GlobalJobId"], "job 1.0 of ap1.test"),
        (["ClusterId", "ProcId", "JobStatus"], "job 1.0 of dump4"),
        (["ClusterId"], "job ? of dump4"),
        ([], "job ? of dump4"),
    ],
)
def test_projected_jobs(check, kept, first):
    jobs = [{key: job(number, SHARED)[key] for key in ["RemoteHost", *kept]} for number in (1, 2)]
    (finding,) = check(*JSON, "--from", WELL, jobs).json["findings"]
    assert finding["summary"] == f"2 jobs of 1 schedd run on {SHARED}"
    assert finding["evidence"][0].startswith(first)


def test_a_job_saved_twice_is_one_job(check):
    assert check("--from", WELL, [job(1, SHARED)], [job(1, SHARED, PublicClaimId=claim(9))]).code == 0


def test_a_shared_slot_that_may_be_partitionable(check):
    done = check("--from", [job(1, "slot1@ep3.test"), job(2, "slot1@ep3.test")])
    assert "several jobs name 1 slot (slot1@ep3.test), which is a fault unless it is partitionable" in done.out


def test_activation_failures_from_epochs(check):
    epochs = [failed_epoch(number, SHARED) for number in range(5)]
    epochs += [failed_epoch(8, SHARED, EpochAdType="SPAWN"), failed_epoch(9, SHARED, EpochWriteDate=NOW - 3600)]
    (finding,) = check(*JSON, "--from", WELL, epochs).json["findings"]
    assert finding["summary"] == "5 activations failed or hang on ep3.test"


def test_undated_epochs_are_not_running_jobs(check):
    epochs = [failed_epoch(number, SHARED, EpochWriteDate=None, RunInstanceID=0) for number in range(3)]
    done = check("--from", WELL, epochs)
    assert (done.code, "3 ads could not be used" in done.out) == (0, True)


def test_activation_failures_from_the_queue_and_the_schedd(check):
    retry = {"JobStatus": 1, "LastRemoteHost": SHARED, "NumShadowStarts": 1, "NumJobStarts": 0}
    retry |= {"JobCurrentStartDate": NOW - 80, "EnteredCurrentStatus": NOW - 60, "JobCurrentStartExecutingDate": None}
    jobs = [job(number, None, **retry) for number in range(12)]
    assert check(*JSON, "--from", WELL, jobs).alerts == [("MachineActivationFailures", "ep3.test")]
    schedd = {"MyType": "Scheduler", "Name": "ap1.test", "RecentShadowsStarted": 40, "RecentJobsNotStarted": 12}
    assert check("--from", [*WELL, schedd], jobs).out.startswith("HTCONDOR CRITICAL: 30% of the activations of ap1")


def test_a_busy_schedd_whose_jobs_are_not_there(check):
    schedd = {"MyType": "Scheduler", "Name": "ap2.test", "TotalRunningJobs": 7}
    assert "the running jobs of 1 schedd (ap2.test) are not in the dump" in check("--from", [*WELL, schedd], []).out


_ADS = [*WELL, *HUNG, master("ep4"), job(1, SHARED), job(2, SHARED), failed_epoch(3, SHARED)]
_ODD = st.sampled_from([None, 0, -1, 2**61, 1.5, True, "", "x|\x1b[2J", "@", "slot1_1@"])


@given(st.lists(st.tuples(st.integers(0, len(_ADS) - 1), st.integers(0, 20), _ODD), max_size=12))
def test_odd_values_never_crash_it(check, changes):
    ads = [dict(ad) for ad in _ADS]
    for place, attribute, value in changes:
        ads[place][list(ads[place])[attribute % len(ads[place])]] = value
    for form in "text", "json", "prometheus":
        done = check("--format", form, "--from", ads)
        assert done.out and not done.err


def test_what_stale_machines_share_is_named_in_a_dump(check, tmp_path):
    ads = [slot(f"ep{n}", age=800 + 40 * n if n % 40 == 0 else 0, Rack=f"R{n % 40}") for n in range(240)]
    (tmp_path / "config.yml").write_text("traits: [Rack]")
    shown = check("--config.file", "config.yml", "--from", ads).out
    assert "All 6 machines with Rack R0 " in shown
    assert "Of the other 234 machines, none is affected." in shown
