"""Small dumps, made up after public reports and what real daemons send."""

from pathlib import Path

import pytest

from htcondor_exporter import signals
from htcondor_exporter.commands.check.saved import look_at_dumps
from htcondor_exporter.config import Config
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


def uses(case, resource):
    look = look_at_dumps([str(file) for file in files(case)], None, Config(), lambda text: None)
    samples = signals.measure(look.pool, look.config)
    return {labels[1]: value for metric, labels, value in samples if metric.name == resource and value}


def summaries(done):
    return [f["summary"].replace(".example.org", "") for f in done.json["findings"] if "folded_into" not in f]


@pytest.mark.parametrize(
    ("case", "said", "resource", "used"),
    [
        ("broken-cpus-deleted", ["all has 4 of 4 CPUs broken", "half has 2 of 4 CPUs broken"], "cpus", (4, 6)),
        ("broken-dynamic-slots-kept", ["a has 2 of 2 CPUs broken: scratch volume left behind"], "cpus", (2, 2)),
        (
            "slots-never-created",
            ["a has slots for 2 of 8 CPUs: too little memory for the other six slots"],
            "cpus",
            (4, 0),
        ),
        ("offline-gpus", ["gpu has 2 of 4 GPUs broken or offline: OfflineGPUs is CUDA2,CUDA3"], "gpus", (2, 2)),
        ("start-false", ["3 of 3 machines are present, but take no work"], "cpus", (0, 24)),
        ("glidein-black-hole", ["g refuses every job: START is false"], "cpus", (2, 1)),
    ],
)
def test_what_cannot_work_is_named_and_is_neither_claimed_nor_idle(check, case, said, resource, used):
    done = check(*JSON, "--from", *files(case))
    assert (done.code, summaries(done)) == (1, said)
    assert uses(case, resource) == {use: n for use, n in zip(("idle", "unhealthy"), used, strict=True) if n}


def test_the_sites_own_switch_is_no_fault(check, tmp_path):
    (tmp_path / "c.yml").write_text("expressions: {out_of_service: NODE_IS_HEALTHY =?= false}")
    assert "expressions.out_of_service" in check("--from", *files("start-false")).out
    assert check(*JSON, "--config.file", "c.yml", "--from", *files("start-false")).alerts == []


def test_a_slot_that_has_been_busy_for_days_with_a_job_that_is_gone(check):
    (finding,) = check(*JSON, "--from", *files("busy-slot-no-job")).json["findings"]
    assert (finding["alert"], finding["machine"]) == ("HTCondorClaimStranded", "a.example.org")
    assert "has been Busy for 9d with job 1.0" in finding["evidence"][0]


def test_a_dump_of_some_of_the_jobs_strands_no_claim(check, tmp_path):
    queue, status = files("busy-slot-no-job")
    (tmp_path / "more").write_text(status.read_text().replace("TotalRunningJobs = 1", "TotalRunningJobs = 2"))
    assert check(*JSON, "--from", queue, "more").alerts == []


def test_an_ended_claim_is_not_blamed_on_a_slow_startd(check):
    said = check("--from", *files("claim-gone-advice")).out
    assert "what ends its claims" in said and "too slow" not in said
