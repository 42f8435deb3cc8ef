"""Machines that are present and useless, and pools that start nothing, on real daemons; and what only looks so."""

from collections import Counter

import pytest

from tests.live.equipment import advertising, with_gpus
from tests.live.install import OLD
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import alerting, alerts_are, findings_in, in_sight, no_warm_up, while_answering

pytestmark = pytest.mark.nightly

HEALTH = {"START": "NODE_IS_HEALTHY", **advertising(NODE_IS_HEALTHY=True)}


def watch(pool, **config):
    """Waits of ten minutes take ten seconds."""
    quick = no_warm_up(waiting="5s", unused="15s", slots_short="5s") | {"waiting": {"interval": "3s"}}
    exporter = Exporter(pool, config=quick | {"alerts": {"speed_up": 60}} | config, interval="3s").start()
    in_sight(exporter, len(pool.startds))
    return exporter


def test_a_bad_push_to_one_machine_and_then_to_all(pool):
    pool.start()
    schedd, startds = pool.add_schedd(), [pool.add_startd(cpus=1, **HEALTH) for _ in range(3)]
    exporter = watch(pool)

    startds[0].reconfigure(NODE_IS_HEALTHY=False)
    assert "NODE_IS_HEALTHY is false" in alerts_are(exporter, ("MachineUnusable", startds[0].machine))
    eventually(lambda: exporter.metrics().by("use", "htcondor_cpus").get("idle") == 2)
    startds[0].reconfigure(NODE_IS_HEALTHY=True)
    alerts_are(exporter)

    for startd in startds:
        startd.reconfigure(START="NODE_IS_HEALHTY")
    eventually(lambda: len(pool.slots("Name", constraint="START =?= undefined")) == 3)
    schedd.submit(60)
    page = alerts_are(exporter, ("JobsNotStarting", None))
    assert "3 of 3 machines refuse every job" in page
    assert "NODE_IS_HEALHTY is undefined" in page
    exporter.shows("htcondor_finding", 60, alert="HTCondorJobsNotStarting", severity="critical")

    for startd in startds:
        startd.reconfigure(START="NODE_IS_HEALTHY")
    alerts_are(exporter)
    exporter.shows("htcondor_schedd_jobs_waiting", 57, reason="busy")


def test_an_unused_twin_a_refused_claim_and_a_schedd_that_shuts_the_negotiator_out(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2)
    schedd = pool.add_schedd()
    denying = pool.add_schedd(DENY_NEGOTIATOR="*", SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
    pool.add_startd(cpus=1), pool.add_startd(cpus=1)
    odd = pool.add_startd(cpus=1, FILESYSTEM_DOMAIN="elsewhere")
    carving = pool.add_startd(cpus=2, START="TARGET.Carve =?= true && Cpus >= 2")
    spare = pool.add_startd(cpus=3, START="TARGET.Spare =?= true")
    exporter = watch(pool)

    schedd.submit(30, accounting_group="many")
    schedd.submit(on=carving, accounting_group="carving", **{"+Carve": "true"})
    denying.submit(on=spare, accounting_group="denied", **{"+Spare": "true"})
    text = alerts_are(
        exporter,
        *(("MachineUnused", odd.machine), ("ClaimsFailing", carving.machine), ("ScheddNotNegotiated", denying.name)),
    )
    assert 'its FileSystemDomain is "elsewhere"' in text
    assert "Cpus >= 2 is false on the dynamic slot" in text

    odd.reconfigure(FILESYSTEM_DOMAIN="pool.test")
    carving.reconfigure(START="TARGET.Carve =?= true")
    denying.configure(DENY_NEGOTIATOR="").restart()
    alerts_are(exporter)


def test_broken_and_shrunken_machines(pool):
    pool.start(negotiator=False)
    offline, lost = (pool.add_startd(name, **with_gpus(8.0, 8.0)) for name in ("offline", "lost"))
    halved, few = pool.add_startd("halved"), pool.add_startd("few", cpus=2, static=True)
    exporter = watch(pool, thresholds={"collector_warmup": "0s", "refusing": 1.0})
    inventory = with_gpus(8.0, 8.0)

    offline.configure(OFFLINE_MACHINE_RESOURCE_GPUs="GPU-a1").restart()
    lost.configure(MACHINE_RESOURCE_INVENTORY_GPUs="").restart()
    halved.configure(MEMORY=2048).restart()
    expected = [("MachineBroken", offline.machine)]
    expected += [("MachineResourcesMissing", startd.machine) for startd in (lost, halved)]
    if pool.release is not OLD:  # whose startd exits where it cannot make its slots
        few.configure(NUM_SLOTS_TYPE_1=8).restart()
        expected.append(("MachineBroken", few.machine))
    text = alerts_are(exporter, *expected)
    for words in ("GPU-a1", "shows 0 of 2 GPUs", "2 GiB"):
        assert words in text
    eventually(lambda: +Counter(exporter.metrics().by("use", "htcondor_gpus")) == {"idle": 1, "unhealthy": 1})

    offline.configure(OFFLINE_MACHINE_RESOURCE_GPUs="").restart()
    lost.configure(**inventory).restart()
    halved.configure(MEMORY=4096).restart()
    few.configure(NUM_SLOTS_TYPE_1=2).restart()
    alerts_are(exporter)


def test_a_slot_that_stays_busy_for_a_job_that_is_gone(pool):
    pool.start()
    schedd, startd = pool.add_schedd(), pool.add_startd(cpus=1, static=True, KILLING_TIMEOUT=3600)
    exporter = watch(pool)
    schedd.submit()
    eventually(lambda: startd.slots("Name", constraint='Activity == "Busy" && GlobalJobId =!= undefined'))

    schedd.kill_family()
    for file in (schedd.folder / "spool").glob("job_queue.log*"):
        file.unlink()
    schedd.start()
    alerts_are(exporter, ("ClaimStranded", startd.machine))

    pool.run("condor_vacate", "-fast", "-addr", startd.address)
    alerts_are(exporter)


def test_full_reserved_and_resting_machines_and_impossible_jobs_are_no_fault(pool):
    pool.start(LIC_LIMIT=1, NEGOTIATOR_UPDATE_INTERVAL=2)
    schedd = pool.add_schedd()
    pool.add_startd("plain", cpus=2)
    pool.add_startd("project", START='TARGET.Project == "cms"')
    pool.add_startd("large", START="TARGET.RequestCpus >= 4")
    pool.add_startd("night", START="ClockMin < 0")
    pool.add_startd("desktop", START="KeyboardIdle > 1000000000")
    pool.add_startd("gpu", START="TARGET.RequestGPUs > 0", **with_gpus(8.0))
    exporter = watch(pool, expressions={"out_of_service": "StartJobs =?= false"})
    pool.add_startd("off", START="StartJobs", **advertising(StartJobs=False))

    def stays_quiet(waiting):
        eventually(lambda: +Counter(exporter.metrics().by("reason", "htcondor_schedd_jobs_waiting")) == waiting)
        while_answering(exporter, lambda metrics: not findings_in(metrics), "analysis", "idle_jobs", 5)
        assert not findings_in(exporter.metrics(), "htcondor_finding_pending")

    stays_quiet({})
    schedd.submit(request_memory="2T")
    schedd.submit(deferral_time="time() + 86400")
    schedd.submit(2, concurrency_limits="lic")
    stays_quiet({"no_machine": 1, "set_aside": 1, "concurrency_limit": 1})
    schedd.submit(2001)
    stays_quiet({"no_machine": 1, "set_aside": 1, "concurrency_limit": 1, "busy": 2000})
    assert not alerting(exporter)
