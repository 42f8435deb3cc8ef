"""Why a machine is stale, missing or stuck, in words, and the cure for each cause."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec

from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.wording import Facts, Wording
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
RESTART_PEACEFULLY = "Restart the startd with condor_restart -peaceful -startd, which lets its jobs end first."
KILL_STARTD = "kill -9 it, which evicts all its jobs"
_DENIED = "Look for PERMISSION DENIED in CollectorLog"
_ELSE_TCP = "Else set UPDATE_COLLECTOR_WITH_TCP = true."
CURES: dict[Cause, str] = {
    "updates_not_arriving": f"{_DENIED}, and mend ALLOW_ADVERTISE_STARTD. {_ELSE_TCP}",
    "startd_hung": f"First mend any dead disk or mount there. Restart the startd if it stays hung: {KILL_STARTD}.",
    "startd_down": "Read MasterLog and StartLog there for why it ended, then start HTCondor.",
    "host_unreachable": "Check the machine's power and network, and any firewall on the way.",
    "shut_down": "Start HTCondor again, or mark the machine as in maintenance or retired.",
    "never_seen": f"Check its CONDOR_HOST, or unlist it. {_DENIED}. {_ELSE_TCP}",
    "unknown": f"Read StartLog there. {_DENIED}. {_ELSE_TCP}",
}


class Diagnosis(msgspec.Struct, frozen=True, gc=False):
    """A machine's cause, and what else its wording and its cure depend on."""

    cause: Cause = "unknown"
    clues: tuple[str, ...] = ()
    uses_udp: bool = False

    @classmethod
    def of(cls, machine: Machine) -> Self:
        """TCP is the default, and loses nothing. So only gaps between a machine's updates show that it uses UDP."""
        uses_udp = any(slot.updates.latest_lost for startd in machine.startds for slot in startd.slots)
        return cls(machine.cause or "unknown", machine.clues, uses_udp)

    @property
    def cure(self) -> str:
        return USE_TCP if self.cause == "updates_not_arriving" and self.uses_udp else CURES[self.cause]

    def wording(self, headline: str, steps: Sequence[str], evidence: Sequence[str]) -> Wording:
        """The cause ends the headline. In the notification it has a line of its own."""
        return Wording(
            with_cause(headline, self.cause),
            steps,
            evidence=(*evidence, *self.clues),
            notification=Wording(headline, steps, key_evidence=[cause_in_words(self.cause)]).lines,
        )


class CommonCauses(msgspec.Struct, frozen=True, gc=False):
    """The causes of many machines."""

    counts: tuple[tuple[Cause, int], ...] = ()  # the commonest first
    typical: Diagnosis | None = None  # of one machine that has the commonest cause

    @classmethod
    def of(cls, machines: Iterable[Machine], most: int) -> Self:
        with_a_cause = [machine for machine in machines if machine.cause]
        counts = Counter(machine.cause for machine in with_a_cause if machine.cause).most_common(most)
        typical = next((machine for machine in with_a_cause if machine.cause == counts[0][0]), None)
        return cls(tuple(counts), Diagnosis.of(typical) if typical else None)

    @property
    def lines(self) -> list[str]:
        return [f"on {machines:,} of them, {cause_in_words(cause)}" for cause, machines in self.counts]


def with_cause(headline: str, cause: Cause | None) -> str:
    return f"{headline}: {CAUSES[cause]}" if cause and cause != "unknown" else headline


def cause_in_words(cause: Cause) -> str:
    """A known cause comes with its name, under which the runbook gives its cure."""
    return CAUSES[cause] if cause == "unknown" else f"{CAUSES[cause]} ({cause})"


def diagnosed(
    alert: Alert, figure: float, facts: Facts, machine: Machine, *, slot: str | None = None, state: str | None = None
) -> Finding:
    """A finding that is labelled with its machine's cause."""
    return alert(
        figure,
        facts,
        cause=machine.cause,
        alive=machine.alive,
        machine=machine.name,
        machine_group=machine.group,
        slot=slot,
        state=state,
    )
