"""Machines that are present, and useless; and the ordinary ones that look like them."""

from functools import partial

import pytest
from msgspec.structs import replace

from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import GIB, Build
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.inventory import Host
from tests.scenarios.alerts import check_alerts
from tests.scenarios.replay import INVENTORY, VICTIM, Expect, Scenario, replay

GPU = Build(slot_size=Resources(16, 256 * GIB, 4))
STATIC = Build(8, Resources(1, 2 * GIB), partitionable=False)
MENDED = 40


def incident(name, script, alert, within, machine=VICTIM, **more):
    """The script mends it at MENDED."""
    expected = (Expect(f"HTCondor{alert}", within, machine, until=MENDED), *more.pop("also", ()))
    return Scenario(name, script, 60, expected, cleared=MENDED + 6, **more)


def restart(node):
    node.shut_down()
    node.boot()


def breaks(reason, lost, stage):
    node = stage.victim(GPU)
    stage.at(0, node.report_broken, reason, lost)
    stage.at(MENDED, restart, node)


def makes_two_slots(stage):
    node = stage.victim(STATIC)
    node.build = replace(STATIC, slots=2)
    stage.at(0, restart, node)
    stage.at(0, node.report_broken, "Could not create required number of slots", Resources())
    stage.at(1, setattr, node, "build", STATIC)
    stage.at(MENDED, restart, node)


def comes_back_with(changes, stage):
    node = stage.victim(GPU)
    stage.at(0, faults.reboot_with, node, replace(GPU.slot_size, **changes))
    stage.at(MENDED, faults.reboot_with, node, GPU.slot_size)


def loses_gpus_while_the_exporter_is_down(stage):
    comes_back_with({"gpus": 0}, stage)
    stage.exporter_down = (-1, 1)


def never_had_its_gpus(stage):
    node = stage.victim(replace(GPU, slot_size=replace(GPU.slot_size, gpus=0)))
    stage.inventories[INVENTORY] = hosts = [Host("node0.test")]
    stage.at(0, hosts.append, Host(VICTIM, gpus=4))
    stage.at(MENDED, faults.reboot_with, node, GPU.slot_size)


def refuse(others, stage, sound=0):
    stage.rack("rack", sound)
    for node in [stage.victim(), *stage.rack("pushed", others)]:
        stage.at(0, node.refuse, "NODE_IS_HEALTHY is false")
        stage.at(MENDED, node.refuse, "")


def job_goes_unnoticed(stage):
    node = stage.victim()
    stage.at(-5, stage.schedd.start, node, 10**6, cluster=7)
    stage.at(0, forget_jobs, stage, 7)
    stage.at(MENDED, node.release, f"slot1_1@{VICTIM}")


def forget_jobs(stage, cluster):
    stage.schedd.jobs = {key: job for key, job in stage.schedd.jobs.items() if job.cluster != cluster}


def slot_idles_under_its_job(stage):
    node = stage.victim()
    stage.at(-5, stage.schedd.start, node, 60 * (MENDED + 5))
    stage.at(0, node.change, f"slot1_1@{VICTIM}", activity="Idle", kept_idle="after_job", job="")


def while_out_of_sight(script, stage):
    script(stage)
    stage.between(29, 33, stage.schedd, up=False)
    stage.at(30, stage.collector.restart)


FOLDED = (Expect("HTCondorMachineUnusable", 20, until=MENDED, folded=True),)
PUSH = {"machine": None, "also": FOLDED, "allowed": ("HTCondorMachineUnusable pushed*",)}
UNSEEN = {"allowed": ("HTCondorScheddUnreachable",)}

INCIDENTS = (
    incident("a disk fills", partial(breaks, "Not enough Disk", GPU.slot_size), "MachineBroken", 10),
    incident("GPUs go offline", partial(breaks, "OfflineGPUs is CUDA2", Resources(gpus=1)), "MachineBroken", 10),
    incident("2 of 8 slots are made", makes_two_slots, "MachineBroken", 10, allowed=("*MachineSlotsMissing",)),
    incident("no GPUs after a reboot", partial(comes_back_with, {"gpus": 0}), "MachineResourcesMissing", 14),
    incident("half the memory", partial(comes_back_with, {"memory_bytes": 128 * GIB}), "MachineResourcesMissing", 14),
    incident(
        "GPUs go while the exporter is down", loses_gpus_while_the_exporter_is_down, "MachineResourcesMissing", 14
    ),
    incident("fewer GPUs than are listed", never_had_its_gpus, "MachineResourcesMissing", 14),
    incident("a health check fails", partial(refuse, 0), "MachineUnusable", 20),
    incident("a bad push to a quarter of the pool", partial(refuse, 3), "MachinesRefusingWork", 25, **PUSH),
    incident("a bad push to a tenth", partial(refuse, 5, sound=42), "MachinesRefusingWork", 25, **PUSH),
    incident("a job is gone", job_goes_unnoticed, "ClaimStranded", 35),
    incident("a slot idles under its job", slot_idles_under_its_job, "SlotStuck", 35),
    incident("unusable, and unseen", partial(while_out_of_sight, partial(refuse, 0)), "MachineUnusable", 20, **UNSEEN),
    incident("stranded, and unseen", partial(while_out_of_sight, job_goes_unnoticed), "ClaimStranded", 35, **UNSEEN),
)


@pytest.mark.parametrize("scenario", INCIDENTS, ids=lambda scenario: scenario.name)
def test_it_is_one_alert_in_time_and_ends_with_its_cure(scenario):
    polls = list(replay(scenario))
    check_alerts(scenario, polls)
    assert len({(each.alert, each.machine) for poll in polls for each in poll.findings if each.alerts}) == 1


def policies_of_time_and_owner(stage):
    for node in stage.rack("lab", 10):
        stage.at(0, node.refuse, "KeyboardIdle > 900 is false", "policy")


def memory_moves_with_new_kernels(stage):
    node = stage.victim(GPU)
    for minute, share in ((0, 1.02), (5, 0.98)):
        stage.at(
            minute, faults.reboot_with, node, replace(GPU.slot_size, memory_bytes=share * GPU.slot_size.memory_bytes)
        )


def gpu_driver_is_late(stage):
    comes_back_with({"gpus": 0}, stage)
    stage.at(6, faults.reboot_with, stage.nodes[-1], GPU.slot_size)


def one_health_check_fails(stage):
    node = stage.victim()
    stage.at(-0.1, node.refuse, "NODE_IS_HEALTHY is false")
    stage.at(5, node.refuse, "")


def removed_job_takes_its_time(stage):
    job_goes_unnoticed(stage)
    stage.at(11, stage.nodes[-1].release, f"slot1_1@{VICTIM}")


def gpu_startd_reboots_beside_another(stage):
    stage.victim()
    second = stage.add(f"gpus@{VICTIM}", GPU)
    stage.at(0, second.shut_down)
    stage.at(10, second.boot)


@pytest.mark.parametrize(
    "script",
    [
        *(policies_of_time_and_owner, memory_moves_with_new_kernels, gpu_driver_is_late, one_health_check_fails),
        *(removed_job_takes_its_time, gpu_startd_reboots_beside_another),
    ],
)
def test_nothing_alerts(script):
    scenario = Scenario(script.__name__, script, 35)
    check_alerts(scenario, list(replay(scenario)))
