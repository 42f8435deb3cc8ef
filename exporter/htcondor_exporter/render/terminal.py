"""A report as text: a first row for Nagios, then what a person needs."""

import math
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.model.findings import WordedFinding, WordedNote
from htcondor_exporter.render.digest import MOST_UNFOLDED, Fold, Section, digest, section
from htcondor_exporter.render.notes import by_topic
from htcondor_exporter.render.report import Report, WaitingJobs
from htcondor_exporter.text import printable

_PLAIN_WIDTH, _LEAST_WIDTH = 120, 40
_COLOURS = {"critical": "1;31", "warning": "1;33", "unknown": "1;35", "ok": "1;32"}
_COLOURS |= {"title": "1", "aside": "2", "command": "36"}
_PAINT = re.compile("\x1b\\[[0-9;]*m")
_EXAMPLE_EVIDENCE, _MOST_WAITS = 4, 6


def show_progress(text: str) -> None:
    """On one line, which an empty text clears."""
    if _is_smart(sys.stderr.isatty()):
        line = printable(text and f"{text}...")[: shutil.get_terminal_size().columns - 1]
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def severity_of(finding: WordedFinding) -> str:
    return finding.severity.upper() + (" (unconfirmed)" if finding.unconfirmed else "")


def _is_smart(is_terminal: bool) -> bool:
    return is_terminal and os.environ.get("TERM") != "dumb"


@dataclass(frozen=True)
class Screen:
    whole_lists: bool = False
    folding: bool = True
    width: int = _PLAIN_WIDTH
    terminal: bool = False

    @classmethod
    def of_stdout(cls, *, whole_lists: bool, folding: bool) -> "Screen":
        terminal = sys.stdout.isatty()
        width = max(_LEAST_WIDTH, shutil.get_terminal_size().columns) if terminal else _PLAIN_WIDTH
        return cls(whole_lists, folding, width, terminal)

    def render(self, report: Report, basis: str = "") -> str:
        return self.joined(self.lines(report, basis))

    def joined(self, lines: Iterable[str]) -> str:
        text = "\n".join(lines) + "\n"
        return text if self.terminal else text.replace("|", r"\x7c")  # Nagios takes what follows a bar for figures

    def height(self, lines: Sequence[str]) -> int:
        """How many rows they take. A terminal wraps a line that is too long."""
        if not self.terminal:
            return len(lines)
        return sum(math.ceil(len(_PAINT.sub("", line)) / self.width) or 1 for line in lines)

    def head(self, report: Report, basis: str) -> list[str]:
        label = f"HTCONDOR {report.verdict.upper()}" + (" (simulated)" if report.simulated else "")
        tally = f" ({report.tally})" if report.tally else ""
        verdict = f"{self.paint(label, report.verdict)}: {printable(report.headline)}{tally}"
        return [verdict, *self.prose(basis, "", "aside")]

    def lines(self, report: Report, basis: str) -> list[str]:
        lines = self.head(report, basis)
        blocks = digest(report.findings, folding=self.folding)
        for block in blocks:
            lines += ["", *(self._fold(block) if isinstance(block, Fold) else self._section(block))]
        if report.notes:
            lines += ["", *self._notes(report.notes)]
        if report.waiting:
            lines += ["", *self._waiting(report.waiting)]
        lines += self.caveats(report.gaps)
        if any(isinstance(block, Fold) or any(item.alike for item in block.items) for block in blocks):
            names = "" if self.whole_lists else "--names for whole host lists, or "
            lines.append(self.paint(f"Add {names}--all for every finding.", "aside"))
        return lines

    def render_machine(self, findings: Sequence[WordedFinding], notes: Sequence[WordedNote]) -> str:
        """One machine's findings and then its notes, each followed by an empty line."""
        lines: list[str] = []
        if findings:
            lines += [*self._section(section(findings)), ""]
        if notes:
            lines += [*self._notes(notes), ""]
        return "".join(f"{line}\n" for line in lines)

    def caveats(self, gaps: Sequence[Gap]) -> Iterator[str]:
        if gaps:
            yield from ("", self.paint("Caveats", "title"))
        for gap in gaps:
            yield from self.prose(gap.text, "  - ")

    def _notes(self, notes: Sequence[WordedNote]) -> Iterator[str]:
        yield self.paint("Notes, which raise no alert", "title")
        for alike in by_topic(notes).values():
            shown = alike[:1] if self.folding and len(alike) > MOST_UNFOLDED else alike
            for note in shown:
                yield from self.prose(note.summary, "  ")
                yield from self.details(note.evidence, note.next_steps)
            if others := len(alike) - len(shown):
                yield from self.prose(f"There are {others:,} more like it, which --all lists.", "    ")

    def _waiting(self, rows: Sequence[WaitingJobs]) -> Iterator[str]:
        yield self.paint(f"Why {count(sum(row.jobs for row in rows), 'idle job')} cannot start", "title")
        shown = rows[:_MOST_WAITS] if self.folding else rows
        for row in shown:
            oldest = f" The oldest, {row.example} of {row.schedd}, has waited {humanize(row.seconds)}."
            yield from self.prose(f"{row.jobs:,} {row.reason}: {row.why}{oldest if row.example else ''}", "  - ")
        if others := sum(row.jobs for row in rows[len(shown) :]):
            yield from self.prose(f"{others:,} for other reasons, which --all lists.", "  - ")

    def _section(self, section: Section) -> Iterator[str]:
        if section.first.machine:
            yield self._title(section.first, section.first.machine)
        for finding, alike, evidence, steps in section.items:
            if section.first.machine:
                more = f" (and {alike:,} more like it)" if alike else ""
                doubt = " (unconfirmed)" if finding.unconfirmed and not section.first.unconfirmed else ""
                yield from self.prose(f"{finding.alert}{doubt}: {finding.summary}{more}", "  ")
            else:
                yield self._title(finding, f"{finding.alert}: {finding.summary}")
            yield from self.details(evidence, steps)

    def _fold(self, fold: Fold) -> Iterator[str]:
        yield self._title(fold.first, f"{fold.first.alert}: {fold.extent}")
        for row in fold.rows:
            if row.cause:
                yield from self.prose(f"{row.cause[0].upper()}{row.cause[1:]} ({row.size:,})", "  ", "title")
            for label, names in row.names.items():
                lead = "    " + (f"{len(names):,} {label}: " if label else "")
                yield lead + printable(brief(names, None if self.whole_lists else self.width - len(lead)))
            if row.cause:
                yield from self.details((), [row.cure])
            else:
                yield from self.prose(f"For example, {row.example.summary}", "  ")
                yield from self.details(row.example.evidence[:_EXAMPLE_EVIDENCE], row.example.next_steps)
        if fold.first.cause:
            commands = [step for step in fold.first.next_steps if step.startswith("$ ")]
            yield from (f"  {self.paint(step, 'command')}" for step in commands[:1])

    def details(self, evidence: Iterable[str], steps: Iterable[str]) -> Iterator[str]:
        for line in evidence:
            yield from self.prose(line, "    - ")
        for step in steps:
            # A command is never wrapped, so that it can be pasted.
            yield from [f"    {self.paint(step, 'command')}"] if step.startswith("$ ") else self.prose(step, "    > ")

    def _title(self, finding: WordedFinding, text: str) -> str:
        return f"{self.paint(severity_of(finding), finding.severity)} {self.paint(text, 'title')}"

    def prose(self, text: str, lead: str, role: str = "") -> list[str]:
        """Wrapped only on a terminal: elsewhere a line is what `grep` finds."""
        lines = [lead + printable(text)] if text else []
        if self.terminal and lines:
            indent = " " * max(len(lead), 4 * bool(lead))
            wrapper = textwrap.TextWrapper(self.width, "", indent, break_long_words=False, break_on_hyphens=False)
            lines = wrapper.wrap(lines[0])
        return [self.paint(line, role) for line in lines]

    def paint(self, text: str, role: str) -> str:
        coloured = role and _is_smart(self.terminal) and not os.environ.get("NO_COLOR")
        return f"\x1b[{_COLOURS[role]}m{printable(text)}\x1b[0m" if coloured else printable(text)
