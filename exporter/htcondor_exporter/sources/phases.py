"""Reading the ads of jobs that are in transfer, suspended, or ended and still queued."""

from collections.abc import Iterable

from htcondor_exporter.model.phases import JobInPhase, Phase
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.daemon_ads import read_each

_RUNNING, _REMOVED, _COMPLETED, _TRANSFERRING_OUTPUT, _SUSPENDED = 2, 3, 4, 6, 7
ENDED_STATUSES = (_REMOVED, _COMPLETED)
_UNIVERSES_WITHOUT_SLOTS = (7, 9, 12)  # scheduler, grid and local

_STAMPS = {"upload": ("TransferInQueued", "TransferInStarted"), "download": ("TransferOutQueued", "TransferOutStarted")}
ATTRIBUTES = (
    *("ClusterId", "ProcId", "JobStatus", "JobUniverse", "RemoteHost", "RemotePool", "LeaveJobInQueue"),
    *("CpusProvisioned", "RequestCpus", "GPUsProvisioned", "RequestGPUs"),
    *("EnteredCurrentStatus", "JobCurrentStartDate", "LastSuspensionTime"),
    *("TransferringInput", "TransferringOutput", "TransferQueued", *_STAMPS["upload"], *_STAMPS["download"]),
)


def in_a_phase(ended_before: float) -> str:
    """The constraint. An idle job costs the schedd one look-up.

    A job that has ended and names no slot counts only if it ended before that moment, since a user may remove a
    hundred thousand at once. It does not count while it asks to stay, as a spooled job does.
    """
    ended = f"RemoteHost =!= undefined || (EnteredCurrentStatus <= {ended_before:.0f} && LeaveJobInQueue =!= true)"
    transferring = "TransferringInput =?= true || TransferringOutput =?= true"
    others = f"JobStatus > 5 || (JobStatus < 5 && ({ended}))"
    return f"JobStatus > 1 && (JobStatus == {_RUNNING} ? ({transferring}) : ({others}))"


def read_phases(ads: Iterable[Ad], offset: float) -> tuple[JobInPhase, ...]:
    """The ads are those that meet `in_a_phase`. Of a job that comes twice, the later copy counts."""
    jobs, _ = read_each(ads, lambda ad: _read_job(ad, offset))
    distinct = {job.id: job for job in jobs}
    return tuple(sorted(distinct.values(), key=lambda job: (not job.since, job.since)))


def _read_job(ad: Ad, offset: float) -> JobInPhase:
    cluster, proc = ad.integer("ClusterId", -1), ad.integer("ProcId", -1)
    if cluster < 0 or proc < 0:
        raise UnusableAd("ClusterId")
    phase, slot = _phase(ad), ad.text("RemoteHost")
    queued = phase in _STAMPS and ad.flag("TransferQueued")
    since = _entered(ad, phase, queued)
    return JobInPhase(
        f"{cluster}.{proc}",
        phase,
        since - offset if since else 0.0,
        slot,
        cpus=ad.number("CpusProvisioned", ad.number("RequestCpus", 1)) if slot else 0,
        gpus=ad.number("GPUsProvisioned", ad.number("RequestGPUs")) if slot else 0,
        queued=queued,
        flocked=ad.has("RemotePool"),
        needs_slot=ad.integer("JobUniverse") not in _UNIVERSES_WITHOUT_SLOTS,
    )


def _phase(ad: Ad) -> Phase:
    by_status: dict[int, Phase] = {_REMOVED: "removed", _COMPLETED: "completed", _SUSPENDED: "suspended"}
    status = ad.integer("JobStatus")
    if status in by_status:
        return by_status[status]
    return "download" if status == _TRANSFERRING_OUTPUT or ad.flag("TransferringOutput") else "upload"


def _entered(ad: Ad, phase: Phase, queued: bool) -> float:
    """On the schedd's clock; 0 when unknown."""
    if phase in _STAMPS:
        when_queued, when_started = _STAMPS[phase]
        stamp, run_began = ad.number(when_queued if queued else when_started), ad.number("JobCurrentStartDate")
        if stamp >= run_began:  # an older one is of an earlier run
            return stamp
        # HTCondor 23.9 may leave out TransferInStarted. The input is the first thing in a run.
        return run_began if phase == "upload" else 0
    # Suspending a job does not move its EnteredCurrentStatus.
    return (phase == "suspended" and ad.number("LastSuspensionTime")) or ad.number("EnteredCurrentStatus")
