"""Machines that stand mostly empty for days, because a drain waits for their last jobs."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Note
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.alert import on
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.signals.shared.slots import with_an_unusual_slot

LONGEST_DRAIN = Threshold(
    "drain", minutes(2 * 24 * 60), "Make a note when a drain has waited this long for a job to end"
)

HELD_UP = Topic(
    name="drain_held_up",
    when="A drain has waited `drain` for a machine's last jobs, and at least half of its CPUs are empty",
)

_MOST_NAMED = 3


class HeldUpDrain(Facts, frozen=True):
    machine: str
    jobs: tuple[str, ...]  # each as its schedd and number, or else as its slot
    seconds: float
    empty_cpus: float

    def wording(self) -> Wording:
        return Wording(
            f"{self.machine} has been draining for {humanize(self.seconds)}, and keeps"
            f" {count(self.empty_cpus, 'CPU')} empty for {count(len(self.jobs), 'job')}",
            evidence=[f"it waits for {job}" for job in self.jobs[:_MOST_NAMED]],
            steps=[
                show_slots(self.machine, "Activity", 'RemoteOwner ?: "-"', 'DrainReason ?: "-"'),
                "Ask the owner when the job will end. Until then, cancel the drain with condor_drain -cancel,"
                " or drain with -start so that short jobs may use the empty CPUs.",
            ],
        )


def find(pool: Pool, config: Config) -> Iterator[Note]:
    for machine in with_an_unusual_slot(pool, lambda slot: slot.state == "Drained"):
        empty_cpus = _empty_cpus(machine)
        if machine.status != "present" or not empty_cpus or empty_cpus < machine.advertised.cpus / 2:
            continue
        slots = [slot for startd in machine.startds for slot in (*startd.slots, *startd.dynamic)]
        # A job's slot turns to Retiring when the drain begins, so the age of that activity is the drain's.
        retiring = [slot for slot in slots if slot.activity == "Retiring" and slot.busy_since]
        seconds = max((pool.now - slot.busy_since for slot in retiring), default=0)
        if retiring and seconds >= LONGEST_DRAIN(config):
            jobs = tuple(sorted(slot.job or slot.name for slot in retiring))
            yield HELD_UP(HeldUpDrain(machine.name, jobs, seconds, empty_cpus), **on(pool, machine.name))


def _empty_cpus(machine: Machine) -> float:
    slots = (slot for startd in machine.startds for slot in startd.slots if not slot.backfill)
    return sum(slot.free.cpus if slot.partitionable else slot.total.cpus for slot in slots if slot.state == "Drained")
