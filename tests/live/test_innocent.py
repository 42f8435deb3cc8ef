"""Ordinary events that look like faults. On real daemons, they accuse nobody."""

import subprocess

import pytest

from tests.live import faults
from tests.live.gate import Gate
from tests.live.install import RELEASES
from tests.live.namespace import drop_packets
from tests.live.services import Exporter
from tests.live.waiting import eventually, throughout
from tests.live.watching import in_sight, is_quiet, no_warm_up, while_answering

pytestmark = pytest.mark.nightly


def quiet_until(exporter, condition, refused=lambda: 0):
    throughout(lambda: is_quiet(exporter.metrics(), refused()), until=condition, timeout=300, every=1)


def stays_quiet(exporter, schedds, refused=0):
    for schedd in schedds:
        while_answering(exporter, lambda metrics: is_quiet(metrics, refused), "schedd", schedd.name, answers=2)


def test_jobs_reconnect_after_restarts_and_a_cut(pool):
    pool.start(RECONNECT_BACKOFF_CEILING=2)
    jobs = {pool.add_schedd(): 12, pool.add_schedd(epoch_history=False): 3}
    startd = pool.add_startd(cpus=15, static=True)
    exporter = Exporter(pool, config=no_warm_up()).start()
    gate = Gate()
    gate.close()
    for schedd, count in jobs.items():
        schedd.submit(count, executable="/usr/bin/flock", arguments=f"--shared {gate.path} true")

    def all_jobs(constraint):
        return all(len(schedd.jobs("ProcId", constraint=constraint)) == count for schedd, count in jobs.items())

    def reconnected(times):
        return all(
            schedd.log("ShadowLog").count("Reconnect SUCCESS") >= times * count for schedd, count in jobs.items()
        )

    eventually(lambda: all_jobs("JobCurrentStartExecutingDate > 0 && time() > JobCurrentStartExecutingDate + 1"))
    in_sight(exporter, 1)

    for schedd in jobs:
        schedd.restart()  # by SIGQUIT
    quiet_until(exporter, lambda: reconnected(1))

    for schedd in jobs:
        schedd.kill_family()
        schedd.start()
    quiet_until(exporter, lambda: reconnected(2))

    mend = [drop_packets(f"ip saddr {schedd.ip} ip daddr {startd.ip}") for schedd in jobs]
    for schedd in jobs:
        subprocess.run(["ss", "-K", "src", schedd.ip, "dst", startd.ip], capture_output=True, check=False)
    quiet_until(exporter, lambda: all_jobs("JobCurrentReconnectAttempt > 0"))
    stays_quiet(exporter, jobs)
    for undo in mend:
        undo()
    quiet_until(exporter, lambda: reconnected(3))
    assert all_jobs("NumJobMatches == 1 && NumShadowStarts == 3")

    gate.open()
    quiet_until(exporter, lambda: not any(schedd.jobs("ProcId") for schedd in jobs))
    in_sight(exporter, 1)
    stays_quiet(exporter, jobs)
    assert (pool.schedds[0].folder / "spool/epoch").read_text().count("\nExitCode = 0") == 12


def test_turnover_and_an_upgrade_behind_ccb_and_then_a_real_ghost(pool):
    pool.start()
    schedds = [pool.add_schedd(), pool.add_schedd(epoch_history=False)]
    release, pool.release = pool.release, RELEASES[0]
    startd = pool.add_startd(cpus=3, CCB_ADDRESS=pool.hosts, CLAIM_WORKLIFE=0)
    pool.release = release
    exporter = Exporter(pool, config=no_warm_up(), interval="3s").start()
    in_sight(exporter, 1)

    def refused():
        return sum(schedd.refusals() for schedd in schedds)

    def turn_jobs_over():
        for schedd in schedds:
            schedd.submit(4, seconds=1)
        quiet_until(exporter, lambda: not any(schedd.jobs("ProcId") for schedd in schedds), refused)

    turn_jobs_over()
    # 23.9 parses the `?:` in 25.14's own WithinResourceLimits differently, and would match no job to the slot.
    startd.configure(WithinResourceLimits="MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus")
    startd.upgrade(RELEASES[-1])
    while_answering(exporter, lambda metrics: not metrics.value("htcondor_cpus_lost"), "collector", pool.collector.host)
    in_sight(exporter, 1)
    turn_jobs_over()
    stays_quiet(exporter, schedds, refused())
    version = startd.slots("CondorVersion")[0]["CondorVersion"].split()[1]
    eventually(lambda: exporter.metrics().by("version", "htcondor_machines_by_version").keys() == {version})

    # The second job takes the slot of the first, whose shadow has not noticed.
    eventually(lambda: len(startd.slots("Name")) == 1)
    cure = faults.duplicate_claims(startd, schedds)
    assert "#" in schedds[0].running_jobs("PublicClaimId")[0]["PublicClaimId"].partition(">")[0]
    exporter.shows("htcondor_machine_ghost_jobs", 1, machine=startd.machine)
    exporter.shows("htcondor_slot_claims", 2, machine=startd.machine)
    cure()
    exporter.shows("htcondor_ghost_jobs", 0)
