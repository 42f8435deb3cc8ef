"""Claims that fail to activate: for each schedd exactly, and for each machine with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Reason
from htcondor_exporter.signals.advice import REASONS, about_machine, command, count, quoted, show_slots
from htcondor_exporter.signals.runs import recent_runs
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

_SCHEDD = ("schedd",)
_ROUNDING_SECONDS = 3  # by which a job's last attempt may seem to end after its next began
_COUNTERS = ("RecentShadowsStarted", "RecentJobsNotStarted")

ATTEMPTS = Metric(
    "schedd_activations_total", "Attempts to activate a claim (ShadowsStarted + ShadowsRecycled).", _SCHEDD
)
FAILURES = Metric("schedd_activation_failures_total", "Those that failed (JobsNotStarted).", _SCHEDD)
RECENT_ATTEMPTS = Metric("schedd_recent_activations", "Attempts within recent_window.", _SCHEDD)
RECENT_FAILURES = Metric("schedd_recent_activation_failures", "Failures in that time.", _SCHEDD)
METHOD = Metric(
    "schedd_activation_method_info",
    "Where failures are traced to machines: epoch_history is exact, queue gives lower bounds.",
    (*_SCHEDD, "method"),
)
MACHINE_FAILURES = Metric(
    "machine_recent_activation_failures",
    "Failed activations within recent_window (VacateReasonCode); only above 0.",
    (*MACHINE, "reason"),
)
STALLED = Metric(
    "machine_stalled_activations",
    "Shadows that have waited beyond activation_stall for an idle claim; only above 0.",
    MACHINE,
)
ALL_FAILURES = Metric("recent_activation_failures", "Failed activations traced to machines, in the whole pool.")
ALL_STALLED = Metric("stalled_activations", "Activations hanging now, in the whole pool.")

_CURE = (
    "A burst means that the startd is too slow for so many starts at once: spread them with JOB_START_COUNT and"
    " JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER. Read StartLog there for what holds it up."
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
        yield from (MACHINE_FAILURES(n, machine, pool.group_of(machine), reason) for reason, n in reasons.items())
    yield from (STALLED(number, machine, pool.group_of(machine)) for machine, number in stalled.items())
    if histories:
        yield ALL_FAILURES(sum(reasons.total() for reasons in failures.values()))
    if pool.visible and pool.answers(SCHEDD):
        yield ALL_STALLED(stalled.total())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    thresholds = config.thresholds
    window = humanize(thresholds.recent_window)
    for name in pool.answers(SCHEDD):
        recent = pool.recent[name].activations
        share = recent.failures / recent.attempts if recent.attempts >= thresholds.activation_attempts else 0
        if share >= min(thresholds.activation_failures_warning, thresholds.activation_failures_critical):
            yield Finding(
                "HTCondorActivationFailures",
                "critical" if share >= thresholds.activation_failures_critical else "warning",
                f"{min(share, 1):.0%} of the activations of {name} fail",
                (f"{recent.failures:,} of {count(recent.attempts, 'recent attempt')} failed",),
                (
                    command("condor_status", "-schedd", "-constraint", f"Name == {quoted(name)}", "-af:h", *_COUNTERS),
                    "Look for exit status 108 in its ShadowLog. If a few machines account for them, start with those.",
                ),
                schedd=name,
            )
    failures, stalled = _failures(pool), _stalled(pool)
    for machine in sorted({*failures, *stalled}):
        reasons = failures.get(machine, Counter())
        if (total := reasons.total() + stalled[machine]) >= thresholds.machine_activation_failures:
            evidence = [f"{n:,} failed in the last {window}: {REASONS[reason]}" for reason, n in reasons.most_common()]
            yield about_machine(
                pool,
                machine,
                "HTCondorMachineActivationFailures",
                f"{count(total, 'activation')} failed or hang on {machine}",
                evidence + ([f"{stalled[machine]:,} hanging now"] if stalled[machine] else []),
                [show_slots(machine, "State", "Activity", "RecentDaemonCoreDutyCycle"), _CURE],
            )


def _failures(pool: Pool) -> dict[str, Counter[Reason]]:
    failures: defaultdict[str, Counter[Reason]] = defaultdict(Counter)
    for _, run in recent_runs(pool):
        if run.outcome == "activation_failed":
            failures[pool.machine_of(run.slot)][run.reason] += 1
    return failures


def _stalled(pool: Pool) -> Counter[str]:
    """A shadow records its timeout, and then hangs on for over a minute. From then on it counts as failed only."""
    if not pool.claims.stalled:
        return Counter()
    failed = sorted((r.ended, s, r.cluster, r.proc) for s, r in recent_runs(pool) if r.outcome == "activation_failed")
    latest = {(schedd, cluster, proc): ended for ended, schedd, cluster, proc in failed}
    return Counter(
        claim.machine
        for claim in pool.claims.stalled
        if latest.get((claim.schedd, claim.job.cluster, claim.job.proc), 0) < claim.job.born + _ROUNDING_SECONDS
    )
