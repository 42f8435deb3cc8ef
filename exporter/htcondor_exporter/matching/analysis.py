"""From a pool's ads to one reason for every idle job."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.blame import WhyIdle
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import PoolSlots
from htcondor_exporter.matching.table import rows_in
from htcondor_exporter.matching.unused_machines import Shun, Shunning
from htcondor_exporter.model.waiting import Shunned, Trouble, Wait, Waiting

TOO_COSTLY = WhyIdle("unknown", "Matching it took too long, and was given up.", "Simplify its requirements.")
_TOO_MANY = WhyIdle("unknown", "The schedd has more kinds of idle job than are looked into.", "Use `why` on one.")
_MOST_WAITS = 20  # for each schedd and reason; the rest are lumped together


class Queued(NamedTuple):
    schedd: ScheddAds
    group: JobGroup


class _Tally(NamedTuple):
    since: float = math.inf
    example: str = ""
    schedd: str = ""
    jobs: int = 0

    def plus(self, other: "_Tally") -> "_Tally":
        return min(self, other)._replace(jobs=self.jobs + other.jobs)


def cpu_seconds(ads: PoolAds) -> float:
    """For one group: enough to try an ordinary job on every slot, several times over."""
    return 1 + len(ads.slots) / 1000


def analyse(ads: PoolAds, config: Config, deadline: float = math.inf, offset: float = 0, safe: bool = False) -> Waiting:
    """`offset` is HTCondor's clock less our timeline. `safe` ads hold no user's expression, and need no child."""
    judge = Matchmaker(ads, config)
    shunning = Shunning(judge.slots)

    def explain(queued: Queued) -> tuple[WhyIdle, list[Shun]]:
        fit = judge.fit(queued.group.ad)
        verdict = judge.verdict(*queued, fit)
        shuns = [each for each in shunning.of(queued.group.ad, fit, verdict) if each.slots]
        return verdict._replace(slots=0), shuns

    queue = [Queued(schedd, group) for schedd in ads.schedds for group in schedd.groups]
    queue.sort(key=lambda each: -each.group.jobs)
    results: Iterable[tuple[Queued, tuple[WhyIdle, list[Shun]] | None]] = (
        zip(queue, map(explain, queue), strict=True)
        if safe
        else bounded(explain, queue, cpu_seconds(ads), deadline, lambda each: each.group.submitter)
    )
    waits = defaultdict[tuple[str, WhyIdle], _Tally](_Tally)
    shuns = defaultdict[Shun, _Tally](_Tally)
    for (schedd, group), result in results:
        verdict, shunned = result or (TOO_COSTLY, [])
        tally = _Tally(group.since - offset, group.example, schedd.name, group.jobs)
        waits[schedd.name, verdict] = tally.plus(waits[schedd.name, verdict])
        shuns.update({each: tally.plus(shuns[each]) for each in shunned})
    waits.update({(each.name, _TOO_MANY): _Tally(jobs=each.ungrouped) for each in ads.schedds if each.ungrouped})
    return Waiting(
        tuple(schedd.name for schedd in ads.schedds),
        tuple(sorted(_waits(waits), key=lambda wait: -wait.jobs)),
        tuple(_shunned(shuns, judge.slots)),
        no_negotiator=judge.no_negotiator,
    )


def _waits(tallies: dict[tuple[str, WhyIdle], _Tally]) -> Iterator[Wait]:
    kept = defaultdict[tuple[str, str], dict[WhyIdle, _Tally]](dict)
    for (schedd, verdict), tally in sorted(tallies.items(), key=lambda each: -each[1].jobs):
        alike = kept[schedd, verdict.reason]
        if len(alike) >= _MOST_WAITS:
            verdict = WhyIdle(verdict.reason, "Others, each in its own way.", "Use `why` on one.", verdict.fault)
        alike[verdict] = tally.plus(alike.get(verdict, _Tally()))
    for (schedd, _), alike in kept.items():
        for (reason, why, advice, fault, *_), tally in alike.items():
            yield Wait(
                schedd, reason, why, advice, tally.jobs, tally.since if tally.example else 0, tally.example, fault
            )


def _shunned(tallies: dict[Shun, _Tally], slots: PoolSlots) -> Iterator[Shunned]:
    """A machine is described by the most jobs that shun it in one way."""
    found = defaultdict[tuple[str, Trouble], _Tally](_Tally)
    whys: dict[tuple[str, Trouble], str] = {}
    for (trouble, members, why), tally in sorted(tallies.items(), key=lambda each: -each[1].jobs):
        for machine, row in {slots.machines[row]: row for row in rows_in(members)}.items():
            found[machine, trouble] = tally.plus(found[machine, trouble])
            whys.setdefault((machine, trouble), slots.closures[row].sentence if row in slots.closures else why)
    with_room = {slots.machines[row] for row in rows_in(slots.with_room)}
    for (machine, trouble), (since, example, schedd, jobs) in sorted(found.items()):
        yield Shunned(machine, trouble, whys[machine, trouble], jobs, since, example, schedd, machine in with_room)
