"""Jobs that stop computing, a universe that is offline and a tiny disk, on real daemons."""

import pytest

from tests.live.daemons import give_to_nobody
from tests.live.equipment import with_gpus
from tests.live.process import new_folder
from tests.live.services import Exporter
from tests.live.test_check import Administrator
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import alerts_are, in_sight, no_warm_up

pytestmark = pytest.mark.nightly

QUICK_REPORTS = dict.fromkeys(("STARTER_UPDATE_INTERVAL", "SHADOW_QUEUE_UPDATE_INTERVAL", "PID_SNAPSHOT_INTERVAL"), 2)
USERS = ("user1", "user2")
# The first job of a cluster computes a little, until the file exists. All others only sleep.
JOB = """#!/bin/bash
while [ $1 = 0 ] && [ ! -e $2 ]; do for ((i = 0; i < 10000; i++)); do :; done; sleep 0.3; done
exec sleep 3600
"""


@pytest.mark.lengthy
def test_only_the_machine_where_computing_jobs_stop_is_stalled(pool):
    pool.start(**QUICK_REPORTS)
    schedd, victim, of_services = pool.add_schedd(), pool.add_startd(cpus=2), pool.add_startd(cpus=2, static=True)
    of_gpus = pool.add_startd(cpus=2, **with_gpus(8.0, 8.0))
    sound = pool.add_startd(cpus=6, STARTER_UPDATE_INTERVAL=3600, STARTER_INITIAL_UPDATE_INTERVAL=3600)
    folder = give_to_nobody(new_folder("jobs"))
    (script := folder / "job").write_text(JOB)
    script.chmod(0o755)
    places = f'ProcId == 0 ? "{victim.machine}" : ProcId == 1 ? "{of_gpus.machine}" : "{sound.machine}"'
    for user in USERS:
        job = {"executable": script, "arguments": f"$(Process) {folder}/block", "+Owner": f'"{user}"'}
        schedd.submit(5, requirements=f"Machine == ({places})", request_gpus="int(ProcId == 1)", **job)
        schedd.submit(on=of_services, **{"+Owner": f'"{user}"'})
    eventually(lambda: len(schedd.running_jobs()) == 12)
    eventually(lambda: len(schedd.jobs("CpusUsage", constraint="CpusUsage > 0 && RemoteUserCpu > 0")) == len(USERS))
    (folder / "block").touch()
    # A busy host gives no job a sure share of a core, so the use of the jobs elsewhere is written into their ads.
    schedd.run("condor_qedit", "-constraint", "ProcId > 1", "CpusUsage", "0.9")

    exporter = Exporter(pool, config=no_warm_up(stalled="10s"), interval="3s").start()
    in_sight(exporter, 4)
    alerts_are(exporter, ("MachineStalled", victim.machine))

    @eventually_passes
    def _():
        stalled_jobs = exporter.metrics().by("machine", "htcondor_machine_stalled_jobs")
        assert stalled_jobs == {victim.machine: 2, of_services.machine: 2}
        assert exporter.value("htcondor_lost_cpu_seconds_total", cause="stalled") > 0

    administrator = Administrator(pool, collector_warmup="0s", stalled="10s")
    for look in (administrator.live, administrator.saved):

        @eventually_passes
        def _(look=look):
            text = look().stdout
            assert f"2 jobs of several users have stopped computing on {victim.machine}" in text
            assert f"No CPU is used on {of_services.machine} by 2 jobs of 2 users" in text
            assert of_gpus.machine not in text

    schedd.run("condor_rm", "-constraint", "ProcId == 0")
    exporter.configure(no_warm_up(stalled="10s") | {"alerts": {"speed_up": 60}})
    exporter.reload()
    alerts_are(exporter)


def test_a_universe_that_is_offline_and_a_tiny_disk(pool):
    pool.start()
    schedd, offline = pool.add_schedd(), pool.add_startd(cpus=1)
    pool.add_startd(cpus=1)
    tiny = pool.add_startd(cpus=1, DISK=2000)
    quick = no_warm_up(unused="10s") | {"waiting": {"interval": "3s"}, "alerts": {"speed_up": 60}}
    exporter = Exporter(pool, config=quick, interval="3s").start()
    in_sight(exporter, 3)

    def tell_startd(text):
        """As a starter does, when it could or could not start a virtual machine."""
        (file := pool.folder / "update").write_text(text)
        pool.run("condor_update_machine_ad", file, on=offline)

    schedd.submit(10, request_disk="10 MB")
    tell_startd('HasVM = false\nVMOfflineReason = "libvirt does not answer"\n')
    text = alerts_are(exporter, ("MachineBroken", offline.machine), ("MachineUnused", tiny.machine))
    assert "has turned the VM universe offline: libvirt does not answer" in text
    assert "it has 2 MB of disk, where similar machines have" in text

    cluster = schedd.submit(requirements="TARGET.HasVM")

    @eventually_passes
    def _():
        why = Administrator(pool).run("why", f"{cluster}.0", "--pool", pool.hosts).stdout
        assert "have turned the VM universe offline: libvirt does not answer" in why

    tell_startd("HasVM = true\n")
    alerts_are(exporter, ("MachineUnused", tiny.machine))
