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
from tests.live.waiting import eventually
from tests.live.watching import alerting, alerts_are, in_sight, no_warm_up, while_answering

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


def test_a_startd_that_is_killed_and_one_that_is_away_in_spells(pool):
    pool.start(negotiator=False)
    killed, away, upgraded = (pool.add_startd(cpus=1) for _ in range(3))
    exporter = watch(pool)
    for time_ in range(3):
        assert not alerting(exporter)
        away.stop()
        exporter.shows("htcondor_machines", 1, status="missing")
        killed.kill()
        for startd in (killed.start(), away.start(), *([upgraded.restart()] if time_ else [])):
            started = int(startd.process.create_time())
            eventually(lambda s=startd, t=started: s.slots("Name", constraint=f"DaemonStartTime >= {t}"))
        in_sight(exporter, 3)
        exporter.after_polls(2)
        if not time_:
            exporter.kill()
            exporter.start()
    alerts_are(exporter, ("MachineFlapping", killed.machine), ("MachineFlapping", away.machine))
    offenders = json.loads(run(exporter, "report", "--format=json"))["repeat_offenders"]
    assert {each["machine"]: each["restarts"] for each in offenders} == {
        killed.machine: 3,
        away.machine: 3,
        upgraded.machine: 2,
    }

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


def test_jobs_that_are_cut_off_from_their_schedd_everywhere(pool):
    pool.start(RECONNECT_BACKOFF_CEILING=1)
    schedd, startds = pool.add_schedd(), [pool.add_startd(cpus=1, static=True) for _ in range(3)]
    exporter = watch(pool, job_restarts=2)
    schedd.submit(3, job_lease_duration=20)
    for attempt in (1, 2):
        eventually(lambda n=attempt: len(schedd.jobs("ProcId", constraint=f"{EXECUTING} && NumJobMatches >= {n}")) == 3)
        mend = [drop_packets(f"ip saddr {schedd.ip} ip daddr {each.ip}", "reject") for each in startds]
        for each in startds:
            subprocess.run(["ss", "-K", "src", schedd.ip, "dst", each.ip], capture_output=True, check=False)
        eventually(lambda: not schedd.jobs("ProcId", constraint=EXECUTING))
        for undo, each in zip(mend, startds, strict=True):
            undo()
            each.restart()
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
    while_answering(exporter, lambda metrics: not metrics.select("htcondor_finding"), "schedd", schedd.name)
    assert exporter.value("htcondor_schedd_recent_shadow_deaths") == 0


@pytest.mark.usefixtures("sandbox")
def test_the_update_interval_is_learned_and_an_outage_is_charged():
    pool = Pool(NEW).start(negotiator=False, UPDATE_INTERVAL=5)
    startd = pool.add_startd(cpus=4)
    exporter = watch(pool)
    exporter.after_polls(10)
    startd.stop()
    stopped = time.time()
    exporter.after_polls(8)
    startd.start()
    true_cost = 4 * (time.time() - stopped)
    in_sight(exporter, 1)
    exporter.after_polls(2)

    counted = sum(exporter.metrics().by("cause", "htcondor_lost_cpu_seconds_total").values())
    report = json.loads(run(exporter, "report", "--format=json"))
    assert counted == pytest.approx(3600 * report["lost_cpu_hours"], abs=1)
    assert counted == pytest.approx(true_cost, abs=4 * (5 + 2 + 3))  # an update, a poll, and the startd's own start
    assert [
        each.interval for each in RosterStore(next(exporter.state_dir.glob("*.sqlite"))).read().machines.values()
    ] == [5]
