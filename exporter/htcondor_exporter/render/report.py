"""The verdict, the findings and the sources' health: what `check`, `/api/findings` and the status page all show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from htcondor_exporter import signals
from htcondor_exporter.amounts import count
from htcondor_exporter.bugs import Bug, Bugs, Part, contained
from htcondor_exporter.config import Config
from htcondor_exporter.findings.gaps import Gap, gaps_in
from htcondor_exporter.findings.metrics import measure_findings
from htcondor_exporter.findings.tracking import without_waiting
from htcondor_exporter.findings.verdict import Level, Verdict, verdict_of
from htcondor_exporter.findings.wording import WordedWhenRead, word_finding, word_notes
from htcondor_exporter.model.findings import Finding, Tracked, WordedNote
from htcondor_exporter.model.metrics import Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import WaitReason
from htcondor_exporter.render.digest import MOST_UNFOLDED
from htcondor_exporter.render.limit import limit_series
from htcondor_exporter.signals.shared.idle_jobs import current_analysis
from htcondor_exporter.sources.kinds import SCHEDD

_WAITING = Part("waiting_list", "cannot list why jobs wait")


class SourceReport(msgspec.Struct, frozen=True):
    kind: str
    name: str
    up: bool
    error: str | None


class WaitingJobs(msgspec.Struct, frozen=True):
    """Idle jobs that wait for the same thing, on any schedd."""

    reason: WaitReason
    jobs: int
    why: str
    advice: str
    example: str  # the oldest, as `12.0`; empty if none was read
    schedd: str  # of the example
    seconds: int  # that the example has waited


class Report(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Level
    headline: str  # the one thing that most needs saying
    tally: str  # such as "1 critical, 3 warnings"
    simulated: bool
    findings: WordedWhenRead
    notes: list[WordedNote]
    gaps: list[Gap]  # first those that could hide a fault
    sources: list[SourceReport]
    waiting: list[WaitingJobs]  # most first

    def json_pieces(self) -> Iterator[bytes]:
        """Its JSON, finding by finding. Of a sick pool, the whole is larger than all else that is held."""
        without_findings = msgspec.json.encode(self, enc_hook=lambda findings: [])
        before, opening, after = without_findings.partition(b'"findings":[')
        yield before + opening
        for index, finding in enumerate(self.findings):
            yield (b"," if index else b"") + msgspec.json.encode(finding)
        yield after


class CheckedPool(NamedTuple):
    """One look at a pool, live or saved."""

    pool: Pool
    config: Config  # as it was applied
    gaps: list[Gap]  # beyond those that the pool's state shows
    basis: str = ""  # what it rests on, where the reader cannot know
    bugs: Sequence[Bug] = ()  # that were met on the way


def report_on(
    pool: Pool,
    config: Config,
    gaps: Iterable[Gap] = (),
    *,
    tracked: Tracked | None = None,
    one_look: bool = False,
    bugs: Bugs = None,
) -> Report:
    """`tracked` is a serving exporter's; without it nothing waits. With `one_look`, unconfirmed findings count."""
    tracked = tracked or without_waiting(signals.find(pool, config, bugs), pool)
    found, notes = WordedWhenRead(tracked.findings, bugs), word_notes(tracked.notes, bugs)
    # One finding of each kind is worded now, so that a bug in its wording is among the gaps.
    for example in {type(finding.facts): finding for finding in tracked.findings}.values():
        found.word(example)
    waiting = []
    with contained(_WAITING, bugs):
        waiting = _waiting(pool)
    unseen = sorted([*gaps, *gaps_in(pool, config, bugs)], key=lambda gap: not gap.could_hide_faults)
    counting = [finding for finding in tracked.findings if one_look or not finding.unconfirmed]
    verdict = verdict_of(counting, unseen)
    return Report(
        verdict=verdict.level,
        headline=_headline(verdict, counting, pool, bugs),
        tally=_counts_in_words(counting, len(found) - len(counting), unseen),
        simulated=config.demo,
        findings=found,
        notes=notes,
        gaps=unseen,
        sources=[
            SourceReport(str(key.kind), key.name, source.up, source.error or None)
            for key, source in sorted(pool.sources.items())
        ],
        waiting=waiting,
    )


def served_samples(
    pool: Pool, report: Report, config: Config, tracked: Tracked = Tracked(), bugs: Bugs = None
) -> list[Sample]:
    """An alert that lingers is served as if its finding were still there."""
    findings = report.findings.unworded
    served = [finding for finding in findings if not finding.unconfirmed]
    served += [finding for finding, _ in tracked.lingering]
    samples = [*signals.measure(pool, config, bugs), *measure_findings(served, tracked, config)]
    return limit_series(samples, served, findings, config.series, bugs)


def _waiting(pool: Pool) -> list[WaitingJobs]:
    alike = defaultdict(list)
    analysis, unseen = current_analysis(pool), pool.down(SCHEDD)
    for wait in analysis.body.waits if analysis else ():
        if wait.schedd not in unseen:
            alike[wait.reason, wait.why, wait.advice].append(wait)
    rows = []
    for (reason, why, advice), waits in alike.items():
        oldest = min(waits, key=lambda wait: wait.since or pool.now)
        seconds = max(0, round(pool.now - (oldest.since or pool.now)))
        rows.append(
            WaitingJobs(reason, sum(wait.jobs for wait in waits), why, advice, oldest.example, oldest.schedd, seconds)
        )
    return sorted(rows, key=lambda row: -row.jobs)


def _headline(verdict: Verdict, findings: Sequence[Finding], pool: Pool, bugs: Bugs) -> str:
    if isinstance(verdict.reason, Gap):
        return verdict.reason.text
    if not isinstance(worst := verdict.reason, Finding):
        if pool.only_routes:
            return f"no fault found on {count(len(pool.answers(SCHEDD)), 'schedd')}, whose jobs are routed elsewhere"
        return f"no fault found on {count(len(pool.machines), 'machine')}"
    alike = (finding for finding in findings if finding.alert == worst.alert and finding.severity == worst.severity)
    machines = {finding.machine for finding in alike if finding.machine}
    headline = word_finding(worst, bugs).summary
    if len(machines) > MOST_UNFOLDED:
        headline = f"{signals.ALERT_NAMED[worst.alert].tile}: {count(len(machines), 'machine')}"
    return f"{headline}, unconfirmed" if worst.unconfirmed else headline


def _counts_in_words(findings: Sequence[Finding], unconfirmed: int, gaps: Sequence[Gap]) -> str:
    severities = Counter(finding.severity for finding in findings)
    parts = {
        f"{severities['critical']:,} critical": severities["critical"],
        count(severities["warning"], "warning"): severities["warning"],
        f"{unconfirmed:,} unconfirmed": unconfirmed,
        count(len(gaps), "caveat"): len(gaps),
    }
    return ", ".join(text for text, number in parts.items() if number)
