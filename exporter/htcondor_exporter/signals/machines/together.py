"""Machines that have one fault, and share a trait or a moment far beyond chance."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, WordedFinding
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.machines import capacity_lost, dwell, freshness, presence
from htcondor_exporter.signals.shared.alert import ANY_WARNING, MINUTE, Alert
from htcondor_exporter.signals.shared.causes import CommonCauses
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.traits import Shared, Trait, shared_traits

LEAST = Threshold(
    "failing_together", 5, "Name a trait that machines with one fault share only if they are at least this many"
)

TOGETHER = Alert(
    name="HTCondorMachinesFailingTogether",
    summary="Several HTCondor machines with one fault have something in common.",
    tile="Failing together",
    when="At least `failing_together` machines have the same fault, and share something that most healthy ones do not,"
    " such as a subnet or a kernel. The wait is that of their own alerts",
    rank=79,
    subject=("trait",),
    linger=capacity_lost.SLOTS_MISSING.linger,
    replaces=(ANY_WARNING,),
    is_hidden=capacity_lost.SLOTS_MISSING.is_hidden,
)

# Stale, hung and missing machines count as having one fault, under this alert's name.
_AWAY = presence.MISSING.name
_ALSO_AWAY = (freshness.STALE.name, dwell.HUNG.name)

_ONE_MOMENT = Trait("one", "moment")
_BACKGROUND_SECONDS = 6 * 3600  # the failures this near to a moment tell how often machines fail anyway
_CHANCE = 0.001
_MOST_MOMENTS_TRIED = 2000
_MOST_NAMED = 5
_MOST_CAUSES = 2


class InCommon(msgspec.Struct, frozen=True, gc=False):
    """What sets some of the machines with one fault apart from the healthy ones."""

    fault: str  # the name of their alert
    trait: Trait
    sick: int  # how many machines have both the trait and the fault
    holders: int  # how many have the trait
    other_sick: int  # how many have the fault without the trait
    others: int  # how many lack the trait
    all_missing: bool
    silent_within_minutes: int | None  # if they fell silent together

    @property
    def sentences(self) -> str:
        if self.fault != _AWAY:
            are_sick = f"have {self.fault}"
        else:
            are_sick = "are missing" if self.all_missing else "are missing or have stopped updating"
        if self.trait == _ONE_MOMENT:
            sentences = [f"{self.sick:,} of the pool's {count(self.holders + self.others, 'machine')} {are_sick}."]
        else:
            which = "All" if self.sick == self.holders else f"{self.sick:,} of the"
            sentences = [f"{which} {count(self.holders, 'machine')} {self.trait.words} {are_sick}."]
        if self.silent_within_minutes:
            sentences.append(f"They fell silent within {count(self.silent_within_minutes, 'minute')} of each other.")
        if self.trait != _ONE_MOMENT:
            affected = {0: "none is", 1: "one is"}.get(self.other_sick, f"{self.other_sick:,} are")
            sentences.append(f"Of the other {count(self.others, 'machine')}, {affected} affected.")
        return " ".join(sentences)


class WithWhatIsInCommon(Facts, frozen=True):
    """The facts of another signal's finding that covers these machines, with what they have in common added."""

    facts: Facts
    in_common: InCommon

    def wording(self) -> Wording:
        wording = self.facts.wording().with_first_evidence(self.in_common.sentences)
        return replace(wording, shared=(*wording.shared, self.in_common.sentences))


class FailingTogether(Facts, frozen=True):
    in_common: InCommon
    names: tuple[str, ...]  # of the first few machines
    causes: CommonCauses  # of machines that are away
    example: Finding

    def wording(self) -> Wording:
        in_common, example = self.in_common, self.example.worded()
        is_away = in_common.fault == _AWAY
        fault = "have fallen out of the pool" if is_away else f"have {in_common.fault}"
        which = f"{fault} at once" if in_common.trait == _ONE_MOMENT else f"{in_common.trait.words} {fault}"
        return Wording(
            f"{VALUE} machines {which}",
            key_evidence=[
                in_common.sentences,
                *(self.causes.lines if is_away else [f"for example, {example.summary}"]),
                f"among them: {', '.join(self.names)}",
            ],
            shared=[in_common.sentences],
            steps=[
                "Start with what they share: a switch, a power feed, an update or a configuration.",
                *self._cure(example),
            ],
        )

    def _cure(self, example: WordedFinding) -> Sequence[str]:
        """An example's cure may speak of its last command, so that comes with it."""
        return [self.causes.typical.cure] if self.causes.typical else example.next_steps[-2:]


def review(findings: Sequence[Finding], pool: Pool, config: Config) -> list[Finding]:
    """Where a finding about the pool already stands for the machines, what they share becomes a part of that."""
    reviewed = list(findings)
    judged = [machine for machine in pool.machines.values() if machine.status in ("present", "stale", "missing")]
    for fault, own_findings in _warnings_by_fault(findings).items():
        sick = own_findings.keys() | (_away_with_others(pool, config) if fault == _AWAY else set())
        if len(sick) < LEAST(config):
            continue
        sick &= {machine.name for machine in judged}
        for shared in _what_is_shared(fault, sick, judged, LEAST(config)):
            in_common = _in_common(fault, shared, pool, len(sick), len(judged))
            wider = [index for index, finding in enumerate(findings) if _covers(finding, fault, shared, pool)]
            if wider:
                finding = reviewed[wider[0]]
                reviewed[wider[0]] = replace(finding, facts=WithWhatIsInCommon(finding.facts, in_common))
            else:
                reviewed.append(_finding(in_common, sorted(shared.sick), own_findings, pool))
    return reviewed


def _warnings_by_fault(findings: Sequence[Finding]) -> dict[str, dict[str, Finding]]:
    """For each fault, the first confirmed warning of each machine."""
    faults: defaultdict[str, dict[str, Finding]] = defaultdict(dict)
    for finding in findings:
        if finding.machine and finding.severity == "warning" and not finding.unconfirmed:
            faults[_AWAY if finding.alert in _ALSO_AWAY else finding.alert].setdefault(finding.machine, finding)
    return faults


def _away_with_others(pool: Pool, config: Config) -> set[str]:
    """These include the machines that fell silent with a lost one, and have no finding of their own yet."""
    return {name for name in capacity_lost.lost_machines(pool, config) if pool.machines[name].short_for is None}


def _what_is_shared(fault: str, sick: set[str], judged: Sequence[Machine], least: int) -> list[Shared]:
    found = list(shared_traits(judged, sick, least))
    if fault == _AWAY:
        unexplained = sick.difference(*(shared.sick for shared in found))
        found += _at_one_moment([machine for machine in judged if machine.name in unexplained], least)
    return found


def _covers(finding: Finding, fault: str, shared: Shared, pool: Pool) -> bool:
    """Whether the finding stands for most of these machines."""
    if finding.alert == capacity_lost.SLOTS_MISSING.name and fault in capacity_lost.SLOTS_MISSING.replaces:
        return not finding.machine_group or {pool.group_of(name) for name in shared.sick} == {finding.machine_group}
    return 2 * len(shared.sick.intersection(finding.machines)) > len(shared.sick)


def _at_one_moment(machines: Sequence[Machine], least: int) -> Iterator[Shared]:
    """The most machines whose last updates lie within one update interval, if chance cannot explain so many."""
    dated = sorted((machine for machine in machines if not machine.never_seen), key=lambda machine: machine.silent_for)
    silences = [machine.silent_for for machine in dated]
    bursts = (
        range(index, bisect_right(silences, machine.silent_for + machine.late_after))
        for index, machine in enumerate(dated[:_MOST_MOMENTS_TRIED])
    )
    burst = [dated[index] for index in max(bursts, key=len, default=range(0))]
    if len(burst) < least:
        return
    # Unrelated failures come as a Poisson process. This bounds the chance that any one interval holds so many.
    intervals = _BACKGROUND_SECONDS / burst[0].late_after
    usual = sum(abs(silence - burst[0].silent_for) < _BACKGROUND_SECONDS for silence in silences) / intervals
    log_chance = len(burst) * math.log(usual) - math.lgamma(len(burst) + 1) + math.log(intervals)
    if log_chance < math.log(_CHANCE):
        yield Shared(_ONE_MOMENT, frozenset(machine.name for machine in burst), len(burst))


def _in_common(fault: str, shared: Shared, pool: Pool, all_sick: int, all_judged: int) -> InCommon:
    machines = [pool.machines[name] for name in sorted(shared.sick)]
    silences = [machine.silent_for for machine in machines]
    spread = max(silences) - min(silences)
    are_dated = not any(machine.never_seen for machine in machines)
    fell_silent_together = fault == _AWAY and are_dated and spread <= machines[0].late_after
    return InCommon(
        fault,
        shared.trait,
        sick=len(machines),
        holders=shared.holders,
        other_sick=all_sick - len(machines),
        others=all_judged - shared.holders,
        all_missing=all(machine.status == "missing" for machine in machines),
        silent_within_minutes=max(1, math.ceil(spread / MINUTE)) if fell_silent_together else None,
    )


def _finding(in_common: InCommon, names: Sequence[str], own_findings: dict[str, Finding], pool: Pool) -> Finding:
    example = next((own_findings[name] for name in names if name in own_findings), next(iter(own_findings.values())))
    away = [pool.machines[name] for name in names] if in_common.fault == _AWAY else []
    facts = FailingTogether(in_common, tuple(names[:_MOST_NAMED]), CommonCauses.of(away, _MOST_CAUSES), example)
    finding = TOGETHER(len(names), facts, machines=names, pending=example.pending, trait=in_common.trait.label)
    return replace(finding, waits_as=in_common.fault)
