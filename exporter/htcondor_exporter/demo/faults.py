"""The faults that a simulated machine can be given."""

import itertools

from msgspec.structs import replace

from htcondor_exporter.demo.node import FOR_EVER, LEASE, Node
from htcondor_exporter.demo.schedd import SMALL_JOB, Schedd
from htcondor_exporter.demo.world import World
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.daemons import Transfers
from htcondor_exporter.model.phases import JobInPhase, Phase
from htcondor_exporter.model.schedd import Outcome


def drop_updates(node: Node, one_in: int = 1) -> None:
    """The network drops every `one_in`-th UDP update of each ad. By default it drops them all."""
    sent: dict[str, itertools.count[int]] = {}
    node.drops = lambda ad: next(sent.setdefault(ad, itertools.count())) % one_in == 0


def hang_in_matched(node: Node) -> None:
    node.change(f"slot1@{node.name}", state="Matched")
    node.hang()


def strand_claim(world: World, node: Node) -> None:
    """A slot stays Busy for a job that its schedd has long forgotten."""
    if slot := node.claim(SMALL_JOB):
        node.change(slot.name, activity="Busy", job=f"{world.schedds[0].name}#17.0")


def stick_job(world: World, schedd: Schedd, node: Node, phase: Phase, queued: bool = False) -> None:
    """A job starts there, and stays in that phase for ever."""
    if job := schedd.start(node, FOR_EVER, cluster=2100):
        stuck = JobInPhase(f"{job.cluster}.{job.proc}", phase, world.time.now, job.slot, SMALL_JOB.cpus, queued=queued)
        schedd.in_phases.append(stuck)
        if phase == "suspended":
            node.change(job.slot, activity="Suspended")
        elif phase == "removed":
            del schedd.jobs[job.cluster, job.proc], node.on_loss[job.slot]


def wedge_transfers(world: World, schedd: Schedd, node: Node, waiting: int = 3) -> None:
    """One job's output hangs in the only place of the transfer queue, and the output of others waits behind it."""
    for number in range(1 + waiting):
        stick_job(world, schedd, node, "download", queued=number > 0)
    schedd.transfers = (Transfers("download", 1, waiting, 1, None, bytes_moved=0, bytes_a_second=0),)


def refuse_claims(node: Node) -> None:
    node.attributes |= {"recentclaimrequests": "18", "recentjobstarts": "0"}


def reboot_with(node: Node, slot_size: Resources) -> None:
    node.build = replace(node.build, slot_size=slot_size)
    node.shut_down()
    node.boot()


def pile_up_claims(world: World, node: Node, every: float) -> None:
    """With a failed disk the startd dies under each job, comes back, and takes the next one on the same slot."""
    turns = itertools.cycle(enumerate(world.schedds, 1))

    def take_another() -> None:
        owner, schedd = next(turns)
        node.boot()
        schedd.start(node, LEASE, cluster=1000 + owner, owner=owner)

    world.time.every(every, take_another)


def time_out_activations(world: World, node: Node, jobs: int, failing: int) -> None:
    """Start many jobs at once. The shadows of the last `failing` ones give up after about 80 seconds."""
    schedd = world.schedds[0]
    for _ in range(jobs - failing):
        schedd.start(node, 480, cluster=2000)
    for _ in range(failing):
        schedd.start(node, 80, "activation_failed", cluster=2000, reason="timed_out_or_refused")


def swallow_jobs(world: World, node: Node, outcome: Outcome, every: float, owners: int = 3) -> None:
    """Make a black hole: jobs that run well elsewhere end on this machine within seconds."""
    turns = itertools.cycle(range(1, owners + 1))

    def swallow() -> None:
        owner = next(turns)
        world.schedds[owner % len(world.schedds)].start(node, 3, outcome, cluster=1000 + owner, owner=owner)

    world.time.every(every, swallow)


def hang_mount(world: World, node: Node, after: float, share: Resources = SMALL_JOB, owners: int = 3) -> None:
    """One job of each owner computes for `after` seconds, and then blocks."""
    for owner in range(1, owners + 1):
        world.schedds[owner % len(world.schedds)].start(node, FOR_EVER, cluster=1000 + owner, owner=owner, share=share)
    node.stalled_since = world.time.now + after


def evict_jobs(world: World, node: Node, after: float) -> None:
    world.time.every(after + 10, lambda: world.schedds[0].start(node, after, "evicted", waste="evicted"))


def keep_crashing(world: World, node: Node, every: float) -> None:
    """The startd crashes again and again, and its master restarts it at once."""
    world.time.every(every, node.boot)
