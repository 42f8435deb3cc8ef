"""Rewrites the tables of alerts and of notes in the docs, from their declarations."""

import re
from collections.abc import Sequence
from pathlib import Path

from htcondor_exporter import signals
from htcondor_exporter.durations import humanize
from htcondor_exporter.rules import exporter

PAGE = Path(__file__).parents[1] / "docs/alerts.md"
NOTES_PAGE = PAGE.with_name("notes.md")

_NOTES_HEAD = "| `topic` | Noted when | Related alert |\n|---|---|---|\n"
_HEAD = "| `HTCondor...` | Fires when | Wait | Severity |\n|---|---|---|---|\n"


def link(alert: str) -> str:
    return f"[`{alert.removeprefix('HTCondor')}`](runbooks/{alert}.md)"


def line(*cells: str) -> str:
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |\n"


def row(name: str, when: str, wait: float, severities: Sequence[str]) -> str:
    waits = humanize(wait) if wait else ""
    return line(link(name), signals.with_defaults(when), waits, " or ".join(severities).capitalize())


def table() -> str:
    rows = [row(alert.name, alert.when, 60 * alert.wait, alert.severities) for alert in exporter.ALERTS]
    rows += [row(alert.name, alert.when, alert.wait, alert.severities) for alert in signals.ALERTS]
    return _HEAD + "".join(rows)


def notes_table() -> str:
    return _NOTES_HEAD + "".join(
        line(f"`{topic.name}`", signals.with_defaults(topic.when), link(topic.runbook) if topic.runbook else "")
        for topic in signals.TOPICS
    )


def with_current_table(page: str) -> str:
    """The page with its table of alerts or of notes rewritten. A table is found by its header."""
    page = re.sub(rf"{re.escape(_HEAD)}(\|.*\n)*", lambda _: table(), page)
    return re.sub(rf"{re.escape(_NOTES_HEAD)}(\|.*\n)*", lambda _: notes_table(), page)


if __name__ == "__main__":
    for path in (PAGE, NOTES_PAGE):
        path.write_text(with_current_table(path.read_text()))
