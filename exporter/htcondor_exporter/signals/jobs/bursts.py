"""How many jobs start at once on a machine: when activations fail there, and when none does."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.signals.shared.runs import recent_runs, running_jobs

LARGEST = Metric(
    "largest_sound_burst", "The most jobs that a machine of this size has started at once without a failure.", ("cpus",)
)

_AT_ONCE_SECONDS = 20  # as long as a shadow waits for the startd
_FAILING_SECONDS = 80  # the last shadow of a burst gives up within this time, and the next poll shows it
_LEAST_BURST = 2


class Burst(NamedTuple):
    starts: int
    largest_sound: int  # the largest burst that a machine of its size took without a failure; 0 if unknown

    def in_words(self) -> str:
        known = f"; a machine of its size has taken {self.largest_sound:,} without a failure"
        return f"{self.starts:,} starts came at once{known if self.largest_sound else ''}"


class Bursts(msgspec.Struct, frozen=True):
    until: Moment = 0.0  # starts up to then have been looked at
    largest: dict[str, int] = {}  # the largest burst with no failure, by the machine's number of CPUs


def _step(before: Bursts, pool: Pool, config: Config) -> Bursts:
    """Going through all the running jobs is costly, so this looks at several polls' starts at a time."""
    settling = _FAILING_SECONDS + config.poll.interval
    if not pool.visible or 0 <= pool.now - before.until < 3 * settling:
        return before
    largest, failing = dict(before.largest), {machine for machine, _ in _failed_starts(pool)}
    since = max(before.until - _AT_ONCE_SECONDS, pool.now - config.thresholds.recent_window)
    for name, starts in _starts(pool, since, pool.now - settling).items():
        if name in pool.machines and name not in failing and len(starts) >= _LEAST_BURST:
            size = _size(pool, name)
            largest[size] = max(largest.get(size, 0), *(_burst_size(starts, start) for start in starts))
    return Bursts(pool.now - settling, largest)


BURSTS = Remembered("bursts", Bursts, _step)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    sizes = {_size(pool, name) for name in pool.machines} if BURSTS(pool).largest else ()
    return (LARGEST(jobs, size) for size, jobs in BURSTS(pool).largest.items() if size in sizes)


def failing_bursts(pool: Pool, machines: Sequence[str]) -> dict[str, Burst]:
    """For each of these machines, the largest burst in which an activation failed."""
    starts, largest = _starts(pool, 0, pool.now), dict.fromkeys(machines, 0)
    for machine, failed in _failed_starts(pool):
        if machine in largest:
            moments = starts.get(machine, [])
            firsts = (start for start in moments if failed - _AT_ONCE_SECONDS <= start <= failed)
            largest[machine] = max([largest[machine], *(_burst_size(moments, first) for first in firsts)])
    sound = BURSTS(pool).largest
    return {
        machine: Burst(number, sound.get(_size(pool, machine), 0) if machine in pool.machines else 0)
        for machine, number in largest.items()
        if number >= _LEAST_BURST
    }


def _failed_starts(pool: Pool) -> set[tuple[str, float]]:
    failed = {(pool.machine_of(run.slot), run.began) for _, run in recent_runs(pool) if run.is_failed_activation}
    return failed | {(claim.machine, claim.job.born) for claim in pool.claims.stalled}


def _starts(pool: Pool, since: float, until: float) -> dict[str, list[float]]:
    """When jobs started on each machine, in order."""
    runs = {(schedd, run.cluster, run.proc, round(run.began)): run for schedd, run in recent_runs(pool)}
    moments = [(run.began, run.slot) for run in runs.values()]
    for schedd, job in running_jobs(pool):
        if job.born > since and not job.flocked:
            # A run may have its record while its job still shows as running.
            keys = ((schedd, job.cluster, job.proc, round(job.born) + rounding) for rounding in (-1, 0, 1))
            if not any(key in runs for key in keys):
                moments.append((job.born, job.slot))
    starts = defaultdict(list)
    for moment, slot in sorted(moments):
        if since < moment <= until:
            starts[pool.machine_of(slot)].append(moment)
    return starts


def _burst_size(starts: Sequence[float], first: float) -> int:
    return bisect_right(starts, first + _AT_ONCE_SECONDS) - bisect_right(starts, first - 0.001)


def _size(pool: Pool, name: str) -> str:
    machine = pool.machines[name]
    return f"{machine.expected.cpus or machine.advertised.cpus:g}"
