"""Something that is wrong, under the name of its alert and its runbook."""

from typing import Literal

import msgspec

from htcondor_exporter.model.roster import Cause

Severity = Literal["critical", "warning"]


class Finding(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    alert: str
    severity: Severity
    summary: str
    evidence: tuple[str, ...]
    next_steps: tuple[str, ...]  # commands to run, with every name quoted, and the cure in words
    machine: str | None = None
    slot: str | None = None
    schedd: str | None = None
    collector: str | None = None
    machine_group: str | None = None
    cause: Cause | None = None
    alive: bool | None = None  # whether the machine's host is up, where anything tells
    unconfirmed: bool = False  # seen in one answer only; its alert waits for a second
