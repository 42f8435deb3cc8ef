"""What must be caught, and how soon. Deadlines run from the fault to the alert firing in Prometheus."""

from dataclasses import replace

import msgspec

from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.demo.schedd import SMALL_JOB
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.inventory import Host
from tests.scenarios.replay import INVENTORY, VICTIM, Expect, Scenario

DESKTOP = Build(2, Resources(1), partitionable=False)
SERVER = Build(4, Resources(4), partitionable=False)
LARGE = Build(slot_size=Resources(192))
ABOUT_THE_VICTIM = (f"* {VICTIM}",)
ABOUT_THE_DESKTOPS = ("HTCondorMachineAdStale lab*", "HTCondorMachineMissing lab*", "HTCondorSlotsMissing")
POOL_LOST = Expect("HTCondorSlotsMissing", 14, None, "critical")


def desktops_fall_out(stage):
    desktops = stage.rack("lab", 30, DESKTOP)
    for node in [stage.victim(DESKTOP), *desktops[:6]]:
        stage.at(0, faults.drop_updates, node)
    for node in desktops[6:12]:
        stage.at(0, node.lose_power)


def desktops_fall_out_and_return(stage):
    desktops_fall_out(stage)
    for node in stage.nodes[len(stage.bystanders) :]:
        stage.at(40, setattr, node, "drops", lambda ad: False)
        stage.at(40, node.boot)


def desktops_shut_down(stage):
    for node in [stage.victim(DESKTOP), *stage.rack("lab", 5, DESKTOP)]:
        stage.at(0, node.shut_down)


def desktops_never_join(stage):
    stage.list_all()
    hosts = [Host(name, 2, 2) for name in (VICTIM, "lab1.test", "lab2.test")]
    stage.at(0, stage.inventories[INVENTORY].extend, hosts)


def thousands_fall_silent(stage):
    for node in [stage.victim(DESKTOP), *stage.rack("lab", 2499, DESKTOP)[:1999]]:
        stage.at(0, faults.drop_updates, node)


def comes_back_with_one_slot(stage):
    node = stage.victim(DESKTOP)
    node.build = msgspec.structs.replace(DESKTOP, slots=1)
    stage.at(0, node.shut_down)
    stage.at(0, node.boot)


def one_slot_goes_unheard(stage):
    stage.at(0, setattr, stage.victim(DESKTOP), "drops", lambda ad: ad.startswith("slot2"))


def updates_dropped(stage):
    stage.at(0, faults.drop_updates, stage.victim(SERVER))


def updates_dropped_and_cured(stage):
    updates_dropped(stage)
    stage.at(40, setattr, stage.nodes[-1], "drops", lambda ad: False)


def some_updates_dropped(jobs):
    def script(stage):
        node = stage.victim()
        stage.keep_busy(node, jobs, (120, 600))
        stage.at(0, faults.drop_updates, node, one_in=2)

    return script


def transfers_wedge(stage):
    stage.at(0, faults.wedge_transfers, stage, stage.schedd, stage.victim())


def removed_job_stays(stage):
    stage.at(0, faults.stick_job, stage, stage.schedd, stage.victim(), "removed")


def hangs_in_matched(stage):
    stage.at(0, faults.hang_in_matched, stage.victim(Build(slot_size=Resources(64)), jobs=10))


def hangs_and_is_restarted(stage):
    hangs_in_matched(stage)
    stage.at(40, stage.nodes[-1].shut_down)
    stage.at(40, stage.nodes[-1].boot)


def hangs_while_busy(build):
    return lambda stage: stage.at(0, stage.victim(build, jobs=4).hang)


def stays_in(state, activity):
    def script(stage):
        node = stage.victim(SERVER)
        stage.at(-0.01, node.claim, SMALL_JOB)
        stage.at(0, node.change, f"slot1@{VICTIM}", state=state, activity=activity)

    return script


def disk_fails(stage):
    stage.at(-8, faults.pile_up_claims, stage, stage.victim(), every=240)  # the third job comes at 0


def burst_of_starts(method):
    def script(stage):
        stage.schedd.method = method
        stage.at(0, faults.time_out_activations, stage, stage.victim(LARGE), 110, 36)

    return script


def bursts_of_starts(stage):
    node = stage.victim(LARGE)
    stage.at(0, stage.time.every, 600, lambda: faults.time_out_activations(stage, node, 110, 70))


def black_hole(outcome, owners=3, jobs=0):
    return lambda stage: stage.at(0, faults.swallow_jobs, stage, stage.victim(jobs=jobs), outcome, 15, owners)


_BURST = (
    Expect("HTCondorMachineActivationFailures", 5, until=15),
    Expect("HTCondorActivationFailures", 5, None, "critical", until=14),
)
_FLAPPING = (f"HTCondorMachineFlapping {VICTIM}", f"HTCondorJobsRestarting {VICTIM}")  # it dies under each job
_DUPLICATES = (Expect("HTCondorDuplicateClaims", 5, severity="critical"), Expect("HTCondorGhostJobs", 5))
_BLACK_HOLE = (Expect("HTCondorBlackHole", 5, severity="critical"),)

THE_FIVE = (
    Scenario(
        "missing machines",
        desktops_fall_out_and_return,
        55,
        (
            POOL_LOST._replace(until=40),
            Expect("HTCondorMachineAdStale", 14, cause="updates_not_arriving", until=15, folded=True),
            Expect("HTCondorMachineMissing", 32, cause="updates_not_arriving", until=40, folded=True),
            Expect("HTCondorMachineMissing", 32, "lab6.test", cause="host_unreachable", until=40, folded=True),
        ),
        ABOUT_THE_DESKTOPS,
        cleared=41,
    ),
    Scenario(
        "dropped updates",
        updates_dropped_and_cured,
        55,
        (
            Expect("HTCondorMachineAdStale", 14, cause="updates_not_arriving", until=15),
            Expect("HTCondorMachineMissing", 32, cause="updates_not_arriving", until=39),
        ),
        cleared=46,
    ),
    Scenario(
        "hung startd",
        hangs_and_is_restarted,
        55,
        (
            Expect("HTCondorSlotStuckMatched", 6, cause="startd_hung", until=15),
            Expect("HTCondorStartdHung", 6, until=40),
        ),
        ABOUT_THE_VICTIM,
        cleared=41,
    ),
    Scenario("duplicate claims", disk_fails, 45, _DUPLICATES, _FLAPPING, watched=12),
    Scenario("activation failures", burst_of_starts("epoch_history"), 30, _BURST, cleared=18),
)


def schedds_die(stage):
    for schedd in stage.schedds:
        stage.at(0, setattr, schedd, "up", False)


SCHEDDS_GONE = Expect("HTCondorScheddUnreachable", 11, None, "critical")

RELATIVES = (
    Scenario(
        "machines shut down for good",
        desktops_shut_down,
        20,
        (POOL_LOST, Expect("HTCondorMachineMissing", 14, cause="shut_down", folded=True)),
        ABOUT_THE_DESKTOPS,
    ),
    Scenario(
        "listed machines never join",
        desktops_never_join,
        20,
        (POOL_LOST, Expect("HTCondorMachineMissing", 14, cause="never_seen", folded=True)),
        ABOUT_THE_DESKTOPS,
    ),
    Scenario("one slot of two", comes_back_with_one_slot, 25, (Expect("HTCondorMachineSlotsMissing", 17),)),
    Scenario(
        "one slot of two goes unheard",
        one_slot_goes_unheard,
        50,
        (Expect("HTCondorMachineAdStale", 14, until=15), Expect("HTCondorMachineSlotsMissing", 17)),
    ),
    Scenario("partial loss, busy", some_updates_dropped(6), 30, (Expect("HTCondorUpdatesLost", 14),), history=180),
    # An idle slot updates every five minutes, so three losses and the update that shows them take six of those.
    Scenario("partial loss, idle", some_updates_dropped(0), 45, (Expect("HTCondorUpdatesLost", 32),), history=180),
    Scenario("hung while busy", hangs_while_busy(Build()), 40, (Expect("HTCondorStartdHung", 15),), ABOUT_THE_VICTIM),
    Scenario(
        "hung behind CCB",
        hangs_while_busy(Build(brokered=True)),
        15,
        (Expect("HTCondorMachineAdStale", 14, cause="unknown"),),
    ),
    Scenario("Matched while updating", stays_in("Matched", "Idle"), 20, (Expect("HTCondorSlotStuckMatched", 6),)),
    Scenario("Claimed and idle", stays_in("Claimed", "Idle"), 40, (Expect("HTCondorSlotStuck", 32),)),
    Scenario("Preempting for ever", stays_in("Preempting", "Vacating"), 70, (Expect("HTCondorSlotStuck", 62),)),
    Scenario("a transfer queue is wedged", transfers_wedge, 40, (Expect("HTCondorTransfersStuck", 32, None),)),
    Scenario("a removed job keeps its slot", removed_job_stays, 45, (Expect("HTCondorSlotStuck", 37),)),
    Scenario("activation failures, no epoch history", burst_of_starts("queue"), 30, _BURST, cleared=18),
    Scenario("black hole, starts fail", black_hole("start_failed"), 25, _BLACK_HOLE),
    Scenario("black hole, jobs die at once", black_hole("errored"), 25, _BLACK_HOLE),
    Scenario("black hole, jobs end at once and seem fine", black_hole("finished"), 25, _BLACK_HOLE),
    Scenario("black hole for one kind of job", black_hole("errored", owners=1, jobs=4), 25, _BLACK_HOLE),
)

# By far the costliest to replay.
THOUSANDS_SILENT = Scenario(
    "2,000 machines fall silent",
    thousands_fall_silent,
    14,
    (POOL_LOST, Expect("HTCondorMachineAdStale", 14, folded=True)),
    ABOUT_THE_DESKTOPS,
    watched=0,
    history=6,
)

_MISSING = Expect("HTCondorMachineMissing", 32, folded=True)
_LASTING = {
    "missing": Scenario("missing machines", desktops_fall_out, 0, (POOL_LOST, _MISSING), ("*Machine*",)),
    "hung": Scenario("hung startd", hangs_in_matched, 0, (Expect("HTCondorStartdHung", 6),), ABOUT_THE_VICTIM),
    "matched": Scenario("Matched slot", stays_in("Matched", "Idle"), 0, (Expect("HTCondorSlotStuckMatched", 6),)),
    "short": Scenario("one slot of two", comes_back_with_one_slot, 0, (Expect("HTCondorMachineSlotsMissing", 17),)),
    "duplicates": Scenario("duplicate claims", disk_fails, 0, _DUPLICATES, _FLAPPING, watched=12),
    "bursts": Scenario("activation failures", bursts_of_starts, 0, tuple(e._replace(until=99) for e in _BURST)),
    "hole": Scenario("black hole", black_hole("start_failed"), 0, _BLACK_HOLE),
}


def _through(what, interrupt, blind_until, faults, also=()):
    """Each of those faults, going on while something else happens at minute 35."""
    for scenario in map(_LASTING.get, faults):
        yield replace(
            scenario,
            name=f"{scenario.name}, while {what}",
            script=lambda stage, script=scenario.script: (script(stage), interrupt(stage)),
            minutes=blind_until + 10,
            expected=scenario.expected + also,
            allowed=scenario.allowed + (("HTCondorScheddUnreachable",) if "schedd" in what else ()),
            blind=(35, blind_until),
        )


def _schedds_unreachable(stage):
    for schedd in stage.schedds:
        stage.between(35, 55, schedd, up=False)


INTERRUPTED = (
    *_through(
        "the collector is unreachable",
        lambda stage: stage.between(35, 55, stage.collector, up=False),
        57,
        ("missing", "hung", "matched", "short", "duplicates"),
        also=(Expect("HTCondorCollectorUnreachable", 42, None, "critical", until=55),),
    ),
    *_through(
        "the collector warms up",
        lambda stage: stage.at(35, stage.collector.restart),
        47,
        ("missing", "hung", "matched", "short", "duplicates"),
    ),
    *_through(
        "the schedds are unreachable",
        _schedds_unreachable,
        66,
        ("duplicates", "bursts", "hole"),
        (SCHEDDS_GONE._replace(within=46, until=55),),
    ),
    *_through("the exporter restarts", lambda stage: setattr(stage, "exporter_down", (35, 37)), 38, _LASTING),
)

ALL_SCHEDDS_DIE = Scenario("every schedd dies", schedds_die, 20, (SCHEDDS_GONE,))
INCIDENTS = (*THE_FIVE, *RELATIVES, ALL_SCHEDDS_DIE, THOUSANDS_SILENT, *INTERRUPTED)
