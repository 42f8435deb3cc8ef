"""The pure step from what is remembered, and new answers, to the state of the pool."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import STANDING_POLLS
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.answers import COLLECTOR, FORGET, HISTORY, INVENTORY, LIVENESS, PROBES, SCHEDD, Answer
from htcondor_exporter.model.collector import Startd
from htcondor_exporter.model.pool import CollectorState, Pool, Recent, Source
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.claims import compare_claims
from htcondor_exporter.state.collectors import believable, watch
from htcondor_exporter.state.confirm import Confirmations, Sightings
from htcondor_exporter.state.dwell import find_dwells
from htcondor_exporter.state.listing import last_good_lists, match_lists
from htcondor_exporter.state.membership import Census, forget, take_census
from htcondor_exporter.state.merge import merge
from htcondor_exporter.state.recent import from_one_answer, slide
from htcondor_exporter.state.scene import Scene
from htcondor_exporter.state.schedds import remember_schedds
from htcondor_exporter.state.standing import take_answers

Answers = Sequence[Answer[Any]]

_PROBES_PER_STALENESS = 5  # a suspect is probed at most this often within `ad_stale`


class Memory(msgspec.Struct, frozen=True):
    roster: Roster = Roster()
    pool: Pool = Pool(now=0.0)
    sightings: Sightings = {}
    patient: bool = True  # False for `check`, which cannot watch a grace run out


def advance(memory: Memory, answers: Answers, config: Config, now: float) -> Memory:
    """Take in any number of answers, from any sources. The result's `pool` is the new state."""
    roster = forget(memory.roster, {name for body, _ in _bodies(answers, FORGET) for name in body}, now)
    roster, pool = _with_sources(roster, memory.pool, answers, config, now)
    collectors = _standing(pool, COLLECTOR)
    states = _collector_states(memory, pool, config)
    settled = {name for name in collectors if not states[name].warming}

    heard = {name: believable(states[name], source.body) for name, source in collectors.items()}
    merged = merge(startd for startds in heard.values() for startd in startds)
    advertised = tuple(startd for startd in merged if startd.presence == "live")
    confirm = Confirmations(memory.sightings)
    pool = replace(
        pool,
        collectors=states,
        listed={name: len(hosts) for name, hosts in roster.inventories.items()},
        visible=bool(collectors),
        warming=bool(collectors) and not settled,
        has_baseline=memory.pool.has_baseline or _has_baseline(roster, memory),
        startds=advertised,
        startd_machines={startd.name: startd.machine for startd in advertised},
        dwells=tuple(find_dwells(advertised, config.thresholds)),
        claims=compare_claims(_standing(pool, SCHEDD), advertised, confirm, config.thresholds),
        recent=_recent(memory, pool, config),
    )
    if collectors:
        scene = _scene(pool, roster, merged, heard, answers, config, memory.patient)
        census = take_census(roster, scene)
        roster = replace(roster, machines=census.records, retired=census.retired)
        pool = _with_machines(pool, census, scene)
    return replace(memory, roster=roster, pool=pool, sightings=confirm.sightings)


def _bodies(answers: Answers, kind: str) -> list[tuple[Any, float]]:
    return [(answer.body, answer.at) for answer in answers if answer.source.kind == kind and answer.body is not None]


def _standing(pool: Pool, kind: str) -> dict[str, Source]:
    return {name: source for name, source in pool.sources_of(kind).items() if source.body is not None}


def _with_sources(roster: Roster, before: Pool, answers: Answers, config: Config, now: float) -> tuple[Roster, Pool]:
    """A pool with nothing in it but its sources, less those that are no longer asked."""
    lasting = [answer for answer in answers if answer.source.kind not in (PROBES, FORGET)]
    pool = Pool(now, take_answers(before.sources, lasting, oldest=now - STANDING_POLLS * config.poll.interval))
    collectors = {
        name: source for name, source in pool.sources_of(COLLECTOR).items() if name in (config.collectors or [name])
    }
    answering = {name: source for name, source in collectors.items() if source.body is not None}
    schedds = remember_schedds(roster.schedds, answering, pool.sources_of(SCHEDD), config, now)
    dropped = {*before.sources_of(SCHEDD), *roster.schedds} - {*schedds} | {*pool.sources_of(COLLECTOR)} - {*collectors}
    lists = {each.name for each in (*config.inventory_settings, config.liveness) if each}
    sources = {
        key: source
        for key, source in pool.sources.items()
        if (key.name in lists if key.kind in (INVENTORY, LIVENESS) else key.name not in dropped)
    }
    roster = replace(
        roster,
        schedds=schedds,
        collectors=roster.collectors | {name: source.answered for name, source in answering.items()},
        inventories=last_good_lists(roster.inventories, answers, config),
    )
    return roster, Pool(now, sources)


def _collector_states(memory: Memory, pool: Pool, config: Config) -> dict[str, CollectorState]:
    previous = memory.pool.sources_of(COLLECTOR)
    states = {}
    for name, source in pool.sources_of(COLLECTOR).items():
        state, last = memory.pool.collectors.get(name), previous.get(name, Source(False))
        if source.body is not None and (state is None or source.answered != last.answered):
            state = watch(state, last.body, source.body, source.answered, config.thresholds, memory.patient)
        if state:
            states[name] = state
    return states


def _has_baseline(roster: Roster, memory: Memory) -> bool:
    """Whether anything but this very answer says which machines to expect."""
    return bool(roster.inventories or (memory.roster.machines and (memory.patient or not memory.pool.now)))


def _recent(memory: Memory, pool: Pool, config: Config) -> dict[str, Recent]:
    histories = pool.standing(HISTORY)
    recent = {}
    for name, source in pool.sources_of(SCHEDD).items():
        before = memory.pool.recent.get(name)
        if before is None:
            before = from_one_answer(source.body, pool.now) if source.body and not memory.patient else Recent()
        recent[name] = slide(before, source.body, histories.get(name), pool.now, config.thresholds.recent_window)
    return recent


def _scene(
    pool: Pool,
    roster: Roster,
    merged: Sequence[Startd],
    heard: Mapping[str, Sequence[Startd]],
    answers: Answers,
    config: Config,
    patient: bool,
) -> Scene:
    thresholds, collectors = config.thresholds, _standing(pool, COLLECTOR)
    startds = defaultdict(list)
    for startd in merged:
        if startd.slots:
            startds[startd.machine].append(startd)
    witnesses: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for name in sorted(heard):
        for machine in {s.machine for s in heard[name] if s.presence == "live" and s.age < thresholds.ad_stale}:
            witnesses[machine] += (name,)
    all_masters = sorted((m for source in collectors.values() for m in source.body.masters), key=lambda m: -m.age)
    masters = {master.machine: master for master in all_masters if master.age <= thresholds.ad_late}
    known = {*startds, *masters, *(name for name, r in roster.machines.items() if r.heard or r.master_address)}
    listing = match_lists(roster.inventories, known, config)
    return Scene(
        config,
        at=max(source.answered for source in collectors.values()),
        patient=patient,
        standing=collectors.keys(),
        settled={name for name in collectors if not pool.collectors[name].warming},
        startds=startds,
        witnesses=witnesses,
        masters=masters,
        listing=listing,
        live=_live_machines(pool, known | listing.hosts.keys()),
        probes={machine: (result, at) for body, at in _bodies(answers, PROBES) for machine, result in body.items()},
        stuck={dwell.machine for dwell in pool.dwells if dwell.stuck} | {c.machine for c in pool.claims.stalled},
        wary={d.machine for d in pool.dwells if d.slot.state == "Matched" and d.seconds >= thresholds.dwell_report},
    )


def _live_machines(pool: Pool, machines: set[str]) -> set[str] | None:
    lists = pool.standing(LIVENESS)
    if not lists:
        return None
    matched, _ = match_names((host.name for hosts in lists.values() for host in hosts), machines)
    return set(matched.values())


def _with_machines(pool: Pool, census: Census, scene: Scene) -> Pool:
    def is_watched(machine: str) -> bool:
        if machine in census.machines:
            return census.machines[machine].status in ("present", "stale")
        return machine not in scene.startds  # dynamic slots whose parent's ad is gone

    dwells = tuple(dwell for dwell in pool.dwells if is_watched(dwell.machine))
    claims = replace(
        pool.claims,
        stalled=tuple(claim for claim in pool.claims.stalled if is_watched(claim.machine)),
        unadvertised=tuple(child for child in pool.claims.unadvertised if scene.settled and is_watched(child.machine)),
    )
    return replace(
        pool,
        machines=census.machines,
        ambiguous=scene.listing.ambiguous,
        dwells=dwells,
        claims=claims,
        to_probe=_to_probe(census, scene),
    )


def _to_probe(census: Census, scene: Scene) -> tuple[ProbeTarget, ...]:
    """Stuck machines first, since their alerts come soonest; then whoever has waited longest."""
    if not scene.config.probes.enabled:
        return ()
    due = scene.at - scene.config.thresholds.ad_stale / _PROBES_PER_STALENESS
    records = {name: r for name, r in census.records.items() if census.machines[name].suspect and r.probed <= due}
    order = sorted(records, key=lambda name: (name not in scene.stuck and name not in scene.wary, records[name].probed))
    return tuple(
        ProbeTarget(name, records[name].address or None, records[name].master_address or None) for name in order
    )
