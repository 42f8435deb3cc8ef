"""Asking one schedd for its running jobs and counters, and for the runs that have ended."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import classad2
import htcondor2
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.model import releases
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Changes, EndedRuns, Jobs, Queue, Run
from htcondor_exporter.sources import daemon_statistics, job_ads
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.changes import Since
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.daemon_ads import read_each
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD
from htcondor_exporter.sources.lesser import LesserQueries
from htcondor_exporter.sources.question import Question, SourceError
from htcondor_exporter.sources.rows import at_once

_COUNTERS = ("ShadowsStarted", "ShadowsRecycled", "JobsNotStarted")
_STATISTICS = [
    *("MyCurrentTime", "DaemonStartTime", "ShadowsRunning", "JobsExited"),
    *_COUNTERS,
    *(f"Recent{counter}" for counter in _COUNTERS),
]
_VERBOSE = "SCHEDD:2"  # the level of statistics that has ShadowsRecycled
_EMPTY_AD = Ad(classad2.ClassAd())
_MOST_RUNS = 50_000


@dataclass(frozen=True, kw_only=True)
class ScheddQuestion(Question):
    daemon_kind = SCHEDD

    location: ScheddLocation

    def schedd(self) -> htcondor2.Schedd:
        return schedd_at(self.location)

    def jobs(self, constraint: str, attributes: Sequence[str], limit: int = -1) -> list[Ad]:
        return [Ad(ad) for ad in self.schedd().query(constraint, list(attributes), limit=limit)]

    def summary(self, constraint: str, limit: int = -1) -> Ad:
        """The schedd's own count of the jobs that match, and of all its jobs."""
        ads = self.schedd().query(constraint, ["ProcId"], limit=limit, opts=htcondor2.QueryOpt.SummaryOnly)
        if not ads:
            raise SourceError("the schedd does not count its jobs")
        return Ad(ads[-1])


@dataclass(frozen=True, kw_only=True)
class QueueQuestion(ScheddQuestion):
    kind = SCHEDD

    offset: float = 0.0  # its clock less our timeline, as last known
    count_jobs: bool = False
    since: Since | None = None
    with_running_jobs: bool = True

    def ask(self) -> Queue:
        """It fails only if the running jobs cannot be read."""
        lesser = LesserQueries(self.deadline)
        with explained(self.location.address, self):
            own_ad = lesser.ask(LesserQuery.SCHEDD_STATISTICS, self._own_ad)
            now = clock.now()
            offset = own_ad.number("MyCurrentTime", now) - now if own_ad else self.offset
            started = own_ad.integer("DaemonStartTime") if own_ad else None
            since = self.since if self.since and self.since.still_holds(started, offset) else None
            wanted = job_ads.changed_jobs(since) if since else job_ads.RUNNING
            ads = self.jobs(wanted, job_ads.JOB_ATTRIBUTES) if self.with_running_jobs else []
        if ads and not own_ad:  # every job ad bears the schedd's time too
            offset = ads[0].number("ServerTime", now + offset) - now
        totals = lesser.ask(LesserQuery.JOB_TOTALS, self._totals) if self.count_jobs or since else None

        jobs, unusable = job_ads.read_jobs(ads, offset)
        load = daemon_statistics.read_load(own_ad or _EMPTY_AD, totals if self.count_jobs else None)
        queue = Queue(
            jobs, offset=offset, unusable=unusable, load=load, complete=self.with_running_jobs, unread=lesser.failed
        )
        if since:
            running = totals.integer("AllusersRunning") + totals.integer("AllusersSuspended") if totals else 0
            queue = replace(queue, jobs=Jobs(), changes=Changes(jobs, since.slots, running))
        return _with_statistics(queue, own_ad) if own_ad else queue

    def _totals(self) -> Ad:
        """The totals in the schedd's ad are minutes old. With a limit of 1, it gives fresh ones and walks no queue."""
        return self.summary("true", limit=1)

    def _own_ad(self) -> Ad:
        """Asked directly, since the collector's copy lags, and lacks ShadowsRecycled.

        The schedd ignores the projection and sends its whole ad, secrets included: it must never be logged.
        """
        schedd = htcondor2.Collector(self.location.address)
        return Ad(schedd.query(htcondor2.AdType.Schedd, "true", _STATISTICS, _VERBOSE)[0])


def _with_statistics(queue: Queue, own_ad: Ad) -> Queue:
    return replace(
        queue,
        run=own_ad.integer("DaemonStartTime"),
        total=job_ads.read_activations(own_ad),
        recent=job_ads.read_activations(own_ad, "Recent"),
        stats=daemon_statistics.read_stats(own_ad),
        exits=own_ad.integer("JobsExited"),
    )


@dataclass(frozen=True, kw_only=True)
class HistoryQuestion(ScheddQuestion):
    kind = HISTORY

    since: float
    offset: float
    newest: float = 0.0  # as in the last answer
    exits: int = 0  # as in `Queue`

    def ask(self) -> EndedRuns:
        too_old = self.location.release < releases.DATED_EPOCH_HISTORY
        with explained(self.location.address, self):
            if not too_old:
                with contextlib.suppress(htcondor2.HTCondorException):  # it keeps none, or will not serve it
                    return self._epoch_history()
            moved = f"LastRemoteHost =!= undefined && EnteredCurrentStatus >= {self.since + self.offset:.0f}"
            ads = self.jobs(f"({job_ads.STARTED_IN_VAIN}) || ({moved})", job_ads.RETRY_ATTRIBUTES, _MOST_RUNS)
        runs, unusable = read_each(ads, self._last_attempt)
        return EndedRuns("queue", runs, unusable, too_old)

    def _last_attempt(self, job: Ad) -> Run | None:
        in_vain = job_ads.read_retry(job, self.offset) if job.evaluate(job_ads.STARTED_IN_VAIN) is True else None
        return in_vain or job_ads.read_interruption(job, self.offset)

    def _epoch_history(self) -> EndedRuns:
        """Read back to the last record that we saw. If that has been rotated away, the answer reports a gap."""
        first = math.floor(min(self.since + self.offset, self.newest - 1 if self.newest else math.inf))
        stop = f"EpochWriteDate =?= undefined || EpochWriteDate < {first}"  # else the schedd reads every file
        ads = list(map(at_once, self._epochs("true", job_ads.EPOCH_ATTRIBUTES, _MOST_RUNS, stop)))
        stamps = [stamp for ad in ads if (stamp := ad.number("EpochWriteDate"))]
        if self.newest:
            is_whole = min(stamps, default=math.inf) <= self.newest
        else:
            is_whole = not ads or len(ads) >= self.exits or (len(ads) < _MOST_RUNS and self._reaches_back_to(first))
        resumes = min(stamps) - self.offset if stamps else clock.now()
        runs, unusable = read_each(ads, lambda ad: job_ads.read_epoch(ad, self.offset))
        return EndedRuns(
            "epoch_history",
            runs,
            unusable,
            newest=stamps[0] if stamps else 0.0,
            gap=None if is_whole else (min(self.since, resumes), resumes),
        )

    def _reaches_back_to(self, stamp: int) -> bool:
        return bool(self._epochs(f"(EpochWriteDate ?: 0) < {stamp}", ["ProcId"], 1))

    def _epochs(self, constraint: str, attributes: Sequence[str], limit: int, stop: str | None = None) -> list[Ad]:
        """Newest first."""
        return [Ad(ad) for ad in self.schedd().jobEpochHistory(constraint, list(attributes), limit, stop)]


def schedd_at(location: ScheddLocation) -> htcondor2.Schedd:
    return htcondor2.Schedd(classad2.ClassAd({"MyAddress": location.address, "CondorVersion": location.version}))
