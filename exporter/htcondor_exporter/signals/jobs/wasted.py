"""The runs that were thrown away, and the CPU time that they cost."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Waste
from htcondor_exporter.signals.machines.outages import FLAPPING_WINDOW
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.signals.shared.runs import recent_runs
from htcondor_exporter.sources.kinds import SCHEDD

WASTED = Metric(
    "wasted_cpu_seconds_total", "Job time thrown away by evictions, disconnects and crashes.", ("schedd", "reason")
)


class LostRun(NamedTuple):
    began: Moment
    ended: Moment
    schedd: str
    job: tuple[int, int]
    attempt: int
    machine: str
    reason: Waste
    cpu_seconds: float
    owner: int

    @property
    def identity(self) -> tuple[str, tuple[int, int], float]:
        """What tells runs apart. If a run died with its shadow, its attempt may be unknown, and its end is used."""
        return self.schedd, self.job, self.attempt or self.ended


class Wastage(msgspec.Struct, frozen=True):
    runs: tuple[LostRun, ...] = msgspec.field(default=(), name="setbacks")
    # When a job last ended by itself, on each machine that has lost a run.
    last_exit: dict[str, Moment] = msgspec.field(default={}, name="ended_well")
    totals: dict[str, dict[Waste, float]] = {}  # CPU seconds by schedd


def _step_drained(before: Wastage, pool: Pool, config: Config) -> Wastage:
    drained = (run for run in _uncounted_runs(pool) if run.reason == "drained")
    return _step(before, drained, pool, config)


def _step_others(before: Wastage, pool: Pool, config: Config) -> Wastage:
    others = (run for run in _uncounted_runs(pool) if run.reason != "drained")
    return _step(before, others, pool, config)


# 0.2.0 drops a whole memory that holds a reason which it does not know, so drained runs have one of their own.
DRAINED = Remembered("drained", Wastage, _step_drained)
WASTAGE = Remembered("wastage", Wastage, _step_others)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for schedd, seconds in wasted_cpu_seconds(pool).items():
        yield from (WASTED(round(seconds.get(reason, 0), 3), schedd, reason) for reason in get_args(Waste))


def wasted_cpu_seconds(pool: Pool) -> dict[str, dict[Waste, float]]:
    """By schedd and reason."""
    drained = DRAINED(pool).totals
    return {schedd: totals | drained.get(schedd, {}) for schedd, totals in WASTAGE(pool).totals.items()}


def _step(before: Wastage, uncounted: Iterable[LostRun], pool: Pool, config: Config) -> Wastage:
    new = list(uncounted)
    totals = {schedd: dict(before.totals.get(schedd, {})) for schedd in pool.sources_of(SCHEDD) or before.totals}
    for lost in new:
        totals[lost.schedd][lost.reason] = totals[lost.schedd].get(lost.reason, 0) + lost.cpu_seconds
    oldest = pool.now - max(FLAPPING_WINDOW(config), config.thresholds.recent_window)
    runs = tuple(lost for lost in (*before.runs, *new) if lost.ended > oldest)
    last_exit = {lost.machine: before.last_exit.get(lost.machine, 0.0) for lost in runs}
    for _, run in recent_runs(pool) if runs else ():
        has_exited = run.outcome in ("finished", "errored") and not run.waste
        if has_exited and (machine := pool.machine_of(run.slot)) in last_exit:
            last_exit[machine] = max(run.ended, last_exit[machine])
    return Wastage(runs, last_exit, totals)


def _uncounted_runs(pool: Pool) -> Iterator[LostRun]:
    counted = {lost.identity for memory in (DRAINED, WASTAGE) for lost in memory(pool).runs}
    for schedd, run in recent_runs(pool):
        if run.waste:
            machine = pool.machine_of(run.slot)
            # HTCondor 23 gives every eviction the same code, so there only the machine's state tells of a drain.
            reason = "drained" if run.waste == "evicted" and _is_draining(pool, machine) else run.waste
            job, cpu_seconds = (run.cluster, run.proc), run.seconds * run.cpus
            lost = LostRun(run.began, run.ended, schedd, job, run.attempt, machine, reason, cpu_seconds, run.owner)
            if lost.identity not in counted:
                yield lost


def _is_draining(pool: Pool, machine: str) -> bool:
    startds = pool.machines[machine].startds if machine in pool.machines else ()
    return any(slot.refusal == "draining" for startd in startds for slot in startd.slots)
