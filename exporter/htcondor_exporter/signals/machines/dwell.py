"""Slots that stay in Matched, Claimed/Idle or Preempting, and the hung startds behind them."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.wording import VALUE
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.causes import RESTART_STARTD, diagnosed
from htcondor_exporter.signals.shared.commands import show_slots

_PASSING = (("Matched", "Idle"), ("Claimed", "Idle"), ("Preempting", "Vacating"), ("Preempting", "Killing"))

SLOTS = Metric(
    "slots", "Advertised slots; slot_type is static, partitionable or dynamic.", ("slot_type", "state", "activity")
)
DWELL = Metric(
    "slot_dwell_seconds",
    "Time in Matched, Claimed/Idle or Cleaning, or Preempting, past dwell_report; it grows on a frozen startd too.",
    (*MACHINE, "slot", "state", "activity"),
)
LONGEST = Metric(
    "slot_dwell_max_seconds",
    "The longest such time, without claims that may idle for ever; 0 when none.",
    ("state", "activity"),
)
KEPT_IDLE = Metric(
    "slot_kept_idle", "1 beside the dwell of a Claimed/Idle slot, while it may be idle on purpose.", (*MACHINE, "slot")
)
STUCK = Metric("slots_stuck", "Slots that have dwelt beyond the threshold of their state.", ("state",))

HUNG = Alert(
    name="HTCondorStartdHung",
    summary="An HTCondor startd is hung.",
    tile="Startd hung",
    when="A startd accepts a connection, and then says nothing",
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
    when="A slot has been Matched for `matched`",
    rank=52,
    subject=(*MACHINE, "slot"),
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
)
STUCK_OTHERWISE = Alert(
    name="HTCondorSlotStuck",
    summary="An HTCondor slot is stuck in Claimed/Idle or Preempting.",
    tile="Slot stuck",
    when="A slot has been Claimed with no job for `claimed_idle`, or Preempting for `preempting`",
    rank=50,
    subject=(*MACHINE, "slot", "state"),
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.visible:
        return
    dynamic = [startd.dynamic for startd in pool.startds]
    slots = Counter(("dynamic", slot.state, slot.activity) for own in dynamic if not own.all_busy for slot in own)
    slots += Counter({("dynamic", "Claimed", "Busy"): sum([len(own) for own in dynamic if own.all_busy])})
    slots.update(
        ("partitionable" if slot.partitionable else "static", slot.state, slot.activity)
        for startd in pool.startds
        for slot in startd.slots
    )
    yield from (SLOTS(number, *labels) for labels, number in slots.items())

    longest = dict.fromkeys(_PASSING, 0.0)
    for dwell in pool.dwells:
        slot, labels = dwell.slot, (dwell.machine, pool.group_of(dwell.machine), dwell.slot.name)
        if dwell.limit is not None:
            longest[slot.state, slot.activity] = max(dwell.seconds, longest.get((slot.state, slot.activity), 0))
        if dwell.stuck or dwell.seconds >= config.thresholds.dwell_report:
            yield DWELL(round(dwell.seconds, 3), *labels, slot.state, slot.activity)
            if slot.kept_idle and not dwell.stuck:
                yield KEPT_IDLE(1, *labels)
    yield from (LONGEST(round(seconds, 3), *state) for state, seconds in longest.items())
    stuck = Counter(dwell.slot.state for dwell in pool.dwells if dwell.stuck)
    yield from (STUCK(stuck[state], state) for state in ("Matched", "Claimed", "Preempting"))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for dwell in pool.dwells:
        if dwell.stuck:
            slot = dwell.slot
            state = "Matched" if slot.state == "Matched" else f"{slot.state}/{slot.activity}"
            under_job = ["its job shows as running all the while"] if slot.name in pool.claims.idle_under_job else []
            yield diagnosed(
                STUCK_MATCHED if slot.state == "Matched" else STUCK_OTHERWISE,
                dwell.seconds,
                f"{slot.name} has been {state} for {VALUE}",
                pool.machines.get(dwell.machine) or Machine(dwell.machine, pool.group_of(dwell.machine), None),
                evidence=[f"a slot should leave {state} within {humanize(dwell.limit or 0)}", *under_job],
                look=show_slots(dwell.machine, "State", "Activity", "time() - EnteredCurrentActivity"),
                otherwise=RESTART_STARTD,
                slot=slot.name,
                state=slot.state,
            )
    for name, machine in pool.machines.items():
        if machine.cause == "startd_hung":
            yield diagnosed(
                HUNG,
                machine.silent_for,
                f"The startd of {name} is hung, and has been silent for {VALUE}",
                machine,
                evidence=[],
                look=show_slots(name, "State", "Activity", "time() - LastHeardFrom"),  # a direct query would hang too
            )
