"""Machines whose startd says that a part of them is broken or offline."""

from collections.abc import Iterator
from functools import reduce

from htcondor_exporter.amounts import count, gibibytes
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import NOTHING, OfflineUniverse, Resources, TopSlot
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.causes import RESTART_PEACEFULLY
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.slots import with_an_unusual_slot

CPUS = Metric(
    "machine_broken_cpus", "CPUs that the machine's startd calls broken; only where anything is broken.", MACHINE
)
GPUS = Metric("machine_broken_gpus", "GPUs that are broken or offline (OfflineGPUs); only above 0.", MACHINE)

BROKEN = Alert(
    name="HTCondorMachineBroken",
    summary="HTCondor calls a part of a machine broken or offline.",
    tile="Broken",
    when="A startd reports that a slot, some CPUs or memory, a GPU or a universe is broken or offline, or that one of"
    " its health checks fails",
    rank=48,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=3 * MINUTE,
    replaces=("HTCondorMachineSlotsMissing",),  # the slots that it never made
    needs_queries=(LesserQuery.BROKEN_REASONS, LesserQuery.START_POLICIES),
)


class BrokenParts(Facts, frozen=True):
    machine: str
    lost: Resources
    advertised_cpus: float
    advertised_gpus: float
    own_cpus: float  # by the startd's own count, which includes slots that it could not make
    reasons: tuple[str, ...]  # HTCondor's own
    values: tuple[str, ...]  # what its failed health checks read; these change too often for the notification
    universes: tuple[OfflineUniverse, ...] = ()

    def wording(self) -> Wording:
        if self.universes and self.lost == NOTHING and not self.reasons:
            return self._of_universes()
        also_offline = [f"it {_turned_offline(universe)}" for universe in self.universes]
        return Wording(
            ": ".join([f"{self.machine} {self._extent()}", *self.reasons[:1]]),
            evidence=self.values,
            key_evidence=[*(self.reasons[1:] if self.reasons else ["its ads give no reason"]), *also_offline],
            steps=[
                show_slots(
                    self.machine, "State", 'SlotBrokenReason ?: "-"', "BrokenSlotCpus ?: 0", 'OfflineGPUs ?: "-"'
                ),
                f"Read StartLog there, and mend what it names. {RESTART_PEACEFULLY} A health check needs no restart.",
            ],
        )

    def _of_universes(self) -> Wording:
        first, *others = self.universes
        return Wording(
            f"{self.machine} {_turned_offline(first)}",
            key_evidence=[f"it {_turned_offline(universe)}" for universe in others],
            steps=[
                show_slots(self.machine, "OfflineUniverses", 'VMOfflineReason ?: "-"', 'DockerOfflineReason ?: "-"'),
                f"Mend the service that runs such jobs there. {RESTART_PEACEFULLY}",
            ],
        )

    def _extent(self) -> str:
        lost = self.lost
        amounts = ((lost.cpus, self.advertised_cpus, "CPU"), (lost.gpus, self.advertised_gpus, "GPU"))
        if parts := [f"{part:,.10g} of {count(whole, noun)}" for part, whole, noun in amounts if part]:
            return f"has {' and '.join(parts)} {'broken' if lost.cpus else 'broken or offline'}"
        if lost.memory_bytes:
            return f"has {gibibytes(lost.memory_bytes)} of memory broken"
        if self.advertised_cpus < self.own_cpus:
            return f"has slots for {self.advertised_cpus:,.10g} of {count(self.own_cpus, 'CPU')}"
        return "is broken in part"


def _turned_offline(universe: OfflineUniverse) -> str:
    return f"has turned the {universe.name} universe offline: {universe.reason or 'its ads give no reason'}"


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, lost in _broken(pool):
        yield CPUS(lost.cpus, machine.name, machine.group)
        if lost.gpus:
            yield GPUS(lost.gpus, machine.name, machine.group)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for machine, lost in _broken(pool):
        slots = _slots(machine)
        facts = BrokenParts(
            machine.name,
            lost,
            advertised_cpus=machine.advertised.cpus,
            advertised_gpus=sum(slot.total.gpus for slot in slots),
            own_cpus=sum(startd.own_cpu_count for startd in machine.startds),
            reasons=tuple(dict.fromkeys(reason for startd in machine.startds for reason in startd.broken)),
            values=tuple(sorted({slot.values for slot in slots if slot.refusal == "broken" and slot.values})),
            universes=tuple(dict.fromkeys(off for startd in machine.startds for off in startd.offline_universes)),
        )
        yield BROKEN(lost.cpus, facts, **on(pool, machine.name))


def _broken(pool: Pool) -> Iterator[tuple[Machine, Resources]]:
    """Each broken machine with what it has lost: nothing, if the broken part is a universe or never became a slot."""
    has_lost = {machine.name for machine in with_an_unusual_slot(pool, _has_lost)}
    says_so = {
        name
        for name, machine in pool.machines.items()
        for startd in machine.startds
        if startd.broken or startd.offline_universes
    }
    for name in sorted(has_lost | says_so):
        if (machine := pool.machines[name]).status == "present":
            lost = (slot.total if slot.refusal == "broken" else slot.lost for slot in _slots(machine))
            yield machine, reduce(Resources.plus, lost, NOTHING)


def _has_lost(slot: TopSlot) -> bool:
    return not slot.backfill and (slot.refusal == "broken" or slot.lost != NOTHING)


def _slots(machine: Machine) -> list[TopSlot]:
    """Its slots, without backfill slots, which offer the same hardware again."""
    return [slot for startd in machine.startds for slot in startd.slots if not slot.backfill]
