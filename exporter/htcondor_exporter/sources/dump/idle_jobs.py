"""Collects from a dump the ads that the matchmaking analysis needs: idle jobs, slots, schedds and limits."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from htcondor_exporter.matching import ads as needed
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds, asked_of_the_other, job_id
from htcondor_exporter.matching.routing import ROUTING_ATTRIBUTES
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
    )
)
_MOST_READINGS = 3  # a job's expressions refer to attributes of slots, which may refer to more attributes of jobs


def is_idle(job: Ad) -> bool:
    return job.integer("JobStatus") == 1


def read_pool_ads(
    read: Callable[[Collection[str]], SortedAds], now: float, chosen: Callable[[Ad], bool] = is_idle
) -> PoolAds:
    """`read` parses the dump again, and keeps the attributes that it is given.

    Which attributes matter depends on the expressions in the ads, so the dump is read until no new ones come up.
    """
    names = set(ATTRIBUTES)
    for _ in range(_MOST_READINGS):
        pool = _pool_ads(read(names), now, chosen)
        jobs = [group.ad for schedd in pool.schedds for group in schedd.groups]
        if not (more := (needed.wanted_of_slots(pool.slots, jobs) | asked_of_the_other(pool.slots)) - names):
            break
        names |= more
    return pool


def _pool_ads(ads: SortedAds, now: float, chosen: Callable[[Ad], bool]) -> PoolAds:
    slots = needed.newest_by_name(_texts(ad for ad in ads.daemons["slot"] if not ad.flag("DynamicSlot")))
    needed.add_devices(slots, _texts(ad for ad in ads.daemons["slot"] if ad.flag("DynamicSlot") and ad.number("GPUs")))
    schedd_ads = {string_of(ad, "name"): ad for ad in _texts(ads.daemons["schedd"])}
    asked_of_jobs = needed.readable(asked_of_the_other(slots)) if slots else set(ROUTING_ATTRIBUTES)
    significant = " ".join(sorted({*needed.JOB_ATTRIBUTES, *asked_of_jobs}))
    marks = needed.marks_among(asked_of_the_other(slots))
    locations, _ = read_each(ads.daemons["schedd"], lambda ad: read_schedd_location(ad, 0))
    with_limits = {location.name for location in locations if location.release >= needed.FIRST_WITH_USER_LIMITS}
    schedds = []
    for name, queue in sorted(ads.jobs.items()):
        jobs = list({job_id(job): job for job in _texts(filter(chosen, queue))}.values())
        schedd = ScheddAds(
            name, schedd_ads.get(name, {}), _groups(jobs, significant, now), _running_kinds(queue, marks)
        )
        schedd.users = None if name in with_limits else []  # no dump holds the users' limits
        schedd.add_rejections(jobs, now)
        schedds.append(schedd)
    submitters, negotiators, accounting = (
        _texts(ads.daemons[kind]) for kind in ("submitter", "negotiator", "accounting")
    )
    return PoolAds(now, slots, schedds, submitters, negotiators or None, accounting)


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
