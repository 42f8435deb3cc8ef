"""The scenario for a pool of static slots."""

from bench import meters, stage
from bench.ads import Samples
from bench.checks import figures_of, same_findings, saw_a_healthy_pool
from bench.exporter import Subject
from bench.figures import Figure


def static(release, size):
    """Busy static slots, of which a fifth are sent again before each poll, beside condor_status and 0.2.0."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    stage.advertise_machines(pool, samples, size.machines, samples.static_ads)
    released, exporter = Subject(pool, "0.2.0"), Subject(pool)
    released_peak, peak = released.peak_over(2), exporter.peak_over(1)
    baselines, polls, released_polls = [], [], []
    for turn in range(size.rounds):
        stage.advertise_machines(pool, samples, size.machines[turn % 5 :: 5], samples.static_ads)
        polls.append(exporter.cost_of(exporter.poll))
        baselines.append(meters.status_cost(pool))
        released_polls.append(released.cost_of(released.poll))
    baseline, poll, before = map(meters.mean, (baselines, polls, released_polls))
    peak = max(peak, exporter.peak_of_a_full_read())
    yield from saw_a_healthy_pool(exporter, exporter.metrics(), size.slots, len(size.machines))
    yield from same_findings(exporter, released)
    released.stop()
    for name, cost in {"baseline": baseline, "0.2.0": before, "poll": poll, "cheapest poll": min(polls)}.items():
        yield from figures_of(name, cost)
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=1.5)
    yield Figure("poll / 0.2.0: own CPU", poll.client / before.client)
    yield Figure("0.2.0: peak memory", released_peak, "MB")
    yield Figure("peak memory", peak, "MB", at_most=400)
