"""The scenario for a sick pool."""

import time

from bench import meters, stage
from bench.ads import Samples
from bench.checks import figures_of, same_findings, total
from bench.exporter import DEFAULTS, SETTINGS, Subject
from bench.figures import Figure

_THRESHOLDS = SETTINGS["thresholds"] | {"ad_stale": "11m"}  # fixed, not learned


def sick(release, size):
    """Every machine is stale and has lost updates, and every dynamic slot is stuck."""
    samples, pool, machines = Samples.take(release).thin(), stage.empty_pool(release), size.machines
    heard = int(time.time() - DEFAULTS.thresholds.ad_stale) - 10
    stale = {"LastHeardFrom": heard, "MyCurrentTime": heard, "ClassAdLifetime": 7200, "DaemonStartTime": heard - 9000}
    stuck = {"State": "Preempting", "Activity": "Vacating", "EnteredCurrentState": heard - 7200}
    stage.advertise_machines(pool, samples, machines, lambda machine: samples.partitionable_ads(machine, stale, stuck))
    released, exporter = (Subject(pool, version, thresholds=_THRESHOLDS) for version in ("0.2.0", None))
    released_peak, peak = released.peak_over(2), exporter.peak_over(2)
    baselines, polls, released_polls = [], [], []
    for turn in range(size.rounds):
        if turn % 3 == 0:
            released_polls.append(released.cost_of(released.poll))
            baselines.append(meters.status_cost(pool))
        polls.append(exporter.cost_of(exporter.poll))
    baseline, poll, before = map(meters.mean, (baselines, polls, released_polls))
    metrics, children = exporter.metrics(), size.slots - len(machines)
    of_machines = sum("machine" in sample.labels for sample in metrics.samples)
    yield Figure("series", len(metrics.samples))
    yield Figure("series of machines", of_machines, at_most=DEFAULTS.series.fault_limit)
    yield Figure("series left out", total(metrics, "fault_series_omitted"))
    yield Figure("stale machines", total(metrics, "machines", status="stale"), exactly=len(machines))
    yield Figure("slots expected", total(metrics, "slots_expected"), exactly=len(machines))
    yield Figure("slots fresh", total(metrics, "slots_fresh"), exactly=0)
    yield Figure("slots preempting", total(metrics, "slots", state="Preempting"), exactly=children)
    yield Figure("slots stuck", total(metrics, "slots_stuck"), exactly=children)
    yield Figure("findings", total(metrics, "findings"))
    yield from same_findings(exporter, released)
    released.stop()
    costs = {"baseline": baseline, "0.2.0": before, "poll": poll, "dearest poll": max(polls)}
    for name, cost in costs.items():
        yield from figures_of(name, cost)
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client)
    yield Figure("poll / 0.2.0: own CPU", poll.client / before.client, at_most=0.35)
    yield Figure("0.2.0: peak memory", released_peak, "MB")
    yield Figure("peak memory", max(peak, exporter.peak_of_a_full_read()), "MB", at_most=450)
