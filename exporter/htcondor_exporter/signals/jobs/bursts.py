"""How many jobs start at once on a machine: when activations fail there, and when none does."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.signals.shared.runs import recent_runs
from htcondor_exporter.sources.kinds import SCHEDD

LARGEST = Metric(
    "largest_sound_burst", "The most jobs that a machine of this size has started at once without a failure.", ("cpus",)
)

_AT_ONCE_SECONDS = 20  # as long as a shadow waits for the startd
_FAILING_SECONDS = 80  # in which the last shadow of a burst gives up; one poll later that is known
_LEAST_BURST = 2


class Bursts(msgspec.Struct, frozen=True):
    until: Moment = 0.0  # starts up to then have been looked at
    largest: dict[str, int] = {}  # with no failure, by the machines' CPUs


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
            largest[size] = max(largest.get(size, 0), *(_within(starts, start) for start in starts))
    return Bursts(pool.now - settling, largest)


BURSTS = Remembered("bursts", Bursts, _step)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    sizes = {_size(pool, name) for name in pool.machines} if BURSTS(pool).largest else ()
    return (LARGEST(jobs, size) for size, jobs in BURSTS(pool).largest.items() if size in sizes)


def describe_bursts(pool: Pool, machines: Sequence[str]) -> dict[str, str]:
    """For each machine, as "60 starts came at once; it or its twins have taken 24 without a failure"."""
    starts, words = _starts(pool, 0, pool.now, machines) if machines else {}, dict[str, int]()
    for machine, failed in _failed_starts(pool):
        if own := starts.get(machine):
            firsts = (start for start in own if failed - _AT_ONCE_SECONDS <= start <= failed)
            words[machine] = max([words.get(machine, 0), *(_within(own, start) for start in firsts)])
    sound = {machine: BURSTS(pool).largest.get(_size(pool, machine)) for machine in words if machine in pool.machines}
    return {
        machine: f"{jobs:,} starts came at once"
        + (f"; it or its twins have taken {sound[machine]:,} without a failure" if sound.get(machine) else "")
        for machine, jobs in words.items()
        if jobs >= _LEAST_BURST
    }


def _failed_starts(pool: Pool) -> set[tuple[str, float]]:
    runs = (run for _, run in recent_runs(pool) if run.outcome == "activation_failed")
    failed = {(pool.machine_of(run.slot), run.ended - run.seconds) for run in runs}
    return failed | {(claim.machine, claim.job.born) for claim in pool.claims.stalled}


def _starts(pool: Pool, since: float, until: float, machines: Sequence[str] = ()) -> dict[str, list[float]]:
    """A run may have its record while its job still shows as running."""
    runs = {(s, r.cluster, r.proc, round(r.ended - r.seconds)): r for s, r in recent_runs(pool)}
    moments = [(run.slot, run.ended - run.seconds) for run in runs.values()]
    for schedd, queue in pool.answers(SCHEDD).items():
        recent = (job for job in queue.jobs if job.born > since and not job.flocked)
        moments += [
            (job.slot, job.born)
            for job in recent
            if not any((schedd, job.cluster, job.proc, round(job.born) + slack) in runs for slack in (-1, 0, 1))
        ]
    starts = defaultdict(list)
    for slot, moment in sorted(moments, key=lambda each: each[1]):
        if since < moment <= until:
            starts[pool.machine_of(slot)].append(moment)
    return {name: starts[name] for name in machines or starts}


def _within(starts: Sequence[float], first: float) -> int:
    return bisect_right(starts, first + _AT_ONCE_SECONDS) - bisect_right(starts, first - 0.001)


def _size(pool: Pool, name: str) -> str:
    machine = pool.machines[name]
    return f"{machine.expected.cpus or machine.advertised.cpus:g}"
