"""Asking one schedd for its running jobs and counters, and for the runs that have ended."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import classad2
import htcondor2

from htcondor_exporter import clock
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.schedd import Changes, History, Jobs, Queue, Run
from htcondor_exporter.sources import daemon_statistics, job_ads
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.changes import Since
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.daemon_ads import read_each
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD
from htcondor_exporter.sources.question import Question, SourceError
from htcondor_exporter.sources.rows import at_once

_FIRST_DATED_EPOCHS = (23, 6)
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

    count_jobs: bool = False
    since: Since | None = None

    def ask(self) -> Queue:
        with explained(self.location.address, self):
            own = self._own_ad()
            now = clock.now()
            run, offset = own.integer("DaemonStartTime"), own.number("MyCurrentTime", now) - now
            since = self.since if self.since and self.since.still_holds(run, offset) else None
            ads = self.jobs(job_ads.changed_jobs(since) if since else job_ads.RUNNING, job_ads.JOB_ATTRIBUTES)
        totals = self._totals() if self.count_jobs or since else None
        (jobs, unusable), changes = job_ads.read_jobs(ads, offset), None
        if since:
            running = totals.integer("AllusersRunning") + totals.integer("AllusersSuspended") if totals else 0
            jobs, changes = Jobs(), Changes(jobs, since.slots, running)
        return Queue(
            *(jobs, run, job_ads.read_activations(own), job_ads.read_activations(own, "Recent"), offset, unusable),
            vitals=daemon_statistics.read_vitals(own),
            load=daemon_statistics.read_load(own, totals if self.count_jobs else None),
            vanished=job_ads.read_vanished(own),
            changes=changes,
            exits=own.integer("JobsExited"),
        )

    def _totals(self) -> Ad | None:
        """Those in its own ad are minutes old. With a limit of one, it does not walk its queue for these."""
        with contextlib.suppress(htcondor2.HTCondorException, SourceError):
            return self.summary("true", limit=1)
        return None

    def _own_ad(self) -> Ad:
        """Asked directly, since the collector's copy lags, and lacks ShadowsRecycled.

        The schedd ignores the projection and sends its whole ad, secrets included: it must never be logged.
        """
        attributes = ["MyCurrentTime", "DaemonStartTime", "ShadowsRunning", "JobsExited"]
        attributes += [
            p + name for p in ("", "Recent") for name in ("ShadowsStarted", "ShadowsRecycled", "JobsNotStarted")
        ]
        ads = htcondor2.Collector(self.location.address).query(htcondor2.AdType.Schedd, "true", attributes, "SCHEDD:2")
        if not ads:
            raise SourceError("the daemon at its address is not a schedd")
        return Ad(ads[0])


@dataclass(frozen=True, kw_only=True)
class HistoryQuestion(ScheddQuestion):
    kind = HISTORY

    since: float
    offset: float
    newest: float = 0.0  # as in the last answer
    exits: int = 0  # as in `Queue`

    def ask(self) -> History:
        too_old = version_of(self.location) < _FIRST_DATED_EPOCHS
        with explained(self.location.address, self):
            if not too_old:
                with contextlib.suppress(htcondor2.HTCondorException):  # it keeps none, or will not serve it
                    return self._epoch_history()
            moved = f"LastRemoteHost =!= undefined && EnteredCurrentStatus >= {self.since + self.offset:.0f}"
            ads = self.jobs(f"({job_ads.STARTED_IN_VAIN}) || ({moved})", job_ads.RETRY_ATTRIBUTES, _MOST_RUNS)
        return History("queue", *read_each(ads, self._last_attempt), too_old)

    def _last_attempt(self, job: Ad) -> Run | None:
        in_vain = job_ads.read_retry(job, self.offset) if job.evaluate(job_ads.STARTED_IN_VAIN) is True else None
        return in_vain or job_ads.read_interruption(job, self.offset)

    def _epoch_history(self) -> History:
        """Read back to the last record that was seen. If that is no longer there, others may have gone with it."""
        first = math.floor(min(self.since + self.offset, self.newest - 1 if self.newest else math.inf))
        stop = f"EpochWriteDate =?= undefined || EpochWriteDate < {first}"  # else the schedd reads every file
        ads = list(map(at_once, self._epochs("true", job_ads.EPOCH_ATTRIBUTES, _MOST_RUNS, stop)))
        stamps = [stamp for ad in ads if (stamp := ad.number("EpochWriteDate"))]
        if self.newest:
            is_whole = min(stamps, default=math.inf) <= self.newest
        else:
            is_whole = not ads or len(ads) >= self.exits or (len(ads) < _MOST_RUNS and self._reaches_back_to(first))
        resumes = min(stamps) - self.offset if stamps else clock.now()
        return History(
            *("epoch_history", *read_each(ads, lambda ad: job_ads.read_epoch(ad, self.offset))),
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


def version_of(location: ScheddLocation) -> tuple[int, ...]:
    match = re.search(r"([0-9]{1,4})\.([0-9]{1,4})", location.version)
    return tuple(map(int, match.groups())) if match else ()
