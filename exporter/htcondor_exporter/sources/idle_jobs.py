"""Asking a collector and its schedds for all that explains the idle jobs. The schedds group the jobs themselves."""

import contextlib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import classad2
import htcondor2
from htcondor2 import AdType, QueryOpt
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.matching import ads as wanted
from htcondor_exporter.matching.ads import (
    JobGroup,
    PoolAds,
    ScheddAds,
    asked_of_the_other,
    newest_by_name,
    readable,
)
from htcondor_exporter.matching.analysis import analyse
from htcondor_exporter.matching.texts import Texts, number_of, string_of, texts_of
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.waiting import Waiting
from htcondor_exporter.sources import daemon_ads
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import ANALYSIS
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.rows import drain
from htcondor_exporter.sources.schedd import schedd_at, version_of

MOST_GROUPS = 5000  # of one schedd

_IDLE = "JobStatus == 1"
_FIRST_USER_LIMITS = (25, 4)  # earlier schedds store a user's limit, and ignore it
_JOB_ID = re.compile(r"[0-9]+\.[0-9]+")


@dataclass(frozen=True, kw_only=True)
class WaitingQuestion(Question):
    kind = ANALYSIS

    config: Config
    collector: str
    offset: float = 0  # the collector's clock, less our timeline
    schedds: tuple[ScheddLocation, ...] = ()
    without_idle_jobs: tuple[str, ...] = ()  # schedds that need not be asked

    def ask(self) -> Waiting:
        began = clock.now()
        waiting = Waiting()
        if self.schedds:
            ads = self.read(until=(began + self.deadline) / 2)
            waiting = analyse(ads, self.config, self.deadline - (self.deadline - began) / 5, self.offset)
        unread = tuple(each.name for each in self.schedds if each.name not in waiting.schedds)
        return replace(waiting, schedds=waiting.schedds + self.without_idle_jobs, unread=unread)

    def locate_schedds(self) -> tuple[ScheddLocation, ...]:
        with explained(collector_address(self.collector), self):
            ads = query(self.collector, AdType.Schedd, "true", daemon_ads.SCHEDD_ATTRIBUTES)
        return daemon_ads.read_each(ads, lambda ad: daemon_ads.read_schedd_location(ad, self.offset))[0]

    def read(self, until: float, job: str = "") -> PoolAds:
        """No schedd is begun on after `until`. With `job`, as `12.0`, that is the only idle job."""
        with explained(collector_address(self.collector), self):
            pool = PoolAds(clock.now() + self.offset, self._slots(()))
            of_jobs = readable(asked_of_the_other(pool.slots))
            own_ads = {string_of(ad, "name"): ad for ad in self._ask(AdType.Schedd, "true", wanted.SCHEDD_ATTRIBUTES)}
            for location in self.schedds:
                with contextlib.suppress(htcondor2.HTCondorException):
                    if clock.now() < until:
                        pool.schedds.append(_read_schedd(location, own_ads.get(location.name, {}), of_jobs, job))
            self._complete(pool)
        pool.unread = asked_of_the_other(pool.slots) - of_jobs - set(map(str.lower, wanted.JOB_ATTRIBUTES))
        return pool

    def _complete(self, pool: PoolAds) -> None:
        if more := wanted.wanted_of_slots(pool.slots, (group.ad for each in pool.schedds for group in each.groups)):
            pool.slots.clear()
            pool.slots = self._slots(more)
        if any("availablegpus" in slot and number_of(slot, "numdynamicslots") for slot in pool.slots):
            with_gpus = "DynamicSlot =?= true && GPUs > 0"
            wanted.add_devices(pool.slots, self._ask(AdType.Startd, with_gpus, wanted.DEVICE_ATTRIBUTES))
        pool.submitters = self._ask(AdType.Submitter, "IdleJobs > 0", wanted.SUBMITTER_ATTRIBUTES)
        pool.negotiators = self._ask(AdType.Negotiator, "true", wanted.NEGOTIATOR_ATTRIBUTES)
        limited = "IsAccountingGroup =?= true || Ceiling >= 0"
        pool.accounting = self._ask(AdType.Accounting, limited, wanted.ACCOUNTING_ATTRIBUTES)

    def _slots(self, more: Collection[str]) -> list[Texts]:
        return newest_by_name(self._ask(AdType.Startd, "DynamicSlot =!= true", [*wanted.SLOT_ATTRIBUTES, *more]))

    def _ask(self, ad_type: AdType, constraint: str, attributes: Sequence[str]) -> list[Texts]:
        return _texts(htcondor2.Collector(self.collector).query(ad_type, constraint, list(attributes)))


def _read_schedd(location: ScheddLocation, own: Texts, asked: Collection[str], job: str) -> ScheddAds:
    schedd, ads = schedd_at(location), ScheddAds(location.name, own)
    attributes = sorted({*map(str.lower, wanted.JOB_ATTRIBUTES), *asked})
    if job:
        found = schedd.query(
            "ClusterId == {} && ProcId == {}".format(*job.split(".")), [*attributes, *wanted.STATUS_ATTRIBUTES]
        )
        groups = [(ad, 1, [job]) for ad in _texts(found)]
    else:
        found = schedd.query(_IDLE, attributes, limit=MOST_GROUPS, opts=QueryOpt.GroupBy)
        is_cut = len(found) >= MOST_GROUPS
        distinct = {ad.get("id"): ad for ad in _texts(found)}.values()  # a long answer repeats some
        groups = [(ad, int(number_of(ad, "jobcount")), _JOB_ID.findall(ad.get("jobids", ""))) for ad in distinct]
        if is_cut:
            [*_, summary] = _texts(schedd.query(_IDLE, ["ProcId"], opts=QueryOpt.SummaryOnly))
            idle = number_of(summary, "idle") + number_of(summary, "scheduleridle")
            ads.ungrouped = max(0, int(idle) - sum(jobs for _, jobs, _ in groups))

    marked = _stamped_or_among(schedd, [each for _, _, ids in groups for each in {*ids[:1], *ids[-1:]}])
    now = max((number_of(ad, "servertime") for ad in marked), default=0) or clock.now()
    entered = {wanted.job_id(ad): number_of(ad, "enteredcurrentstatus", now) for ad in marked}
    for ad, jobs, ids in groups:
        oldest = min(ids, key=lambda each: entered.get(each, now), default="")
        ads.groups.append(JobGroup(ad, jobs, oldest, entered.get(oldest, now)))
    ads.add_rejections(marked, now)
    if groups and version_of(location) >= _FIRST_USER_LIMITS:
        with contextlib.suppress(htcondor2.HTCondorException):  # only a client that authenticates may ask this
            ads.users = _texts(schedd.queryUserAds("MaxJobsRunning >= 0", list(wanted.USER_ATTRIBUTES)))
    return ads


def _stamped_or_among(schedd: htcondor2.Schedd, jobs: Iterable[str]) -> list[Texts]:
    """In one walk through the queue. A nested ad is the one way to look a job up among thousands, and not scan them."""
    among = ";".join(f"'{job}'=true" for job in jobs)
    constraint = (
        f'{_IDLE} && (LastRejMatchTime > time() - {wanted.STAMP_SECONDS} || [{among}][strcat(ClusterId, ".", ProcId)])'
    )
    attributes = ["ClusterId", "ProcId", "EnteredCurrentStatus", *wanted.STAMP_ATTRIBUTES]
    return _texts(schedd.query(constraint, attributes, limit=4 * MOST_GROUPS)) if among else []


def _texts(ads: list[classad2.ClassAd]) -> list[Texts]:
    return list(map(texts_of, drain(ads)))
