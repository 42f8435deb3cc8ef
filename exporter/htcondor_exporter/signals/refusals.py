"""Machines that are present, but take no work."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.signals.advice import command, count
from htcondor_exporter.signals.alert import MINUTE, VALUE, Alert
from htcondor_exporter.signals.declaring import Threshold

MACHINES = Metric(
    "machines_refusing",
    "Present machines none of whose slots takes work: broken (SlotBrokenReason), unhealthy or draining.",
    ("machine_group", "reason"),
)
SLOTS = Metric(
    "machine_slots_refusing",
    "Its static and partitionable slots that take no work; only above 0.",
    (*MACHINE, "reason"),
)

SHARE = Threshold("refusing", 0.2, "Share of the present machines that warns when it takes no work")
LEAST_MACHINES = Threshold("refusing_machines", 3, "Fewest such machines for which that share counts")

REFUSING = Alert(
    name="HTCondorMachinesRefusingWork",
    summary="Many HTCondor machines are present, but take no work.",
    tile="Machines refuse work",
    when="`refusing` of the present machines, and at least `refusing_machines`, take no work",
    rank=77,
    wait=15 * MINUTE,
)

_REASONS = ("broken", "unhealthy", "draining")  # worst first
_MOST_NAMED = 5
_WHY = 'SlotBrokenReason ?: DrainReason ?: "-"'


class _Refusal(NamedTuple):
    machine: Machine
    slots: Counter[str]  # by reason
    reason: str | None  # the worst; None while some slot still takes work


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    refusals = list(_refusals(pool, config))
    machines = Counter((each.machine.group, each.reason) for each in refusals)
    for group in {machine.group for machine in pool.machines.values()} if config.overview.refusals else ():
        yield from (MACHINES(machines[group, reason], group, reason) for reason in _REASONS)
    for machine, slots, _ in refusals:
        yield from (SLOTS(number, machine.name, machine.group, reason) for reason, number in slots.items())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    refusing = [each for each in _refusals(pool, config) if each.reason]
    present = sum(machine.status == "present" for machine in pool.machines.values())
    if len(refusing) >= max(LEAST_MACHINES(config), SHARE(config) * present):
        names = {reason: [each.machine.name for each in refusing if each.reason == reason] for reason in _REASONS}
        yield REFUSING(
            len(refusing),
            f"{VALUE} of {count(present, 'machine')} are present, but take no work",
            notes=[
                f"{len(some):,} {why}, such as {', '.join(some[:_MOST_NAMED])}" for why, some in names.items() if some
            ],
            steps=[
                command("condor_status", "-constraint", "DynamicSlot =!= true", "-af:h", "Name", "State", _WHY),
                "So many at once have one cause: a drain that was never cancelled, or something that they all check.",
            ],
        )


def _refusals(pool: Pool, config: Config) -> Iterator[_Refusal]:
    for machine in pool.machines.values() if config.overview.refusals else ():
        if machine.status == "present" and any(slot.refusal for startd in machine.startds for slot in startd.slots):
            reasons = [slot.refusal for startd in machine.startds for slot in startd.slots if not slot.backfill]
            counted = _REASONS[:-1] if machine.ephemeral else _REASONS  # every glidein ends by draining
            if slots := Counter[str](reason for reason in reasons if reason in counted):
                yield _Refusal(
                    machine, slots, min(slots, key=_REASONS.index) if slots.total() == len(reasons) else None
                )
