"""Collects from a dump the ads that the matchmaking analysis needs: idle jobs, slots, schedds and limits."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from htcondor_exporter.matching import ads as needed
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds, asked_of_the_other, job_id
from htcondor_exporter.matching.routing import ROUTING_ATTRIBUTES
from htcondor_exporter.matching.selection import IDLE_JOBS, NAME_ATTRIBUTES, Selection
from htcondor_exporter.matching.texts import Texts, literal, number_of, reach, source_of, string_of, texts_of
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.daemon_ads import read_each, read_schedd_location
from htcondor_exporter.sources.dump.sorting import SortedAds

ATTRIBUTES = frozenset(
    name.lower()
    for name in itertools.chain(
        needed.JOB_ATTRIBUTES,
        needed.STAMP_ATTRIBUTES,
        needed.STATUS_ATTRIBUTES,
        needed.SLOT_ATTRIBUTES,
        needed.SCHEDD_ATTRIBUTES,
        needed.SUBMITTER_ATTRIBUTES,
        needed.NEGOTIATOR_ATTRIBUTES,
        needed.ACCOUNTING_ATTRIBUTES,
        ROUTING_ATTRIBUTES,
        NAME_ATTRIBUTES,
        ["MinHosts"],
    )
)
_MOST_READINGS = 3  # a job's expressions refer to attributes of slots, which may refer to more attributes of jobs


def is_idle(job: Ad) -> bool:
    return job.integer("JobStatus") == 1


def read_pool_ads(
    read: Callable[[Collection[str]], SortedAds], now: float, selection: Selection = IDLE_JOBS
) -> PoolAds:
    """`read` parses the dump again, and keeps the attributes that it is given.

    Which attributes matter depends on the expressions in the ads, so the dump is read until no new ones come up.
    """
    names = set(ATTRIBUTES)
    for _ in range(_MOST_READINGS):
        pool = _pool_ads(read(names), now, selection)
        jobs = [group.ad for schedd in pool.schedds for group in schedd.groups]
        of_jobs = asked_of_the_other([*pool.slots, *(schedd.own for schedd in pool.schedds)])
        if not (more := (needed.wanted_of_slots(pool.slots, jobs) | of_jobs) - names):
            break
        names |= more
    return pool


def _pool_ads(ads: SortedAds, now: float, selection: Selection) -> PoolAds:
    slots = needed.newest_by_name(_texts(ad for ad in ads.daemons["slot"] if not ad.flag("DynamicSlot")))
    needed.add_devices(slots, _texts(ad for ad in ads.daemons["slot"] if ad.flag("DynamicSlot") and ad.number("GPUs")))
    schedd_ads = {string_of(ad, "name"): ad for ad in _texts(ads.daemons["schedd"])}
    asked_of_jobs = needed.readable(asked_of_the_other(slots)) if slots else set(ROUTING_ATTRIBUTES)
    asked_of_jobs |= needed.readable(asked_of_the_other(schedd_ads.values()))
    significant = " ".join(sorted({*needed.JOB_ATTRIBUTES, "MinHosts", *asked_of_jobs}))
    marks = needed.marks_among(asked_of_the_other(slots))
    locations, _ = read_each(ads.daemons["schedd"], lambda ad: read_schedd_location(ad, 0))
    with_limits = {location.name for location in locations if location.release >= needed.FIRST_WITH_USER_LIMITS}
    schedds = []
    for name, queue in sorted(ads.jobs.items()):
        selected = _selected(queue, selection)
        jobs = [job for job in selected if job.get("jobstatus") == "1"]
        schedd = ScheddAds(
            name, schedd_ads.get(name, {}), _groups(jobs, significant, now), _running_kinds(queue, marks)
        )
        schedd.users = None if name in with_limits else []  # no dump holds the users' limits
        schedd.not_idle = [job for job in selected if job.get("jobstatus") != "1"]
        schedd.add_rejections(jobs, now)
        schedds.append(schedd)
    submitters, negotiators, accounting = (
        _texts(ads.daemons[kind]) for kind in ("submitter", "negotiator", "accounting")
    )
    pool = PoolAds(now, slots, schedds, submitters, negotiators or None, accounting)
    pool.add_accounting_domains()
    return pool


def _selected(queue: Iterable[Ad], selection: Selection) -> list[Texts]:
    """Most of a large queue is ruled out before its ads are turned into text."""
    if selection.job:
        queue = (ad for ad in queue if f"{ad.integer('ClusterId', -1)}.{ad.integer('ProcId')}" == selection.job)
    elif not selection.user:
        queue = filter(is_idle, queue)
    return list({job_id(job): job for job in _texts(queue) if selection.has(job)}.values())


def _groups(jobs: Iterable[Texts], attributes: str, now: float) -> list[JobGroup]:
    """Group the jobs that agree in these attributes and in all that those refer to, as autoclusters do."""
    alike = defaultdict(list)
    for job in sorted(jobs, key=lambda job: number_of(job, "enteredcurrentstatus", now)):
        alike[source_of(job, reach(attributes, job)[0])].append(job)
    return [
        JobGroup(oldest, 1 + len(others), job_id(oldest), number_of(oldest, "enteredcurrentstatus", now))
        for oldest, *others in alike.values()
    ]


def _running_kinds(queue: Iterable[Ad], marks: Sequence[str]) -> list[Texts]:
    """A small ad for each kind of running job: its user, and which of the attributes in `marks` it has."""
    kinds = {(job.text("User"), *filter(job.has, marks)) for job in queue if job.integer("JobStatus") == 2}
    return [{"user": literal(user), **dict.fromkeys(has, "true")} for user, *has in kinds]


def _texts(ads: Iterable[Ad]) -> list[Texts]:
    return [texts_of(ad.classad) for ad in ads]
