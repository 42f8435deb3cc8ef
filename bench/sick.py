"""The scenario for a sick pool."""

import time
from typing import NamedTuple

from bench import meters, stage
from bench.ads import Samples
from bench.checks import figures_of, total
from bench.exporter import DEFAULTS, SETTINGS, Subject
from bench.figures import Figure
from tests.live.services import Metrics

_POLLS = 3


class _Watched(NamedTuple):
    poll: meters.Cost
    peak_megabytes: float
    metrics: Metrics
    findings: set


def sick(release, size):
    """Every machine is stale and has lost updates, and every dynamic slot is stuck."""
    samples, pool, machines = Samples.take(release).thin(), stage.empty_pool(release), size.machines
    heard = int(time.time() - DEFAULTS.thresholds.ad_stale) - 10
    stale = {"LastHeardFrom": heard, "MyCurrentTime": heard, "ClassAdLifetime": 7200, "DaemonStartTime": heard - 9000}
    stuck = {"State": "Preempting", "Activity": "Vacating", "EnteredCurrentState": heard - 7200}
    stage.advertise_machines(pool, samples, machines, lambda machine: samples.partitionable_ads(machine, stale, stuck))
    before, ours = _watch(pool, size, "0.2.0"), _watch(pool, size)
    baseline, metrics, children = meters.status_cost(pool), ours.metrics, size.slots - len(machines)
    of_machines = sum("machine" in sample.labels for sample in metrics.samples)
    yield Figure("series", len(metrics.samples))
    yield Figure("series of machines", of_machines, at_most=DEFAULTS.series.fault_limit)
    yield Figure("series left out", total(metrics, "fault_series_omitted"))
    yield Figure("stale machines", total(metrics, "machines", status="stale"), exactly=len(machines))
    yield Figure("slots expected", total(metrics, "slots_expected"), exactly=len(machines))
    yield Figure("slots fresh", total(metrics, "slots_fresh"), exactly=0)
    yield Figure("slots preempting", total(metrics, "slots", state="Preempting"), exactly=children)
    yield Figure("findings, by alert and machine", len(ours.findings))
    yield Figure("of them, found by only one of this code and 0.2.0", len(ours.findings ^ before.findings), exactly=0)
    yield from (*figures_of("baseline", baseline), *figures_of("0.2.0", before.poll), *figures_of("poll", ours.poll))
    yield Figure("poll / baseline: own CPU", ours.poll.client / baseline.client)
    yield Figure("poll / 0.2.0: own CPU", ours.poll.client / before.poll.client, at_most=0.35)
    yield Figure("0.2.0: peak memory", before.peak_megabytes, "MB")
    yield Figure("peak memory", ours.peak_megabytes, "MB", at_most=450)


def _watch(pool, size, version=None):
    exporter = Subject(pool, version, thresholds=SETTINGS["thresholds"] | {"ad_stale": "11m"})  # fixed, not learned
    peak = exporter.peak_over(2)
    poll = meters.mean([exporter.cost_of(exporter.poll) for _ in range(min(_POLLS, size.rounds))])
    findings = {(finding["alert"], finding.get("machine")) for finding in exporter.report()["findings"]}
    watched = _Watched(poll, peak, exporter.metrics(), findings)
    exporter.stop()
    return watched
