"""The findings as series. The alert rules and the dashboards read these."""

from collections import Counter
from collections.abc import Iterator, Sequence

from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config import Config
from htcondor_exporter.findings.tracking import is_judging
from htcondor_exporter.findings.wording import word_finding
from htcondor_exporter.model.findings import Finding, Subject, Tracked
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.signals import ALERT_NAMED, ALERTS
from htcondor_exporter.text import printable

SUBJECT_LABELS = tuple(Subject.__annotations__)
_LABELS = ("alert", "severity", *SUBJECT_LABELS, "cause")

FINDING = Metric(
    "finding",
    "A finding that alerts, with its figure. The label text is its notification, with {value} for the figure.",
    (*_LABELS, "text"),
    sparse=True,
)
PENDING = Metric("finding_pending", "A finding that has not yet lasted long enough to alert.", _LABELS, sparse=True)
FOLDED = Metric(
    "finding_folded",
    "A finding that is not sent, because the alert in the label into covers it.",
    (*_LABELS, "into"),
    sparse=True,
)
TOTAL = Metric("findings", "Findings that alert or are folded; exact whatever the series limit.", ("alert", "severity"))
RANK = Metric(
    "alert_rank", "How bad each alert is: higher is worse, and 2000 or more is critical.", ("alert", "severity", "tile")
)
WORST = Metric(
    "machine_worst_finding",
    "The rank of a machine's worst finding, alerting or folded. The label fault names its cause, or its alert.",
    (*MACHINE, "fault"),
)
MACHINES = Metric("machines_by_fault", "Machines by their worst finding; exact whatever the series limit.", ("fault",))
JUDGING = Metric(
    "judging",
    "1 once the exporter has seen enough that, with no finding of this alert, there is no such fault.",
    ("alert",),
)

_AS_LAST_SEEN = "\nAs last seen: it cannot be judged at present."


def measure_findings(findings: Sequence[Finding], tracked: Tracked, config: Config) -> Iterator[Sample]:
    shown = [finding for finding in findings if not finding.pending]
    totals = Counter((finding.alert, finding.severity) for finding in shown)
    for alert in ALERTS:
        for severity in alert.severities:
            yield TOTAL(totals[alert.name, severity], alert.name, severity)
            yield RANK(_rank(alert.name, severity), alert.name, severity, alert.tile)
        yield JUDGING(is_judging(alert, tracked, config), alert.name)
    yield from _worst_of_machines(shown)


def _worst_of_machines(findings: Sequence[Finding]) -> Iterator[Sample]:
    worst: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: _rank(finding.alert, finding.severity)):
        if finding.machine:
            worst[finding.machine] = finding
    for machine, finding in worst.items():
        yield WORST(_rank(finding.alert, finding.severity), machine, finding.machine_group or "", _fault(finding))
    by_fault = Counter(map(_fault, worst.values()))
    yield from (MACHINES(machines, fault) for fault, machines in by_fault.items())


def _fault(finding: Finding) -> str:
    is_known = finding.cause and finding.cause != "unknown"
    return str(finding.cause).replace("_", " ").capitalize() if is_known else ALERT_NAMED[finding.alert].tile


def _rank(alert: str, severity: str) -> int:
    return ALERT_NAMED[alert].rank + (2000 if severity == "critical" else 1000)


def series_of(finding: Finding, bugs: Bugs = None) -> Sample:
    subject = ALERT_NAMED[finding.alert].subject
    about = [printable(getattr(finding, label) or "") if label in subject else "" for label in SUBJECT_LABELS]
    labels = (finding.alert, finding.severity, *about, finding.cause or "")
    if finding.pending:
        return PENDING(finding.figure, *labels)
    if finding.folded_into:
        return FOLDED(finding.figure, *labels, finding.folded_into)
    notification = word_finding(finding, bugs).notification
    return FINDING(finding.figure, *labels, notification + (_AS_LAST_SEEN if finding.as_last_seen else ""))
