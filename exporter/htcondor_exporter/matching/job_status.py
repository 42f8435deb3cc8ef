"""What a job that is not idle waits for, and since when."""

from typing import NamedTuple

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.ads import job_id
from htcondor_exporter.matching.texts import Texts, number_of, shortened, string_of

_RUNNING, _REMOVED, _COMPLETED, _HELD, _TRANSFERRING_OUTPUT, _SUSPENDED = range(2, 8)
_SPOOLING_INPUT = 16  # a HoldReasonCode
_HELD_BY_A_PERSON = (1, 15)  # with condor_hold, or at submit


class JobStatus(NamedTuple):
    reason: str
    why: str
    advice: str
    since: float  # 0 if the ad does not say


def status_of(job: Texts, schedd: Texts) -> JobStatus | None:
    """None for an idle job. No expression of the job is evaluated."""
    status, entered = number_of(job, "jobstatus"), number_of(job, "enteredcurrentstatus")
    if status in (_RUNNING, _TRANSFERRING_OUTPUT):
        return _transferring(job, schedd) or _running(job, entered)
    explain = {_REMOVED: _removed, _COMPLETED: _completed, _HELD: _held, _SUSPENDED: _suspended}.get(int(status))
    return explain(job, entered) if explain else None


def _running(job: Texts, entered: float) -> JobStatus:
    why = f"It is not idle, but running{_on_slot(job)}."
    if number_of(job, "jobcurrentreconnectattempt"):
        why += " Its schedd has lost touch with that machine, and is trying to reconnect."
        return JobStatus("running", why, "Wait; if its lease runs out, it becomes idle again.", entered)
    return JobStatus("running", why, "", entered)


def _transferring(job: Texts, schedd: Texts) -> JobStatus | None:
    is_output = job.get("transferringoutput") == "true" or number_of(job, "jobstatus") == _TRANSFERRING_OUTPUT
    if not is_output and job.get("transferringinput") != "true":
        return None
    slot = string_of(job, "remotehost") or "its slot"
    files, stamp = (f"its output from {slot}", "transferout") if is_output else (f"its input to {slot}", "transferin")
    queued, started = number_of(job, f"{stamp}queued"), number_of(job, f"{stamp}started")
    if job.get("transferqueued") != "true":
        advice = "If that takes too long, check the files' storage, and any URL that the job names."
        return JobStatus("transferring", f"It waits for the transfer of {files} to end.", advice, started)
    why = f"It waits in the schedd's transfer queue, for its turn to transfer {files}."
    moving = number_of(schedd, "transferqueuenumuploading") + number_of(schedd, "transferqueuenumdownloading")
    waiting = sum(number_of(schedd, f"transferqueuenumwaitingto{way}") for way in ("upload", "download"))
    if waiting:
        why += f" The queue has {count(moving, 'transfer')} under way, and {waiting:,.0f} waiting."
    return JobStatus("transferring", why, "`condor_q -allusers -io` on its schedd shows the jobs ahead of it.", queued)


def _suspended(job: Texts, entered: float) -> JobStatus:
    since = number_of(job, "lastsuspensiontime") or entered  # EnteredCurrentStatus does not move with a suspension
    if not _on_slot(job):
        advice = (
            f"To queue it again, run condor_hold {job_id(job)} and then condor_release {job_id(job)} on its schedd."
        )
        return JobStatus("suspended", "It is suspended, and on no slot, so nothing will continue it.", advice, since)
    why = f"It is suspended{_on_slot(job)}, and keeps that slot while it waits to be continued."
    advice = (
        f"After a condor_suspend, run condor_continue {job_id(job)} on its schedd."
        " Otherwise the machine's SUSPEND and CONTINUE decide."
    )
    return JobStatus("suspended", why, advice, since)


def _held(job: Texts, entered: float) -> JobStatus:
    said, code = string_of(job, "holdreason"), number_of(job, "holdreasoncode")
    why = f"It is not idle, but held: {said}" if said else "It is not idle, but held."
    release = f"condor_release {job_id(job)} on its schedd."
    if code == _SPOOLING_INPUT:
        return JobStatus("held", why, "It is released when its submitter has sent all its input.", entered)
    advice = f"It waits for {release}" if code in _HELD_BY_A_PERSON else f"Mend that, then run {release}"
    if policy := _policy(job, "periodicrelease"):
        advice += f" Its periodic_release may do that: `{policy}`."
    return JobStatus("held", why, advice, entered)


def _removed(job: Texts, entered: float) -> JobStatus:
    if _on_slot(job):
        why = f"It is removed, and waits for its processes to be stopped{_on_slot(job)}."
        advice = "That may take ten minutes. If it takes longer, an administrator should read StarterLog there."
        return JobStatus("removed", why, advice, entered)
    advice = f"condor_rm -forcex {job_id(job)} takes it out of the queue, without cleaning up after it."
    return JobStatus("removed", f"It is removed, and {_why_still_queued(job)}.", advice, entered)


def _completed(job: Texts, entered: float) -> JobStatus:
    advice = f"If its output was spooled, fetch it with condor_transfer_data {job_id(job)}."
    why = f"It has completed, and {_why_still_queued(job)}."
    return JobStatus("completed", why, advice if _policy(job, "leavejobinqueue") else "", entered)


def _why_still_queued(job: Texts) -> str:
    if policy := _policy(job, "leavejobinqueue"):
        return f"stays in the queue while its leave_in_queue is true: `{policy}`"
    return "waits for the schedd to clean up after it"


def _policy(job: Texts, name: str) -> str:
    text = job.get(name, "false")
    return "" if text in ("false", "undefined") else shortened(text)


def _on_slot(job: Texts) -> str:
    slot = string_of(job, "remotehost")
    return f" on {slot}" if slot else ""
