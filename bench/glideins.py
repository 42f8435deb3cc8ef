"""The scenario for a pool of glideins."""

import time

from bench import meters, stage
from bench.ads import Machine, Samples
from bench.checks import agrees_with_the_last_release, figures_of, saw_a_healthy_pool
from bench.exporter import DEFAULTS, Subject
from bench.figures import Figure

_LATE_METRIC = "htcondor_daemon_duty_cycle_ratio"  # a new collector gets this series only after some minutes


def glideins(release, size):
    """Glideins with one job each, all replaced by others before every poll."""
    samples, pool, count = Samples.take(release).thin(), stage.empty_pool(release), size.slots // 2
    exporter, polls, baselines, series, memory = Subject(pool), [], [], [], []

    def ads_of(glidein):
        """The glidein and its job have both just started."""
        return samples.partitionable_ads(glidein, renewed={glidein.slot("1_1"): (1, int(time.time()))})

    exporter.first_poll()
    for turn in range(size.turnovers + 2):
        numbers = range(turn * count, (turn + 1) * count)
        machines = [Machine(number, children=1, prefix=f"glidein_{number}_{turn}@") for number in numbers]
        stage.withdraw(pool, "true")
        stage.advertise_machines(pool, samples, machines, ads_of)
        polls.append(exporter.cost_of(exporter.poll))
        baselines.append(meters.status_cost(pool))
        memory.append(meters.resting_megabytes(exporter))
        metrics = exporter.metrics()
        series.append(sum(sample.name != _LATE_METRIC for sample in metrics.samples))
    yield from saw_a_healthy_pool(exporter, metrics, size.slots, machines=None)
    yield from agrees_with_the_last_release(exporter)
    baseline, poll = meters.mean(baselines), meters.mean(polls[1:])
    yield from (*figures_of("baseline", baseline), *figures_of("poll", poll))
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=1.5)
    yield Figure("slowest poll", max(polls).wall, "s", at_most=DEFAULTS.poll.deadline)
    yield Figure("series", series[-1], exactly=series[1])
    yield Figure("memory between polls, after one turnover", memory[1], "MB")
    yield Figure(f"memory between polls, after {size.turnovers} more", memory[-1], "MB", at_most=1.05 * memory[1])
