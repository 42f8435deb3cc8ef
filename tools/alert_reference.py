"""Rewrites the tables of alerts and of notes in the docs, from their declarations."""

import re
from collections.abc import Sequence
from pathlib import Path

from htcondor_exporter import signals
from htcondor_exporter.durations import humanize
from htcondor_exporter.rules import exporter

PAGE = Path(__file__).parents[1] / "docs/alerts.md"
NOTES_PAGE = PAGE.with_name("notes.md")

# Each heading with its alerts. A new alert stands under "Other alerts" until it is named here.
SUBJECTS = {
    "The whole pool, or a group": (
        "SlotsMissing GroupBelowMinimum MachinesFailingTogether MachinesRefusingWork JobsNotStarting"
    ),
    "A machine is silent, or comes and goes": "MachineAdStale MachineMissing StartdHung UpdatesLost MachineFlapping",
    "A machine is in the pool, but does too little work": (
        "MachineBroken MachineUnusable MachineUnused ClaimsFailing MachineSlotsMissing MachineResourcesMissing"
    ),
    "Jobs fail or hang on a machine": "BlackHole MachineActivationFailures JobsRestarting MachineStalled",
    "A slot is stuck, or its schedd disagrees with it": (
        "SlotStuck SlotStuckMatched DuplicateClaims GhostJobs ClaimStranded"
    ),
    "A schedd": (
        "ScheddUnreachable ScheddNotNegotiated ScheddAtLimit ActivationFailures ShadowsDying TransfersStuck"
        " HeldJobsSurge"
    ),
    "A collector or the negotiator": (
        "CollectorUnreachable CollectorsDisagree CollectorDroppingAds NegotiatorMissing NegotiationStalled"
    ),
    "Several kinds of daemon": "DaemonRestarting DaemonSaturated ClockSkew",
    "The exporter itself": "ExporterDown DataStale ExporterDegraded PoolsMerged TokenExpiring InventoryFailing",
}

_NOTES_HEAD = "| `topic` | Noted when | Related alert |\n|---|---|---|\n"
_HEAD = "| Alert | Fires when | Wait | Severity |\n|---|---|---|---|\n"
_BEGIN = "<!-- `make generated` writes from here to the next comment. -->\n"
_END = "<!-- End of the generated tables. -->\n"


def link(alert: str) -> str:
    return f"[`{alert.removeprefix('HTCondor')}`](runbooks/{alert}.md)"


def line(*cells: str) -> str:
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |\n"


def row(name: str, when: str, wait: float, severities: Sequence[str]) -> str:
    waits = humanize(wait) if wait else ""
    return line(link(name), signals.with_defaults(when), waits, " or ".join(severities).capitalize())


def tables() -> str:
    rows = {alert.name: row(alert.name, alert.when, 60 * alert.wait, alert.severities) for alert in exporter.ALERTS}
    rows |= {alert.name: row(alert.name, alert.when, alert.wait, alert.severities) for alert in signals.ALERTS}
    sections = {subject: [rows.pop(f"HTCondor{name}") for name in names.split()] for subject, names in SUBJECTS.items()}
    sections["Other alerts"] = list(rows.values())
    return "".join(f"\n### {subject}\n\n{_HEAD}{''.join(lines)}" for subject, lines in sections.items() if lines)


def notes_table() -> str:
    return _NOTES_HEAD + "".join(
        line(f"`{topic.name}`", signals.with_defaults(topic.when), link(topic.runbook) if topic.runbook else "")
        for topic in signals.TOPICS
    )


def with_current_table(page: str) -> str:
    """The page with its tables of alerts, or its table of notes, rewritten."""
    page = re.sub(rf"(?s){re.escape(_BEGIN)}.*{re.escape(_END)}", lambda _: f"{_BEGIN}{tables()}\n{_END}", page)
    return re.sub(rf"{re.escape(_NOTES_HEAD)}(\|.*\n)*", lambda _: notes_table(), page)


if __name__ == "__main__":
    for path in (PAGE, NOTES_PAGE):
        path.write_text(with_current_table(path.read_text()))
