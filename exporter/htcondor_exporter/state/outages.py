"""Each machine from one look to the next: its restarts and outages, and the CPU and GPU time that they cost."""

from collections import defaultdict
from typing import NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import ANSWER_LIFETIME_POLLS
from htcondor_exporter.model.collector import NOTHING
from htcondor_exporter.model.history import Episode
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.sources.kinds import COLLECTOR

OUTAGE_CAUSES = (*get_args(Cause), "restart", "short", "broken", "unhealthy")

_DEMO_GAP_SECONDS = 900  # its past is played in long strides


class Drop(NamedTuple):
    at: Moment
    startd: str = ""  # the one that restarted; empty when the machine dropped out


class Seen(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """A machine when it was last judged."""

    at: Moment
    sound_from: Moment  # no outage is dated back beyond this: before it the machine was unknown, excused or out
    heard: Moment = 0.0
    runs: dict[str, int] = {}  # by startd
    was_in: bool = False  # in the pool, and answering
    episode: Episode | None = None  # its outage or its maintenance
    drops: tuple[Drop, ...] = ()


class Outages(msgspec.Struct, frozen=True):
    at: Moment = 0.0  # the last look at the pool
    machines: dict[str, Seen] = {}
    ended: tuple[Episode, ...] = ()  # in the last step
    expected: dict[str, float] = {}  # CPU seconds by group
    lost: dict[str, dict[str, tuple[float, float]]] = {}  # CPU and GPU seconds by group and cause
    with_gpus: frozenset[str] = frozenset()  # groups


def longest_gap(config: Config) -> float:
    """Between two looks that are further apart, the pool was not watched."""
    return max(ANSWER_LIFETIME_POLLS * config.poll.interval, _DEMO_GAP_SECONDS if config.demo else 0)


def watch_outages(before: Outages, pool: Pool, config: Config, drops_kept: float) -> Outages:
    if not pool.visible:
        return replace(before, ended=())
    look = _Look(before, pool, config, drops_kept)
    own = [machine for machine in pool.machines.values() if not machine.ephemeral]
    machines = {machine.name: look.at_machine(machine) for machine in own}
    for name in look.known.keys() - machines.keys():
        look.end(look.known[name])
    groups = sorted({machine.group for machine in own})
    return Outages(
        look.at,
        machines,
        tuple(look.ended),
        {group: look.expected[group] for group in groups},
        {group: look.lost[group] for group in groups},
        (before.with_gpus | {machine.group for machine in own if machine.equipment.gpus_expected}) & {*groups},
    )


class _Look:
    def __init__(self, before: Outages, pool: Pool, config: Config, drops_kept: float) -> None:
        newest, self.at = max(((name, s.answered) for name, s in pool.answered(COLLECTOR).items()), key=lambda s: s[1])
        self._offset, self._oldest_drop = pool.collectors[newest].offset, self.at - drops_kept
        self.known, self.ended = before.machines, list[Episode]()
        self.expected = defaultdict(float, before.expected)
        self.lost = defaultdict(dict, {group: dict(causes) for group, causes in before.lost.items()})
        if abs(self.at - before.at) > longest_gap(config):
            for seen in self.known.values():
                self.end(seen)
            self.known = {
                name: replace(seen, at=self.at, sound_from=self.at, heard=min(seen.heard, self.at), episode=None)
                for name, seen in self.known.items()
            }

    def end(self, seen: Seen) -> None:
        """Nothing is known of the machine after it was last judged."""
        if seen.episode:
            self.ended.append(replace(seen.episode, end=seen.at))

    def at_machine(self, machine: Machine) -> Seen:
        seen = self.known.get(machine.name) or Seen(self.at, self.at)
        if machine.status is None:
            return seen
        at, counted = max(self.at, seen.at), machine.counted
        if counted:
            self.expected[machine.group] += machine.expected.cpus * (at - seen.at)
        episode = _episode_of(machine, at)
        is_in = machine.status == "present" and machine.cause != "startd_hung"
        runs = {startd.name: startd.run for startd in machine.startds}
        heard = max([seen.heard, *[startd.heard for startd in machine.startds]])
        if is_in and runs == seen.runs and not (episode or seen.episode or seen.drops):  # nearly all are so
            return Seen(at, seen.sound_from, heard, runs, is_in)

        # A collector that lags behind its twin may still show the run before.
        renewed = [startd for startd in machine.startds if startd.heard > seen.heard or startd.name not in seen.runs]
        restarts = [
            Drop(min(max(startd.run - startd.skew - self._offset, seen.heard), startd.heard), startd.name)
            for startd in renewed
            if counted and seen.runs.get(startd.name, startd.run) != startd.run
        ]
        drops = (*seen.drops, *(() if not seen.was_in else restarts if is_in else [Drop(at)]))
        back = min([restart.at for restart in restarts], default=heard)
        if restarts and (seen.was_in or seen.episode):
            self._note_restart(machine, seen, back)
        episode, sound_from = self._follow(seen, episode, min(max(seen.at, back), at), at)
        kept = {name: run for name, run in seen.runs.items() if name in runs or episode}
        return Seen(
            at,
            sound_from if counted else at,
            heard,
            kept | {startd.name: startd.run for startd in renewed},
            is_in,
            episode,
            tuple(drop for drop in drops if counted and self._oldest_drop < drop.at <= at + 1),
        )

    def _follow(self, seen: Seen, new: Episode | None, back: float, at: float) -> tuple[Episode | None, float]:
        """The episode that lasts, and the new `sound_from`. `back` is when the machine came back, if it did."""
        old, sound_from = seen.episode, seen.sound_from
        if old and new and _is_the_same(old, new):
            # An outage keeps its first known cause: what is seen later is mostly the repair.
            new = replace(new, start=old.start, cause=new.cause if old.cause == "unknown" else old.cause)
            self._charge(new, seen.at, at)
            return new, sound_from
        if old:
            sound_from = seen.at if new else back
            self._charge(old, seen.at, sound_from)
            self.ended.append(replace(old, end=sound_from))
        if new:
            new = replace(new, start=sound_from if old else max(new.start, sound_from))
            self._charge(new, new.start, at)
        return new, sound_from

    def _note_restart(self, machine: Machine, seen: Seen, started: float) -> None:
        """A startd that dies and is soon back never turns stale. Only the updates that it missed tell of the outage."""
        self.ended.append(Episode("restart", machine.name, machine.group, started, started))
        silent_from = max(seen.heard, seen.sound_from)
        if not seen.episode and started - silent_from > machine.late_after:
            outage = _outage(machine, silent_from, "restart", machine.expected.cpus, machine.equipment.gpus_expected)
            self._charge(outage, silent_from, started)
            self.ended.append(replace(outage, end=started))

    def _charge(self, episode: Episode, start: float, end: float) -> None:
        if episode.kind == "outage":
            cpu, gpu = self.lost[episode.group].get(episode.cause, (0.0, 0.0))
            seconds = max(0.0, end - start)
            self.lost[episode.group][episode.cause] = cpu + episode.cpus * seconds, gpu + episode.gpus * seconds


def _is_the_same(old: Episode, new: Episode) -> bool:
    return (old.kind, old.group, old.cpus, old.gpus, old.text) == (new.kind, new.group, new.cpus, new.gpus, new.text)


def _episode_of(machine: Machine, at: float) -> Episode | None:
    """What keeps the machine from working now, dated back as far as the evidence goes."""
    if machine.status == "maintenance":
        text = machine.maintenance.text if machine.maintenance else "switched off by the site"
        return Episode("maintenance", machine.name, machine.group, at, text=text)
    if not machine.counted:
        return None
    expected, equipment = machine.expected, machine.equipment
    if machine.status != "present" or machine.cause == "startd_hung":
        cpus = expected.cpus if machine.status == "present" else expected.less(machine.fresh).cpus
        gpus = equipment.gpus_expected if cpus == expected.cpus else 0
        return _outage(machine, at - machine.silent_for, machine.cause or "unknown", cpus, gpus)
    ailing = [slot for startd in machine.startds for slot in startd.slots if slot.refusal or slot.lost != NOTHING]
    if not ailing and machine.short_for is None and equipment.gpus >= equipment.gpus_expected:
        return None
    if (refusal := machine.refusal) and refusal.word in ("broken", "unhealthy"):
        return _outage(machine, at, refusal.word, expected.cpus, equipment.gpus_expected)
    broken = [slot.lost for slot in ailing if not slot.backfill and (slot.lost.cpus or slot.lost.gpus)]
    cpus = sum(lost.cpus for lost in broken) + (expected.less(machine.fresh).cpus if machine.short_for else 0)
    gpus = sum(lost.gpus for lost in broken) + max(0, equipment.gpus_expected - equipment.gpus)
    start = at - (machine.short_for or 0)
    return _outage(machine, start, "broken" if broken else "short", cpus, gpus) if cpus or gpus else None


def _outage(machine: Machine, start: float, cause: str, cpus: float, gpus: float) -> Episode:
    return Episode("outage", machine.name, machine.group, start, None, cause, cpus, gpus)
