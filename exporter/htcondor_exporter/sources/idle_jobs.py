"""Asking a collector and its schedds for all that explains the idle jobs. The schedds group the jobs themselves."""

import contextlib
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import classad2
import htcondor2
from htcondor2 import AdType, QueryOpt
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.expressions import attributes_in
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
from htcondor_exporter.matching.routing import ROUTING_ATTRIBUTES
from htcondor_exporter.matching.selection import IDLE_JOBS, Selection
from htcondor_exporter.matching.texts import Texts, number_of, string_of, texts_of
from htcondor_exporter.matching.universes import runs_on_its_schedd
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.waiting import Waiting
from htcondor_exporter.sources import daemon_ads
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import ANALYSIS
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.rows import drain
from htcondor_exporter.sources.schedd import schedd_at

log = logging.getLogger(__name__)

MOST_GROUPS = 5000  # of one schedd

_NEARLY_MOST_GROUPS = MOST_GROUPS // 2  # an answer that was cut off may have fewer, since it repeats some
_IDLE = "JobStatus == 1"
_JOB_ID = re.compile(r"[0-9]+\.[0-9]+")


class _KindOfJob(NamedTuple):
    ad: Texts
    jobs: int
    first_and_last: list[str]  # as `12.0`


@dataclass(frozen=True, kw_only=True)
class WaitingQuestion(Question):
    kind = ANALYSIS

    config: Config
    collector: str
    offset: float = 0  # the collector's clock, less our timeline
    schedds: tuple[ScheddLocation, ...] = ()
    without_idle_jobs: tuple[str, ...] = ()  # schedds that need not be asked
    only_routes: bool = False  # as in `Pool`

    def ask(self) -> Waiting:
        began = clock.now()
        waiting = Waiting()
        if self.schedds:
            ads = self.read(until=(began + self.deadline) / 2)
            waiting = analyse(ads, self.config, self.deadline - (self.deadline - began) / 5, self.offset)
        unread = tuple(schedd.name for schedd in self.schedds if schedd.name not in waiting.schedds)
        return replace(waiting, schedds=waiting.schedds + self.without_idle_jobs, unread=unread)

    def locate_schedds(self) -> tuple[ScheddLocation, ...]:
        with explained(collector_address(self.collector), self):
            ads = query(self.collector, AdType.Schedd, "true", daemon_ads.SCHEDD_ATTRIBUTES)
        return daemon_ads.read_each(ads, lambda ad: daemon_ads.read_schedd_location(ad, self.offset))[0]

    def read(self, until: float, selection: Selection = IDLE_JOBS) -> PoolAds:
        """Read the ads for the analysis. Schedds that have not been asked by `until` are skipped."""
        with explained(collector_address(self.collector), self):
            pool = PoolAds(clock.now() + self.offset, self._slots(()), only_routes=self.only_routes)
            of_jobs = readable(asked_of_the_other(pool.slots) if pool.slots else map(str.lower, ROUTING_ATTRIBUTES))
            schedd_ads = self._ask_if_possible(AdType.Schedd, "true", wanted.SCHEDD_ATTRIBUTES)
            own_ads = {string_of(ad, "name"): ad for ad in schedd_ads or ()}
            for location in self.schedds:
                with contextlib.suppress(htcondor2.HTCondorException):
                    if clock.now() < until:
                        own = own_ads.get(location.name, {})
                        pool.schedds.append(_read_schedd(location, own, of_jobs, selection))
            self._complete(pool, selection)
        pool.are_limits_read = pool.are_limits_read and schedd_ads is not None
        pool.unread = asked_of_the_other(pool.slots) - of_jobs - set(map(str.lower, wanted.JOB_ATTRIBUTES))
        return pool

    def _complete(self, pool: PoolAds, selection: Selection) -> None:
        """Read what depends on the jobs, such as the slot attributes that they refer to, and then the pool's limits."""
        if more := wanted.wanted_of_slots(pool.slots, (group.ad for schedd in pool.schedds for group in schedd.groups)):
            pool.slots.clear()
            pool.slots = self._slots(more)
        if any("availablegpus" in slot and number_of(slot, "numdynamicslots") for slot in pool.slots):
            with_gpus = "DynamicSlot =?= true && GPUs > 0"
            wanted.add_devices(
                pool.slots, self._ask_if_possible(AdType.Startd, with_gpus, wanted.DEVICE_ATTRIBUTES) or ()
            )
        pool.submitters = self._ask_if_possible(AdType.Submitter, "IdleJobs > 0", wanted.SUBMITTER_ATTRIBUTES) or []
        pool.negotiators = self._ask_if_possible(AdType.Negotiator, "true", wanted.NEGOTIATOR_ATTRIBUTES)
        pool.add_accounting_domains()
        self._complete_schedds(pool)
        # Only `why` compares the users' priorities.
        limited = "true" if selection.is_narrow else "IsAccountingGroup =?= true || Ceiling >= 0"
        accounting = self._ask_if_possible(AdType.Accounting, limited, wanted.ACCOUNTING_ATTRIBUTES)
        pool.accounting, pool.are_limits_read = accounting or [], accounting is not None

    def _complete_schedds(self, pool: PoolAds) -> None:
        """Read what scheduler and local jobs ask of their schedd's ad. Without that, they cannot be held against it."""
        jobs = [group.ad for schedd in pool.schedds for group in schedd.groups if runs_on_its_schedd(group.ad)]
        if more := readable(asked_of_the_other(jobs)):
            ads = self._ask_if_possible(AdType.Schedd, "true", ["Name", *more])
            by_name = {string_of(ad, "name"): ad for ad in ads or ()}
            for schedd in pool.schedds:
                schedd.own |= by_name.get(schedd.name, {})
                schedd.is_own_ad_read = schedd.name in by_name

    def _slots(self, more: Collection[str]) -> list[Texts]:
        attributes = [*wanted.SLOT_ATTRIBUTES, *attributes_in(self.config.expressions.out_of_service), *more]
        return newest_by_name(self._ask(AdType.Startd, "DynamicSlot =!= true", attributes))

    def _ask_if_possible(self, ad_type: AdType, constraint: str, attributes: Sequence[str]) -> list[Texts] | None:
        """For ads that only some reasons need. The other reasons can be given without them."""
        with _optional_query(f"the {ad_type.name} ads of {self.collector}"):
            return self._ask(ad_type, constraint, attributes)
        return None

    def _ask(self, ad_type: AdType, constraint: str, attributes: Sequence[str]) -> list[Texts]:
        return _texts(htcondor2.Collector(self.collector).query(ad_type, constraint, list(attributes)))


def _read_schedd(location: ScheddLocation, schedd_ad: Texts, asked: Collection[str], selection: Selection) -> ScheddAds:
    """`asked` are the attributes of jobs that slots refer to."""
    schedd, ads = schedd_at(location), ScheddAds(location.name, schedd_ad)
    attributes = sorted({*map(str.lower, wanted.JOB_ATTRIBUTES), *asked})
    idle = _IDLE
    if selection.is_narrow:
        attributes += ["MinHosts", *readable(asked_of_the_other([schedd_ad]))]
        idle += f" && ({selection.constraint})"
    if selection.job:
        found = _texts(schedd.query(selection.constraint, [*attributes, *wanted.STATUS_ATTRIBUTES]))
        ads.not_idle = [job for job in found if job.get("jobstatus") != "1"]
        kinds = [_KindOfJob(job, 1, [selection.job]) for job in found if job.get("jobstatus") == "1"]
    elif selection.user:
        ads.not_idle = _texts(schedd.query(f"JobStatus != 1 && ({selection.constraint})", [*wanted.STATUS_ATTRIBUTES]))
        kinds = _idle_kinds(schedd, f"JobCount =!= undefined || {idle}", attributes)  # it is applied to groups too
    else:
        kinds = _idle_kinds(schedd, idle, attributes)
    if not kinds:
        return ads
    if len(kinds) >= _NEARLY_MOST_GROUPS:
        with _optional_query(f"the number of idle jobs of {location.name}"):
            [*_, summary] = _texts(schedd.query(idle, ["ProcId"], opts=QueryOpt.SummaryOnly))
            total = number_of(summary, "idle") + number_of(summary, "scheduleridle")
            ads.ungrouped = max(0, int(total) - sum(kind.jobs for kind in kinds))

    # Without this answer, no job's wait would be known. So if it fails, the schedd counts as unread.
    marked = _stamped_or_among(schedd, [job_id for kind in kinds for job_id in set(kind.first_and_last)])
    now = max((number_of(ad, "servertime") for ad in marked), default=0) or clock.now()
    entered = {wanted.job_id(ad): number_of(ad, "enteredcurrentstatus", now) for ad in marked}
    for ad, jobs, first_and_last in kinds:
        oldest = min(first_and_last, key=lambda job_id: entered.get(job_id, now), default="")
        ads.groups.append(JobGroup(ad, jobs, oldest, entered.get(oldest, now)))
    ads.add_rejections(marked, now)

    ads.running = None
    with _optional_query(f"the kinds of running job of {location.name}"):
        told_apart = ["JobStatus", "User", *wanted.marks_among(asked)]
        ads.running = _texts(schedd.query("JobStatus == 2", told_apart, limit=MOST_GROUPS, opts=QueryOpt.GroupBy))
    if location.release >= wanted.FIRST_WITH_USER_LIMITS:
        ads.users = None
        with _optional_query(f"the users of {location.name}"):  # only a client that authenticates may ask
            ads.users = _texts(schedd.queryUserAds("MaxJobsRunning >= 0", list(wanted.USER_ATTRIBUTES)))
    return ads


def _idle_kinds(schedd: htcondor2.Schedd, constraint: str, attributes: list[str]) -> list[_KindOfJob]:
    found = _texts(schedd.query(constraint, attributes, limit=MOST_GROUPS, opts=QueryOpt.GroupBy))
    distinct = {ad.get("id"): ad for ad in found}.values()  # a long answer repeats some
    return [_KindOfJob(ad, int(number_of(ad, "jobcount")), _JOB_ID.findall(ad.get("jobids", ""))) for ad in distinct]


@contextlib.contextmanager
def _optional_query(what: str) -> Iterator[None]:
    """Log a failed query and go on, so that only the reasons that need its answer are unknown."""
    try:
        yield
    except htcondor2.HTCondorException as error:
        log.debug("cannot read %s: %s", what, error)


def _stamped_or_among(schedd: htcondor2.Schedd, jobs: Iterable[str]) -> list[Texts]:
    """The idle jobs that the negotiator has lately rejected, and those in `jobs`, in one query.

    The ids go into a nested ad, where a look-up is quick. A list would be scanned for every job in the queue.
    """
    among = ";".join(f"'{job}'=true" for job in jobs)
    constraint = (
        f'{_IDLE} && (LastRejMatchTime > time() - {wanted.STAMP_SECONDS} || [{among}][strcat(ClusterId, ".", ProcId)])'
    )
    attributes = ["ClusterId", "ProcId", "EnteredCurrentStatus", *wanted.STAMP_ATTRIBUTES]
    return _texts(schedd.query(constraint, attributes, limit=4 * MOST_GROUPS)) if among else []


def _texts(ads: list[classad2.ClassAd]) -> list[Texts]:
    return list(map(texts_of, drain(ads)))
