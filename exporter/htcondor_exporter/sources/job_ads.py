"""From job ads to running jobs, and to runs that have ended."""

import math
import zlib

from msgspec.structs import replace

from htcondor_exporter.model.schedd import HANDOVER_SECONDS, Activations, Job, Jobs, Outcome, Reason, Run, Waste
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.changes import Since
from htcondor_exporter.sources.rows import Integer, Number, Row, RowReader, Text
from htcondor_exporter.sources.slot_ads import claim_number

RUNNING_STATUSES = (2, 6, 7)  # running, transferring output, suspended

# Grid, local and scheduler universe jobs hold no claim.
RUNNING = "PublicClaimId =!= undefined && (JobStatus == 2 || JobStatus == 6 || JobStatus == 7)"


class _RunningJob(Row):
    ClusterId: Integer = -1
    ProcId: Integer = -1
    RemoteHost: Text = ""
    PublicClaimId: Text = ""
    JobCurrentStartDate: Number = 0
    ShadowBday: Number = 0
    JobCurrentStartExecutingDate: Number = 0
    RemotePool: Text = ""
    RemoteHosts: Text = ""


_RUNNING_JOBS = RowReader(_RunningJob)
JOB_ATTRIBUTES = _RUNNING_JOBS.attributes

# When a schedd restarts, each running job gets a new shadow: ShadowBday is renewed and NumShadowStarts rises, while the
# run goes on. So a run is dated by JobCurrentStartDate and numbered by NumJobMatches, wherever the ad has them.
_RUN_ATTRIBUTES = (
    *("ClusterId", "ProcId", "NumJobMatches", "NumShadowStarts", "Owner", "RemotePool", "VacateReasonCode"),
    *("JobCurrentStartDate", "JobCurrentStartExecutingDate", "CpusProvisioned", "WhenToTransferOutput"),
    *("SuccessCheckpointExitCode", "LastRemoteHost", "LastRemoteWallClockTime", "JobLastStartDate", "JobLeaseDuration"),
)
EPOCH_ATTRIBUTES = (*_RUN_ATTRIBUTES, "RemoteHost", "EpochWriteDate", "ShadowBday", "ExitCode", "ExitBySignal")

STARTED_IN_VAIN = "LastRemoteHost =!= undefined && (NumJobMatches ?: NumShadowStarts) > (NumJobStarts ?: 0)"
RETRY_ATTRIBUTES = (
    *_RUN_ATTRIBUTES,
    *("LastRemotePool", "JobStatus", "NumJobStarts", "EnteredCurrentStatus"),
    *("HoldReasonCode", "LastHoldReasonCode", "NumJobCompletions"),
)

# Codes from HTCondor's list of hold and vacate reasons. Those from 1026 need 25.6 at both ends.
_REFUSALS: dict[int, Reason] = {
    1006: "timed_out_or_refused",
    1026: "timed_out_or_refused",
    1027: "requirements",
    **dict.fromkeys((1028, 1032), "slot_busy"),
    **dict.fromkeys((1029, 1030, 1033, 1034, 1035), "claim_gone"),
    **dict.fromkeys((1031, 1036), "broken"),
}
_RECONNECT_FAILED, _STARTD_SHUTDOWN = 1008, 1013
_START_FAILURES: dict[int, Reason] = {
    **dict.fromkeys((1007, _RECONNECT_FAILED, 1012), "unknown"),  # the starter or the startd died
    **dict.fromkeys((1002, 1003, 1020, 1021), "not_prepared"),
    1024: "no_scratch_dir",
}
# HTCondor 23 has 1005 for every eviction, and 25 still has it for some preemptions by rank.
_WASTES: dict[int, Waste] = {
    **dict.fromkeys((1018, 1019), "preempted"),
    **dict.fromkeys((1005, 1009, 1010, 1011, 1015, 1017), "evicted"),
    1014: "drained",
    **dict.fromkeys((_STARTD_SHUTDOWN, 1016), "startd_stopped"),
    _RECONNECT_FAILED: "disconnected",
    **dict.fromkeys((1002, 1007, 1012), "crashed"),
}
_CANNOT_RUN_HOLDS = (6, 7, 8, 9, 10, 13, 14, 19, 23, 35, 45)  # the job's fault or the machine's


def read_activations(schedd_ad: Ad, prefix: str = "") -> Activations:
    """JobsStarted would be the wrong denominator: it counts only each job's first start."""
    attempts = schedd_ad.integer(f"{prefix}ShadowsStarted") + schedd_ad.integer(f"{prefix}ShadowsRecycled")
    return Activations(attempts, schedd_ad.integer(f"{prefix}JobsNotStarted"))


def read_jobs(ads: list[Ad], offset: float) -> tuple[Jobs, int]:
    """The running jobs, and how many ads were unusable. This empties `ads`."""
    count = len(ads)
    jobs = [job for row in _RUNNING_JOBS.read_all(ads) if (job := _job(row, offset))]
    return Jobs.of(jobs), count - len(jobs)


def changed_jobs(since: Since) -> str:
    """A constraint for the running jobs that have a new shadow, or are on the slots to read again.

    ShadowBday is tested first, so that the schedd rules out an idle job with one look-up.
    """
    return f"ShadowBday =!= undefined && (ShadowBday >= {since.stamp} || {since.is_named('RemoteHost')}) && {RUNNING}"


def read_job(ad: Ad, offset: float) -> Job:
    if job := _job(_RUNNING_JOBS.read(ad), offset):
        return job
    raise UnusableAd("ClusterId, ProcId or RemoteHost")


def _job(row: _RunningJob, offset: float) -> Job | None:
    if row.ClusterId < 0 or row.ProcId < 0 or not row.RemoteHost:
        return None
    claim_id, executing = row.PublicClaimId, row.JobCurrentStartExecutingDate
    born = row.JobCurrentStartDate or row.ShadowBday
    return Job(
        row.ClusterId,
        row.ProcId,
        row.RemoteHost,
        claim_id.partition("?")[0].partition(">")[0].rpartition(":")[0][1:],
        claim_number(claim_id),
        born - offset if born else 0.0,
        executing=executing > 0 and executing >= born,
        flocked=row.RemotePool != "",
        parallel=row.RemoteHosts != "",
    )


def read_epoch(ad: Ad, offset: float) -> Run:
    """The run that one record of the epoch history describes."""
    ended, began = ad.number("EpochWriteDate"), ad.number("JobCurrentStartDate") or ad.number("ShadowBday")
    if not ended or not began:
        raise UnusableAd("EpochWriteDate")
    executed = ad.number("JobCurrentStartExecutingDate") >= began
    code = ad.integer("VacateReasonCode", -1)
    outcome, reason = _outcome(code, executed)
    if outcome == "finished" and (ad.integer("ExitCode", -1) != 0 or ad.flag("ExitBySignal")):
        outcome = "errored" if ad.has("ExitCode") or ad.flag("ExitBySignal") else "evicted"
    if not executed and ad.number("ShadowBday") > began:  # its schedd went away while it was starting
        outcome, reason = "evicted", "unknown"
    attempt, slot = _attempts(ad), ad.required_text("RemoteHost")
    seconds = max(0, ended - began)
    run = Run(
        *_job_id(ad), attempt, slot, ended - offset, seconds, outcome, reason, owner_digest(ad), ad.has("RemotePool")
    )
    if run.was_refused_at_once:
        return replace(run, cpus=ad.number("CpusProvisioned", 1), ran_before=_ran_just_before(ad, slot, began))
    return _with_waste(run, ad, code) if executed else run


def _ran_just_before(ad: Ad, slot: str, began: float) -> float:
    """The seconds of the job's last run, if that executed in this slot and ended as this attempt began."""
    last_began, seconds = ad.number("JobLastStartDate"), ad.number("LastRemoteWallClockTime")
    executed = 0 < last_began <= ad.number("JobCurrentStartExecutingDate")
    is_straight_after = began - (last_began + seconds) <= HANDOVER_SECONDS
    return seconds if executed and is_straight_after and ad.text("LastRemoteHost") == slot else 0


def _with_waste(run: Run, ad: Ad, code: int) -> Run:
    """Note why the run's work was thrown away. A job that saves its work loses none by an interruption."""
    saves = ad.has("SuccessCheckpointExitCode") or ad.text("WhenToTransferOutput") == "ON_EXIT_OR_EVICT"
    if saves or code not in _WASTES:
        return run
    # A shadow that is cut off keeps trying for the whole lease. It gives up sooner only if the starter is gone.
    is_starter_gone = code == _RECONNECT_FAILED and run.seconds < ad.number("JobLeaseDuration") / 2
    return replace(run, waste="crashed" if is_starter_gone else _WASTES[code], cpus=ad.number("CpusProvisioned", 1))


def read_retry(ad: Ad, offset: float) -> Run | None:
    """A queued job's last ended attempt, if it surely never ran. The queue keeps nothing of earlier attempts."""
    attempt, executing = _attempts(ad), ad.number("JobCurrentStartExecutingDate")
    if ad.integer("JobStatus") in RUNNING_STATUSES:
        attempt, began, ended = attempt - 1, ad.number("JobLastStartDate"), ad.number("JobCurrentStartDate")
        ended = min(ended, began + ad.number("LastRemoteWallClockTime", math.inf))  # it then waited for a new match
        # If NumJobStarts is 0, no earlier attempt ran. But it rises minutes late, and misses a run whose shadow was
        # replaced before then, so it proves nothing of a job that has reconnected.
        reconnected = ad.integer("NumShadowStarts") > _attempts(ad)
        never_ran = executing < began or not (reconnected or ad.integer("NumJobStarts"))
    else:
        began, ended = ad.number("JobCurrentStartDate"), ad.number("EnteredCurrentStatus")
        never_ran = executing < began
    outcome, reason = _outcome(ad.integer("VacateReasonCode", -1), executed=False)
    held = ad.has("HoldReasonCode") or ad.has("LastHoldReasonCode")
    if not never_ran or attempt < 1 or outcome in ("errored", "evicted") or (outcome == "never_ran" and held):
        return None
    slot, flocked = ad.required_text("LastRemoteHost"), ad.has("LastRemotePool") or ad.has("RemotePool")
    run = Run(
        *_job_id(ad), attempt, slot, ended - offset, max(0, ended - began), outcome, reason, owner_digest(ad), flocked
    )
    # A job that is run again when it exits, as with max_retries, goes straight back to its claim.
    return replace(run, reused_claim=run.was_refused_at_once and ad.integer("NumJobCompletions") > 0)


def read_interruption(ad: Ad, offset: float) -> Run | None:
    """A queued job's last ended attempt, if it ran and went back to idle.

    The job's next start deletes VacateReasonCode. Without that code, the run counts as evicted.
    """
    is_running, seconds = ad.integer("JobStatus") in RUNNING_STATUSES, ad.number("LastRemoteWallClockTime")
    if not seconds or ad.integer("NumJobCompletions") or ad.has("HoldReasonCode") or ad.has("LastHoldReasonCode"):
        return None
    began = ad.number("JobLastStartDate" if is_running else "JobCurrentStartDate")
    if not began or ad.number("JobCurrentStartExecutingDate") < began or not ad.integer("NumJobStarts"):
        return None
    slot, flocked = ad.required_text("LastRemoteHost"), ad.has("LastRemotePool")
    run = Run(*_job_id(ad), _attempts(ad) - is_running, slot, began + seconds - offset, seconds, "evicted")
    return _with_waste(replace(run, owner=owner_digest(ad), flocked=flocked), ad, ad.integer("VacateReasonCode", 1005))


def _attempts(ad: Ad) -> int:
    return ad.integer("NumJobMatches") or ad.integer("NumShadowStarts")


def _outcome(code: int, executed: bool) -> tuple[Outcome, Reason]:
    if code in _REFUSALS:
        return "activation_failed", _REFUSALS[code]
    if code == _STARTD_SHUTDOWN and not executed:
        return "activation_failed", "shutting_down"
    if code in _START_FAILURES and not executed:
        return "start_failed", _START_FAILURES[code]
    if code in _START_FAILURES or code in _CANNOT_RUN_HOLDS:
        return "errored", "unknown"
    if code >= 0:
        return "evicted", "unknown"
    return "finished" if executed else "never_ran", "unknown"


def _job_id(ad: Ad) -> tuple[int, int]:
    cluster, proc = ad.integer("ClusterId", -1), ad.integer("ProcId", -1)
    if cluster < 0 or proc < 0:
        raise UnusableAd("ClusterId")
    return cluster, proc


def owner_digest(ad: Ad) -> int:
    return zlib.crc32(ad.text("Owner").encode())
