"""Expected against advertised and fresh slots and CPUs, for each group and for the pool."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import astuple

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Severity
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.wording import VALUE, Facts, Wording, counted
from htcondor_exporter.signals.machines.flapping import flapping_machines
from htcondor_exporter.signals.machines.presence import is_long_short, is_overdue
from htcondor_exporter.signals.shared.alert import GRADED, MINUTE, Alert
from htcondor_exporter.signals.shared.causes import CommonCauses
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold

_GROUP = ("machine_group",)
_MOST_NAMED = 5
_MOST_CAUSES = 3
_HABIT = 6  # a machine that was late and came back may be late again for this many times `ad_stale`


def _slots_and_cpus(suffix: str, text: str) -> tuple[Metric, Metric]:
    return (
        Metric(f"slots_{suffix}", f"Static and partitionable slots {text}.", _GROUP),
        Metric(f"cpus_{suffix}", f"CPUs {text}.", _GROUP),
    )


EXPECTED = _slots_and_cpus("expected", "that the group should show; withheld during warm-up")
ADVERTISED = _slots_and_cpus("advertised", "of expected machines that a collector holds")
FRESH = _slots_and_cpus("fresh", "that are advertised, and younger than ad_stale")
LOST = _slots_and_cpus("lost", "of lost machines: expected less fresh, without reboots; withheld during warm-up")
MACHINES_LOST = Metric(
    "machines_lost",
    "Machines stale, missing or short beyond their grace, and those that fell silent with them; not in warm-up.",
    _GROUP,
)
CPUS_PRESENT = Metric("group_cpus_present", "Fresh CPUs of a group that has min_cpus, ephemeral ones included.", _GROUP)
CPUS_MINIMUM = Metric("group_cpus_minimum", "The group's min_cpus; withheld during warm-up.", _GROUP)
GROUP_THRESHOLD = Metric(
    "group_threshold_slots_missing_ratio", "Lost share of the group that raises an alert.", (*_GROUP, "level")
)

WARNING = Threshold("slots_missing_warning", 0.05, "Warn when this share of the slots or CPUs is lost")
CRITICAL = Threshold("slots_missing_critical", 0.2, "It is critical when this share of the slots or CPUs is lost")
LEAST_MACHINES = Threshold(
    "slots_missing_machines", 3, "Alert on lost slots or CPUs only if this many machines are lost"
)

SLOTS_MISSING = Alert(
    name="HTCondorSlotsMissing",
    summary="HTCondor has lost a large share of its slots.",
    tile="Capacity lost",
    when="The pool has lost `slots_missing_warning` of its slots or CPUs, on at least `slots_missing_machines`"
    " machines. It is critical from `slots_missing_critical`. A group gets its own alert if that would be more"
    " severe than the pool's",
    rank=82,
    subject=_GROUP,
    severities=GRADED,
    unit="ratio",
    linger=7 * MINUTE,  # machines return over one update interval, and the last ones must not raise their own alerts
    replaces=(
        "HTCondorMachineMissing",
        "HTCondorMachineAdStale",
        "HTCondorMachineSlotsMissing",
        "HTCondorMachineFlapping",
    ),
    replaces_when_critical=(  # alerts of faults that cost jobs their work are never replaced
        *("HTCondorUpdatesLost", "HTCondorStartdHung", "HTCondorSlotStuck", "HTCondorSlotStuckMatched"),
        "HTCondorGroupBelowMinimum",
    ),
    is_hidden=lambda pool, config, _: _unjudged_machines(pool) >= LEAST_MACHINES(config),
)
BELOW_MINIMUM = Alert(
    name="HTCondorGroupBelowMinimum",
    summary="A group of HTCondor machines is below its minimum size.",
    tile="Group too small",
    when="A group's machines offer fewer CPUs than the `min_cpus` that you set for it",
    rank=78,
    subject=_GROUP,
    wait=10 * MINUTE,
)


class Capacity(NamedTuple):
    """The slots and CPUs of a group, or of the pool."""

    expected: Size
    advertised: Size
    fresh: Size
    lost: Size
    lost_machines: list[Machine]

    @property
    def lost_slots_share(self) -> float:
        return self.lost.slots / self.expected.slots if self.expected.slots else 0

    @property
    def lost_cpus_share(self) -> float:
        return self.lost.cpus / self.expected.cpus if self.expected.cpus else 0

    @property
    def lost_share(self) -> float:
        return max(self.lost_slots_share, self.lost_cpus_share)


class LostCapacity(Facts, frozen=True):
    group: str | None
    measured_in: Literal["slots", "CPUs"]
    expected: Size
    advertised: Size
    fresh: Size
    machines: dict[str, int]  # how many are missing, stale, late and short
    alive: int
    examples: tuple[str, ...]
    causes: CommonCauses

    def wording(self) -> Wording:
        """The notification stands alone, so it has the causes and a cure. Elsewhere the machines' findings follow."""
        subject = f"The group {self.group}" if self.group else "The pool"
        machines = count(sum(self.machines.values()), "machine")
        headline = f"{subject} has lost {VALUE} of its {self.measured_in}, on {machines}"
        steps = command("condor_status", "-total"), "Start with the commonest cause among the machines' own findings."
        notification = Wording(
            headline,
            key_evidence=[*self.causes.lines, *self._sizes(), f"among them: {', '.join(self.examples)}"],
            steps=[self.causes.typical.cure] if self.causes.typical else steps,
        )
        kinds = ", ".join(f"{number:,} {kind}" for kind, number in self.machines.items() if number)
        evidence = [*self._sizes(), f"those machines are {kinds}; any that is just rebooting is left out"]
        return Wording(headline, steps, evidence, notification=notification.lines)

    def _sizes(self) -> Iterator[str]:
        expected, advertised, fresh = self.expected, self.advertised, self.fresh
        yield f"slots: {expected.slots:,} expected, {advertised.slots:,} advertised, {fresh.slots:,} fresh"
        yield f"CPUs: {expected.cpus:,.0f} expected, {advertised.cpus:,.0f} advertised, {fresh.cpus:,.0f} fresh"
        if self.alive:
            yield f"known to be alive, and not in the pool: {count(self.alive, 'machine')}"


class SmallGroup(Facts, frozen=True):
    group: str
    cpus: float
    min_cpus: int

    def wording(self) -> Wording:
        return Wording(
            f"The group {self.group} offers {counted(self.cpus, 'CPU')}, and should offer at least {self.min_cpus:,}",
            evidence=["its fresh CPUs, ephemeral machines included, are below its min_cpus"],
            steps=[command("condor_status", "-total"), "Check whatever provisions the group's machines."],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for group, capacity in _by_group(pool, config).items():
        sizes = {ADVERTISED: capacity.advertised, FRESH: capacity.fresh}
        if not pool.warming:
            sizes |= {EXPECTED: capacity.expected, LOST: capacity.lost}
            yield MACHINES_LOST(len(capacity.lost_machines), group)
        for (slots, cpus), size in sizes.items():
            yield slots(size.slots, group)
            yield cpus(size.cpus, group)
        for level, share in _thresholds(config, group).items():
            yield GROUP_THRESHOLD(share, group, level)
    for group, cpus_present, min_cpus in _minimums(pool, config):
        yield CPUS_PRESENT(cpus_present, group)
        yield CPUS_MINIMUM(min_cpus, group)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    """A group gets a finding of its own only where it is worse off than the pool."""
    if pool.warming:
        return
    whole = _capacity([machine for machine in pool.machines.values() if machine.counted], lost_machines(pool, config))
    pool_severity = _severity(whole, config, None)
    if pool_severity:
        yield _finding(whole, pool_severity, None)
    for group, capacity in _by_group(pool, config).items():
        severity = _severity(capacity, config, group)
        if severity and pool_severity not in (severity, "critical"):
            yield _finding(capacity, severity, group)
    for group, cpus_present, min_cpus in _minimums(pool, config):
        if cpus_present < min_cpus:
            yield BELOW_MINIMUM(cpus_present, SmallGroup(group, cpus_present, min_cpus), machine_group=group)


def lost_machines(pool: Pool, config: Config) -> set[str]:
    """Machines that fail together turn stale minutes apart, each by its last update.

    So once the first is lost, those that fell silent with it count at once: the pool's alert is then ahead of theirs.
    """
    expected = [machine for machine in pool.machines.values() if machine.counted]
    silent = [machine for machine in expected if machine.status == "stale" or is_overdue(machine, config)]
    lost = {machine.name for machine in silent}
    lost |= {machine.name for machine in expected if is_long_short(machine, config)}
    # Returning does not renew the grace of a machine that flaps.
    lost |= {name for name in flapping_machines(pool, config) if pool.machines[name].status == "missing"}
    if silent:
        least_silence = min(machine.silent_for - machine.late_after for machine in silent)
        lost |= {
            machine.name
            for machine in expected
            if machine.silent_for >= least_silence and _will_be_lost(machine, pool, config)
        }
    return lost


def _will_be_lost(machine: Machine, pool: Pool, config: Config) -> bool:
    """Whether it is silent, and neither rebooting nor in the habit of being late."""
    if machine.cause == "shut_down":
        return machine.silent_for >= config.thresholds.missing_grace - config.poll.interval
    is_often_late = machine.caught_up > pool.now - _HABIT * machine.stale_after
    return machine.status == "missing" or (machine.silent_for > machine.late_after and not is_often_late)


def _unjudged_machines(pool: Pool) -> int:
    return sum(machine.status is None for machine in pool.machines.values())


def _by_group(pool: Pool, config: Config) -> dict[str, Capacity]:
    """A group in which no machine is expected still has its series, and so has an empty pool."""
    groups: dict[str, list[Machine]] = {"default": []} if pool.visible and not pool.machines else {}
    for machine in pool.machines.values():
        expected = groups.setdefault(machine.group, [])
        if machine.counted:
            expected.append(machine)
    lost = lost_machines(pool, config)
    return {group: _capacity(machines, lost) for group, machines in groups.items()}


def _capacity(machines: list[Machine], lost_names: set[str]) -> Capacity:
    lost = [machine for machine in machines if machine.name in lost_names]
    return Capacity(
        _sum(machine.expected for machine in machines),
        _sum(machine.advertised for machine in machines),
        _sum(machine.fresh for machine in machines),
        _sum(map(_lost_size, lost)),
        lost,
    )


def _lost_size(machine: Machine) -> Size:
    """A machine that is only late still has fresh ads, and yet all of it is lost."""
    return machine.expected if _how_lost(machine) == "late" else machine.expected.less(machine.fresh)


def _how_lost(machine: Machine) -> str | None:
    if machine.status != "present":
        return machine.status
    return "late" if machine.short_for is None else "short"


def _sum(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(*map(astuple, sizes), strict=True)))


def _thresholds(config: Config, group: str | None) -> dict[Severity, float]:
    """The lost share at which each severity begins, the worst first."""
    settings = config.group(group) if group else None
    return {
        "critical": (settings and settings.slots_missing_critical) or CRITICAL(config),
        "warning": (settings and settings.slots_missing_warning) or WARNING(config),
    }


def _severity(capacity: Capacity, config: Config, group: str | None) -> Severity | None:
    if len(capacity.lost_machines) < LEAST_MACHINES(config):
        return None
    reached = (severity for severity, share in _thresholds(config, group).items() if capacity.lost_share >= share)
    return next(reached, None)


def _minimums(pool: Pool, config: Config) -> Iterator[tuple[str, float, int]]:
    """Each group that has `min_cpus`: its name, its fresh CPUs, and that minimum."""
    for group in config.groups:
        if group.min_cpus and pool.settled:
            cpus = sum(machine.fresh.cpus for machine in pool.machines.values() if machine.group == group.name)
            yield group.name, cpus, group.min_cpus


def _finding(capacity: Capacity, severity: Severity, group: str | None) -> Finding:
    lost = capacity.lost_machines
    kinds = Counter(map(_how_lost, lost))
    facts = LostCapacity(
        group,
        measured_in="CPUs" if capacity.lost_cpus_share >= capacity.lost_slots_share else "slots",
        expected=capacity.expected,
        advertised=capacity.advertised,
        fresh=capacity.fresh,
        machines={kind: kinds[kind] for kind in ("missing", "stale", "late", "short")},
        alive=sum(machine.alive is True for machine in lost),
        examples=tuple(machine.name for machine in lost[:_MOST_NAMED]),
        causes=CommonCauses.of(lost, _MOST_CAUSES),
    )
    return SLOTS_MISSING(capacity.lost_share, facts, severity=severity, machine_group=group)
