"""Slots that stay in Matched, Claimed/Idle or Preempting, or with a removed job, and the hung startds behind them."""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.collector import Activity, State
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Dwell, Machine, Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.causes import (
    KILL_STARTD,
    RESTART_PEACEFULLY,
    Diagnosis,
    cause_in_words,
    diagnosed,
)
from htcondor_exporter.signals.shared.commands import quoted, show_slots, vacate_slot
from htcondor_exporter.sources.kinds import PHASES

_PASSING = (("Matched", "Idle"), ("Claimed", "Idle"), ("Preempting", "Vacating"), ("Preempting", "Killing"))

SLOTS = Metric(
    "slots", "Advertised slots; slot_type is static, partitionable or dynamic.", ("slot_type", "state", "activity")
)
DWELL = Metric(
    "slot_dwell_seconds",
    "Time in Matched, Claimed/Idle, Cleaning or Preempting, or since its job was removed; only past dwell_report.",
    (*MACHINE, "slot", "state", "activity"),
)
LONGEST = Metric(
    "slot_dwell_max_seconds",
    "The longest that any slot has now been in this state, apart from claims that may idle for ever; 0 if none.",
    ("state", "activity"),
)
KEPT_IDLE = Metric(
    "slot_kept_idle",
    "1 for a Claimed/Idle slot that has a slot_dwell_seconds series, while it may be idle on purpose.",
    (*MACHINE, "slot"),
)
STUCK = Metric("slots_stuck", "Slots that have stayed in their state for longer than its threshold.", ("state",))


def _is_removal_unseen(pool: Pool, config: Config, finding: Finding) -> bool:
    """Only a finding about a removed job is shown by a schedd."""
    for schedd in finding.shown_by:
        source = pool.sources_of(PHASES).get(schedd)
        if SourceId(PHASES, schedd) in pool.awaited or (source and source.body is None):
            return True
    return False


HUNG = Alert(
    name="HTCondorStartdHung",
    summary="An HTCondor startd is hung.",
    tile="Startd hung",
    when="A startd accepts the exporter's connection, but does not answer",
    rank=66,
    subject=MACHINE,
    unit="seconds",
    dashboard="htcondor-machine",
    replaces=("HTCondorMachineAdStale", "HTCondorMachineMissing", "HTCondorSlotStuck"),
)
STUCK_MATCHED = Alert(
    name="HTCondorSlotStuckMatched",
    summary="An HTCondor slot is stuck in Matched.",
    tile="Stuck in Matched",
    when="A slot has stayed in the state Matched for `matched`",
    rank=52,
    subject=(*MACHINE, "slot"),
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
)
STUCK_OTHERWISE = Alert(
    name="HTCondorSlotStuck",
    summary="An HTCondor slot is stuck in Claimed or Preempting.",
    tile="Slot stuck",
    when="A slot has been claimed but idle for `claimed_idle`, has kept a removed job for `leaving`, or has been in"
    " the state Preempting for `preempting`",
    rank=50,
    subject=(*MACHINE, "slot", "state"),
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
    is_hidden=_is_removal_unseen,
)


class StuckSlot(Facts, frozen=True):
    machine: str
    slot: str
    state: State
    activity: Activity
    limit: float
    job_shows_as_running: bool
    diagnosis: Diagnosis

    def wording(self) -> Wording:
        state = "Matched" if self.state == "Matched" else f"{self.state}/{self.activity}"
        evidence = [f"a slot should leave {state} within {humanize(self.limit)}"]
        if self.job_shows_as_running:
            evidence.append("its job shows as running all the while")
        steps = [show_slots(self.machine, "State", "Activity", "time() - EnteredCurrentActivity"), *self._cure()]
        return self.diagnosis.wording(f"{self.slot} has been {state} for {VALUE}", steps, evidence)

    def _cure(self) -> list[str]:
        if self.diagnosis.cause != "unknown":
            return [self.diagnosis.cure]
        if self.state == "Matched":
            return [f"{RESTART_PEACEFULLY} If it ignores that, {KILL_STARTD}."]
        if self.activity == "Idle":
            return [
                vacate_slot(self.slot, only_if='Activity == "Idle"'),
                "That frees one slot, and ends no other job. If it cannot find the slot, follow the runbook.",
            ]
        return ["Look there for a process of the job that waits for a dead disk or mount, and mend that."]


class SlotOfRemovedJob(Facts, frozen=True):
    machine: str
    slot: str
    schedd: str
    job: str
    diagnosis: Diagnosis

    def wording(self) -> Wording:
        cure = [
            vacate_slot(self.slot, only_if=f"JobId == {quoted(self.job)}"),
            "That frees one slot, and ends no other job. If the slot stays, look there for a process of the job that"
            " waits for a dead disk or mount.",
        ]
        return self.diagnosis.wording(
            f"{self.slot} is still held by a job that was removed {VALUE} ago",
            [
                show_slots(self.machine, "State", "Activity", "GlobalJobId"),
                *(cure if self.diagnosis.cause == "unknown" else [self.diagnosis.cure]),
            ],
            [f"it is job {self.job} of {self.schedd}"],
        )


class HungStartd(Facts, frozen=True):
    machine: str
    diagnosis: Diagnosis

    def wording(self) -> Wording:
        headline = f"The startd of {self.machine} is hung, and has been silent for {VALUE}"
        # This asks the collector, since a query of the startd itself would hang too.
        steps = [show_slots(self.machine, "State", "Activity", "time() - LastHeardFrom"), self.diagnosis.cure]
        notification = Wording(headline, steps, key_evidence=[cause_in_words(self.diagnosis.cause)])
        return Wording(headline, steps, evidence=self.diagnosis.clues, notification=notification.lines)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.visible:
        return
    yield from (SLOTS(number, *labels) for labels, number in _count_slots(pool).items())

    longest = defaultdict(float, dict.fromkeys(_PASSING, 0.0))
    for machine, dwells in _by_machine(pool.dwells):
        group = pool.group_of(machine)
        for dwell in dwells:
            slot, seconds = dwell.slot, dwell.seconds
            if dwell.limit is not None and seconds > longest[slot.state, slot.activity]:
                longest[slot.state, slot.activity] = seconds
            if seconds >= config.thresholds.dwell_report or dwell.stuck:
                yield DWELL(round(seconds, 3), machine, group, slot.name, slot.state, slot.activity)
                if slot.kept_idle and not dwell.stuck:
                    yield KEPT_IDLE(1, machine, group, slot.name)
    yield from (LONGEST(round(seconds, 3), *state) for state, seconds in longest.items())
    stuck = Counter(dwell.slot.state for dwell in pool.dwells if dwell.stuck)
    yield from (STUCK(stuck[state], state) for state in ("Matched", "Claimed", "Preempting"))


def _count_slots(pool: Pool) -> Counter[tuple[str, str, str]]:
    """By type, state and activity. Dynamic slots that are all busy, as most are, are counted without unpacking."""
    top_slots = (slot for startd in pool.startds for slot in startd.slots)
    slots = Counter[tuple[str, str, str]](
        ("partitionable" if slot.partitionable else "static", slot.state, slot.activity) for slot in top_slots
    )
    for startd in pool.startds:
        if not startd.dynamic.all_busy:
            slots.update([("dynamic", slot.state, slot.activity) for slot in startd.dynamic])
        elif startd.dynamic:
            slots["dynamic", "Claimed", "Busy"] += len(startd.dynamic)
    return slots


def _by_machine(dwells: Iterable[Dwell]) -> Iterator[tuple[str, Iterator[Dwell]]]:
    return itertools.groupby(dwells, key=operator.attrgetter("machine"))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, dwells in _by_machine(dwell for dwell in pool.dwells if dwell.stuck):
        # A dynamic slot may outlast its parent's ad, and then its machine is not known.
        machine = pool.machines.get(name) or Machine(name, pool.group_of(name), None)
        diagnosis = Diagnosis.of(machine)
        yield from (_stuck_slot(dwell, machine, diagnosis, pool) for dwell in dwells)
    for name, machine in pool.machines.items():
        if machine.cause == "startd_hung":
            yield diagnosed(HUNG, machine.silent_for, HungStartd(name, Diagnosis.of(machine)), machine)


def _stuck_slot(dwell: Dwell, machine: Machine, diagnosis: Diagnosis, pool: Pool) -> Finding:
    slot = dwell.slot
    if dwell.job_is_removed:
        schedd, _, job = slot.job.rpartition("#")
        held = SlotOfRemovedJob(machine.name, slot.name, schedd, job, diagnosis)
        finding = diagnosed(STUCK_OTHERWISE, dwell.seconds, held, machine, slot=slot.name, state=slot.state)
        return replace(finding, shown_by=(schedd,))
    facts = StuckSlot(
        machine.name,
        slot.name,
        slot.state,
        slot.activity,
        limit=dwell.limit or 0,
        job_shows_as_running=slot.name in pool.claims.idle_under_job,
        diagnosis=diagnosis,
    )
    alert = STUCK_MATCHED if slot.state == "Matched" else STUCK_OTHERWISE
    return diagnosed(alert, dwell.seconds, facts, machine, slot=slot.name, state=slot.state)
