"""Findings and notes in words. A bug in a signal's wording must not cost its alert."""

from collections.abc import Iterable

from msgspec.structs import replace

from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.model.findings import Finding, Note, WordedFinding, WordedNote
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals import ALERT_NAMED

_WORDING = Part("wording", "cannot put some findings or notes into words")


def word_findings(findings: Iterable[Finding], bugs: Bugs = None) -> list[WordedFinding]:
    return [_worded(finding, bugs) for finding in findings]


def word_notes(notes: Iterable[Note], bugs: Bugs = None) -> list[WordedNote]:
    worded = []
    for note in notes:
        with contained(_WORDING, bugs):
            worded.append(note.worded())
    return worded


def _worded(finding: Finding, bugs: Bugs) -> WordedFinding:
    with contained(_WORDING, bugs):
        return finding.worded()
    bare = Wording(ALERT_NAMED[finding.alert].summary, ["A bug in the exporter hides the details. Follow the runbook."])
    return replace(finding, facts=bare).worded()
