"""Machines that have one fault, and share a trait or a moment far beyond chance."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.wording import VALUE, Wording
from htcondor_exporter.signals.machines import capacity_lost, dwell, freshness, presence
from htcondor_exporter.signals.shared.alert import ANY_WARNING, MINUTE, Alert
from htcondor_exporter.signals.shared.causes import CAUSES, cure_for
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.traits import Shared, shared_traits

LEAST = Threshold("failing_together", 5, "Fewest machines with one fault for which a shared trait is named")

TOGETHER = Alert(
    name="HTCondorMachinesFailingTogether",
    summary="Several HTCondor machines with one fault have something in common.",
    tile="Failing together",
    when="`failing_together` machines with one fault share a trait far beyond chance. It waits as their own alerts do",
    rank=79,
    subject=("trait",),
    linger=capacity_lost.SLOTS_MISSING.linger,
    replaces=(ANY_WARNING,),
    is_hidden=capacity_lost.SLOTS_MISSING.is_hidden,
)

_AWAY = presence.MISSING.name
_ONE_FAULT = dict.fromkeys((freshness.STALE.name, dwell.HUNG.name), _AWAY)
_BACKGROUND_SECONDS = 6 * 3600
_CHANCE = 0.001
_MOST_NAMED = 5


def review(findings: Sequence[Finding], pool: Pool, config: Config) -> list[Finding]:
    """Where a finding about the pool already stands for the machines, what they share becomes a part of that."""
    faults: defaultdict[str, dict[str, Finding | None]] = defaultdict(dict)
    for each in findings:
        if each.machine and each.severity == "warning" and not each.unconfirmed:
            faults[_ONE_FAULT.get(each.alert, each.alert)].setdefault(each.machine, each)
    lost = (pool.machines[name] for name in (capacity_lost.lost_machines(pool, config) if _AWAY in faults else ()))
    faults[_AWAY] = {m.name: None for m in lost if m.short_for is None} | faults[_AWAY]

    reviewed = list(findings)
    machines = [machine for machine in pool.machines.values() if machine.status in ("present", "stale", "missing")]
    for alert, sick in faults.items():
        if len(sick) < LEAST(config):
            continue
        names = sick.keys() & {machine.name for machine in machines}
        found = list(shared_traits(machines, names, LEAST(config)))
        if alert == _AWAY:
            others = names.difference(*(each.sick for each in found))
            found += _at_one_moment([pool.machines[name] for name in others], LEAST(config))
        for shared in found:
            counts = _counts(shared, pool, len(names), len(machines), silent=alert == _AWAY)
            wider = [place for place, each in enumerate(findings) if _covers(each, alert, shared, pool)]
            for place in wider[:1]:
                words = reviewed[place].facts.wording().with_first_evidence(counts)
                reviewed[place] = replace(reviewed[place], facts=replace(words, shared=(*words.shared, counts)))
            if not wider:
                reviewed.append(_finding(shared, counts, alert, sick, pool))
    return reviewed


def _covers(finding: Finding, alert: str, shared: Shared, pool: Pool) -> bool:
    if finding.alert == capacity_lost.SLOTS_MISSING.name and alert in capacity_lost.SLOTS_MISSING.replaces:
        return not finding.machine_group or {pool.group_of(name) for name in shared.sick} == {finding.machine_group}
    return 2 * len(shared.sick.intersection(finding.machines)) > len(shared.sick)


def _at_one_moment(machines: Sequence[Machine], least: int) -> Iterator[Shared]:
    """Their last updates are within one interval, in a pool where that does not happen by itself."""
    dated = sorted((m for m in machines if not m.never_seen), key=lambda m: m.silent_for)
    silences = [machine.silent_for for machine in dated]
    spans = (dated[i : bisect_right(silences, m.silent_for + m.late_after)] for i, m in enumerate(dated[:2000]))
    if len(most := max(spans, key=len, default=[])) < least:
        return
    spells = _BACKGROUND_SECONDS / most[0].late_after
    nearby = sum(abs(silence - most[0].silent_for) < _BACKGROUND_SECONDS for silence in silences)
    usual = nearby / spells
    log_chance = len(most) * math.log(usual) - math.lgamma(len(most) + 1) + math.log(spells)
    if log_chance < math.log(_CHANCE):
        yield Shared("one moment", "", frozenset(machine.name for machine in most), len(most))


def _counts(shared: Shared, pool: Pool, sick: int, machines: int, *, silent: bool) -> str:
    """As "40 of the 40 on the subnet 10.0.4.0/24, all last heard within 5m; 0 of the other 960"."""
    own = [pool.machines[name] for name in shared.sick]
    spread = max(m.silent_for for m in own) - min(m.silent_for for m in own)
    together = silent and spread <= own[0].late_after and not any(machine.never_seen for machine in own)
    when = f"all last heard within {humanize(MINUTE * max(1, math.ceil(spread / MINUTE)))}" if together else ""
    if not shared.words:
        return f"{len(own):,} of {count(machines, 'machine')}, {when}"
    share = ", ".join(filter(None, (f"{len(own):,} of the {shared.holders:,} {shared.words}", when)))
    return f"{share}; {sick - len(own):,} of the other {machines - shared.holders:,}"


def _finding(shared: Shared, counts: str, alert: str, sick: dict[str, Finding | None], pool: Pool) -> Finding:
    names = sorted(shared.sick)
    example = next(filter(None, (sick[name] for name in names)), None) or next(filter(None, sick.values()))
    causes = Counter(cause for name in names if (cause := pool.machines[name].cause)).most_common(2)
    typical = next((pool.machines[n] for n in names if causes and pool.machines[n].cause == causes[0][0]), None)
    fault = "have fallen out of the pool" if alert == _AWAY else f"have {alert}"
    finding = TOGETHER(
        len(names),
        Wording(
            f"{VALUE} machines {shared.words} {fault}" if shared.words else f"{VALUE} machines {fault} at once",
            key_evidence=[
                counts,
                *(f"on {number:,}, {CAUSES[cause]} ({cause})" for cause, number in causes if alert == _AWAY),
                *([] if alert == _AWAY else [f"for example, {example.worded().summary}"]),
                f"among them: {', '.join(names[:_MOST_NAMED])}",
            ],
            steps=[
                "Start with what they share: a switch, a power feed, an update or a configuration.",
                cure_for(typical) if typical and alert == _AWAY else example.worded().next_steps[-1],
            ],
        ),
        machines=names,
        trait=shared.trait,
    )
    return replace(
        finding, facts=replace(finding.facts.wording(), shared=(counts,)), waits_as=alert, pending=example.pending
    )
