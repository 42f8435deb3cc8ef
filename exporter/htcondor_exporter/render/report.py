"""The verdict, the findings and the sources' health: what `check`, `/api/findings` and the status page all show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.findings.folding import Folds
from htcondor_exporter.findings.metrics import measure_findings, series_of
from htcondor_exporter.model.findings import Finding, Tracked
from htcondor_exporter.model.metrics import Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import Waiting, WaitReason
from htcondor_exporter.render.digest import MOST_UNFOLDED
from htcondor_exporter.render.gaps import Gap, gaps_in
from htcondor_exporter.render.limit import limit_series
from htcondor_exporter.signals.advice import count
from htcondor_exporter.signals.waiting import analysis_of

Verdict = Literal["ok", "warning", "critical", "unknown"]

_ABOUT_BLINDNESS = ("HTCondorCollectorUnreachable", "HTCondorDataStale")  # critical, yet they say nothing of the pool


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
    verdict: Verdict
    headline: str  # the one thing that most needs saying
    tally: str
    simulated: bool
    findings: list[Finding]
    gaps: list[Gap]  # the blinding ones first
    sources: list[SourceReport]
    waiting: list[WaitingJobs]  # most first


class Look(NamedTuple):
    """One look at a pool, live or saved."""

    pool: Pool
    config: Config  # as it was applied
    gaps: list[Gap]  # beyond those that the pool's state shows
    basis: str = ""  # what it rests on, where the reader cannot know


def report_on(
    pool: Pool,
    config: Config,
    gaps: Iterable[Gap] = (),
    *,
    findings: Sequence[Finding] | None = None,
    one_look: bool = False,
) -> Report:
    """`findings` are a serving exporter's tracked ones; else nothing waits. With `one_look`, unconfirmed ones count."""
    if findings is None:
        young = (replace(f, unconfirmed=True, pending=False) if f.pending else f for f in signals.find(pool, config))
        findings = signals.worst_first(young)
        findings = list(map(Folds(findings).apply, findings))
    found = list(findings)
    unseen = sorted([*gaps, *gaps_in(pool, config)], key=lambda gap: not gap.blinding)
    counting = [finding for finding in found if one_look or not finding.unconfirmed]
    verdict, lead = _verdict(counting, unseen, pool)
    return Report(
        verdict=verdict,
        headline=lead,
        tally=_tally(counting, len(found) - len(counting), unseen),
        simulated=config.demo,
        findings=found,
        gaps=unseen,
        sources=[
            SourceReport(str(key.kind), key.name, source.up, source.error or None)
            for key, source in sorted(pool.sources.items())
        ],
        waiting=_waiting(pool),
    )


def served_samples(pool: Pool, report: Report, config: Config, tracked: Tracked = Tracked()) -> list[Sample]:
    samples = [*signals.measure(pool, config), *measure_findings(report.findings, tracked, config)]
    return limit_series(samples, series_of(report.findings, tracked), report.findings, config.series)


def _waiting(pool: Pool) -> list[WaitingJobs]:
    alike = defaultdict(list)
    for wait in (analysis_of(pool) or Waiting()).waits:
        alike[wait.reason, wait.why, wait.advice].append(wait)
    rows = []
    for (reason, why, advice), waits in alike.items():
        oldest = min(waits, key=lambda wait: wait.since or pool.now)
        seconds = max(0, round(pool.now - (oldest.since or pool.now)))
        rows.append(
            WaitingJobs(reason, sum(w.jobs for w in waits), why, advice, oldest.example, oldest.schedd, seconds)
        )
    return sorted(rows, key=lambda row: -row.jobs)


def _verdict(findings: Sequence[Finding], gaps: Sequence[Gap], pool: Pool) -> tuple[Verdict, str]:
    critical = [f for f in findings if f.severity == "critical" and f.alert not in _ABOUT_BLINDNESS]
    critical = [finding for finding in critical if not finding.as_last_seen] or (
        [] if gaps and gaps[0].blinding else critical
    )
    if not critical and gaps and gaps[0].blinding:
        return "unknown", gaps[0].text
    if not findings:
        return "ok", f"no fault found on {count(len(pool.machines), 'machine')}"
    worst = (critical or findings)[0]
    alike = {f.machine for f in findings if (f.alert, f.severity) == (worst.alert, worst.severity) and f.machine}
    extent = (
        f"{signals.ALERT_NAMED[worst.alert].tile}: {count(len(alike), 'machine')}" if len(alike) > MOST_UNFOLDED else ""
    )
    return worst.severity, (extent or worst.summary) + (", unconfirmed" if worst.unconfirmed else "")


def _tally(findings: Sequence[Finding], unconfirmed: int, gaps: Sequence[Gap]) -> str:
    severities = Counter(finding.severity for finding in findings)
    parts = {
        f"{severities['critical']:,} critical": severities["critical"],
        count(severities["warning"], "warning"): severities["warning"],
        f"{unconfirmed:,} unconfirmed": unconfirmed,
        count(len(gaps), "caveat"): len(gaps),
    }
    return ", ".join(text for text, number in parts.items() if number)
