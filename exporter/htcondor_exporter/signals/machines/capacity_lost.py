"""Expected against advertised and fresh slots and CPUs, for each group and for the pool."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Severity
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.wording import VALUE, Wording, counted
from htcondor_exporter.signals.machines.flapping import flapping_machines
from htcondor_exporter.signals.machines.presence import is_long_short, is_overdue
from htcondor_exporter.signals.shared.alert import GRADED, MINUTE, Alert
from htcondor_exporter.signals.shared.causes import CAUSES, cure_for
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold

_GROUP = ("machine_group",)
_MOST_NAMED = 5
_HABIT = 6  # times `ad_stale`: for so long, having been late and come back excuses being late


def _pair(suffix: str, text: str) -> tuple[Metric, Metric]:
    return (
        Metric(f"slots_{suffix}", f"Static and partitionable slots {text}.", _GROUP),
        Metric(f"cpus_{suffix}", f"CPUs {text}.", _GROUP),
    )


EXPECTED = _pair("expected", "that the group should show; withheld during warm-up")
ADVERTISED = _pair("advertised", "of expected machines that a collector holds")
FRESH = _pair("fresh", "that are advertised, and younger than ad_stale")
LOST = _pair("lost", "of lost machines: expected less fresh, without reboots; withheld during warm-up")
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

WARNING = Threshold("slots_missing_warning", 0.05, "Lost share of the slots or CPUs that is a warning")
CRITICAL = Threshold("slots_missing_critical", 0.2, "Lost share of the slots or CPUs that is critical")
LEAST_MACHINES = Threshold("slots_missing_machines", 3, "Fewest lost machines for which those shares count")

SLOTS_MISSING = Alert(
    name="HTCondorSlotsMissing",
    summary="HTCondor has lost a large share of its slots.",
    tile="Capacity lost",
    when="`slots_missing_machines` or more machines are lost, and with them `slots_missing_warning` of the slots or"
    " CPUs; critical from `slots_missing_critical`. A group's alert fires only where it is worse than the pool's",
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
    replaces_when_critical=(  # what costs jobs always gets through
        *("HTCondorUpdatesLost", "HTCondorStartdHung", "HTCondorSlotStuck", "HTCondorSlotStuckMatched"),
        "HTCondorGroupBelowMinimum",
    ),
    is_hidden=lambda pool, config, _: sum(m.status is None for m in pool.machines.values()) >= LEAST_MACHINES(config),
)
BELOW_MINIMUM = Alert(
    name="HTCondorGroupBelowMinimum",
    summary="A group of HTCondor machines is below its minimum size.",
    tile="Group too small",
    when="A group offers less than its `min_cpus`",
    rank=78,
    subject=_GROUP,
    wait=10 * MINUTE,
)


class Tally(NamedTuple):
    expected: Size
    advertised: Size
    fresh: Size
    lost: Size
    lost_machines: list[Machine]

    @property
    def lost_shares(self) -> dict[str, float]:
        parts = zip(("slots", "CPUs"), self.lost, self.expected, strict=True)
        return {what: lost / expected if expected else 0 for what, lost, expected in parts}


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for group, tally in _by_group(pool, config).items():
        sizes = {ADVERTISED: tally.advertised, FRESH: tally.fresh}
        if not pool.warming:
            sizes |= {EXPECTED: tally.expected, LOST: tally.lost}
            yield MACHINES_LOST(len(tally.lost_machines), group)
        for (slots, cpus), size in sizes.items():
            yield slots(size.slots, group)
            yield cpus(size.cpus, group)
        for level, share in _shares(config, group).items():
            yield GROUP_THRESHOLD(share, group, level)
    for group, present, least in _minimums(pool, config):
        yield CPUS_PRESENT(present, group)
        yield CPUS_MINIMUM(least, group)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    """A group gets a finding of its own only where it is worse off than the pool."""
    if pool.warming:
        return
    whole = _tally([machine for machine in pool.machines.values() if machine.counted], lost_machines(pool, config))
    if of_pool := _severity(whole, config, None):
        yield _finding(whole, of_pool, None)
    for group, tally in _by_group(pool, config).items():
        if (severity := _severity(tally, config, group)) and of_pool not in (severity, "critical"):
            yield _finding(tally, severity, group)
    for group, present, least in _minimums(pool, config):
        if present < least:
            yield BELOW_MINIMUM(
                present,
                Wording(
                    f"The group {group} offers {counted(present, 'CPU')}, and should offer at least {least:,}",
                    evidence=["its fresh CPUs, ephemeral machines included, are below its min_cpus"],
                    steps=[command("condor_status", "-total"), "Check whatever provisions the group's machines."],
                ),
                machine_group=group,
            )


def lost_machines(pool: Pool, config: Config) -> set[str]:
    """Machines that fail together turn stale minutes apart, each by its last update.

    So once the first is lost, those that fell silent with it count at once: the pool's alert is then ahead of theirs.
    """
    counted = [machine for machine in pool.machines.values() if machine.counted]
    silent = [machine for machine in counted if machine.status == "stale" or is_overdue(machine, config)]
    lost = {machine.name for machine in silent} | {m.name for m in counted if is_long_short(m, config)}
    # Returning does not renew the grace of a machine that flaps.
    lost |= {name for name in flapping_machines(pool, config) if pool.machines[name].status == "missing"}
    if silent:
        along = min(machine.silent_for - machine.late_after for machine in silent)
        lost |= {m.name for m in counted if m.silent_for >= along and _is_on_its_way(m, pool, config)}
    return lost


def _is_on_its_way(machine: Machine, pool: Pool, config: Config) -> bool:
    """Silent, and neither rebooting nor in the habit of being late."""
    thresholds = config.thresholds
    if machine.cause == "shut_down":
        return machine.silent_for >= thresholds.missing_grace - config.poll.interval
    habit = machine.caught_up > pool.now - _HABIT * machine.stale_after
    return machine.status == "missing" or (machine.silent_for > machine.late_after and not habit)


def _by_group(pool: Pool, config: Config) -> dict[str, Tally]:
    groups: defaultdict[str, list[Machine]] = defaultdict(list)
    for machine in pool.machines.values():
        groups[machine.group] += [machine] if machine.counted else []
    lost = lost_machines(pool, config)
    empty: dict[str, list[Machine]] = {"default": []} if pool.visible else {}
    return {group: _tally(machines, lost) for group, machines in (groups or empty).items()}


def _tally(machines: list[Machine], lost_names: set[str]) -> Tally:
    lost = [machine for machine in machines if machine.name in lost_names]
    # A machine that is only late still counts as fresh, so all of it is taken.
    lost_sizes = (
        m.expected if m.status == "present" and m.short_for is None else m.expected.less(m.fresh) for m in lost
    )
    return Tally(
        _sum(machine.expected for machine in machines),
        _sum(machine.advertised for machine in machines),
        _sum(machine.fresh for machine in machines),
        _sum(lost_sizes),
        lost,
    )


def _sum(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(*sizes, strict=True)))


def _shares(config: Config, group: str | None) -> dict[Severity, float]:
    own = config.group(group) if group else None
    return {
        "critical": (own and own.slots_missing_critical) or CRITICAL(config),
        "warning": (own and own.slots_missing_warning) or WARNING(config),
    }


def _severity(tally: Tally, config: Config, group: str | None) -> Severity | None:
    if len(tally.lost_machines) < LEAST_MACHINES(config):
        return None
    return next(
        (level for level, share in _shares(config, group).items() if max(tally.lost_shares.values()) >= share), None
    )


def _minimums(pool: Pool, config: Config) -> Iterator[tuple[str, float, int]]:
    for group in config.groups:
        if group.min_cpus and pool.visible and not pool.warming:
            yield group.name, sum(m.fresh.cpus for m in pool.machines.values() if m.group == group.name), group.min_cpus


def _finding(tally: Tally, severity: Severity, group: str | None) -> Finding:
    expected, advertised, fresh, _, lost = tally
    shares, alive = tally.lost_shares, sum(machine.alive is True for machine in lost)
    place = f"The group {group}" if group else "The pool"
    most = max(("CPUs", "slots"), key=shares.__getitem__)
    causes = Counter(machine.cause for machine in lost if machine.cause).most_common()
    example = next((machine for machine in lost if causes and machine.cause == causes[0][0]), None)
    sizes = (
        f"slots: {expected.slots:,} expected, {advertised.slots:,} advertised, {fresh.slots:,} fresh",
        f"CPUs: {expected.cpus:,.0f} expected, {advertised.cpus:,.0f} advertised, {fresh.cpus:,.0f} fresh",
        *([f"known to be alive, and not in the pool: {count(alive, 'machine')}"] if alive else []),
    )
    steps = command("condor_status", "-total"), "Start with the commonest cause among the machines' own findings."
    finding = SLOTS_MISSING(
        shares[most],
        Wording(
            f"{place} has lost {VALUE} of its {most}, on {count(len(lost), 'machine')}",
            key_evidence=[
                *(f"on {number:,}, {CAUSES[cause]} ({cause})" for cause, number in causes[:3]),
                *sizes,
                f"among them: {', '.join(machine.name for machine in lost[:_MOST_NAMED])}",
            ],
            steps=[cure_for(example)] if example else steps,
        ),
        severity=severity,
        machine_group=group,
    )
    # Only the notification stands alone. Elsewhere the machines' own findings follow, with their causes and cures.
    words = finding.facts.wording()
    return replace(finding, facts=Wording(words.headline, steps, (*sizes, _breakdown(lost)), notification=words.lines))


def _breakdown(lost: list[Machine]) -> str:
    """Other lists go by status, and so leave out the late and the short, and take in those within their grace."""
    kinds = Counter(m.status if m.status != "present" else "late" if m.short_for is None else "short" for m in lost)
    parts = (f"{kinds[kind]:,} {kind}" for kind in ("missing", "stale", "late", "short") if kinds[kind])
    return f"those machines are {', '.join(parts)}; any that is just rebooting is left out"
