"""A report that fits a screen: with its evidence where there is room for that, and else as a summary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from htcondor_exporter.amounts import count
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.render.digest import MOST_UNFOLDED, Fold, by_kind, fold_of
from htcondor_exporter.render.notes import by_topic
from htcondor_exporter.render.report import Report
from htcondor_exporter.render.terminal import Screen, severity_of
from htcondor_exporter.text import printable

HEIGHT = 42

_MOST_CURES = 2  # of one kind of finding
_THE_REST = "This is a summary. Add --names for evidence, cures and whole host lists, or --all for every finding."

Kind = Sequence[WordedFinding]


def on_one_screen(screen: Screen, report: Report, basis: str = "") -> str:
    lines = screen.lines(report, basis)
    return screen.joined(lines if screen.height(lines) <= HEIGHT else _summary(screen, report, basis))


def _summary(screen: Screen, report: Report, basis: str) -> list[str]:
    head, tail = screen.head(report, basis), [*_in_brief(screen, report), *screen.prose(_THE_REST, "", "aside")]
    for findings in _ever_shorter(screen, by_kind(report.findings)):
        lines = [*head, "", *findings, "", *tail] if findings else [*head, "", *tail]
        if screen.height(lines) <= HEIGHT:
            break
    return lines


def _ever_shorter(screen: Screen, kinds: Sequence[Kind]) -> Iterator[list[str]]:
    """Ways to list the findings. The warnings give up their lines and then their names before a critical its cure."""
    kinds = sorted(kinds, key=lambda kind: (kind[0].severity != "critical", kind[0].unconfirmed))
    entries = [list(_entry(screen, kind)) for kind in kinds]
    criticals = sum(kind[0].severity == "critical" for kind in kinds)

    def listed(shown: int, named: int) -> list[str]:
        return [*chain(*entries[:shown]), *_only_named(screen, kinds[shown:named]), *_only_counted(kinds[named:])]

    yield from (listed(shown, len(kinds)) for shown in range(len(kinds), criticals, -1))
    yield from (listed(criticals, named) for named in range(len(kinds), criticals, -1))
    yield from (listed(shown, criticals) for shown in range(criticals, -1, -1))


def _entry(screen: Screen, kind: Kind) -> Iterator[str]:
    """One line, and under a critical the cure."""
    first, fold = kind[0], fold_of(kind)
    lead = f"{severity_of(first)} {first.alert}: "
    names = [name for row in fold.rows for names in row.names.values() for name in names]
    room = screen.width - len(lead)
    if len(names) > 1:
        text = f"{fold.extent}: {brief(names, room - len(fold.extent) - 2)}"
    elif first.severity == "critical":
        text = first.summary + _more_like_it(kind)
    else:
        text = _summary_of_one(kind, names[0], room)
    yield f"{screen.paint(severity_of(first), first.severity)} {screen.paint(first.alert, 'title')}: {printable(text)}"
    if first.severity == "critical":
        yield from _cures(screen, fold) if len(names) > 1 else screen.details((), first.next_steps)


def _summary_of_one(kind: Kind, subject: str, room: int) -> str:
    """Of findings about one subject. If its name would be cut off, the name alone says more."""
    summary, more = kind[0].summary, _more_like_it(kind)
    clipped = _clipped(summary, room - len(more))
    return (subject if subject in summary and subject not in clipped else clipped) + more


def _more_like_it(kind: Kind) -> str:
    return f" (and {len(kind) - 1:,} more)" if len(kind) > 1 else ""


def _cures(screen: Screen, fold: Fold) -> Iterator[str]:
    for row in fold.rows[:_MOST_CURES]:
        yield from screen.prose(f"For example, {row.example.summary}", "  ")
        yield from screen.details((), row.example.next_steps)
    if others := sum(row.size for row in fold.rows[_MOST_CURES:]):
        yield from screen.prose(f"The cure is different for {others:,} of them.", "  ")


def _only_named(screen: Screen, kinds: Sequence[Kind]) -> Iterator[str]:
    by_severity = defaultdict(list)
    for kind in kinds:
        by_severity[severity_of(kind[0])].append(kind[0].alert + (f" ({len(kind):,})" if len(kind) > 1 else ""))
    for severity, alerts in by_severity.items():
        yield from screen.prose(f"{severity}: {', '.join(alerts)}", "Also ")


def _only_counted(warnings: Sequence[Kind]) -> Iterator[str]:
    if warnings:
        yield f"And {count(sum(map(len, warnings)), 'more warning')}, of {count(len(warnings), 'kind')}."


def _in_brief(screen: Screen, report: Report) -> Iterator[str]:
    """The notes, the idle jobs and the caveats."""
    if report.notes:
        topics = ", ".join(topic.replace("_", " ") for topic in by_topic(report.notes))
        yield from _two_rows(screen, f"{count(len(report.notes), 'note')}: {topics}")
    if report.waiting:
        jobs: defaultdict[str, int] = defaultdict(int)
        for row in report.waiting:
            jobs[row.reason] += row.jobs
        reasons = ", ".join(f"{jobs[reason]:,} {reason}" for reason in sorted(jobs, key=lambda reason: -jobs[reason]))
        yield from _two_rows(screen, f"{count(sum(jobs.values()), 'idle job')} cannot start: {reasons}")
    for gap in report.gaps[:MOST_UNFOLDED]:
        yield from _two_rows(screen, f"Caveat: {gap.text}")
    if others := len(report.gaps[MOST_UNFOLDED:]):
        yield f"And {count(others, 'more caveat')}."


def _two_rows(screen: Screen, text: str) -> list[str]:
    return screen.prose(_clipped(text, 2 * screen.width - 10), "")


def _clipped(text: str, width: int) -> str:
    """Cut between words, and marked as cut."""
    text = printable(text)
    return text if len(text) <= width else text[: max(0, width - 3)].rpartition(" ")[0].rstrip(",:;") + "..."
