"""How old each machine's ads are, and how many of its updates are lost on the way."""

import bisect
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.collector import Updates
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.causes import USE_TCP, Diagnosis, diagnosed
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.slots import with_an_unusual_slot
from htcondor_exporter.state.machines import is_lossy, latest_updates

_AGE_STEPS = (60, 180, 330, 660, 900, 1800)
_WATCHED = ("present", "stale")

AGE = Metric(
    "machine_ad_age_seconds",
    "Age of the machine's oldest static or partitionable slot ad (LastHeardFrom), on the collector's clock.",
    MACHINE,
    routine=True,
)
HEARD_WITHIN = Metric(
    "machines_heard_within",
    "Advertised, expected machines whose ad age is at most the label seconds; cumulative.",
    ("seconds",),
)
LOSS = Metric(
    "machine_update_loss_ratio",
    "Lost share of the latest 30 updates of the machine's slots (UpdatesHistory); only above 0.",
    MACHINE,
)
LOST = Metric(
    "machine_recent_updates_lost",
    "How many of the latest 30 updates of each of the machine's slots were lost; only above 0.",
    MACHINE,
)
SKEW = Metric(
    "machine_clock_skew_seconds",
    "How far the machine's clock (MyCurrentTime) is ahead of the collector's; only beyond clock_skew either way.",
    MACHINE,
)
UPDATES = Metric(
    "collector_updates_total", "Updates of static and partitionable slots received (UpdatesTotal).", ("collector",)
)
UPDATES_LOST = Metric(
    "collector_updates_lost_total",
    "Known lost updates of static and partitionable slots (UpdatesLost); a startd that loses all shows none.",
    ("collector",),
)

STALE = Alert(
    name="HTCondorMachineAdStale",
    summary="An HTCondor machine has stopped updating its ads.",
    tile="Stopped updating",
    when="The collector still has a machine's ads, but no update has come for `ad_stale`. Unless you set that, a"
    " machine that updates less often may miss two updates",
    rank=62,
    subject=MACHINE,
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
)
LOSSY = Alert(
    name="HTCondorUpdatesLost",
    summary="Updates from an HTCondor machine are being lost.",
    tile="Losing updates",
    when="`updates_lost` of a machine's latest updates, and at least `updates_lost_least`, did not reach the collector",
    rank=42,
    subject=MACHINE,
    unit="ratio",
    dashboard="htcondor-machine",
)


class StaleMachine(Facts, frozen=True):
    machine: str
    stale_after: float
    diagnosis: Diagnosis

    def wording(self) -> Wording:
        return self.diagnosis.wording(
            f"{self.machine} has sent no update for {VALUE}",
            steps=[show_slots(self.machine, "time() - LastHeardFrom", "UpdatesLost"), self.diagnosis.cure],
            evidence=[f"ads are stale from {humanize(self.stale_after)}, and the collector soon drops them"],
        )


class LostUpdates(Facts, frozen=True):
    machine: str
    lost: int
    sent: int

    def wording(self) -> Wording:
        return Wording(
            f"{self.machine} loses {VALUE} of its updates",
            evidence=[f"{self.lost:,} of its latest {self.sent:,} updates never reached the collector"],
            steps=[show_slots(self.machine, "UpdatesSequenced", "UpdatesLost", "UpdatesHistory"), USE_TCP],
        )


def skewed_machines(pool: Pool, config: Config) -> dict[str, float]:
    """How far each machine's clock is ahead of the collector's, where that is beyond the threshold either way."""
    skews: dict[str, float] = {}
    for machine in _watched(pool):
        for startd in machine.startds:
            if abs(startd.skew) > abs(skews.get(machine.name, config.thresholds.clock_skew)):
                skews[machine.name] = startd.skew
    return skews


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, collector in pool.collectors.items():
        yield UPDATES(collector.updates, name)
        yield UPDATES_LOST(collector.updates_lost, name)
    ages = []
    for machine in _watched(pool):
        if not machine.ephemeral and machine.age is not None:
            ages.append(machine.age)
            yield AGE(round(machine.age, 3), machine.name, machine.group)
    for name, updates in _with_lost_updates(pool).items():
        yield LOSS(updates.latest_lost / updates.latest, name, pool.group_of(name))
        yield LOST(updates.latest_lost, name, pool.group_of(name))
    for name, skew in skewed_machines(pool, config).items():
        yield SKEW(skew, name, pool.group_of(name))
    if pool.visible:
        ages.sort()
        yield from (HEARD_WITHIN(bisect.bisect_right(ages, step), str(step)) for step in _AGE_STEPS)
        yield HEARD_WITHIN(len(ages), "+Inf")


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for machine in pool.machines.values():
        if machine.status == "stale":
            facts = StaleMachine(machine.name, machine.stale_after, Diagnosis.of(machine))
            yield diagnosed(STALE, machine.silent_for, facts, machine)
    for name, updates in _with_lost_updates(pool).items():
        if is_lossy(updates, config.thresholds):
            losses = LostUpdates(name, updates.latest_lost, updates.latest)
            yield LOSSY(losses.lost / losses.sent, losses, **on(pool, name))


def _with_lost_updates(pool: Pool) -> dict[str, Updates]:
    machines = with_an_unusual_slot(pool, lambda slot: slot.updates.latest_lost)
    return {machine.name: latest_updates(machine.startds) for machine in machines if machine.status in _WATCHED}


def _watched(pool: Pool) -> list[Machine]:
    return [machine for machine in pool.machines.values() if machine.status in _WATCHED]
