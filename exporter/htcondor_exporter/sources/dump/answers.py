"""Turns a dump's ads into the answers that live daemons would have given. Times in the ads are taken as true."""

import itertools
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.modes import GpuUse
from htcondor_exporter.model.schedd import EndedRuns, Job, Jobs, Queue
from htcondor_exporter.sources import broken_resources, cpu_use, gpu_use, job_ads, policies
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.daemon_ads import own_ad, read_each, read_masters, start_time
from htcondor_exporter.sources.daemon_statistics import is_curbed, read_negotiator, read_transfers
from htcondor_exporter.sources.dump.phases import phases_of
from htcondor_exporter.sources.dump.sorting import SortedAds
from htcondor_exporter.sources.held_jobs import HELD_STATUS, holds_among
from htcondor_exporter.sources.kinds import COLLECTOR, CPU_USE, GPU_USE, HISTORY, HOLDS, PHASES, SCHEDD
from htcondor_exporter.sources.slot_ads import SlotReader

COLLECTOR_NAME = "dump"

_unknown_numbers = itertools.count(-1, -1)


def answers_of(ads: SortedAds, config: Config, at: float, status_at: float) -> Iterator[Answer[Any]]:
    """The answers of the collector and of each schedd.

    If the dump has no usable slot ad, the collector's answer is left out. Otherwise every machine of the inventory
    would seem to be missing. The exception is an HTCondor-CE, which has a job router and no inventory.
    """
    collector = _collector(ads, config, status_at)
    if collector.startds or (collector.has_job_router and not config.inventories):
        yield Answer(SourceId(COLLECTOR, COLLECTOR_NAME), at, collector)
    if gpu_loads := gpu_use.read_loads(ads.daemons["slot"]):
        yield Answer(SourceId(GPU_USE, COLLECTOR_NAME), at, GpuUse(gpu_loads))
    schedd_ads = {ad.text("Name"): ad for ad in ads.daemons["schedd"] if ad.text("Name")}
    for name in filter(config.schedds.wants, sorted({*schedd_ads, *ads.jobs, *ads.epochs})):
        jobs, epochs = ads.jobs.get(name, []), ads.epochs.get(name, [])
        queue = _queue(jobs, schedd_ads.get(name))
        yield Answer(SourceId(SCHEDD, name), at, queue)
        if jobs:
            yield Answer(SourceId(PHASES, name), at, phases_of(jobs, at, config.thresholds.leaving))
            yield Answer(SourceId(CPU_USE, name), at, cpu_use.of_dump(jobs, at))
        if held := [ad for ad in jobs if ad.integer("JobStatus") == HELD_STATUS]:
            yield Answer(SourceId(HOLDS, name), at, holds_among(held, at - config.thresholds.recent_window))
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
    masters, bad_masters = read_masters(of_startds, config.expressions, 0, seen)
    negotiator_ads = ads.daemons["negotiator"] if config.overview.daemons else []
    negotiators, bad_negotiators = read_each(negotiator_ads, lambda ad: read_negotiator(ad, 0))
    collector_ad = own_ad(ads.daemons["collector"], ())
    # A live collector that lacks its own ad has just restarted. A dump may simply not include that ad.
    started = (collector_ad and start_time(collector_ad)) or 0.0
    unusable = reader.unusable + bad_masters + bad_negotiators
    has_job_router = bool(ads.daemons["job_router"]) and not slots
    return CollectorAds(
        startds, masters, started=started, unusable=unusable, negotiators=negotiators, has_job_router=has_job_router
    )


def _queue(ads: list[Ad], schedd_ad: Ad | None) -> Queue:
    jobs, unusable = read_each(filter(is_running, ads), _read_job)
    # If a job was saved twice, the later copy counts.
    distinct = {(job.cluster, job.proc): job for job in jobs}
    queue = Queue(Jobs.of(list(distinct.values())), unusable=unusable)
    if schedd_ad is None:
        return replace(queue, complete=False)
    # Without -allusers, condor_q saves only one user's jobs, so compare with the schedd's own count.
    # That count can be minutes older than the dump, so 90% of it is enough.
    complete = schedd_ad.has("TotalRunningJobs") and len(jobs) >= 0.9 * schedd_ad.integer("TotalRunningJobs")
    load = Load(transfers=read_transfers(schedd_ad), is_curbed=is_curbed(schedd_ad))
    queue = replace(queue, complete=complete, load=load)
    if not schedd_ad.has("RecentShadowsStarted"):
        return queue
    total, recent = job_ads.read_activations(schedd_ad), job_ads.read_activations(schedd_ad, "Recent")
    return replace(queue, total=total, recent=recent)


def is_running(ad: Ad) -> bool:
    """A schedd deletes RemoteHost when a run ends, so RemoteHost is enough if the dump lacks JobStatus."""
    return ad.has("RemoteHost") and ad.integer("JobStatus", job_ads.RUNNING_STATUSES[0]) in job_ads.RUNNING_STATUSES


def _read_job(ad: Ad) -> Job:
    """If the dump lacks ClusterId or ProcId, a unique negative number stands in, so that the jobs stay distinct."""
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
    # Only the schedd's counters can tell a failed activation from a failed start. Without them assume the former,
    # which is the less serious.
    runs = (
        replace(run, outcome="activation_failed") if run.outcome == "never_ran" and not queue.total else run
        for run in history.runs
        if run.ended <= at
    )
    return replace(history, runs=tuple(runs))
