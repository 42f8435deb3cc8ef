"""Each machine from one poll to the next: its restarts and outages, and the CPU and GPU time that they cost."""

from collections import defaultdict
from typing import NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import Startd
from htcondor_exporter.model.history import Episode, Useless, UselessCause
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.sources.kinds import COLLECTOR

OUTAGE_CAUSES = (*get_args(Cause), "restart", "short", "broken", "unhealthy", *get_args(UselessCause))


class Drop(NamedTuple):
    """A startd restarted, or the machine dropped out of the pool."""

    at: Moment
    startd: str = ""  # the one that restarted; empty when the machine dropped out


class LastSeen(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """A machine when it was last judged. The fields are stored by position."""

    at: Moment
    # No outage is dated back beyond this. Before it, the machine was unknown, excused, or already counted as lost.
    working_since: Moment
    heard: Moment = 0.0
    runs: dict[str, int] = {}  # each startd's DaemonStartTime, by its name
    was_in_pool: bool = False  # present, and not hung
    episode: Episode | None = None  # its outage or its maintenance
    drops: tuple[Drop, ...] = ()


class Outages(msgspec.Struct, frozen=True):
    at: Moment = 0.0  # when a collector last answered
    machines: dict[str, LastSeen] = {}
    ended: tuple[Episode, ...] = ()  # in the last step
    expected: dict[str, float] = {}  # CPU seconds by group
    lost: dict[str, dict[str, tuple[float, float]]] = {}  # CPU and GPU seconds by group and cause
    with_gpus: frozenset[str] = frozenset()  # groups


def watch_outages(before: Outages, pool: Pool, config: Config, drops_kept: float) -> Outages:
    if not pool.visible:
        return replace(before, ended=())
    step = _Step(before, pool, config, drops_kept)
    permanent = [machine for machine in pool.machines.values() if not machine.ephemeral]
    machines = {machine.name: step.update(machine) for machine in permanent}
    for name in step.known.keys() - machines.keys():
        step.lose_sight_of(step.known[name])
    groups = sorted({machine.group for machine in permanent})
    with_gpus = before.with_gpus | {machine.group for machine in permanent if machine.equipment.gpus_expected}
    return Outages(
        step.at,
        machines,
        tuple(step.ended),
        {group: step.expected[group] for group in groups},
        {group: step.lost[group] for group in groups},
        with_gpus.intersection(groups),
    )


class _Step:
    """Adds the time since the last poll to the totals, and gathers the episodes that have ended in it."""

    def __init__(self, before: Outages, pool: Pool, config: Config, drops_kept: float) -> None:
        collectors = pool.answered(COLLECTOR)
        newest = max(collectors, key=lambda name: collectors[name].answered)
        self.at = collectors[newest].answered
        self.known = before.machines
        self.ended = list[Episode]()
        self.expected = defaultdict(float, before.expected)
        self.lost = defaultdict(dict, {group: dict(causes) for group, causes in before.lost.items()})
        self._collector_offset = pool.collectors[newest].offset
        self._oldest_drop = self.at - drops_kept
        self._useless = pool.useless
        if abs(self.at - before.at) > config.poll.longest_gap:
            self._skip_unwatched_time()

    def update(self, machine: Machine) -> LastSeen:
        seen = self.known.get(machine.name) or LastSeen(self.at, self.at)
        if machine.status is None:
            return seen
        at = max(self.at, seen.at)
        if machine.counted:
            self.expected[machine.group] += machine.expected.cpus * (at - seen.at)
        episode = _episode_of(machine, self._useless.get(machine.name), at)
        is_in_pool = machine.status == "present" and machine.cause != "startd_hung"
        runs = {startd.name: startd.run for startd in machine.startds}
        heard = max([seen.heard, *[startd.heard for startd in machine.startds]])
        if is_in_pool and runs == seen.runs and not (episode or seen.episode or seen.drops):
            return LastSeen(at, seen.working_since, heard, runs, is_in_pool)  # a short cut for nearly every machine

        # Only newer ads count: of two collectors, the slower may still show a startd's previous run.
        updated = [startd for startd in machine.startds if startd.heard > seen.heard or startd.name not in seen.runs]
        restarts = self._restarts(updated, seen) if machine.counted else []
        drops = list(seen.drops)
        if seen.was_in_pool:
            drops += restarts if is_in_pool else [Drop(at)]
        came_back = min([restart.at for restart in restarts], default=heard)
        if restarts and (seen.was_in_pool or seen.episode):
            seen = self._record_restart(machine, seen, came_back)
        episode, working_since = self._follow(seen, episode, min(max(seen.at, came_back), at), at)
        # During an outage, the runs of absent startds are kept, so that their return shows as a restart.
        kept_runs = {name: run for name, run in seen.runs.items() if name in runs or episode}
        return LastSeen(
            at,
            working_since if machine.counted else at,
            heard,
            kept_runs | {startd.name: startd.run for startd in updated},
            is_in_pool,
            episode,
            tuple(drop for drop in drops if machine.counted and self._oldest_drop < drop.at <= at + 1),
        )

    def lose_sight_of(self, seen: LastSeen) -> None:
        """Its episode ends when it was last judged, since nothing is known of it after that."""
        if seen.episode:
            self.ended.append(replace(seen.episode, end=seen.at))

    def _skip_unwatched_time(self) -> None:
        for seen in self.known.values():
            self.lose_sight_of(seen)
        self.known = {
            name: replace(seen, at=self.at, working_since=self.at, heard=min(seen.heard, self.at), episode=None)
            for name, seen in self.known.items()
        }

    def _restarts(self, startds: list[Startd], seen: LastSeen) -> list[Drop]:
        """A startd's own clock dates its restart, but that must lie between its last two updates."""
        return [
            Drop(min(max(startd.run - startd.skew - self._collector_offset, seen.heard), startd.heard), startd.name)
            for startd in startds
            if seen.runs.get(startd.name, startd.run) != startd.run
        ]

    def _follow(self, seen: LastSeen, new: Episode | None, came_back: float, at: float) -> tuple[Episode | None, float]:
        """Goes on with the machine's episode, or ends it. Returns the episode that lasts, and `working_since`."""
        old, working_since = seen.episode, seen.working_since
        if old and new and _is_the_same(old, new):
            # An outage keeps its first known cause: what is seen later is mostly the repair.
            new = replace(new, start=old.start, cause=new.cause if old.cause == "unknown" else old.cause)
            self._charge(new, seen.at, at)
            return new, working_since
        if old:
            working_since = seen.at if new else came_back
            self._charge(old, seen.at, working_since)
            self.ended.append(replace(old, end=working_since))
        if new:
            new = replace(new, start=working_since if old else max(new.start, working_since))
            self._charge(new, new.start, at)
        return new, working_since

    def _record_restart(self, machine: Machine, seen: LastSeen, started: float) -> LastSeen:
        """A startd that dies and is soon back never turns stale. Only the updates that it missed tell of the outage."""
        self.ended.append(Episode("restart", machine.name, machine.group, started, started))
        silent_from = max(seen.heard, seen.working_since)
        if seen.episode or started - silent_from <= machine.late_after:
            return seen
        outage = _whole_outage(machine, silent_from, "restart")
        self._charge(outage, silent_from, started)
        self.ended.append(replace(outage, end=started))
        return replace(seen, working_since=started)

    def _charge(self, episode: Episode, start: float, end: float) -> None:
        if episode.kind == "outage":
            cpu, gpu = self.lost[episode.group].get(episode.cause, (0.0, 0.0))
            seconds = max(0.0, end - start)
            self.lost[episode.group][episode.cause] = cpu + episode.cpus * seconds, gpu + episode.gpus * seconds


def _is_the_same(old: Episode, new: Episode) -> bool:
    return (old.kind, old.group, old.cpus, old.gpus, old.text) == (new.kind, new.group, new.cpus, new.gpus, new.text)


def _episode_of(machine: Machine, useless: Useless | None, at: float) -> Episode | None:
    """What keeps the machine from working now, dated back as far as the evidence goes.

    A machine has one episode at a time, so no time is counted twice.
    """
    if machine.status == "maintenance":
        text = machine.maintenance.text if machine.maintenance else "switched off by the site"
        return Episode("maintenance", machine.name, machine.group, at, text=text)
    if not machine.counted:
        return None
    if machine.status != "present" or machine.cause == "startd_hung":
        return _outage_of_silent(machine, at)
    if (refusal := machine.refusal) and refusal.word in ("broken", "unhealthy"):
        return _whole_outage(machine, at, refusal.word)
    if useless:
        return _whole_outage(machine, min(useless.since, at), useless.cause)
    return _outage_of_parts(machine, at)


def _outage_of_silent(machine: Machine, at: float) -> Episode:
    """If another startd of the machine still sends updates, its CPUs are not lost."""
    expected = machine.expected
    cpus = expected.cpus if machine.status == "present" else expected.less(machine.fresh).cpus
    gpus = machine.equipment.gpus_expected if cpus == expected.cpus else 0
    return _outage(machine, at - machine.silent_for, machine.cause or "unknown", cpus, gpus)


def _outage_of_parts(machine: Machine, at: float) -> Episode | None:
    """The CPUs and GPUs that a working machine reports as broken, or lacks."""
    slots = (slot for startd in machine.startds for slot in startd.slots)
    broken = [slot.lost for slot in slots if not slot.backfill and (slot.lost.cpus or slot.lost.gpus)]
    lacking_cpus = machine.expected.less(machine.fresh).cpus if machine.short_for else 0
    lacking_gpus = max(0, machine.equipment.gpus_expected - machine.equipment.gpus)
    if not (broken or lacking_cpus or lacking_gpus):
        return None
    cpus = lacking_cpus + sum(lost.cpus for lost in broken)
    gpus = lacking_gpus + sum(lost.gpus for lost in broken)
    return _outage(machine, at - (machine.short_for or 0), "broken" if broken else "short", cpus, gpus)


def _whole_outage(machine: Machine, start: float, cause: str) -> Episode:
    return _outage(machine, start, cause, machine.expected.cpus, machine.equipment.gpus_expected)


def _outage(machine: Machine, start: float, cause: str, cpus: float, gpus: float) -> Episode:
    return Episode("outage", machine.name, machine.group, start, None, cause, cpus, gpus)
