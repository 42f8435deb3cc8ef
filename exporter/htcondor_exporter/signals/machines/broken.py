"""Machines of which their own startd calls a part broken or offline."""

from collections.abc import Iterator
from functools import reduce

from htcondor_exporter.amounts import count, gibibytes
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import NOTHING, Resources
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import show_slots

CPUS = Metric("machine_broken_cpus", "CPUs that its startd calls broken; only where anything is broken.", MACHINE)
GPUS = Metric("machine_broken_gpus", "GPUs that are broken or offline (OfflineGPUs); only above 0.", MACHINE)

BROKEN = Alert(
    name="HTCondorMachineBroken",
    summary="HTCondor calls a part of a machine broken or offline.",
    tile="Broken",
    when="A startd calls a slot, some of its resources or a GPU broken or offline, or one of its health checks fails",
    rank=48,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=3 * MINUTE,
    replaces=("HTCondorMachineSlotsMissing",),  # the slots that it never made
    needs_queries=(LesserQuery.BROKEN_REASONS, LesserQuery.START_POLICIES),
)

_STATE = ("State", 'SlotBrokenReason ?: "-"', "BrokenSlotCpus ?: 0", 'OfflineGPUs ?: "-"')


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, lost in _broken(pool):
        yield CPUS(lost.cpus, machine.name, machine.group)
        if lost.gpus:
            yield GPUS(lost.gpus, machine.name, machine.group)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for machine, lost in _broken(pool):
        reasons = [*dict.fromkeys(reason for startd in machine.startds for reason in startd.broken)]
        values = {slot.values for startd in machine.startds for slot in startd.slots if slot.refusal == "broken"}
        yield BROKEN(
            lost.cpus,
            Wording(
                ": ".join([f"{machine.name} {_extent(machine, lost)}", *reasons[:1]]),
                evidence=sorted(values - {""}),
                key_evidence=reasons[1:] if reasons else ["its ads give no reason"],
                steps=[
                    show_slots(machine.name, *_STATE),
                    "Read StartLog there, and mend what it names. Then restart the startd, unless"
                    " it was a health check.",
                ],
            ),
            **on(pool, machine.name),
        )


def _broken(pool: Pool) -> Iterator[tuple[Machine, Resources]]:
    for machine in pool.machines.values():
        slots = [slot for startd in machine.startds for slot in startd.slots if not slot.backfill]
        lost = [
            s.total if s.refusal == "broken" else s.lost for s in slots if s.refusal == "broken" or s.lost != NOTHING
        ]
        if machine.status == "present" and (lost or any(startd.broken for startd in machine.startds)):
            yield machine, reduce(Resources.plus, lost, NOTHING)


def _extent(machine: Machine, lost: Resources) -> str:
    gpus = sum(slot.total.gpus for startd in machine.startds for slot in startd.slots if not slot.backfill)
    amounts = ((lost.cpus, machine.advertised.cpus, "CPU"), (lost.gpus, gpus, "GPU"))
    if parts := [f"{part:,.10g} of {count(whole, noun)}" for part, whole, noun in amounts if part]:
        return f"has {' and '.join(parts)} {'broken' if lost.cpus else 'broken or offline'}"
    if lost.memory_bytes:
        return f"has {gibibytes(lost.memory_bytes)} of memory broken"
    cpus = sum(startd.own_cpu_count for startd in machine.startds)
    if machine.advertised.cpus < cpus:
        return f"has slots for {machine.advertised.cpus:,.10g} of {count(cpus, 'CPU')}"
    return "is broken in part"
