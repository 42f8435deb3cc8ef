"""A scenario's alerts. The rules pass `htcondor_finding` on as it is, so those series stand for them."""

from htcondor_exporter.findings.metrics import FINDING, FOLDED, SUBJECT_LABELS
from htcondor_exporter.signals import ALERTS

SCRAPE_AND_EVALUATION = 0.5  # minutes that Prometheus adds, at worst
SETTLING = max(alert.linger for alert in ALERTS) / 60 + 5  # minutes from a cure to the end of its alerts


def served(poll, metric):
    """The labels of each such series."""
    samples = (sample for sample in poll.samples if sample.metric is metric)
    return [
        {label: value for label, value in zip(metric.labels, sample.labels, strict=True) if value} for sample in samples
    ]


def identity(alert, labels):
    return alert, *(labels.get(label) for label in ("severity", *SUBJECT_LABELS))


def alerting(poll):
    """A critical finding hides the same one's warning."""
    found = {identity(labels["alert"], labels) for labels in served(poll, FINDING)}
    return found - {(alert, "warning", *subject) for alert, severity, *subject in found if severity == "critical"}


def _has(series, expect):
    wanted = (expect.alert, expect.machine, expect.severity)
    return any((labels["alert"], labels.get("machine"), labels["severity"]) == wanted for labels in series)


def check_alerts(scenario, polls):
    """Each expected alert is in time, never lapses, not even out of sight, and ends. No other fires."""
    for poll in polls:
        alerts, folded = served(poll, FINDING), served(poll, FOLDED)
        for expect in scenario.expected:
            # A poll's series stand until the next, a minute later.
            if expect.within - SCRAPE_AND_EVALUATION - 1 < poll.minute < expect.until:
                assert _has(folded if expect.folded else alerts, expect), (poll.minute, expect)
            assert not (expect.folded and _has(alerts, expect)), (poll.minute, expect)
        for labels in alerts + folded:
            assert scenario.allows(labels["alert"], labels.get("machine"), labels["severity"]), (poll.minute, labels)
            assert poll.minute <= scenario.cleared + SETTLING, (poll.minute, labels)
