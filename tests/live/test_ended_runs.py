"""What ended runs say on real daemons, at the default thresholds: in healthy pools, and in sick ones."""

import signal

import pytest

from tests.live import faults
from tests.live.install import NEW
from tests.live.process import new_folder, signal_all
from tests.live.services import Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import in_sight, no_warm_up

pytestmark = pytest.mark.nightly

EXECUTING = "JobStatus == 2 && JobCurrentStartExecutingDate >= JobCurrentStartDate"
OF_RUNS = ("BlackHole", "JobsRestarting", "ShadowsDying", "ActivationFailures", "MachineActivationFailures")
USERS = ("ann", "bob", "cy")
SHORT_LIMIT = {"PREEMPT": "time() - JobStart > 2", "POLLING_INTERVAL": 1}


def watch(pool):
    """An alert that fires even once is still there at the end, since it lingers for five minutes."""
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, len(pool.startds))
    return exporter


def script(text):
    file = new_folder("script") / "script"
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


def on_any(*startds):
    return " || ".join(f'Machine == "{startd.machine}"' for startd in startds)


def jobs(schedd, constraint="true"):
    return len(schedd.jobs("ClusterId", "ProcId", constraint=constraint))


def alerts(exporter):
    """Their notifications, by the alert and its machine or schedd."""
    findings = (sample.labels for sample in exporter.metrics().select("htcondor_finding"))
    return {
        (name, labels.get("machine") or labels["schedd"]): labels["text"]
        for labels in findings
        if (name := labels["alert"].removeprefix("HTCondor")) in OF_RUNS
    }


def notes(exporter):
    found = exporter.get("/api/findings").json()["notes"]
    return {(note["topic"], note.get("machine") or note.get("schedd")): note["summary"] for note in found}


def test_failing_short_and_retried_jobs_make_no_black_hole(pool):
    pool.start(NEGOTIATOR_DEPTH_FIRST=True)
    schedd = pool.add_schedd()
    one_slot = [pool.add_startd(cpus=1, static=True, wait=False) for _ in range(4)]
    large = [pool.add_startd(cpus=11, wait=False) for _ in range(2)]
    new = pool.add_startd(cpus=10, wait=False, STARTER_JOB_ENVIRONMENT='"TAKES=20"')
    old = pool.add_startd(cpus=3, wait=False, STARTER_JOB_ENVIRONMENT='"TAKES=35"')
    retrying = [pool.add_startd(cpus=cpus, wait=False) for cpus in (1, 3)]
    exporter = watch(pool)

    schedd.submit(13, executable=script("sleep $TAKES"), requirements=on_any(new, old))
    three_long = script('[ "$1" -ge 3 ] || sleep 40')
    schedd.submit(15, executable=three_long, arguments="$(Process)", requirements=on_any(*one_slot))
    for user in USERS:
        schedd.submit(4, executable="/bin/false", requirements=on_any(*large), **{"+Owner": f'"{user}"'})
    first_fails = {"executable": script('[ "$1" != 0 ]'), "arguments": "$(Process)", "max_retries": 10}
    placed = f"ProcId == 0 ? ({on_any(retrying[0])}) : ({on_any(retrying[1])})"
    schedd.submit(12, requirements=f"({placed})", **first_fails)
    eventually(lambda: not jobs(schedd), timeout=300)

    @eventually_passes
    def the_retried_job_is_a_note():
        assert notes(exporter)["jobs_end_at_once", retrying[0].machine].startswith("11 runs of 1 job ")

    exporter.after_polls(3)
    assert not alerts(exporter)


def test_shadows_that_end_unrecorded_have_not_died(pool):
    pool.start()
    schedd = pool.add_schedd()
    dedicated = {"DedicatedScheduler": f'"DedicatedScheduler@{schedd.name}"', "STARTD_ATTRS": "DedicatedScheduler"}
    pool.add_startd(cpus=2, static=True, RANK="Scheduler =?= $(DedicatedScheduler)", **dedicated)
    # Each removed job keeps a slot of its own. Without a procd, a 25.14 startd may crash when such a job ends.
    sharing, removing = pool.add_startd(cpus=2), pool.add_startd(cpus=3, USE_PROCD=True)
    common = {"+CommonInputFiles": f'"{script("")}"', "should_transfer_files": "YES"}
    exporter = watch(pool)

    for _ in range(3):
        schedd.submit(universe="parallel", machine_count=2, seconds=1)
        schedd.submit(2, on=sharing, seconds=1, **common if pool.release is NEW else {})
        removed = schedd.submit(on=removing, executable=script("trap '' TERM\nsleep 3600"))
        eventually(lambda cluster=removed: jobs(schedd, f"ClusterId == {cluster} && {EXECUTING}"))
        schedd.run("condor_rm", removed)
        schedd.run("condor_rm", "-forcex", removed)

        @eventually_passes
        def all_have_ended():
            assert not schedd.jobs("ClusterId", "ProcId", "JobStatus", "JobUniverse", "NumShadowStarts")

        exporter.after_polls(2)
    assert exporter.value("htcondor_schedd_recent_shadow_deaths") == 0
    assert not alerts(exporter)


@pytest.mark.lengthy
def test_run_time_limits_preemption_and_short_claims_are_policy(pool):
    pool.start(NEGOTIATOR_CONSIDER_PREEMPTION=True)
    schedd, unrecorded = pool.add_schedd(), pool.add_schedd(epoch_history=False)
    limited, hurried = pool.add_startd(cpus=1, **SHORT_LIMIT), pool.add_startd(cpus=3, CLAIM_WORKLIFE=5)
    ranking = pool.add_startd(cpus=1, static=True, RANK="TARGET.Vip =?= true", MachineMaxVacateTime=1)
    exporter = watch(pool)

    schedd.submit(on=limited)
    short = schedd.submit(60, on=hurried, seconds=1)
    low = unrecorded.submit(on=ranking)
    while ("jobs_evicted_repeatedly", ranking.machine) not in notes(exporter):
        assert not jobs(unrecorded, "NumJobMatches > 30")
        eventually(lambda: jobs(unrecorded, f"ClusterId == {low} && {EXECUTING} && time() > ShadowBday + 1"))
        vip = unrecorded.submit(on=ranking, seconds=0, accounting_group="vip", **{"+Vip": "true"})
        eventually(lambda vip=vip: not jobs(unrecorded, f"ClusterId == {vip}"))
    eventually(lambda: not jobs(schedd, f"ClusterId == {short}"), timeout=300)
    eventually(lambda: ("jobs_evicted_repeatedly", limited.machine) in notes(exporter))
    exporter.after_polls(2)
    print(f"{schedd.refusals()} activations were refused")
    assert not alerts(exporter)


def test_killed_shadows_are_counted_after_local_jobs_and_with_others_waiting(pool):
    pool.start()
    schedd, startd = pool.add_schedd(), pool.add_startd(cpus=5, static=True)
    exporter = watch(pool)
    schedd.submit(12, universe="local", seconds=0)
    eventually(lambda: not jobs(schedd))
    schedd.submit(10, job_lease_duration=20)

    for deaths in (5, 10, 15):
        eventually(lambda: jobs(schedd, f"{EXECUTING} && time() > ShadowBday + 2") == 5)
        exporter.after_polls(2)
        signal_all(schedd.descendants(), signal.SIGKILL)
        exporter.shows("htcondor_schedd_recent_shadow_deaths", deaths)
        if deaths == 5:
            assert not alerts(exporter)
            eventually(lambda: ("shadows_died", schedd.name) in notes(exporter))
    eventually(lambda: alerts(exporter))
    assert alerts(exporter).keys() == {("ShadowsDying", schedd.name)}
    assert exporter.value("htcondor_wasted_cpu_seconds_total", reason="shadow_died") > 0
    assert not exporter.metrics().select("htcondor_machine_recent_activation_failures", machine=startd.machine)


def test_the_reasons_that_the_records_give(pool):
    pool.start()
    schedd = pool.add_schedd()
    unwrapped = pool.add_startd(cpus=1, USER_JOB_WRAPPER="/no/such/wrapper")
    read_only, drained = pool.add_startd(cpus=3), pool.add_startd(cpus=1)
    exporter = watch(pool)

    to_drain = schedd.submit(on=drained)
    eventually(lambda: jobs(schedd, f"ClusterId == {to_drain} && {EXECUTING} && time() > ShadowBday + 1"))
    pool.run("condor_drain", "-fast", drained.machine)
    faults.black_hole(read_only)
    schedd.submit(3, on=read_only)
    schedd.submit(on=unwrapped)

    @eventually_passes
    def each_has_its_reason():
        said = alerts(exporter)
        assert said.keys() == {("JobsRestarting", unwrapped.machine), ("BlackHole", read_only.machine)}
        assert "the starter failed" in said["JobsRestarting", unwrapped.machine]
        assert ("scratch directory" in said["BlackHole", read_only.machine]) == (pool.release is NEW)

    wasted = exporter.metrics().by("reason", "htcondor_wasted_cpu_seconds_total")
    # On HTCondor 23 the drain is known only if the slot's ad was read no later than the eviction's record.
    allowed = {"drained"} if pool.release is NEW else {"drained", "evicted"}
    [reason] = {reason for reason, seconds in wasted.items() if seconds} - {"crashed"}
    print(f"the drain's eviction counts as {reason}")
    assert reason in allowed


@pytest.mark.parametrize("status", [0, 1])
def test_a_wrapper_that_ends_three_users_jobs_at_once_is_a_black_hole(pool, status):
    pool.start()
    schedd, sound = pool.add_schedd(), pool.add_startd(cpus=9)
    hasty = pool.add_startd(cpus=2, USER_JOB_WRAPPER=script(f"exit {status}"))
    exporter = watch(pool)
    placed = f"(ProcId < 3 ? ({on_any(sound)}) : ({on_any(hasty)}))"
    for user in USERS:
        schedd.submit(7, requirements=placed, **{"+Owner": f'"{user}"'})
    eventually(lambda: alerts(exporter))
    assert alerts(exporter).keys() == {("BlackHole", hasty.machine)}
