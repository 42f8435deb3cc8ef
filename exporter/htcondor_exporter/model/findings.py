"""Something that is wrong, under the name of its alert and its runbook."""

from typing import Literal, TypedDict

import msgspec

from htcondor_exporter.model.roster import Cause

Severity = Literal["critical", "warning"]


class Subject(TypedDict, total=False):
    """What a finding is about. These are the labels of its alert."""

    machine: str | None
    machine_group: str | None
    slot: str | None
    state: str | None
    schedd: str | None
    collector: str | None
    negotiator: str | None
    daemon: str | None
    daemon_name: str | None
    inventory: str | None
    trait: str | None


class Finding(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    alert: str
    severity: Severity
    summary: str
    evidence: tuple[str, ...]
    next_steps: tuple[str, ...]  # commands to run, with every name quoted, and the cure in words
    figure: float = 1
    notification: str = ""  # short lines, the headline first

    machine: str | None = None
    machine_group: str | None = None
    slot: str | None = None
    state: str | None = None
    schedd: str | None = None
    collector: str | None = None
    negotiator: str | None = None
    daemon: str | None = None
    daemon_name: str | None = None
    inventory: str | None = None
    trait: str | None = None

    cause: Cause | None = None
    alive: bool | None = None  # whether the machine's host is up, where anything tells
    machines: tuple[str, ...] = ()  # those that a finding about several stands for
    shared: tuple[str, ...] = ()  # what sets those apart from the healthy ones
    shown_by: tuple[str, ...] = ()  # the daemons whose answers it rests on, other than its subject
    unconfirmed: bool = False  # seen in one answer only; its alert waits for a second

    waits_as: str | None = None  # the alert whose wait it has, if not its own
    since: float = 0.0  # when a serving exporter first found it
    pending: bool = False  # still within its alert's wait
    folded_into: str | None = None  # the alert that stands for it
    as_last_seen: bool = False  # what it rests on cannot be seen at present

    @property
    def alerts(self) -> bool:
        return not (self.unconfirmed or self.pending or self.folded_into)


class Tracked(msgspec.Struct, frozen=True):
    """The findings of a serving exporter, as they go from poll to poll."""

    at: float = 0.0
    findings: tuple[Finding, ...] = ()  # worst first
    lingering: tuple[tuple[Finding, float], ...] = ()  # each has ended, at that moment, and its alert goes on
    polling_since: float = 0.0
    pool_seen_since: float = 0.0
