"""Claims that fail to activate: for each schedd exactly, and for each machine with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Note, Severity
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Reason
from htcondor_exporter.model.wording import VALUE, Facts, Wording, counted
from htcondor_exporter.signals.jobs.bursts import Burst, failing_bursts
from htcondor_exporter.signals.shared.alert import GRADED, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.signals.shared.runs import has_gaps, recent_runs
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

_SCHEDD = ("schedd",)
_ROUNDING_SECONDS = 3  # a job's last attempt may seem to end this long after its next began
_COUNTERS = ("RecentShadowsStarted", "RecentJobsNotStarted")

ATTEMPTS = Metric(
    "schedd_activations_total", "Attempts to activate a claim (ShadowsStarted + ShadowsRecycled).", _SCHEDD
)
FAILURES = Metric("schedd_activation_failures_total", "Failed attempts to activate a claim (JobsNotStarted).", _SCHEDD)
RECENT_ATTEMPTS = Metric("schedd_recent_activations", "Attempts to activate a claim within recent_window.", _SCHEDD)
RECENT_FAILURES = Metric(
    "schedd_recent_activation_failures", "Failed attempts to activate a claim within recent_window.", _SCHEDD
)
METHOD = Metric(
    "schedd_activation_method_info",
    "How failed activations are traced to machines: epoch_history is exact, and queue gives lower bounds.",
    (*_SCHEDD, "method"),
)
UNREAD = Metric(
    "schedd_history_gap_seconds",
    "Time within recent_window whose epoch records rotated away before they were read.",
    _SCHEDD,
)
MACHINE_FAILURES = Metric(
    "machine_recent_activation_failures",
    "Failed activations within recent_window (VacateReasonCode), except refusals on a reused claim; only above 0.",
    (*MACHINE, "reason"),
)
STALLED = Metric(
    "machine_stalled_activations",
    "Shadows that have waited beyond activation_stall for an idle claim; only above 0.",
    MACHINE,
)
ALL_FAILURES = Metric("recent_activation_failures", "Failed activations traced to machines, in the whole pool.")
ALL_STALLED = Metric("stalled_activations", "Activations hanging now, in the whole pool.")


LEAST_FAILURES = Threshold(
    "machine_activation_failures", 5, "Warn when this many recent activations fail or hang on one machine"
)
LEAST_ATTEMPTS = Threshold(
    "activation_attempts", 20, "Judge a schedd's activations only if it has recently attempted this many"
)
LEAST_SCHEDD_FAILURES = Threshold(
    "activation_failures_least", 5, "Alert on a schedd only if this many of its recent activations failed"
)
WARNING = Threshold("activation_failures_warning", 0.05, "Warn when this share of a schedd's recent activations fails")
CRITICAL = Threshold(
    "activation_failures_critical", 0.25, "It is critical when this share of a schedd's recent activations fails"
)

OF_A_SCHEDD = Alert(
    name="HTCondorActivationFailures",
    summary="An HTCondor schedd fails to start many of its jobs.",
    tile="Schedd's starts fail",
    when="Within `recent_window`, `activation_failures_warning` of a schedd's attempts to start a job have failed. It"
    " is critical from `activation_failures_critical`. There must be at least `activation_attempts` attempts and"
    " `activation_failures_least` failures",
    rank=76,
    subject=_SCHEDD,
    severities=GRADED,
    unit="ratio",
    needs_pool=False,
    rests_on=(SCHEDD,),
    needs_queries=(LesserQuery.SCHEDD_STATISTICS,),
)
ON_A_MACHINE = Alert(
    name="HTCondorMachineActivationFailures",
    summary="Claims fail to activate on an HTCondor machine.",
    tile="Activations fail",
    when="Within `recent_window`, `machine_activation_failures` attempts to start a job on one machine were refused,"
    " timed out or still hang",
    rank=54,
    subject=MACHINE,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD, HISTORY),
)
REFUSED = Topic(
    name="reused_claims_refused",
    when="Startds refuse many of a schedd's attempts to start a job, but mostly just after another job has ended on"
    " the same claim, which does no harm",
    runbook=OF_A_SCHEDD.name,
)

_TOO_SLOW = (
    "A burst means that the startd is too slow for so many starts at once. Spread them with JOB_START_COUNT and"
    " JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER. Read StartLog there for what holds it up."
)
_REASONS: dict[Reason, tuple[str, str]] = {  # what each means, and its cure
    "timed_out_or_refused": ("the startd did not answer in time, or refused without a reason", _TOO_SLOW),
    "requirements": (
        "the job no longer matched the slot",
        "Look in START for what changes between the match and the start, such as free disk or load.",
    ),
    "claim_gone": (
        "the claim had ended, or the startd did not know it",
        "Read StartLog there for what ends its claims: a restart, a drain, CLAIM_WORKLIFE or a lease that ran out.",
    ),
    "slot_busy": (
        "the slot was not ready for another job",
        "Read StarterLog there for why the job before is slow to clean up.",
    ),
    "broken": (
        "the slot is broken or unhealthy",
        "Read StartLog there for the reason, and mend that. Then restart it with condor_restart -peaceful -startd.",
    ),
    "shutting_down": (
        "the startd was shutting down",
        "Read MasterLog there for who stopped it. Next time use condor_off -peaceful.",
    ),
    "unknown": (
        "the schedd did not record why",
        "Look for exit status 108 in the schedd's ShadowLog, and read StartLog on the machine at those times.",
    ),
}


class FailingSchedd(Facts, frozen=True):
    schedd: str
    failures: int
    attempts: int

    def wording(self) -> Wording:
        return Wording(
            f"{VALUE} of the activations of {self.schedd} fail",
            key_evidence=[f"{self.failures:,} of {count(self.attempts, 'recent attempt')} failed"],
            steps=[
                command(
                    "condor_status", "-schedd", "-constraint", f"Name == {quoted(self.schedd)}", "-af:h", *_COUNTERS
                ),
                "Look for exit status 108 in its ShadowLog. If a few machines account for them, start with those.",
            ],
        )


class RefusedActivations(Facts, frozen=True):
    schedd: str
    failures: int
    attempts: int

    def wording(self) -> Wording:
        return Wording(
            f"{self.failures:,} of {count(self.attempts, 'recent activation')} of {self.schedd} were refused",
            evidence=[
                "a startd refuses a job when its claim has just ended or is still busy; the job is matched again"
            ],
            steps=["If its jobs are very short, a longer CLAIM_WORKLIFE saves those matches."],
        )


class FailingMachine(Facts, frozen=True):
    machine: str
    window: float
    failures: tuple[tuple[Reason, int], ...]  # the commonest first
    hanging: int
    burst: Burst | None

    def wording(self) -> Wording:
        reasons = Counter(dict(self.failures)) + Counter[Reason]({"timed_out_or_refused": self.hanging})
        [(commonest, _)] = reasons.most_common(1)
        meaning, cure = _REASONS[commonest]
        burst = [self.burst.in_words()] if self.burst else []
        return Wording(
            f"{counted(reasons.total(), 'activation')} failed or hang on {self.machine}",
            evidence=[
                *(f"{number:,} failed in the last {humanize(self.window)} ({why})" for why, number in self.failures),
                *([f"{self.hanging:,} hanging now"] if self.hanging else []),
            ],
            key_evidence=[f"mostly, {meaning}", *burst],
            steps=[show_slots(self.machine, "State", "Activity", "RecentDaemonCoreDutyCycle"), cure],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, queue in pool.answers(SCHEDD).items():
        if queue.total:
            recent = pool.recent[name].activations
            yield ATTEMPTS(queue.total.attempts, name)
            yield FAILURES(queue.total.failures, name)
            yield RECENT_ATTEMPTS(recent.attempts, name)
            yield RECENT_FAILURES(recent.failures, name)
    histories, failures, stalled = pool.answers(HISTORY), _failures(pool), _stalled(pool)
    yield from (METHOD(1, name, history.method) for name, history in histories.items())
    for machine, reasons in failures.items():
        for reason, number in reasons.items():
            yield MACHINE_FAILURES(number, machine, pool.group_of(machine), reason)
    yield from (STALLED(number, machine, pool.group_of(machine)) for machine, number in stalled.items())
    for name in histories.keys() & pool.recent.keys():
        yield UNREAD(round(sum(end - start for start, end in pool.recent[name].gaps)), name)
    if histories and (failures or not has_gaps(pool)):
        yield ALL_FAILURES(sum(reasons.total() for reasons in failures.values()))
    if pool.visible and pool.answers(SCHEDD):
        yield ALL_STALLED(stalled.total())


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    yield from _failing_schedds(pool, config)
    yield from _failing_machines(pool, config)


def _failing_schedds(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    least_share = min(WARNING(config), CRITICAL(config))
    for name in pool.answers(SCHEDD):
        counters = pool.recent[name].activations
        if counters.attempts < LEAST_ATTEMPTS(config):
            continue
        failures = min(counters.attempts, _confirmed_failures(pool, name, LEAST_SCHEDD_FAILURES(config)))
        least = max(LEAST_SCHEDD_FAILURES(config), round(least_share * counters.attempts, 6))
        if failures >= least:
            share = failures / counters.attempts
            severity: Severity = "critical" if share >= CRITICAL(config) else "warning"
            yield OF_A_SCHEDD(share, FailingSchedd(name, failures, counters.attempts), severity=severity, schedd=name)
        elif counters.failures >= least and any(run.reused_claim for run in pool.recent[name].runs):
            yield REFUSED(RefusedActivations(name, counters.failures, counters.attempts), schedd=name)


def _confirmed_failures(pool: Pool, schedd: str, least: int) -> int:
    """The schedd's recent failures, less the refusals on reused claims, which cost nothing but a new match."""
    recent, history = pool.recent[schedd], pool.answers(HISTORY).get(schedd)
    counted_by_schedd = recent.activations.failures
    ordinary = sum(run.reused_claim for run in recent.runs)
    failed = sum(run.is_failed_activation or run.reason == "not_prepared" for run in recent.runs)
    if history and history.method == "epoch_history" and not recent.gaps:
        # The counters may be a poll ahead of the records, so the records must show enough failures by themselves.
        return counted_by_schedd - ordinary if failed >= least else 0
    # Only some of the runs are known, so they stand for the rest.
    return counted_by_schedd * failed // (failed + ordinary) if failed or ordinary else counted_by_schedd


def _failing_machines(pool: Pool, config: Config) -> Iterator[Finding]:
    failures, stalled = _failures(pool), _stalled(pool)
    totals = stalled + Counter({machine: reasons.total() for machine, reasons in failures.items()})
    machines = sorted(machine for machine, total in totals.items() if total >= LEAST_FAILURES(config))
    if not machines:
        return
    witnesses = defaultdict(set)
    for schedd, run in recent_runs(pool):
        if run.is_failed_activation:
            witnesses[pool.machine_of(run.slot)].add(schedd)
    for claim in pool.claims.stalled:
        witnesses[claim.machine].add(claim.schedd)
    bursts = failing_bursts(pool, machines)
    for machine in machines:
        reasons = tuple(failures.get(machine, Counter()).most_common())
        facts = FailingMachine(machine, config.thresholds.recent_window, reasons, stalled[machine], bursts.get(machine))
        yield ON_A_MACHINE(totals[machine], facts, shown_by=sorted(witnesses[machine]), **on(pool, machine))


def _failures(pool: Pool) -> dict[str, Counter[Reason]]:
    failures: defaultdict[str, Counter[Reason]] = defaultdict(Counter)
    for _, run in recent_runs(pool):
        if run.is_failed_activation:
            failures[pool.machine_of(run.slot)][run.reason] += 1
    return failures


def _stalled(pool: Pool) -> Counter[str]:
    """The hanging activations on each machine.

    A shadow records its timeout, and then hangs on for over a minute. Once recorded, it counts as failed, not hanging.
    """
    if not pool.claims.stalled:
        return Counter()
    runs = ((schedd, run) for schedd, run in recent_runs(pool) if run.outcome == "activation_failed")
    failed = sorted((run.ended, schedd, run.cluster, run.proc) for schedd, run in runs)
    latest = {(schedd, cluster, proc): ended for ended, schedd, cluster, proc in failed}
    return Counter(
        claim.machine
        for claim in pool.claims.stalled
        if latest.get((claim.schedd, claim.job.cluster, claim.job.proc), 0) < claim.job.born + _ROUNDING_SECONDS
    )
