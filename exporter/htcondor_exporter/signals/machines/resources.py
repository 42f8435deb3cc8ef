"""What the pool's CPUs, memory and GPUs are doing, and what its machines run."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import NOTHING, Refusal, Resources, TopSlot
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool

USES = ("claimed", "idle", "unusable", "draining", "unhealthy", "owner", "stale")

_BY_USE = ("machine_group", "use")

CPUS = Metric("cpus", f"Advertised CPUs (Cpus, TotalSlotCpus). Each has one use: {', '.join(USES)}.", _BY_USE)
MEMORY = Metric(
    "memory_bytes", "Advertised memory (Memory, TotalSlotMemory), by use, such as claimed or idle.", _BY_USE
)
GPUS = Metric(
    "gpus", "Advertised GPUs (GPUs, TotalSlotGPUs), by use, such as claimed or idle; only in groups with some.", _BY_USE
)
VERSIONS = Metric(
    "machines_by_version",
    "Advertised machines by CondorVersion; all but the 20 commonest are summed as other.",
    ("version",),
)
SYSTEMS = Metric(
    "machines_by_os", "Advertised machines by OpSysAndVer; all but the 20 commonest are summed as other.", ("os",)
)

_OBSTACLES: dict[Refusal, str] = {
    "broken": "unhealthy",
    "unhealthy": "unhealthy",
    "draining": "draining",
    "out_of_service": "draining",
    "policy": "owner",
}
_LEAST_MEMORY = 128 * 2**20  # a startd rounds every request up to this
_MOST_NAMES = 20


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if pool.visible and config.overview.resources:
        groups = defaultdict(list)
        for machine in pool.machines.values():
            groups[machine.group].append(machine)
        for group, machines in groups.items():
            yield from _measure_group(group, _pieces(machines))
    if pool.visible and config.overview.versions:
        startds = [machine.startds[0] for machine in pool.machines.values() if machine.startds]
        yield from _commonest(VERSIONS, Counter(startd.version or "unknown" for startd in startds))
        yield from _commonest(SYSTEMS, Counter(startd.os or "unknown" for startd in startds))


def _pieces(machines: list[Machine]) -> Counter[tuple[str, Resources]]:
    """How many pieces there are of each use and size. Most are alike, so this is quicker than adding them up."""
    pieces = []
    for machine in machines:
        for startd in machine.startds:
            for slot in startd.slots:
                if slot.backfill:
                    continue
                if startd.seen - slot.heard >= machine.stale_after:
                    pieces.append(("stale", slot.total))
                elif slot.lost == NOTHING:  # nearly always, and it spares the subtraction
                    pieces += _uses(slot, slot.total)
                else:
                    pieces += [("unhealthy", slot.lost), *_uses(slot, slot.total.less(slot.lost))]
    return Counter(pieces)


def _uses(slot: TopSlot, total: Resources) -> list[tuple[str, Resources]]:
    """`total` is its unbroken part. A static slot has one use, and a partitionable one a claimed and a free part."""
    obstacle = _OBSTACLES.get(slot.refusal) or ("owner" if slot.state == "Owner" else "")
    if not slot.partitionable:
        return [("claimed" if slot.state in ("Claimed", "Matched", "Preempting") else obstacle or "idle", total)]
    cpus = min(slot.free.cpus, total.cpus)
    memory = min(slot.free.memory_bytes, total.memory_bytes)
    gpus = min(slot.free.gpus, total.gpus)
    exhausted = cpus < 1 or memory < _LEAST_MEMORY <= total.memory_bytes
    return [
        ("claimed", Resources(total.cpus - cpus, total.memory_bytes - memory, total.gpus - gpus)),
        (obstacle or ("unusable" if exhausted else "idle"), Resources(cpus, memory, gpus)),
    ]


def _measure_group(group: str, pieces: Counter[tuple[str, Resources]]) -> Iterator[Sample]:
    for metric, field in ((CPUS, "cpus"), (MEMORY, "memory_bytes"), (GPUS, "gpus")):
        amounts = dict.fromkeys(USES, 0.0)
        for (use, size), number in pieces.items():
            amounts[use] += getattr(size, field) * number
        if metric is not GPUS or any(amounts.values()):
            yield from (metric(amount, group, use) for use, amount in amounts.items())


def _commonest(metric: Metric, machines: Counter[str]) -> Iterator[Sample]:
    names = sorted(machines.keys() - {"other"}, key=lambda name: (-machines[name], name))[:_MOST_NAMES]
    yield from (metric(machines[name], name) for name in names)
    if rest := machines.total() - sum(machines[name] for name in names):
        yield metric(rest, "other")
