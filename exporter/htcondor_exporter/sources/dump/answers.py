"""A dump's ads as the answers that the daemons would have given. Their clocks are the timeline."""

import itertools
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.schedd import EndedRuns, Job, Jobs, Queue
from htcondor_exporter.sources import broken_resources, job_ads, policies
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.daemon_ads import own_ad, read_each, read_master, start_time
from htcondor_exporter.sources.daemon_statistics import read_negotiator
from htcondor_exporter.sources.dump.sorting import SortedAds
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY, SCHEDD
from htcondor_exporter.sources.slot_ads import SlotReader

COLLECTOR_NAME = "dump"

_unknown_numbers = itertools.count(-1, -1)


def answers_of(ads: SortedAds, config: Config, at: float, status_at: float) -> Iterator[Answer[Any]]:
    """Without a usable slot ad there is no collector's answer, or every listed machine would be missing."""
    collector = _collector(ads, config, status_at)
    if collector.startds:
        yield Answer(SourceId(COLLECTOR, COLLECTOR_NAME), at, collector)
    own_ads = {ad.text("Name"): ad for ad in ads.daemons["schedd"] if ad.text("Name")}
    for name in filter(config.schedds.wants, sorted({*own_ads, *ads.jobs, *ads.epochs})):
        jobs, epochs = ads.jobs.get(name, []), ads.epochs.get(name, [])
        queue = _queue(jobs, own_ads.get(name))
        yield Answer(SourceId(SCHEDD, name), at, queue)
        if jobs or epochs:
            yield Answer(SourceId(HISTORY, name), at, _history(jobs, epochs, queue, at))


def _collector(ads: SortedAds, config: Config, seen: float) -> CollectorAds:
    for ad in ads.daemons["slot"]:
        if not ad.has("LastHeardFrom") and not ad.has("MyCurrentTime"):
            ad.classad["LastHeardFrom"] = seen
    reader = SlotReader(config.expressions, 0, seen, config.traits)
    slots = ads.daemons["slot"]
    reader.add(slots, policies.read_closures(lambda where, _: (ad for ad in slots if ad.evaluate(where) is True), seen))
    startds = broken_resources.with_daemon_ads(reader.startds(), ads.daemons["startd"])
    of_startds = (ad for ad in ads.daemons["master"] if ad.has("STARTD_StartTime"))
    masters, bad_masters = read_each(of_startds, lambda ad: read_master(ad, config.expressions, 0, seen))
    negotiator_ads = ads.daemons["negotiator"] if config.overview.daemons else []
    negotiators, bad_negotiators = read_each(negotiator_ads, lambda ad: read_negotiator(ad, 0))
    own = own_ad(ads.daemons["collector"], ())
    started = (own and start_time(own)) or 0.0  # here a lack of its own ad is no sign of a restart
    unusable = reader.unusable + bad_masters + bad_negotiators
    return CollectorAds(startds, masters, started=started, unusable=unusable, negotiators=negotiators)


def _queue(ads: list[Ad], own: Ad | None) -> Queue:
    jobs, unusable = read_each(filter(_is_running, ads), _read_job)
    # Of a job that was saved twice, the later copy counts.
    queue = Queue(Jobs.of([*{(job.cluster, job.proc): job for job in jobs}.values()]), unusable=unusable)
    # Without -allusers, condor_q saves one user's jobs. The schedd's own count is minutes older than the dump.
    counted = own is not None and own.has("TotalRunningJobs") and len(jobs) >= 0.9 * own.integer("TotalRunningJobs")
    queue = replace(queue, complete=counted)
    if own is None or not own.has("RecentShadowsStarted"):
        return queue
    return replace(queue, total=job_ads.read_activations(own), recent=job_ads.read_activations(own, "Recent"))


def _is_running(ad: Ad) -> bool:
    """A schedd deletes RemoteHost when a run ends, so that alone will do."""
    return ad.has("RemoteHost") and ad.integer("JobStatus", job_ads.RUNNING_STATUSES[0]) in job_ads.RUNNING_STATUSES


def _read_job(ad: Ad) -> Job:
    """A number that the dump leaves out becomes a negative one of its own."""
    numbers = {"cluster": "ClusterId", "proc": "ProcId"}
    unknown = {field: next(_unknown_numbers) for field, attribute in numbers.items() if not ad.has(attribute)}
    for field in unknown:
        ad.classad[numbers[field]] = 0
    return replace(job_ads.read_job(ad, 0), **unknown)


def _history(jobs: list[Ad], epochs: list[Ad], queue: Queue, at: float) -> EndedRuns:
    if epochs:
        history = EndedRuns("epoch_history", *read_each(epochs, lambda ad: job_ads.read_epoch(ad, 0)))
    else:
        # Without NumJobStarts among the projected attributes, every job would seem never to have run.
        counted = any(ad.has("NumJobStarts") for ad in jobs)
        retried = (ad for ad in jobs if counted and ad.evaluate(job_ads.STARTED_IN_VAIN) is True)
        history = EndedRuns("queue", *read_each(retried, lambda ad: job_ads.read_retry(ad, 0)))
    # With no counters to say why a job never ran, take the milder reading.
    runs = (
        replace(run, outcome="activation_failed") if run.outcome == "never_ran" and not queue.total else run
        for run in history.runs
        if run.ended <= at
    )
    return replace(history, runs=tuple(runs))
