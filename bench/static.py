"""The scenario for a pool of static slots."""

from bench import meters, stage
from bench.ads import Samples
from bench.checks import agrees_with_the_last_release, figures_of, saw_a_healthy_pool
from bench.exporter import Subject
from bench.figures import Figure


def static(release, size):
    """Busy static slots, of which a fifth are sent again before each poll, beside condor_status."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    stage.advertise_machines(pool, samples, size.machines, samples.static_ads)
    exporter, polls, baselines = Subject(pool), [], []
    peak = exporter.peak_over(1)
    for turn in range(size.rounds):
        stage.advertise_machines(pool, samples, size.machines[turn % 5 :: 5], samples.static_ads)
        polls.append(exporter.cost_of(exporter.poll))
        baselines.append(meters.status_cost(pool))
    baseline, poll = meters.mean(baselines), meters.mean(polls)
    peak = max(peak, exporter.peak_of_a_full_read())
    yield from saw_a_healthy_pool(exporter, exporter.metrics(), size.slots, len(size.machines))
    yield from agrees_with_the_last_release(exporter)
    for name, cost in {"baseline": baseline, "poll": poll, "cheapest poll": min(polls)}.items():
        yield from figures_of(name, cost)
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=1.5)
    yield Figure("peak memory", peak, "MB", at_most=400)
