"""Rewrites the table of alerts in docs/alerts.md, from their declarations."""

import re
from collections.abc import Sequence
from pathlib import Path

from htcondor_exporter import signals
from htcondor_exporter.durations import humanize
from htcondor_exporter.rules import exporter

PAGE = Path(__file__).parents[1] / "docs/alerts.md"

_HEAD = "| `HTCondor...` | Fires when | Wait | Severity |\n|---|---|---|---|\n"


def row(name: str, when: str, wait: float, severities: Sequence[str]) -> str:
    link = f"[`{name.removeprefix('HTCondor')}`](runbooks/{name}.md)"
    cells = (link, signals.with_defaults(when), humanize(wait) if wait else "", " or ".join(severities).capitalize())
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |\n"


def table() -> str:
    rows = [row(each.name, each.when, 60 * each.wait, each.severities) for each in exporter.ALERTS]
    rows += [row(each.name, each.when, each.wait, each.severities) for each in signals.ALERTS]
    return _HEAD + "".join(rows)


def with_current_table(page: str) -> str:
    return re.sub(rf"{re.escape(_HEAD)}(\|.*\n)*", lambda _: table(), page)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text()))
