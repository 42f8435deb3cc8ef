"""What happens again and again, on real daemons; and the ordinary events that look like it."""

import json
import subprocess
import time

import pytest

from htcondor_exporter.store.roster import RosterStore
from tests.live.install import NEW
from tests.live.namespace import drop_packets
from tests.live.pool import Pool
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import alerting, alerts_are, findings_in, in_sight, no_warm_up, while_answering

pytestmark = pytest.mark.nightly

EXECUTING = "JobStatus == 2 && JobCurrentStartExecutingDate >= JobCurrentStartDate"


def watch(pool, **thresholds):
    exporter = Exporter(pool, config=no_warm_up(**thresholds) | {"alerts": {"speed_up": 60}}).start()
    in_sight(exporter, len(pool.startds))
    return exporter


def run(exporter, *words):
    return subprocess.run([EXPORTER, *words, "--state.dir", exporter.state_dir], capture_output=True, check=True).stdout


def wasted(exporter):
    return {
        why for why, seconds in exporter.metrics().by("reason", "htcondor_wasted_cpu_seconds_total").items() if seconds
    }


def wait_for_its_new_ad(startd):
    eventually(lambda: startd.slots("Name", constraint=f"DaemonStartTime >= {int(startd.process.create_time())}"))


def test_a_startd_that_is_killed_and_one_that_is_away_again_and_again(pool):
    pool.start(negotiator=False)
    killed, away, upgraded = (pool.add_startd(cpus=1) for _ in range(3))
    exporter = watch(pool)
    for turn in range(3):
        assert not alerting(exporter)
        away.stop()
        exporter.shows("htcondor_machines", 1, status="missing")
        killed.kill()
        restarted = [killed.start(), away.start()]
        if turn:
            restarted.append(upgraded.restart())
        for startd in restarted:
            wait_for_its_new_ad(startd)
        while_answering(exporter, bool, "collector", pool.hosts, answers=2)
        in_sight(exporter, 3)
        if not turn:
            exporter.kill()
            exporter.start()
    alerts_are(exporter, ("MachineFlapping", killed.machine), ("MachineFlapping", away.machine))

    @eventually_passes
    def the_report_counts_every_restart():
        offenders = json.loads(run(exporter, "report", "--format=json"))["repeat_offenders"]
        restarts = {offender["machine"]: offender["restarts"] for offender in offenders}
        assert restarts == {killed.machine: 3, away.machine: 3, upgraded.machine: 2}

    run(exporter, "maintenance", "add", "ep[1-2]", "--for=1h", "--reason=known")
    alerts_are(exporter)


def test_a_machine_that_evicts_jobs_which_run_well_elsewhere(pool):
    pool.start()
    schedd, _ = pool.add_schedd(), pool.add_startd(cpus=1)
    startd = pool.add_startd(cpus=2, PREEMPT="time() - JobStart > 2", POLLING_INTERVAL=1)
    exporter = watch(pool, job_restarts=4)
    schedd.submit(3)
    assert "they were evicted" in alerts_are(exporter, ("JobsRestarting", startd.machine))
    assert wasted(exporter) == {"evicted"}

    startd.reconfigure(PREEMPT=False)
    schedd.remove_jobs()
    schedd.submit(on=startd, seconds=1)
    alerts_are(exporter)


@pytest.mark.lengthy
def test_jobs_that_are_cut_off_from_their_schedd_everywhere(pool):
    pool.start(RECONNECT_BACKOFF_CEILING=1)
    schedd, startds = pool.add_schedd(), [pool.add_startd(cpus=1, static=True) for _ in range(3)]
    exporter = watch(pool, job_restarts=2)
    schedd.submit(3, job_lease_duration=20)
    for attempt in (1, 2):
        eventually(lambda n=attempt: len(schedd.jobs("ProcId", constraint=f"{EXECUTING} && NumJobMatches >= {n}")) == 3)
        mend = [drop_packets(f"ip saddr {schedd.ip} ip daddr {startd.ip}", "reject") for startd in startds]
        for startd in startds:
            subprocess.run(["ss", "-K", "src", schedd.ip, "dst", startd.ip], capture_output=True, check=False)
        eventually(lambda: not schedd.jobs("ProcId", constraint=EXECUTING))
        for undo, startd in zip(mend, startds, strict=True):
            undo()
            startd.restart()
    assert "they were cut off" in alerts_are(exporter, ("JobsRestarting", schedd.name))


def test_preemption_checkpoints_and_every_ordinary_end_of_a_job_are_quiet(pool):
    pool.start(NEGOTIATOR_CONSIDER_PREEMPTION=True)
    schedd = pool.add_schedd()
    ranking, plain = pool.add_startd(cpus=1, static=True, RANK="TARGET.Vip =?= true"), pool.add_startd(cpus=4)
    saving = pool.add_startd(cpus=1, PREEMPT="time() - JobStart > 2", POLLING_INTERVAL=1)
    exporter = watch(pool, job_restarts=3, shadow_deaths=1)
    low = schedd.submit(on=ranking)
    schedd.submit(on=saving, should_transfer_files="YES", when_to_transfer_output="ON_EXIT_OR_EVICT")
    for _ in range(4):
        eventually(lambda: schedd.jobs("ProcId", constraint=f"ClusterId == {low} && {EXECUTING}"))
        vip = schedd.submit(on=ranking, seconds=1, accounting_group="vip", **{"+Vip": "true"})
        schedd.submit(3, on=plain, seconds=0)
        for universe in ("local", "scheduler"):
            schedd.submit(universe=universe, seconds=0)
        ended = schedd.submit(2, on=plain)
        eventually(lambda vip=vip: not schedd.jobs("ProcId", constraint=f"ClusterId == {vip}"))
        schedd.run("condor_hold", f"{ended}.0")
        schedd.run("condor_rm", ended)
        assert not alerting(exporter)
    schedd.restart()
    while_answering(exporter, lambda metrics: not findings_in(metrics), "schedd", schedd.name)
    exporter.shows("htcondor_schedd_recent_shadow_deaths", 0)


@pytest.mark.usefixtures("sandbox")
def test_the_update_interval_is_learned_and_an_outage_is_charged():
    pool = Pool(NEW).start(negotiator=False, UPDATE_INTERVAL=5)
    startd = pool.add_startd(cpus=4)
    exporter = watch(pool)
    roster = RosterStore(next(exporter.state_dir.glob("*.sqlite")))
    eventually(lambda: [record.interval for record in roster.read().machines.values()] == [5])

    # Late polls lower the cost, so how closely it follows the outage is judged on the simulated clock.
    still_present = time.time() - eventually(lambda: exporter.value("htcondor_machine_ad_age_seconds"))
    startd.stop()
    exporter.shows("htcondor_machines", 1, status="missing")
    while_answering(exporter, bool, "collector", pool.hosts, answers=8)
    startd.start()
    in_sight(exporter, 1)
    while_answering(exporter, bool, "collector", pool.hosts, answers=2)
    seen_present = time.time()

    counted = sum(exporter.metrics().by("cause", "htcondor_lost_cpu_seconds_total").values())
    report = json.loads(run(exporter, "report", "--format=json"))
    assert counted == pytest.approx(3600 * report["lost_cpu_hours"], abs=1)
    assert 0 < counted <= 4 * (seen_present - still_present)
