"""What findings tell people: the cure for each cause, and commands in which a name can only be a name."""

import shlex

from htcondor_exporter.model.findings import Finding, Severity
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.schedd import Reason
from htcondor_exporter.text import printable

CAUSES: dict[Cause, str] = {
    "updates_not_arriving": "the startd is alive, but its updates do not reach the collector",
    "startd_hung": "the startd is hung",
    "startd_down": "the host is up, but its startd is not running",
    "host_unreachable": "the host cannot be reached",
    "shut_down": "HTCondor was shut down cleanly there, and has not come back",
    "never_seen": "it is in the inventory, and has not been seen in the pool",
    "unknown": "the cause is unknown",
}
CURES: dict[Cause, str] = {
    "updates_not_arriving": "Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there.",
    "startd_hung": "Restart the startd: kill -9 it on the machine, and its master starts a new one.",
    "startd_down": "Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.",
    "host_unreachable": "Check the machine's power and network, and any firewall on the way.",
    "shut_down": "Start HTCondor again, or mark the machine as in maintenance or retired.",
    "never_seen": "Run HTCondor there with the right CONDOR_HOST and UPDATE_COLLECTOR_WITH_TCP = true, or unlist it.",
    "unknown": "Read StartLog there. If the startd is well, set UPDATE_COLLECTOR_WITH_TCP = true; if hung, restart it.",
}
REASONS: dict[Reason, str] = {
    "timed_out_or_refused": "the startd did not answer in time, or refused without a reason",
    "requirements": "the job no longer matched the slot",
    "claim_gone": "the claim had ended, or the startd did not know it",
    "slot_busy": "the slot was not ready for another job",
    "broken": "the slot is broken or unhealthy",
    "shutting_down": "the startd was shutting down",
    "unknown": "the schedd did not record why",
}
RESTART_STARTD = "Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one."


def command(*words: str) -> str:
    """Findings mark a command with `$ `."""
    return "$ " + shlex.join(map(printable, words))


def quoted(text: str) -> str:
    """As a ClassAd string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def show_slots(machine: str, *attributes: str) -> str:
    return command("condor_status", "-constraint", f"Machine == {quoted(machine)}", "-af:h", "Name", *attributes)


def count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def about_machine(
    pool: Pool,
    machine: str,
    alert: str,
    summary: str,
    evidence: list[str],
    next_steps: list[str],
    *,
    severity: Severity = "warning",
    slot: str | None = None,
    diagnosed: bool = False,
    unconfirmed: bool = False,
) -> Finding:
    """With `diagnosed`, the machine's cause, its clues and its cure are added."""
    cause = pool.machines[machine].cause if diagnosed and machine in pool.machines else None
    if cause:
        evidence = [*evidence, *pool.machines[machine].clues]
        if cause != "unknown":
            summary = f"{summary}: {CAUSES[cause]}"
        if cause != "unknown" or not slot:
            next_steps = [step for step in next_steps if step != RESTART_STARTD] + [CURES[cause]]
    return Finding(
        alert,
        severity,
        summary,
        tuple(evidence),
        tuple(next_steps),
        machine=machine,
        slot=slot,
        machine_group=pool.group_of(machine),
        cause=cause,
        alive=pool.machines[machine].alive if cause else None,
        unconfirmed=unconfirmed,
    )
