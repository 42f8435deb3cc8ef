"""How `report` and the pages word what the history stores."""

from htcondor_exporter.model.history import Episode
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.signals.shared.causes import CAUSES

_CAUSES = {
    **{str(cause): words for cause, words in CAUSES.items()},
    "shut_down": "HTCondor was shut down cleanly",
    "never_seen": "listed in the inventory, and not seen in the pool",
    "restart": "the startd restarted",
    "short": "fewer CPUs or GPUs than expected",
    "broken": "broken slots or offline GPUs",
    "unhealthy": "every job was refused",
    "black_hole": "a black hole, which failed every job",
    "claims_refused": "claims were refused",
    "stalled": "jobs stopped computing",
}


def cause_words(cause: str) -> str:
    return _CAUSES.get(cause, cause)


def finding_words(alert: str, cause: str) -> str:
    """They hold no figure, so they are true for as long as the finding lasted."""
    topic = ALERT_NAMED[alert].tile if alert in ALERT_NAMED else alert
    return f"{topic}: {cause_words(cause)}" if cause not in ("", "unknown") else topic


def first_words(finding: Episode) -> str:
    """Its summary when it was first found. Empty if that gave its age, which the stored times tell better."""
    alert = ALERT_NAMED.get(finding.alert)
    return f"At first: {finding.text}" if finding.text and alert and alert.unit != "seconds" else ""
