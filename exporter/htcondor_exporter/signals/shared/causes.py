"""Why a machine is stale, missing or stuck, in words, and the cure for each cause."""

from collections.abc import Sequence

from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.shared.alert import Alert

CAUSES: dict[Cause, str] = {
    "updates_not_arriving": "the startd is alive, but its updates do not reach the collector",
    "startd_hung": "the startd is hung",
    "startd_down": "the host is up, but its startd is not running",
    "host_unreachable": "the host cannot be reached",
    "shut_down": "HTCondor was shut down cleanly there, and has not come back",
    "never_seen": "it is in the inventory, and has not been seen in the pool",
    "unknown": "the cause is unknown",
}
USE_TCP = "Set UPDATE_COLLECTOR_WITH_TCP = true on the machine, then run condor_reconfig there."
_DENIED = "Look for PERMISSION DENIED in CollectorLog"
_ELSE_TCP = "Else set UPDATE_COLLECTOR_WITH_TCP = true."
CURES: dict[Cause, str] = {
    "updates_not_arriving": f"{_DENIED}, and mend ALLOW_ADVERTISE_STARTD. {_ELSE_TCP}",
    "startd_hung": "Restart the startd: kill -9 it on the machine, and its master starts a new one.",
    "startd_down": "Read MasterLog and StartLog on the machine for why it ended, then start HTCondor again.",
    "host_unreachable": "Check the machine's power and network, and any firewall on the way.",
    "shut_down": "Start HTCondor again, or mark the machine as in maintenance or retired.",
    "never_seen": f"Check its CONDOR_HOST, or unlist it. {_DENIED}. {_ELSE_TCP}",
    "unknown": f"Read StartLog there; restart a hung startd. {_DENIED}. {_ELSE_TCP}",
}
RESTART_STARTD = "Restart the startd there; if it ignores condor_restart, kill -9 it and its master starts a new one."


def cure_for(machine: Machine) -> str:
    """TCP is the default, and loses nothing. So only gaps between a machine's updates show that it uses UDP."""
    uses_udp = any(slot.updates.latest_lost for startd in machine.startds for slot in startd.slots)
    return USE_TCP if machine.cause == "updates_not_arriving" and uses_udp else CURES[machine.cause or "unknown"]


def diagnosed(
    alert: Alert,
    figure: float,
    headline: str,
    machine: Machine,
    *,
    evidence: Sequence[str],
    look: str,
    otherwise: str = "",
    slot: str | None = None,
    state: str | None = None,
) -> Finding:
    """A finding with its machine's cause, clues and cure. `otherwise` is the cure while the cause is unknown."""
    cause = machine.cause if machine.cause != "unknown" else None
    steps = [look, otherwise if otherwise and not cause else cure_for(machine)]
    in_words = f"{CAUSES[cause]} ({cause})" if cause else CAUSES["unknown"]
    wording = Wording(
        f"{headline}: {CAUSES[cause]}" if cause and alert.diagnosed else headline,
        steps,
        evidence=(*evidence, *machine.clues),
        notification=Wording(headline, steps, key_evidence=[in_words]).lines,
    )
    return alert(
        figure,
        wording,
        cause=machine.cause,
        alive=machine.alive,
        machine=machine.name,
        machine_group=machine.group,
        slot=slot,
        state=state,
    )
