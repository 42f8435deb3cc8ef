"""Pools that have stopped, and healthy pools in which no job starts either, by the exporter and by `check`."""

import json
import signal
import subprocess
from collections import Counter

import pytest

from tests.live.equipment import advertising
from tests.live.install import NEW, OLD
from tests.live.pool import Pool
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import alerts_are, findings_in, in_sight, no_warm_up, while_answering
from tests.rules.promtool import RELEASED_PACKS, alerts_at, input_series, series

pytestmark = pytest.mark.nightly

WAITING_SECONDS = 6
ALICE, BOB = {"+Owner": '"alice"'}, {"+Owner": '"bob"'}


def watch(pool):
    """Waits of ten minutes take five seconds."""
    quick = no_warm_up(waiting=f"{WAITING_SECONDS}s", unused=f"{WAITING_SECONDS}s")
    config = quick | {"waiting": {"interval": "3s"}, "alerts": {"speed_up": 120}}
    exporter = Exporter(pool, config=config, interval="3s").start()
    in_sight(exporter, len(pool.startds))
    return exporter


def run(exporter, pool, *words):
    """A command with the exporter's thresholds: its exit code, and its JSON."""
    command = [EXPORTER, *words, "--pool", pool.hosts, "--config.file", exporter.config_file, "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def wait_for_running(schedd, jobs):
    eventually(lambda: len(schedd.running_jobs()) == jobs)


def stays_quiet(exporter, pool, **waiting):
    """While jobs wait for just these reasons. Returns the topics of the notes."""
    eventually(lambda: +Counter(exporter.metrics().by("reason", "htcondor_schedd_jobs_waiting")) == waiting)
    while_answering(exporter, lambda metrics: not findings_in(metrics), "analysis", "idle_jobs", 5)
    assert run(exporter, pool, "check")[1]["findings"] == []
    return {note["topic"] for note in exporter.get("/api/findings").json()["notes"]}


def has_stopped(exporter, pool, severity, words):
    @eventually_passes
    def the_exporter_says_so():
        findings = [sample.labels for sample in findings_in(exporter.metrics())]
        assert [(labels["alert"], labels["severity"]) for labels in findings] == [("HTCondorJobsNotStarting", severity)]
        assert words in findings[0]["text"]

    @eventually_passes
    def check_says_so():
        code, report = run(exporter, pool, "check")
        assert code == {"warning": 1, "critical": 2}[severity], report
        assert words in report["findings"][0]["notification"]


def test_a_full_pool_with_a_reserved_slot_on_each_machine(pool):
    pool.start()
    schedd = pool.add_schedd()
    layout = {"SLOT_TYPE_1": "cpus=1", "SLOT_TYPE_2": "cpus=1", "NUM_SLOTS_TYPE_2": 1}
    for start in ("False", "False", "IsExpress =?= True"):
        pool.add_startd(cpus=2, SLOT_TYPE_2_START=start, SLOT_TYPE_2_PARTITIONABLE=False, **layout)
    schedd.submit(5, **ALICE)
    schedd.submit(5, **BOB)
    wait_for_running(schedd, 3)
    assert len(pool.slots("Name", constraint='SlotType == "Static" && State == "Unclaimed"')) == 3
    stays_quiet(watch(pool), pool, busy=7)


def test_one_job_whose_claim_fails_everywhere(sandbox):
    pool = Pool(OLD).start(STATISTICS_WINDOW_SECONDS=8, STATISTICS_WINDOW_QUANTUM=4)
    schedd = pool.add_schedd()
    for startd in [pool.add_startd() for _ in range(3)]:
        schedd.submit(on=startd, **ALICE)
    wait_for_running(schedd, 3)
    cluster = schedd.submit(**BOB, **{"+RequestMemory": 256.5})
    exporter = watch(pool)
    stays_quiet(exporter, pool, claims_failing=1)
    assert "RequestMemory is 256.5" in run(exporter, pool, "why", f"{cluster}.0")[1]["why"]


def test_a_peaceful_shutdown_of_static_slots(pool):
    pool.start()
    schedd, startds = pool.add_schedd(), [pool.add_startd(cpus=2, static=True) for _ in range(3)]
    for startd in startds:
        schedd.submit(on=startd)
    wait_for_running(schedd, 3)
    for startd in startds:
        pool.run("condor_off", "-peaceful", "-startd", "-addr", startd.address, check=False)
        startd.signal(signal.SIGTERM)
    eventually(lambda: len(pool.slots("Name", constraint="Requirements =?= false")) == 6)
    schedd.submit(3, **ALICE)
    cluster = schedd.submit(3, **BOB)
    exporter = watch(pool)
    stays_quiet(exporter, pool, refused_by_machines=6)
    assert run(exporter, pool, "why", f"{cluster}.0")[1]["why"] == "The machines that fit are shutting down."
    assert len(schedd.running_jobs()) == 3


def test_a_machine_whose_owner_has_no_jobs(pool):
    pool.start()
    schedd = pool.add_schedd()
    for owner in ("cms", "cms", "atlas"):
        pool.add_startd(cpus=1, START="TARGET.Project =?= MY.OwnedBy", **advertising(OwnedBy=f'"{owner}"'))
    for user in (ALICE, BOB):
        schedd.submit(3, **user, **{"+Project": '"cms"'})
    wait_for_running(schedd, 2)
    assert stays_quiet(watch(pool), pool, busy=4) == set()


def test_users_at_limits_that_an_anonymous_client_cannot_read(sandbox):
    pool = Pool(NEW).start(NEGOTIATOR_UPDATE_INTERVAL=2)
    schedd = pool.add_schedd()
    for _ in range(3):
        pool.add_startd(cpus=1)
    for user, name in ((ALICE, "alice"), (BOB, "bob")):
        schedd.submit(**user)
        schedd.run("condor_qusers", "-edit", f"{name}@pool.test", "MaxJobsRunning=1")
    wait_for_running(schedd, 2)
    schedd.submit(2, **ALICE)
    schedd.submit(2, **BOB)
    assert stays_quiet(watch(pool), pool, unexplained=4) == {"machine_left_empty"}


def test_defrag_drains_half_of_a_busy_pool(pool):
    pool.start()
    schedd = pool.add_schedd()
    for _ in range(6):
        pool.add_startd(cpus=2, MAXJOBRETIREMENTTIME=3600)
    schedd.submit(14)
    wait_for_running(schedd, 12)
    eventually(lambda: len(pool.slots("Name", constraint="NumDynamicSlots == 2")) == 6)
    eager = {"DEFRAG_INTERVAL": 2, "DEFRAG_DRAINING_MACHINES_PER_HOUR": 36000, "DEFRAG_MAX_CONCURRENT_DRAINING": 3}
    pool.add_daemon("defrag", pool.collector, DEFRAG_REQUIREMENTS='PartitionableSlot && Machine < "ep4"', **eager)
    eventually(lambda: len(pool.slots("Name", constraint="PartitionableSlot && Draining")) == 3)
    assert stays_quiet(watch(pool), pool, busy=2) == {"machines_draining"}


def test_a_start_that_no_machine_can_pass(pool):
    pool.start()
    schedd = pool.add_schedd()
    startds = [pool.add_startd(cpus=2, **advertising(Healthy1=False)) for _ in range(3)]
    schedd.submit()
    wait_for_running(schedd, 1)
    exporter = watch(pool)

    def push(start):
        for startd in startds:
            startd.reconfigure(START=start)

    push('NodeHealth == "OK"')
    eventually(lambda: len(pool.slots("Name", constraint="PartitionableSlot && START =?= undefined")) == 3)
    schedd.submit(2)
    has_stopped(exporter, pool, "critical", 'on 3 machines, NodeHealth == "OK" is undefined')
    push('Healthy1 =?= True || TARGET.Owner == "root"')
    has_stopped(exporter, pool, "critical", "on 3 machines, Healthy1 is false")
    push("True")
    alerts_are(exporter)


def test_a_typo_in_the_negotiators_slot_constraint(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2, NEGOTIATOR_SLOT_CONSTRAINT='OpSis == "LINUX"')
    schedd = pool.add_schedd()
    pool.add_startd(), pool.add_startd()
    exporter = watch(pool)
    schedd.submit(**ALICE)
    has_stopped(exporter, pool, "warning", "nothing runs")

    schedd.submit(**BOB)
    pool.negotiator.reconfigure(NEGOTIATOR_SLOT_CONSTRAINT='OpSys == "LINUX"')
    wait_for_running(schedd, 2)
    alerts_are(exporter)

    pool.negotiator.reconfigure(NEGOTIATOR_SLOT_CONSTRAINT='OpSis == "LINUX"')
    eventually(lambda: pool.ads("negotiator", "Name", constraint="LastNegotiationCycleTotalSlots0 == 0"))
    schedd.submit(**ALICE)
    assert stays_quiet(exporter, pool, unexplained=1) == {"one_user_waits"}
    schedd.submit(**BOB)
    has_stopped(exporter, pool, "critical", "the negotiator saw no slot in its last cycle")


def test_the_rules_of_0_2_0_send_the_warning_too_with_the_one_severity_that_they_know(release, tmp_path):
    alert = "HTCondorJobsNotStarting"
    scrape = {series("htcondor_finding", alert=alert, severity="warning", text="No start for {value} jobs"): 7}
    inputs = input_series([scrape] * 4, instance="exporter")
    [(labels, annotations)] = alerts_at(release, tmp_path, inputs, 3, [alert], pack=RELEASED_PACKS["0.2.0"])
    assert (labels["severity"], annotations["headline"]) == ("critical", "No start for 7 jobs")
