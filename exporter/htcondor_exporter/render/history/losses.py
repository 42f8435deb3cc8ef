"""For each way in which hours are lost: what it means, and what to change."""

from typing import NamedTuple

from htcondor_exporter.model.modes import THROWN_AWAY


class Explanation(NamedTuple):
    why: str
    advice: str


_SEE_THE_OUTAGES = "The list of outages names the machines."
_SEE_WHO_ASKS = "`htcondor-exporter usage` shows who asks for more than they use."

_OF_MODES = {
    "claimed_unused": Explanation(
        "Jobs held CPUs or GPUs and did not use them. This is an estimate.",
        f"Have request_cpus and request_gpus lowered. {_SEE_WHO_ASKS}",
    ),
    "transferring": Explanation(
        "Jobs held their slots while their files moved, or waited to.",
        "Cache shared input near the machines, or run longer jobs. If transfers queue, look at the schedd's disk and"
        " MAX_CONCURRENT_UPLOADS.",
    ),
    "suspended": Explanation(
        "Suspended jobs held their slots.",
        "Review SUSPEND and CONTINUE. PREEMPT can end a long suspension.",
    ),
    "leftover": Explanation(
        "Machines had CPUs or GPUs free, and too little of another resource for the jobs that waited.", _SEE_WHO_ASKS
    ),
    "withheld": Explanation(
        "Jobs that fitted free slots waited to be matched.",
        "Run `htcondor-exporter why` on one. With short jobs, a lower NEGOTIATOR_INTERVAL or a higher CLAIM_WORKLIFE"
        " helps.",
    ),
    "draining": Explanation(
        "Draining machines stood partly empty while their last jobs ran.",
        "Drain fewer at once (DEFRAG_MAX_CONCURRENT_DRAINING), or let short jobs in meanwhile (condor_drain -start).",
    ),
    "lost": Explanation("Machines were away, and the cause could not be told.", _SEE_THE_OUTAGES),
    THROWN_AWAY: Explanation(
        "Runs were interrupted, and their work was lost.", "Have long jobs checkpoint, with checkpoint_exit_code."
    ),
}
LOSS_MODES = frozenset(_OF_MODES)


def _short_of(resource: str) -> Explanation:
    why = f"Machines had CPUs or GPUs free, and too little {resource} left for the jobs that waited."
    return Explanation(why, f"Have request_{resource} lowered, or add {resource}. {_SEE_WHO_ASKS}")


def _held_back_by(limit: str, setting: str) -> Explanation:
    return Explanation(f"Jobs that fitted free slots waited for {limit}.", f"If that is not meant, {setting}.")


def _machines(what: str, advice: str) -> Explanation:
    return Explanation(f"Machines {what}.", f"{advice} {_SEE_THE_OUTAGES}")


def _runs(what: str, advice: str) -> Explanation:
    return Explanation(f"Runs {what}, and their work was lost.", advice)


_CHECKPOINT = "or have long jobs checkpoint, with checkpoint_exit_code."
_OF_CAUSES = {
    "leftover": {
        "memory": _short_of("memory"),
        "disk": _short_of("disk"),
        "cpus": Explanation(
            "The jobs that waited needed more CPUs on one machine than were free there.",
            "Have request_cpus lowered, or run the defrag daemon. On GPU machines, keep some CPUs for GPU jobs.",
        ),
        "gpus": Explanation(
            "Machines had CPUs free, and too few GPUs left for the jobs that waited.",
            "Let jobs that need no GPU use the spare CPUs, or have request_gpus lowered.",
        ),
    },
    "withheld": {
        "schedd_limit": _held_back_by("a schedd's limit", "raise MAX_JOBS_RUNNING, or review CURB_MATCHMAKING"),
        "user_limit": _held_back_by("their user's limit", "raise the user's ceiling or MaxJobsRunning"),
        "concurrency_limit": _held_back_by("a concurrency limit", "raise the limit in the negotiator's configuration"),
        "quota": _held_back_by("their group's quota", "raise the quota, or set GROUP_ACCEPT_SURPLUS"),
        "not_negotiated": Explanation(
            "Jobs that fitted free slots waited, because no negotiator served their schedd.",
            "Check that the negotiator runs, and that the schedd's ALLOW_NEGOTIATOR lets it in.",
        ),
        "claims_failing": Explanation(
            "Jobs were matched to free slots, and their claims failed.", "Read StartLog on the machines, and SchedLog."
        ),
    },
    "lost": {
        "updates_not_arriving": _machines(
            "ran, and their updates did not arrive",
            "Set UPDATE_COLLECTOR_WITH_TCP, and check the network.",
        ),
        "startd_hung": _machines("had a startd that hung", "Look for a hung mount, and read StartLog."),
        "startd_down": _machines("were up, and their startd was not", "Read MasterLog."),
        "host_unreachable": _machines("could not be reached", "Check their power and network."),
        "shut_down": _machines("had been shut down", "If that is planned, say so with `maintenance add`."),
        "never_seen": _machines("were listed, and never joined the pool", "Start them, or take them off the list."),
        "short": _machines("offered fewer CPUs or GPUs than expected", "Mend them, or correct what is expected."),
        "broken": _machines("reported broken slots or offline GPUs", "`htcondor-exporter why MACHINE` says why."),
        "unhealthy": _machines("refused every job", "Mend what their START expression checks."),
        "black_hole": _machines("failed every job that they took", "Read their StarterLog files."),
        "claims_refused": _machines("refused the claims of their matches", "Read StartLog."),
    },
    THROWN_AWAY: {
        "preempted": _runs("were preempted", f"Raise MAXJOBRETIREMENTTIME, {_CHECKPOINT}"),
        "evicted": _runs("were evicted", f"Review PREEMPT, {_CHECKPOINT}"),
        "drained": _runs("were evicted by a drain", f"Raise MAXJOBRETIREMENTTIME, {_CHECKPOINT}"),
        "startd_stopped": _runs("were ended by a startd that stopped", f"Stop startds with -peaceful, {_CHECKPOINT}"),
        "disconnected": _runs("lost contact with their schedd", f"Mend the network or the machines, {_CHECKPOINT}"),
        "crashed": _runs("died with their starter", "Read the machines' StarterLog files."),
        "shadow_died": _runs("died with their shadow", "Read ShadowLog, and check the schedd's memory."),
    },
}


def explain_loss(mode: str, cause: str) -> Explanation:
    return _OF_CAUSES.get(mode, {}).get(cause) or _OF_MODES[mode]
