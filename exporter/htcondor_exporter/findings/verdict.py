"""The one word for the whole pool, from its findings and from what could not be seen."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.model.findings import Judged

Level = Literal["ok", "warning", "critical", "unknown"]

# These are critical, but they say only that the pool cannot be seen.
_ABOUT_THE_EXPORTERS_VIEW = ("HTCondorCollectorUnreachable", "HTCondorDataStale")


class Verdict(NamedTuple):
    level: Level
    reason: Judged | Gap | None = None  # the finding or the gap that decides it


def verdict_of(findings: Sequence[Judged], gaps: Sequence[Gap]) -> Verdict:
    """`findings` are worst first. Only a critical fault that is seen right now outranks a gap that could hide one."""
    critical = [
        finding
        for finding in findings
        if finding.severity == "critical" and finding.alert not in _ABOUT_THE_EXPORTERS_VIEW
    ]
    if seen_now := [finding for finding in critical if not finding.as_last_seen]:
        return Verdict("critical", seen_now[0])
    if hiding := [gap for gap in gaps if gap.could_hide_faults]:
        return Verdict("unknown", hiding[0])
    if not findings:
        return Verdict("ok")
    worst = (critical or findings)[0]
    return Verdict(worst.severity, worst)
