"""Machines that stay empty, while similar machines are full and jobs wait."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import Obstacle, PassedOver
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.causes import RESTART_PEACEFULLY
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.idle_jobs import is_unanalysed, passed_over
from htcondor_exporter.signals.shared.notes import Topic

UNUSED_FOR = Metric(
    "machine_unused_seconds",
    "How long the machine has had no work, while similar machines are full and jobs like theirs wait.",
    MACHINE,
)

LONGEST_EMPTY = Threshold(
    "unused", minutes(60), "Warn when a machine stays empty this long, while similar machines are full and jobs wait"
)

UNUSED = Alert(
    name="HTCondorMachineUnused",
    summary="An HTCondor machine gets no work, while similar machines are full and jobs wait.",
    tile="Gets no work",
    when="A machine has had no work for `unused`, while most similar machines are full and jobs like theirs wait",
    rank=42,
    subject=MACHINE,
    dashboard="htcondor-machine",
    is_hidden=is_unanalysed,
)
LEFT_EMPTY = Topic(
    name="machine_left_empty",
    when="A machine has had no work for `unused`, and the cause may be its policy, a limit or one user's requirements",
    runbook=UNUSED.name,
)

_OBSTACLES: tuple[Obstacle, ...] = ("misconfigured", "tiny_disk", "unwanted", "reserved", "rejected", "unexplained")
_MISSED_ANALYSES = 2  # the similar machines have room now and then, between two jobs

EmptyPeriods = dict[str, tuple[Moment, Moment]]  # when each machine was first and last found unused


class UnusedMachine(Facts, frozen=True):
    machine: str
    obstacle: Obstacle
    why: str
    jobs: int
    seconds: float

    def wording(self) -> Wording:
        match self.obstacle:
            case "rejected":
                why = "the waiting jobs match it, and the negotiator finds no match for them"
                cure = "Check NEGOTIATOR_SLOT_CONSTRAINT, and ALLOW_DAEMON on the machine."
            case "unexplained":
                why = "the waiting jobs match it, so a limit may be holding them back"
                cure = "Look for a limit on their user with condor_qusers, or a quota with condor_userprio."
            case "tiny_disk":
                why = self.why
                cure = f"Free or mount its EXECUTE disk, which a startd measures as it starts. {RESTART_PEACEFULLY}"
            case _:
                why = self.why
                cure = "Compare that attribute with a similar machine's, and mend it unless it differs on purpose."
        empty = f"has been empty for {humanize(self.seconds)}" if self.seconds else "is empty"
        return Wording(
            f"{self.machine} gets no work, while similar machines are full",
            evidence=[f"it {empty}, with {count(self.jobs, 'job')} waiting"],
            key_evidence=[why],
            steps=[command("htcondor-exporter", "why", self.machine), cure],
        )


def _remember(before: EmptyPeriods, pool: Pool, config: Config) -> EmptyPeriods:
    lapse = _MISSED_ANALYSES * max(config.waiting.interval, config.poll.interval) + config.poll.interval
    periods = {machine: (first, last) for machine, (first, last) in before.items() if pool.now - last <= lapse}
    for machine in _empty_machines(pool):
        periods[machine] = periods[machine][0] if machine in periods else pool.now, pool.now
    return {machine: period for machine, period in periods.items() if not _is_at_work(machine, pool)}


EMPTY_PERIODS = Remembered("unused", EmptyPeriods, _remember)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, (first, last) in EMPTY_PERIODS(pool).items():
        yield UNUSED_FOR(round(last - first), machine, pool.group_of(machine))


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    empty = _empty_machines(pool)
    for machine, (first, _) in EMPTY_PERIODS(pool).items():
        if passed := empty.get(machine):
            facts = UnusedMachine(machine, passed.obstacle, passed.why, passed.jobs.count, pool.now - first)
            # A disk's size stays as advertised, so it has kept the jobs away for as long as they have waited.
            since = min(first, passed.jobs.since) if passed.obstacle == "tiny_disk" else first
            is_young = pool.now - since < LONGEST_EMPTY(config)
            if _is_fault(passed) and (passed.why or not is_young):  # with no clause to blame, only time shows a fault
                yield UNUSED(
                    facts.jobs, facts, shown_by=[passed.jobs.schedd], unconfirmed=is_young, **on(pool, machine)
                )
            elif not is_young:
                yield LEFT_EMPTY(facts, **on(pool, machine))


def _empty_machines(pool: Pool) -> dict[str, PassedOver]:
    """One obstacle for each empty machine. If it has several, one that is a fault is preferred."""
    return {passed.machine: passed for passed in sorted(passed_over(pool, *_OBSTACLES), key=_is_fault)}


def _is_fault(passed: PassedOver) -> bool:
    if passed.obstacle == "unwanted":
        return passed.jobs.are_of_several_users
    return passed.obstacle in ("misconfigured", "tiny_disk", "rejected")


def _is_at_work(name: str, pool: Pool) -> bool:
    return name in pool.machines and any(startd.has_claims for startd in pool.machines[name].startds)
