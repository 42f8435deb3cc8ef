"""The scenario for a pool ten times as large."""

from bench import meters
from bench.ads import CPUS
from bench.busy_pool import BusyPool
from bench.checks import agrees_with_the_last_release, figures_of, saw_a_healthy_pool
from bench.exporter import DEFAULTS, Subject
from bench.figures import Figure
from bench.size import CYCLE, Size

# Staging a minute of a million slots takes longer than a minute, and no poll may come in between. A poll that misses
# the default deadline goes on, so that it can be timed. At this interval each poll of changes reads one schedd in full.
_UNHURRIED = {"interval": "3m"}
_FULL_READS, _POLLS_OF_CHANGES = 2, 3


def million(release, size):
    """Thin ads with their running jobs, and then ten times as many."""
    seen = []
    for slots in (size.slots, 10 * size.slots):
        busy = BusyPool(release, Size(slots).machines, idle_jobs=0, thin=True)
        exporter, prefix = Subject(busy.pool, poll=_UNHURRIED), f"{slots:,} slots: "
        exporter.first_poll()
        changes = []
        for _ in range(_POLLS_OF_CHANGES):
            busy.live_a_minute()
            changes.append(exporter.cost_of(exporter.poll))
        counts = list(saw_a_healthy_pool(exporter, exporter.metrics(), slots, slots // CPUS))
        exporter.read_in_full_from_now_on()
        fulls = [exporter.cost_of(exporter.poll) for _ in range(_FULL_READS)]
        peak = exporter.peak_of_a_full_read()
        counts += agrees_with_the_last_release(exporter, poll=_UNHURRIED)
        full, change = meters.mean(fulls), meters.mean(changes)
        for figure in (
            *counts,
            *figures_of("a full read", full),
            *figures_of("changes", change),
            Figure("the slowest poll", max(fulls + changes).wall, "s", at_most=DEFAULTS.poll.deadline),
            Figure("peak memory", peak, "MB"),
        ):
            yield figure._replace(name=prefix + figure.name)
        average = meters.mean([full] + [change] * (CYCLE - 1))
        seen.append((average.wall, average.client, peak))
        for process in (exporter, *busy.pool.schedds, busy.pool.collector):
            process.kill()
    for name, small, large in zip(("wall time", "CPU", "peak memory"), *seen, strict=True):
        yield Figure(f"ten times the slots: {name}", large / small, "x", at_most=12)
