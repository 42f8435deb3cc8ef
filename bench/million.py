"""The scenario for a pool ten times as large."""

from bench import meters
from bench.ads import CPUS
from bench.busy_pool import BusyPool
from bench.checks import saw_a_healthy_pool
from bench.exporter import DEFAULTS, SETTINGS, Subject
from bench.figures import Figure
from bench.size import CYCLE, Size


def million(release, size):
    """Thin ads with their running jobs, and then ten times as many."""
    seen = []
    for slots in (size.slots, 10 * size.slots):
        busy = BusyPool(release, Size(slots).machines, idle_jobs=0, thin=True)
        exporter, prefix = Subject(busy.pool), f"{slots:,} slots: "
        peak = exporter.peak_over(1)
        exporter.configure(SETTINGS | {"poll": {"full_read": "0s"}})
        full = exporter.cost_of(exporter.poll)
        exporter.configure(SETTINGS)
        busy.live_a_minute()
        changes = exporter.cost_of(exporter.poll)
        for figure in (
            *saw_a_healthy_pool(exporter, exporter.metrics(), slots, slots // CPUS),
            Figure("a full read: wall time", full.wall, "s", at_most=DEFAULTS.poll.deadline),
            Figure("a full read: own CPU", full.client, "s"),
            Figure("changes: wall time", changes.wall, "s"),
            Figure("changes: own CPU", changes.client, "s"),
            Figure("peak memory", peak, "MB"),
        ):
            yield figure._replace(name=prefix + figure.name)
        average = meters.mean([full] + [changes] * (CYCLE - 1))
        seen.append((average.wall, average.client, peak))
        for process in (exporter, *busy.pool.schedds, busy.pool.collector):
            process.kill()
    for name, small, large in zip(("wall time", "CPU", "peak memory"), *seen, strict=True):
        yield Figure(f"ten times the slots: {name}", large / small, "x", at_most=12)
