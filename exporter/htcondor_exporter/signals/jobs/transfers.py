"""Transfer queues in which jobs wait, and nothing moves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.daemons import Direction, Load, Transfers
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import PHASES, SCHEDD

_LABELS = ("schedd", "direction")

WAIT = Metric("schedd_transfer_wait_seconds", "The longest current wait in the transfer queue; 0 when none.", _LABELS)
BYTES = Metric(
    "schedd_transfer_bytes_total", "Bytes that went through the transfer queue (FileTransfer*loadBytes).", _LABELS
)
CURBED = Metric(
    "schedd_matchmaking_curbed", "1 while the schedd asks for no more matches (CurbMatchmaking).", ("schedd",)
)

STALL = Threshold(
    "transfer_stall", Duration(30 * MINUTE), "Warn when jobs wait this long in a transfer queue that does not move"
)

STUCK = Alert(
    name="HTCondorTransfersStuck",
    summary="An HTCondor schedd's file transfers are stuck.",
    tile="Transfers stuck",
    when="A schedd's queue of file transfers has not moved for `transfer_stall`, while jobs wait in it",
    rank=31,
    subject=("schedd",),
    unit="seconds",
    dashboard="htcondor-daemons",
    needs_pool=False,
    rests_on=(SCHEDD, PHASES),
    needs_queries=(LesserQuery.SCHEDD_STATISTICS,),
)
CURBED_FOR_TRANSFERS = Topic(
    name="matchmaking_curbed",
    when="A schedd has stopped asking for matches, because jobs wait for their input files. Its transfer queue is not"
    " yet stuck",
    runbook=STUCK.name,
)

_MOST_NAMED = 3
_AT_REST = 1  # bytes a second; a moving average only approaches 0
_FILES = {"upload": "input", "download": "output"}


class ByteCounter(NamedTuple):
    """A schedd's count of the bytes that it has moved in one direction."""

    bytes_moved: float
    first_read: Moment  # when the count was first seen to have that value
    was_moving: bool | None  # just before that; None when nothing tells


ByteCounters = dict[str, dict[Direction, ByteCounter]]  # by schedd


def _follow_counters(before: ByteCounters, pool: Pool, config: Config) -> ByteCounters:
    """A schedd that is out of sight keeps its counters: if they are the same on its return, nothing has moved."""
    counters = {name: before[name] for name in pool.sources_of(SCHEDD) if name in before}
    for name, source in pool.answered(SCHEDD).items():
        for transfers in source.body.load.transfers:
            last = counters.get(name, {}).get(transfers.direction)
            if transfers.bytes_moved is not None and (not last or last.bytes_moved != transfers.bytes_moved):
                counter = ByteCounter(transfers.bytes_moved, source.answered, True if last else _is_moving(transfers))
                counters[name] = counters.get(name, {}) | {transfers.direction: counter}
    return counters


COUNTERS = Remembered("transfer_counters", ByteCounters, _follow_counters)


class Holder(NamedTuple):
    job: str
    direction: Direction
    slot: str
    seconds: float  # 0 when unknown


class StuckTransfers(Facts, frozen=True):
    schedd: str
    waiting_jobs: int
    waiting_cpus: float
    holders: tuple[Holder, ...]  # oldest first
    is_curbed: bool
    by_age_alone: bool

    def wording(self) -> Wording:
        """The notification leaves out the holders' ages, since each new text of it is a new series."""
        ageless = [holder._replace(seconds=0) for holder in self.holders]
        return replace(self._naming(self.holders), notification=self._naming(ageless).lines)

    def _naming(self, holders: Sequence[Holder]) -> Wording:
        named = holders[:_MOST_NAMED]
        evidence = [f"it keeps {count(self.waiting_jobs, 'job')} and {count(self.waiting_cpus, 'CPU')} waiting"]
        evidence += map(_describe, named)
        if more := len(holders) - len(named):
            evidence.append(f"it is also held by {count(more, 'younger transfer')}")
        if self.is_curbed:
            evidence.append("the schedd has curbed matchmaking, so its idle jobs get no new slots")
        if self.by_age_alone:
            evidence.append("this is judged by age alone: a large transfer may still be moving")
        steps = [
            _show_transfers(self.schedd),
            "Look for a full disk or a hung mount on the schedd's host.",
        ]
        if named:
            steps += [
                command("condor_vacate_job", "-fast", "-name", self.schedd, named[0].job),
                "That ends this one job's run, and frees its place. The job then starts again.",
            ]
        headline = f"Jobs have waited {VALUE} in the transfer queue of {self.schedd}"
        return Wording(headline + ("" if self.by_age_alone else ", and it has not moved"), steps, key_evidence=evidence)


class CurbedForTransfers(Facts, frozen=True):
    schedd: str
    waiting_jobs: int

    def wording(self) -> Wording:
        return Wording(
            f"The schedd {self.schedd} has curbed matchmaking, so its idle jobs get no new slots",
            evidence=[f"its transfer queue keeps {count(self.waiting_jobs, 'job')} waiting for input"],
            steps=[_show_transfers(self.schedd), "It matches again by itself once that queue is shorter."],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not config.overview.jobs:
        return
    phases = pool.answers(PHASES)
    for name, queue in pool.answers(SCHEDD).items():
        if queue.load.transfers:
            yield CURBED(int(queue.load.is_curbed), name)
        for transfers in queue.load.transfers:
            if (seconds := _longest_wait(transfers, phases.get(name))) is not None:
                yield WAIT(round(seconds), name, transfers.direction)
            if transfers.bytes_moved is not None:
                yield BYTES(transfers.bytes_moved, name, transfers.direction)


def _longest_wait(transfers: Transfers, phases: Phases | None) -> float | None:
    """The jobs' own stamps stand in where the schedd's figure is wrong, or has not been worked out lately."""
    if not transfers.waiting:
        return 0
    waits = [] if transfers.longest_wait is None else [transfers.longest_wait]
    if phases:
        waits += [phases.seconds_of(job) for job in _queued(phases, transfers.direction) if job.since]
    return max(waits, default=None)


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    schedds = pool.answered(SCHEDD)
    for name, phases in pool.answers(PHASES).items():
        if name not in schedds or LesserQuery.SCHEDD_STATISTICS in schedds[name].body.unread:
            continue
        load = schedds[name].body.load
        queue = _TransferQueue(load, phases, COUNTERS(pool).get(name, {}), schedds[name].answered, STALL(config))
        if stalled := [direction for direction in queue.directions if queue.is_stalled(direction)]:
            yield _stuck(name, queue, stalled, load.is_curbed)
        elif load.is_curbed and load.jobs.get("idle") != 0 and (waiting := queue.waiting("upload")):
            yield CURBED_FOR_TRANSFERS(CurbedForTransfers(name, waiting), schedd=name)


class _TransferQueue:
    """One schedd's transfer queue, as its own ad and its jobs show it. A dump may lack that ad."""

    directions: tuple[Direction, ...] = ("upload", "download")

    def __init__(self, load: Load, phases: Phases, counters: dict[Direction, ByteCounter], now: float, stall: float):
        self.phases, self._counters, self._now, self._stall = phases, counters, now, stall
        self._transfers = {transfers.direction: transfers for transfers in load.transfers}

    def waiting(self, direction: Direction) -> int:
        transfers = self._transfers.get(direction)
        return transfers.waiting if transfers else len(_queued(self.phases, direction))

    def is_stalled(self, direction: Direction) -> bool:
        """Whether a job has long waited, and in that time no transfer in its way has begun or moved a byte."""
        waits = map(self.phases.seconds_of, _queued(self.phases, direction))
        if not self.waiting(direction) or max(waits, default=0) < self._stall:
            return False
        return not any(self._has_moved(other) for other in self.in_the_way_of(direction))

    def in_the_way_of(self, direction: Direction) -> tuple[Direction, ...]:
        """Below its own limit, a transfer waits for the throttle on disk load, which both directions share."""
        transfers = self._transfers.get(direction)
        return (direction,) if transfers and 0 < transfers.limit <= transfers.active else self.directions

    def holders(self, direction: Direction) -> list[JobInPhase]:
        """Small transfers skip the queue, and no attribute marks them. So the oldest are taken for its holders."""
        active = [job for job in self.phases.jobs if job.phase == direction and not job.queued]
        return active[: self._transfers[direction].active] if direction in self._transfers else active

    def is_seen_at_rest(self, direction: Direction) -> bool:
        """Whether two answers had the same count. They must be far apart, unless the schedd's own average agrees."""
        counter = self._counters.get(direction)
        if not counter or self._now <= counter.first_read:
            return False
        return counter.was_moving is False or self._now - counter.first_read >= self._stall

    def _has_moved(self, direction: Direction) -> bool:
        """While jobs wait, a transfer that has begun shows that another has ended."""
        counter = self._counters.get(direction)
        if counter and counter.was_moving and self._now - counter.first_read < self._stall:
            return True
        return any(job.since and self.phases.seconds_of(job) < self._stall for job in self.holders(direction))


def _stuck(schedd: str, queue: _TransferQueue, stalled: Sequence[Direction], is_curbed: bool) -> Finding:
    phases = queue.phases
    waiting = [job for direction in stalled for job in _queued(phases, direction)]
    in_the_way = sorted({other for direction in stalled for other in queue.in_the_way_of(direction)})
    holders = [
        Holder(job.id, direction, job.slot, phases.seconds_of(job))
        for direction in in_the_way
        for job in queue.holders(direction)
    ]
    holders.sort(key=lambda holder: -holder.seconds)
    by_age_alone = not any(all(map(queue.is_seen_at_rest, queue.in_the_way_of(direction))) for direction in stalled)
    cpus = sum(job.cpus for job in waiting)
    facts = StuckTransfers(schedd, len(waiting), cpus, tuple(holders), is_curbed, by_age_alone)
    return STUCK(max(map(phases.seconds_of, waiting)), facts, unconfirmed=by_age_alone, schedd=schedd)


def _queued(phases: Phases, direction: Direction) -> list[JobInPhase]:
    return [job for job in phases.jobs if job.phase == direction and job.queued]


def _is_moving(transfers: Transfers) -> bool | None:
    return None if transfers.bytes_a_second is None else transfers.bytes_a_second >= _AT_REST


def _describe(holder: Holder) -> str:
    since = f" for {humanize(holder.seconds)}" if holder.seconds else ""
    where = f", on {holder.slot}" if holder.slot else ""
    return f"job {holder.job} has held a place{since}, for its {_FILES[holder.direction]}{where}"


def _show_transfers(schedd: str) -> str:
    selection = ("-allusers", "-constraint", "JobStatus == 2 && (TransferringInput || TransferringOutput)")
    return command("condor_q", "-name", schedd, *selection, "-af:jh", "TransferQueued", "RemoteHost")
