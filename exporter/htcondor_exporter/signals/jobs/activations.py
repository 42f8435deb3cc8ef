"""Claims that fail to activate: for each schedd exactly, and for each machine with the reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Reason
from htcondor_exporter.model.wording import VALUE, Wording, counted
from htcondor_exporter.signals.jobs.bursts import describe_bursts
from htcondor_exporter.signals.jobs.shadows import losing_shadows
from htcondor_exporter.signals.shared.alert import GRADED, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.runs import has_gaps, recent_runs
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

_SCHEDD = ("schedd",)
_ROUNDING_SECONDS = 3  # by which a job's last attempt may seem to end after its next began
_AT_ONCE_SECONDS = 5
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
UNREAD = Metric(
    "schedd_history_gap_seconds",
    "Time within recent_window whose epoch records rotated away before they were read.",
    _SCHEDD,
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


LEAST_FAILURES = Threshold("machine_activation_failures", 5, "A machine's failed or hanging activations that warn")
LEAST_ATTEMPTS = Threshold("activation_attempts", 20, "Fewest recent attempts on which a schedd is judged")
WARNING = Threshold("activation_failures_warning", 0.05, "Failed share of a schedd's attempts that warns")
CRITICAL = Threshold("activation_failures_critical", 0.25, "Failed share of a schedd's attempts that pages")

OF_A_SCHEDD = Alert(
    name="HTCondorActivationFailures",
    summary="An HTCondor schedd fails to start many of its jobs.",
    tile="Schedd's starts fail",
    when="Of at least `activation_attempts` activations in `recent_window`, a schedd fails"
    " `activation_failures_warning`; critical from `activation_failures_critical`",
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
    when="In `recent_window`, `machine_activation_failures` activations fail or hang on one machine",
    rank=54,
    subject=MACHINE,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD, HISTORY),
)

_TOO_SLOW = (
    "A burst means that the startd is too slow for so many starts at once. Spread them with JOB_START_COUNT and"
    " JOB_START_DELAY on the schedd, or raise SHADOW_TIMEOUT_MULTIPLIER. Read StartLog there for what holds it up."
)
REASONS: dict[Reason, tuple[str, str]] = {  # what each means, and its cure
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
        "Read StartLog there for the reason, mend that, and restart the startd.",
    ),
    "shutting_down": (
        "the startd was shutting down",
        "Read MasterLog there for who stopped it. Drain it first next time.",
    ),
    "unknown": (
        "the schedd did not record why",
        "Look for exit status 108 in the schedd's ShadowLog, and read StartLog on the machine at those times.",
    ),
}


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
    for name in histories.keys() & pool.recent.keys():
        yield UNREAD(round(sum(end - start for start, end in pool.recent[name].gaps)), name)
    if histories and (failures or not has_gaps(pool)):
        yield ALL_FAILURES(sum(reasons.total() for reasons in failures.values()))
    if pool.visible and pool.answers(SCHEDD):
        yield ALL_STALLED(stalled.total())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name in pool.answers(SCHEDD):
        recent = pool.recent[name].activations
        share = min(1, recent.failures / recent.attempts) if recent.attempts >= LEAST_ATTEMPTS(config) else 0
        if share >= min(WARNING(config), CRITICAL(config)):
            yield OF_A_SCHEDD(
                share,
                Wording(
                    f"{VALUE} of the activations of {name} fail",
                    key_evidence=[f"{recent.failures:,} of {count(recent.attempts, 'recent attempt')} failed"],
                    steps=[
                        command(
                            "condor_status", "-schedd", "-constraint", f"Name == {quoted(name)}", "-af:h", *_COUNTERS
                        ),
                        "Look for exit status 108 in its ShadowLog. If a few machines account for"
                        " them, start with those.",
                    ],
                ),
                severity="critical" if share >= CRITICAL(config) else "warning",
                schedd=name,
            )
    yield from _failing_machines(pool, config)


def _failing_machines(pool: Pool, config: Config) -> Iterator[Finding]:
    failures, stalled, window = _failures(pool), _stalled(pool), humanize(config.thresholds.recent_window)
    schedds = defaultdict(set)
    for schedd, run in recent_runs(pool) if failures else ():
        if run.outcome == "activation_failed":
            schedds[pool.machine_of(run.slot)].add(schedd)
    for claim in pool.claims.stalled:
        schedds[claim.machine].add(claim.schedd)
    totals = stalled + Counter({machine: reasons.total() for machine, reasons in failures.items()})
    bursts = describe_bursts(pool, [machine for machine, total in totals.items() if total >= LEAST_FAILURES(config)])
    for machine, total in sorted(totals.items()):
        reasons, hanging = failures.get(machine, Counter()), stalled[machine]
        if total >= LEAST_FAILURES(config):
            burst = [bursts[machine]] if machine in bursts else []
            [(commonest, _)] = (reasons + Counter[Reason]({"timed_out_or_refused": hanging})).most_common(1)
            meaning, cure = REASONS[commonest]
            evidence = [f"{n:,} failed in the last {window}: {REASONS[why][0]}" for why, n in reasons.most_common()]
            finding = ON_A_MACHINE(
                total,
                Wording(
                    f"{counted(total, 'activation')} failed or hang on {machine}",
                    key_evidence=[f"mostly, {meaning} ({commonest})", *burst],
                    steps=[show_slots(machine, "State", "Activity", "RecentDaemonCoreDutyCycle"), cure],
                ),
                shown_by=sorted(schedds[machine]),
                **on(pool, machine),
            )
            words = finding.facts.wording()
            yield replace(
                finding,
                facts=Wording(
                    words.headline,
                    words.steps,
                    (*evidence, *([f"{hanging:,} hanging now"] if hanging else []), *burst),
                    notification=words.lines,
                ),
            )


def _failures(pool: Pool) -> dict[str, Counter[Reason]]:
    failures: defaultdict[str, Counter[Reason]] = defaultdict(Counter)
    dying = losing_shadows(pool)  # their jobs find their slots still busy, through no fault of the machine
    for schedd, run in recent_runs(pool):
        if run.outcome == "activation_failed" and not (schedd in dying and run.seconds < _AT_ONCE_SECONDS):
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
