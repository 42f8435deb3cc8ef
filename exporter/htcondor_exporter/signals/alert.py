"""An alert, as a signal declares it: all that its findings, its rule, its tile and its row in the docs need."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Severity, Subject
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.text import printable

Dashboard = Literal["htcondor-wall", "htcondor-health", "htcondor-machine", "htcondor-daemons"]

GRADED: tuple[Severity, ...] = ("critical", "warning")
VALUE = "{value}"  # stands for the figure in a headline: a label that held the figure would make a series of each
MINUTE = 60
ANY_WARNING = "*"  # among the alerts that another replaces

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_LONGEST_LINE, _LONGEST_NOTIFICATION = 300, 950  # stores limit a label's length


@dataclass(frozen=True, eq=False, kw_only=True)
class Alert:
    """Calling it makes a finding."""

    name: str
    summary: str  # the fixed annotation
    tile: str  # a few words, for the wall
    when: str  # the condition, for the docs; a threshold's key in backticks gets its default there
    rank: int  # from 90 what blinds us, from 75 the pool, from 40 a machine, and below that the central daemons
    subject: tuple[str, ...] = ()
    severities: tuple[Severity, ...] = ("warning",)  # the last is a finding's, unless it says otherwise
    unit: Literal["number", "ratio", "seconds"] = "number"
    dashboard: Dashboard = "htcondor-health"
    diagnosed: bool = False  # its findings have a cause
    wait: float = 0
    linger: float = 5 * MINUTE

    # A finding that is no longer found stays as last seen while what it rests on cannot be seen:
    needs_pool: bool = True  # the collectors' view, and the status of its machine
    rests_on: tuple[str, ...] = ()  # these kinds of source, of the daemons that showed it
    is_hidden: Callable[[Pool, Config, Finding], bool] = lambda pool, config, finding: False  # anything else

    # The alerts that a finding stands for: those of its `machines`, else of its subject, else of the pool.
    replaces: tuple[str, ...] = ()
    replaces_when_critical: tuple[str, ...] = ()

    def __call__(
        self,
        figure: float,
        headline: str,
        *,
        evidence: Sequence[str] = (),
        notes: Sequence[str] = (),
        steps: Sequence[str],
        severity: Severity | None = None,
        machines: Sequence[str] = (),
        shown_by: Sequence[str] = (),
        unconfirmed: bool = False,
        **subject: Unpack[Subject],
    ) -> Finding:
        """`notes` are the evidence that the notification gives too.

        Each new wording of that is a new series. So where an alert can be about thousands of machines, its headline,
        notes and steps hold nothing that changes from poll to poll, but for VALUE.
        """
        sentences = (line for step in steps for line in ([step] if step[:2] == "$ " else _SENTENCE_END.split(step)))
        return Finding(
            self.name,
            severity or self.severities[-1],
            headline.replace(VALUE, self.written(figure)),
            (*evidence, *notes),
            tuple(steps),
            round(max(0.0, figure), 3),
            _notification([headline, *(f"- {note}" for note in notes), *sentences]),
            machines=tuple(machines),
            shown_by=tuple(shown_by),
            unconfirmed=unconfirmed,
            **subject,
        )

    def written(self, figure: float) -> str:
        if self.unit == "seconds":
            return humanize(figure)
        return f"{figure:.0%}" if self.unit == "ratio" else f"{figure:,.10g}"


def with_note(finding: Finding, note: str) -> Finding:
    headline, *rest = finding.notification.split("\n")
    notification = _notification([headline, f"- {note}", *rest])
    return replace(finding, evidence=(note, *finding.evidence), notification=notification)


def _notification(lines: Sequence[str]) -> str:
    """A command is whole or left out. What does not fit is left out too, the notes before the cure."""
    safe = (printable(line) for line in lines)
    kept = [line[:_LONGEST_LINE] for line in safe if len(line) <= _LONGEST_LINE or line[:2] != "$ "]
    while len(text := "\n".join(kept)) > _LONGEST_NOTIFICATION:
        kept.remove(next((line for line in reversed(kept[1:]) if line[:2] in ("- ", "$ ")), kept[-1]))
    return text
