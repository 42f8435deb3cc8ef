"""How much CPU some jobs use, and how their owners' other jobs do, from their ads."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import classad2

from htcondor_exporter.model.cpu_use import COMPUTING_CORES, CpuUse, JobCpu
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.job_ads import owner_digest

# Jobs of the vanilla and Java universes that execute, and are not interactive, in transfer or using a GPU.
_SHOULD_COMPUTE = (
    "JobStatus == 2 && (JobUniverse == 5 || JobUniverse == 10) && JobCurrentStartExecutingDate >= JobCurrentStartDate"
    " && InteractiveJob =!= true && (RequestGPUs > 0) =!= true"
    " && TransferringInput =!= true && TransferringOutput =!= true"
)
ATTRIBUTES = (
    *("ClusterId", "ProcId", "RemoteHost", "Owner", "CpusProvisioned", "RequestCpus", "JobCurrentStartExecutingDate"),
    *("RemoteUserCpu", "RemoteSysCpu", "CpusUsage", "WantDocker", "WantDockerImage"),
)
DUMP_ATTRIBUTES = (
    *ATTRIBUTES,
    *("JobStatus", "JobUniverse", "JobCurrentStartDate", "InteractiveJob", "RequestGPUs"),
    *("TransferringInput", "TransferringOutput"),
)
SAMPLE = 500  # the most peers that one query fetches; the schedd stops walking its queue when it has that many
ENOUGH_PEERS = 50
_MOST_SAMPLES = 3

JobId = tuple[int, int]
Query = Callable[[str, int], list[Ad]]  # takes a constraint, and the most ads to give


def read_use(
    query: Query, suspects: Sequence[JobId], now: float, least_seconds: float
) -> tuple[tuple[JobCpu, ...], tuple[JobCpu, ...]]:
    """The suspects and their peers. `now` is on the schedd's clock."""
    is_suspect = _is_among('"j", ClusterId, "_", ProcId', (f"j{cluster}_{proc}" for cluster, proc in suspects))
    ads = query(_running(is_suspect), len(suspects))
    resting = [ad for ad in ads if (job := _read_job(ad, now)) and job.may_be_resting]
    has_reported = f"(JobCurrentStartExecutingDate <= {now - least_seconds:.0f} || CpusUsage >= {COMPUTING_CORES})"
    return _read_jobs(ads, now), _read_jobs(_sample_peers(query, resting, has_reported), now)


def of_dump(ads: Iterable[Ad], now: float) -> CpuUse:
    jobs = _read_jobs((ad for ad in ads if ad.evaluate(_SHOULD_COMPUTE) is True), now)
    return CpuUse(now, jobs, jobs)


def _sample_peers(query: Query, resting: list[Ad], has_reported: str) -> list[Ad]:
    """One owner's jobs may fill a sample, so the next asks only for the owners and clusters that got too few."""
    owners, clusters = {ad.text("Owner") for ad in resting}, {ad.integer("ClusterId") for ad in resting}
    peers: list[Ad] = []
    for _ in range(_MOST_SAMPLES):
        if not owners and not clusters:
            break
        of_owners = f"member(Owner, {{{', '.join(map(classad2.quote, sorted(owners)))}}})"
        of_clusters = _is_among('"c", ClusterId', (f"c{cluster}" for cluster in sorted(clusters)))
        sample = query(_running(f"({of_owners} || {of_clusters}) && {has_reported}"), SAMPLE)
        peers += sample
        if len(sample) < SAMPLE:
            break
        by_owner = Counter(ad.text("Owner") for ad in sample)
        by_cluster = Counter(ad.integer("ClusterId") for ad in sample)
        owners = {owner for owner in owners if by_owner[owner] < ENOUGH_PEERS}
        clusters = {cluster for cluster in clusters if by_cluster[cluster] < ENOUGH_PEERS}
    return peers


def _running(constraint: str) -> str:
    """ShadowBday is tested first, so that the schedd rules out an idle job with one look-up."""
    return f"ShadowBday =!= undefined && {constraint} && {_SHOULD_COMPUTE}"


def _is_among(parts: str, names: Iterable[str]) -> str:
    """A look-up in a nested ad is quick, where `member` would scan a long list for every job."""
    return f"[{''.join(f'{name}=1;' for name in names)}][strcat({parts})] =?= 1"


def _read_jobs(ads: Iterable[Ad], now: float) -> tuple[JobCpu, ...]:
    """Each job once."""
    jobs = filter(None, (_read_job(ad, now) for ad in ads))
    return tuple({(job.cluster, job.proc): job for job in jobs}.values())


def _read_job(ad: Ad, now: float) -> JobCpu | None:
    """None if the ad does not say what the job has used, which must not pass for nothing."""
    user_seconds, began = ad.optional_number("RemoteUserCpu"), ad.number("JobCurrentStartExecutingDate")
    if user_seconds is None or not began or not ad.text("Owner") or not ad.text("RemoteHost"):
        return None
    # Docker runs a job outside the starter's family of processes, which is all that CpusUsage samples.
    may_be_in_docker = ad.flag("WantDocker") or ad.flag("WantDockerImage")
    return JobCpu(
        ad.integer("ClusterId"),
        ad.integer("ProcId"),
        ad.text("RemoteHost"),
        owner=owner_digest(ad),
        cpus=ad.number("CpusProvisioned") or ad.number("RequestCpus") or 1,
        seconds=max(0, now - began),
        cpu_seconds=user_seconds + ad.number("RemoteSysCpu"),
        cores=None if may_be_in_docker else ad.optional_number("CpusUsage"),
    )
