"""What could not be seen. Users read these as caveats, so that a lack of findings is not taken for health."""

from collections.abc import Iterator

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.config import Config
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.queries import LOSSES
from htcondor_exporter.signals.machines.capacity_lost import LEAST_MACHINES, WARNING
from htcondor_exporter.signals.machines.presence import is_long_short, is_overdue
from htcondor_exporter.sources.kinds import ANALYSIS, COLLECTOR, HISTORY, INVENTORY, LIVENESS, SCHEDD

# The kinds of source whose failure has a sentence of its own below.
_EXPLAINED = {COLLECTOR, SCHEDD, HISTORY, INVENTORY, LIVENESS, ANALYSIS}
_GAPS = Part("verdict", "cannot tell how much of the pool it sees")


class Gap(msgspec.Struct, frozen=True):
    text: str
    could_hide_faults: bool = msgspec.field(default=False, name="blinding")  # then the verdict is not "ok" or "warning"


def gaps_in(pool: Pool, config: Config, bugs: Bugs = None) -> list[Gap]:
    gaps = [Gap(f"the exporter {_GAPS.loss}", could_hide_faults=True)]
    with contained(_GAPS, bugs):
        gaps = [*_of_sources(pool, config), *_of_queries(pool), *(_of_machines(pool, config) if pool.visible else ())]
    for part in (bug.part for bug in bugs or () if bug.part != _GAPS):
        gaps.append(Gap(f"the exporter {part.loss}, because of a bug", could_hide_faults=bool(part.alerts)))
    return gaps


def _of_sources(pool: Pool, config: Config) -> Iterator[Gap]:
    down = pool.down
    if down(COLLECTOR) and down(COLLECTOR) == pool.sources_of(COLLECTOR).keys():
        denied = all(source.denied for source in pool.sources_of(COLLECTOR).values())
        problem = "the pool denies us READ access" if denied else "no collector answers"
        yield Gap(f"{problem}, so the state of the machines is unknown", could_hide_faults=True)
    elif config.collectors and pool.sources and not pool.visible:
        yield Gap("no collector has answered yet, so the state of the machines is unknown", could_hide_faults=True)
    excused = pool.excused_of(SCHEDD)
    if schedds := down(SCHEDD) - excused:
        yield Gap(f"the jobs of {naming(schedds, 'schedd')} cannot be seen", could_hide_faults=True)
    if in_maintenance := down(SCHEDD) & excused:
        yield Gap(f"the jobs of {naming(in_maintenance, 'schedd')}, in maintenance, cannot be seen")
    if histories := down(HISTORY) - schedds - excused:
        yield Gap(f"the failed starts of {naming(histories, 'schedd')} cannot be seen", could_hide_faults=True)
    for name in sorted(down(INVENTORY) - pool.listed.keys()):
        yield Gap(f"the machines of the inventory {name} are not known", could_hide_faults=True)
    if down(LIVENESS):
        yield Gap("the liveness source fails, so only probes and masters tell which hosts are up")
    for analysis in pool.sources_of(ANALYSIS).values():
        if not analysis.up:
            yield Gap(f"why jobs wait is not known: {analysis.error}")
        elif analysis.body and analysis.body.unread:
            yield Gap(f"why jobs wait is not known for {naming(analysis.body.unread, 'schedd')}")
    for kind in sorted({key.kind for key, source in pool.sources.items() if not source.up} - _EXPLAINED):
        yield Gap(f"the query for {kind} fails on {naming(down(kind), 'daemon')}")
    if by_queue := [name for name, history in pool.answers(HISTORY).items() if history.method == "queue"]:
        yield Gap(f"with no epoch history of {naming(by_queue, 'schedd')}, failed starts are lower bounds")
    if rotated := [name for name, recent in pool.recent.items() if recent.gaps]:
        cure = "if that goes on, raise MAX_EPOCH_HISTORY_LOG"
        yield Gap(
            f"the epoch history of {naming(rotated, 'schedd')} rotated away unread, so failures may be missed; {cure}"
        )
    if unusable := sum(pool.unusable_ads.values()):
        yield Gap(f"{count(unusable, 'ad')} could not be used, for lack of a name, a state or a time")


def _of_queries(pool: Pool) -> Iterator[Gap]:
    for query, loss in LOSSES.items():
        if daemons := pool.failing(query):
            collectors = pool.answers(COLLECTOR).keys()
            another_collector_gives_it = daemons < collectors
            are_excused = daemons <= pool.excused_of(SCHEDD) - collectors
            text = f"the exporter {loss.text}: that query fails on {naming(daemons, 'daemon')}"
            yield Gap(text, loss.could_hide_faults and not (another_collector_gives_it or are_excused))


def _of_machines(pool: Pool, config: Config) -> Iterator[Gap]:
    if pool.only_routes:
        if not pool.answers(SCHEDD):
            yield Gap("the pool has a job router and no machine, and no schedd is in sight", could_hide_faults=True)
        return
    counted = [machine for machine in pool.machines.values() if machine.counted]
    if not pool.machines:
        yield Gap("no machine is in the pool, and none is expected", could_hide_faults=True)
    unjudged = [machine.name for machine in counted if machine.status is None or (pool.warming and _is_short(machine))]
    if unjudged:
        why = "the collector is new and still filling" if pool.warming else "too little has been seen of them yet"
        yield Gap(f"{naming(unjudged, 'machine')} cannot be judged: {why}", could_hide_faults=True)
    elif pool.warming:
        has_minimum = any(group.min_cpus for group in config.groups)
        yield Gap("the collector has just started, and may still be refilling", could_hide_faults=has_minimum)
    if waiting := [machine.name for machine in counted if _is_in_grace(machine, pool, config)]:
        # One reboot leaves the verdict as it is. Enough at once to raise SlotsMissing make it unknown.
        many = len(waiting) >= max(LEAST_MACHINES(config), WARNING(config) * len(counted))
        yield Gap(f"too early to tell: {naming(waiting, 'machine')} late, away or short, within the grace", many)
    if pool.ambiguous:
        yield Gap(f"left out, for matching several machines: {naming(pool.ambiguous, 'inventory name')}")
    if not pool.has_baseline:
        yield Gap("no roster or inventory says which machines to expect, so missing ones may go unnoticed")


def _is_short(machine: Machine) -> bool:
    return machine.status == "present" and machine.expected.less(machine.advertised) != Size()


def _is_in_grace(machine: Machine, pool: Pool, config: Config) -> bool:
    if machine.status != "present":
        return machine.status == "missing" and not is_overdue(machine, config)
    newly_short = _is_short(machine) and not pool.warming and not is_long_short(machine, config)
    return not machine.cause and (newly_short or (machine.age or 0) > machine.late_after)
