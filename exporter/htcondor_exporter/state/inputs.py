"""All that is known at one poll, from which each machine is judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import Thresholds, Unset
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.collector import Master, Startd
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import COLLECTOR, LIVENESS, PROBES
from htcondor_exporter.state.listing import Listing, match_lists
from htcondor_exporter.state.maintenance import open_windows
from htcondor_exporter.state.sources import Answers, bodies


@dataclass(frozen=True, slots=True)
class Inputs:
    config: Config
    at: float  # the time of the newest collector answer, so that ages do not grow while no collector answers
    first_noticed: float  # when a trouble that has no known start is taken to have begun
    collectors: Set[str]  # those with a current answer
    settled: Set[str]  # those of them that are not warming up
    receiving: Set[str]  # those that still get updates; all of them, if none does
    startds: Mapping[str, list[Startd]]  # by machine, as are the rest
    before: Mapping[str, Machine]
    heard_by: Mapping[str, tuple[str, ...]]  # the collectors that hold it fresh
    masters: Mapping[str, Master]  # those that are up to date
    listing: Listing
    live: Set[str] | None  # None without a liveness answer
    probes: Mapping[str, tuple[ProbeResult, float]]
    stuck: Set[str]
    probe_early: Set[str]  # not stuck yet, but worth a probe ahead of time
    wall_clock: float
    usual_interval: float
    learning: bool  # update intervals are not learned yet, so an old ad may be from a startd that updates seldom
    windows: Mapping[str, Window]  # those that are open


def gather_inputs(
    before: Pool,
    pool: Pool,
    roster: Roster,
    merged: Sequence[Startd],
    heard: Mapping[str, Sequence[Startd]],
    answers: Answers,
    config: Config,
    head_start: float,
    windows: Sequence[Window],
) -> Inputs:
    """`heard` has the startds of each collector with a current answer, and `merged` has each startd once."""
    thresholds, collectors = config.thresholds, pool.answered(COLLECTOR)
    startds = defaultdict(list)
    for startd in merged:
        if startd.slots:
            startds[startd.machine].append(startd)
    all_masters = [master for source in collectors.values() for master in source.body.masters]
    all_masters.sort(key=lambda master: (not master.ephemeral, -master.age))  # a machine's own outranks a pilot's
    masters = {master.machine: master for master in all_masters if master.age <= thresholds.ad_late}
    once_heard = [name for name, record in roster.machines.items() if record.heard or record.master_address]
    known = {*startds, *masters, *once_heard}
    listing = match_lists(roster, known, config)
    wall_clock = pool.now + before.clock_step
    learning_time = Thresholds().ad_late * (1 if pool.update_interval else 4)
    at = max(source.answered for source in collectors.values())
    stuck = {dwell.machine for dwell in pool.dwells if dwell.stuck}
    stalled = {claim.machine for claim in pool.claims.stalled}
    matched = [dwell for dwell in pool.dwells if dwell.slot.state == "Matched"]
    return Inputs(
        config,
        at=at,
        first_noticed=at - head_start,
        collectors=collectors.keys(),
        settled={name for name in collectors if not pool.collectors[name].warming},
        receiving=_receiving(heard, thresholds.ad_late),
        startds=startds,
        before=before.machines,
        heard_by=_heard_by(heard, thresholds.ad_stale),
        masters=masters,
        listing=listing,
        live=_live_machines(pool, known, listing),
        probes={machine: (result, at) for body, at in bodies(answers, PROBES) for machine, result in body.items()},
        stuck=stuck | stalled,
        probe_early={dwell.machine for dwell in matched if dwell.seconds >= thresholds.dwell_report},
        wall_clock=wall_clock,
        usual_interval=pool.update_interval,
        learning=isinstance(thresholds.ad_stale, Unset) and pool.now - pool.watched_since < learning_time,
        windows=open_windows(windows, wall_clock),
    )


def _receiving(heard: Mapping[str, Sequence[Startd]], ad_late: float) -> Set[str]:
    if len(heard) == 1:
        return heard.keys()
    receiving = {name for name in heard if any(startd.seen - startd.heard <= ad_late for startd in heard[name])}
    return receiving or heard.keys()


def _heard_by(heard: Mapping[str, Sequence[Startd]], ad_stale: float) -> dict[str, tuple[str, ...]]:
    heard_by: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for name in sorted(heard):
        collector = (name,)
        for machine in {
            startd.machine for startd in heard[name] if startd.presence == "live" and startd.age < ad_stale
        }:
            heard_by[machine] += collector
    return heard_by


def _live_machines(pool: Pool, known: set[str], listing: Listing) -> set[str] | None:
    lists = pool.answers(LIVENESS)
    if not lists:
        return None
    matched, _ = match_names((host.name for hosts in lists.values() for host in hosts), known | listing.hosts.keys())
    return set(matched.values())
