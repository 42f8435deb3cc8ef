"""The demo pool: a campus with a cluster, GPU nodes, Windows servers and desktops, and its faults."""

from functools import partial

from msgspec.structs import replace

from htcondor_exporter.demo import faults
from htcondor_exporter.demo.ads import idle_job
from htcondor_exporter.demo.node import FOR_EVER, GIB, Build, Node
from htcondor_exporter.demo.world import World
from htcondor_exporter.matching.ads import JobGroup
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.inventory import Host

DOMAIN = "demo.invalid"
COLLECTORS = (f"cm1.{DOMAIN}", f"cm2.{DOMAIN}")
SCHEDDS = (f"submit1.{DOMAIN}", f"submit2.{DOMAIN}", f"submit3.{DOMAIN}")
INVENTORY = "demo-inventory.csv"

_COMPUTE = Build(slot_size=Resources(64, 256 * GIB))
_OLD_COMPUTE = Build(slot_size=Resources(32, 128 * GIB), version="24.0.12", os="RedHat8")
_GPU = Build(slot_size=Resources(48, 512 * GIB, 4), os="Ubuntu24")
_LARGE = Build(slot_size=Resources(192, 1536 * GIB))
_SERVER = Build(4, Resources(4, 16 * GIB), partitionable=False, version="24.0.12", os="Windows2022")
_DESKTOP = Build(2, Resources(1, 4 * GIB), partitionable=False, version="23.0.28", os="Windows11")

# Each row: machine group, name pattern, numbers, build, jobs on each machine, and the size of a job.
_RACKS = (
    ("compute", "node{:03}", range(1, 71), _COMPUTE, 3, Resources(20, 64 * GIB)),
    ("compute", "node{:03}", range(71, 91), _OLD_COMPUTE, 2, Resources(12, 64 * GIB)),
    ("gpu", "gpu{:02}", range(1, 13), _GPU, 3, Resources(12, 96 * GIB, 1)),
    ("bigmem", "big{:02}", range(1, 5), _LARGE, 4, Resources(16, 256 * GIB)),
    ("servers", "win{:02}", range(1, 21), _SERVER, 2, Resources(4)),
    ("desktops", "lab{:03}", range(1, 141), _DESKTOP, 1, Resources(1)),
)
_DRAINING = {"state": "Drained", "activity": "Retiring", "refusal": "draining"}
_JOB_SECONDS = (600, 7200)
_WITHOUT_HEALTHY_JOBS = ("node023", "node047", "node052", "node058", "node069", "node076", "node078", "gpu04")


def build_campus(start: float, healthy: bool) -> World:
    world = World(start, COLLECTORS, SCHEDDS)
    world.inventories[INVENTORY] = hosts = []
    nodes = {}
    for group, pattern, numbers, build, jobs, share in _RACKS:
        for name in map(pattern.format, numbers):
            # The hung startd's ads never expire, so that it stays in Matched for as long as the demo runs.
            node_build = replace(build, lifetime=FOR_EVER) if name == "node042" else build
            nodes[name] = node = world.add(f"{name}.{DOMAIN}", node_build)
            hosts.append(
                Host(
                    node.machine,
                    build.slots,
                    int(build.slots * build.slot_size.cpus),
                    group,
                    gpus=int(build.slot_size.gpus),
                )
            )
            if healthy or name not in _WITHOUT_HEALTHY_JOBS:
                world.keep_busy(node, jobs, _JOB_SECONDS, share)
    for name in ("node011", "node012", "gpu07"):
        world.time.after(1, partial(nodes[name].change, f"slot1@{nodes[name].name}", **_DRAINING))
    _queue_jobs(world, nodes)
    if not healthy:
        nodes["node047"].attributes["filesystemdomain"] = f'"node047.{DOMAIN}"'
        # These are in the inventory, and never join the pool.
        hosts += [Host(f"lab{number}.{DOMAIN}", 2, 2, "desktops") for number in range(141, 145)]
        faults.hang_mount(world, nodes["node052"], 1500, Resources(20, 64 * GIB))
        world.time.after(1800, lambda: _fall_sick(world, nodes))
    return world


def _queue_jobs(world: World, nodes: dict[str, Node]) -> None:
    """Each of the six users has one kind of idle job."""
    for name in (f"node{number:03}" for number in range(1, 71)):
        nodes[name].attributes["hasinfiniband"] = "true"
    kinds = (
        (idle_job(Resources(20, 64 * GIB), "TARGET.HasInfiniband"), ""),
        (idle_job(Resources(1, 2 * GIB), 'TARGET.Machine == "node069.demo.invalid"'), "no match found"),
        (idle_job(Resources(16, 128 * GIB, 4), "TARGET.GPUs >= RequestGPUs"), ""),
        (idle_job(Resources(8, 2048 * GIB)), ""),
        (idle_job(Resources(1, 2 * GIB)), "concurrency limit matlab reached"),
        (idle_job(Resources(1, 2 * GIB), deferraltime=str(FOR_EVER)), ""),
    )
    for user, (job, rejection) in enumerate(kinds, 1):
        group = JobGroup(job, 0, f"{3000 + user}.0", world.time.now - 600 * user, rejection)
        world.schedds[user % len(world.schedds)].idle.append(group)


def _fall_sick(world: World, nodes: dict[str, Node]) -> None:
    for number in range(20, 44):
        faults.drop_updates(nodes[f"lab{number:03}"])
    for number in range(60, 78):
        nodes[f"lab{number:03}"].lose_power()
    for number in range(100, 109):
        nodes[f"lab{number:03}"].crash()
    for number in range(120, 125):
        nodes[f"lab{number:03}"].shut_down(power_off=False)
    nodes["lab007"].build = replace(_DESKTOP, slots=1)
    nodes["lab007"].shut_down()
    nodes["lab007"].boot()

    # Each of these restarts once an hour and then loses its updates again, so some are always stale and some missing.
    for turn in range(12):
        server = nodes[f"win{turn + 1:02}"]
        faults.drop_updates(server)
        world.time.every(3600, partial(_restart, server), first=300 * turn)
    for name in ("win15", "node081"):
        faults.drop_updates(nodes[name], one_in=3)

    for name in ("node066", "node067"):
        nodes[name].refuse("NODE_IS_HEALTHY is false")
    for number in range(84, 90):
        nodes[f"node{number:03}"].refuse("HAS_CVMFS is undefined, though other machines define it")
    nodes["gpu10"].report_broken("OfflineGPUs is GPU-5c1e77a0", Resources(gpus=1))
    faults.reboot_with(nodes["gpu04"], replace(_GPU.slot_size, gpus=0))
    faults.refuse_claims(nodes["node069"])
    faults.evict_jobs(world, nodes["node076"], after=200)
    faults.keep_crashing(world, nodes["node078"], every=500)
    faults.strand_claim(world, nodes["node035"])
    faults.wedge_transfers(world, world.schedds[0], nodes["node072"])
    faults.stick_job(world, world.schedds[1], nodes["node073"], "removed")

    world.time.after(900, partial(faults.hang_in_matched, nodes["node042"]))
    faults.pile_up_claims(world, nodes["node023"], every=210)
    world.time.every(600, partial(faults.time_out_activations, world, nodes["big02"], 60, 24), first=120)
    faults.swallow_jobs(world, nodes["node058"], "start_failed", every=20)


def _restart(node: Node) -> None:
    node.shut_down()
    node.boot()
