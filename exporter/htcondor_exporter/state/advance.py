"""The pure step from what is remembered, and new answers, to the state of the pool."""

import msgspec
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.daemons import DaemonId
from htcondor_exporter.model.findings import Tracked
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import COLLECTOR, FORGET, PHASES, SCHEDD
from htcondor_exporter.state.awaited import awaited_sources
from htcondor_exporter.state.changes import JustRead
from htcondor_exporter.state.claims import compare_claims
from htcondor_exporter.state.collectors import believable, watch_collectors
from htcondor_exporter.state.confirm import Confirmations, FirstSeen
from htcondor_exporter.state.dwell import find_dwells
from htcondor_exporter.state.groups import former_groups
from htcondor_exporter.state.inputs import Inputs, gather_inputs
from htcondor_exporter.state.intervals import usual_interval, with_usual_interval
from htcondor_exporter.state.maintenance import excused_daemons, open_windows
from htcondor_exporter.state.membership import Census, forget, take_census
from htcondor_exporter.state.merge import merge
from htcondor_exporter.state.negotiators import watch_negotiators
from htcondor_exporter.state.probing import due_probes
from htcondor_exporter.state.recent import slide_windows
from htcondor_exporter.state.removed_jobs import RemovedJobs
from htcondor_exporter.state.sources import Answers, bodies, take_sources


class Memory(msgspec.Struct, frozen=True):
    roster: Roster = Roster()
    pool: Pool = Pool(now=0.0)
    first_seen: FirstSeen = {}
    head_start: float = 0.0  # for how long a trouble is taken to have lasted when it is first noticed
    tracked: Tracked = Tracked()
    windows: tuple[Window, ...] = ()  # as the `maintenance` command has stored them


def advance(memory: Memory, answers: Answers, config: Config, now: float) -> Memory:
    """Take in any number of answers, from any sources. The result's `pool` is the new state."""
    usual = usual_interval(memory.roster.machines.values())
    config = with_usual_interval(config, usual)
    before, thresholds = memory.pool, config.thresholds
    roster = forget(memory.roster, {name for names, _ in bodies(answers, FORGET) for name in names}, now)
    roster, pool = take_sources(roster, before, answers, config, now)

    collectors = watch_collectors(before, pool, thresholds, memory.head_start)
    heard = {name: believable(collectors[name], ads) for name, ads in pool.answers(COLLECTOR).items()}
    merged = merge(startd for startds in heard.values() for startd in startds)
    advertised = tuple(startd for startd in merged if startd.presence == "live")
    confirm = Confirmations(memory.first_seen)
    claims = compare_claims(pool.answered(SCHEDD), advertised, JustRead(pool), confirm, thresholds)
    removed = RemovedJobs(pool.answers(PHASES))
    pool = replace(
        pool,
        awaited=awaited_sources(roster, pool, config),
        collectors=collectors,
        remembered=before.remembered,
        update_interval=usual,
        watched_since=before.watched_since or (now if heard else 0),
        schedds_heard={name: schedd.heard for name, schedd in roster.schedds.items()},
        listed={name: len(hosts) for name, hosts in roster.inventories.items()},
        visible=bool(heard),
        warming=bool(heard) and all(collectors[name].warming for name in heard),
        has_baseline=_has_baseline(memory, roster, answers),
        startds=advertised,
        startd_machines={startd.name: startd.machine for startd in advertised} if heard else before.startd_machines,
        dwells=(*find_dwells(advertised, thresholds, claims.idle_under_job), *removed.dwells(advertised, thresholds)),
        claims=removed.not_stranding(claims),
        recent=slide_windows(before, pool, thresholds.recent_window),
    )
    if heard:
        inputs = gather_inputs(before, pool, roster, merged, heard, answers, config, memory.head_start, memory.windows)
        census = take_census(roster, inputs)
        roster = replace(roster, machines=census.records, retired=census.retired)
        pool = _with_machines(pool, census, inputs)
    pool = replace(pool, former_groups=former_groups(before, pool, roster))
    roster, pool = watch_negotiators(roster, before, pool, answers, config)
    pool = replace(pool, excused=_excused(memory, roster, pool, config))
    return replace(memory, roster=roster, pool=pool, first_seen=confirm.first_seen)


def _excused(memory: Memory, roster: Roster, pool: Pool, config: Config) -> dict[DaemonId, Window]:
    """The roster lacks a collector that has never answered, and keeps one that has left the config."""
    asked = {DaemonId(str(kind), name) for kind, name in pool.sources if kind in (COLLECTOR, SCHEDD)}
    daemons = asked | {daemon for daemon in roster.daemons if daemon.kind != COLLECTOR}
    return excused_daemons(sorted(daemons), open_windows(memory.windows, pool.now + memory.pool.clock_step), config)


def _has_baseline(memory: Memory, roster: Roster, answers: Answers) -> bool:
    """Whether anything but a collector's first answer says which machines to expect."""
    before = memory.pool
    stored = not before.now  # this is the first step, so the roster came from disk
    learned = any(answer.source.kind == COLLECTOR and answer.source.name in before.collectors for answer in answers)
    return bool(before.has_baseline or roster.inventories or (memory.roster.machines and (stored or learned)))


def _with_machines(pool: Pool, census: Census, inputs: Inputs) -> Pool:
    """Add the machines, and drop what was found on those that are excused or cannot be judged."""

    def is_watched(machine: str) -> bool:
        if machine in census.machines:
            return census.machines[machine].status in ("present", "stale")
        return machine not in inputs.startds  # dynamic slots whose parent's ad is gone

    claims = replace(
        pool.claims,
        stalled=tuple(claim for claim in pool.claims.stalled if is_watched(claim.machine)),
        unadvertised=tuple(child for child in pool.claims.unadvertised if inputs.settled and is_watched(child.machine)),
    )
    machines = census.machines.items()
    unusual = {name: each for name, each in machines for one in each.startds for slot in one.slots if slot.is_unusual}
    return replace(
        pool,
        machines=census.machines,
        with_unusual_slots=tuple(unusual.values()),
        ambiguous=inputs.listing.ambiguous,
        dwells=tuple(dwell for dwell in pool.dwells if is_watched(dwell.machine)),
        claims=claims,
        to_probe=due_probes(census, inputs),
    )
