"""The scenario for the analysis of idle jobs."""

import operator

from bench import meters, stage
from bench.ads import Machine, Samples
from bench.checks import ratio, total
from bench.exporter import SETTINGS, Subject
from bench.figures import Figure


def waiting(release, size):
    """The analysis of idle jobs alone, beside condor_q."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    machines = [Machine(number, children=number % 4 + 1) for number in range(size.slots // 20)]
    stage.advertise_machines(pool, samples, machines, samples.varied_ads)
    jobs, schedd = 2 * size.slots, pool.add_schedd()
    stage.queue_idle_jobs(schedd, jobs, kinds=jobs // 100)
    baseline = meters.baseline_cost(pool, [("condor_q", "-name", schedd.name, "-allusers", "-nobatch")])

    exporter = Subject(pool, overview={"waiting": False})
    exporter.first_poll()
    poll, resting = exporter.cost_of(exporter.poll), meters.resting_megabytes(exporter)
    series = len(exporter.metrics().samples)
    exporter.configure(SETTINGS | {"waiting": {"interval": "1s"}})  # so that every poll starts an analysis
    peak = meters.peak_megabytes(exporter, lambda: (exporter.poll(), meters.resting_megabytes(exporter)))
    analysis = meters.Cost(*map(operator.sub, exporter.cost_of(exporter.poll), poll))
    metrics = exporter.metrics()
    yield Figure("idle jobs explained", total(metrics, "schedd_jobs_waiting"), exactly=jobs)
    yield Figure("of them as unknown", total(metrics, "schedd_jobs_waiting", reason="unknown"), exactly=0)
    yield Figure("series that it adds", len(metrics.samples) - series, at_most=30)
    yield Figure("wall time", total(metrics, "analysis_query_duration_seconds"), "s")
    yield Figure("own CPU", analysis.client, "s", at_most=15)
    yield Figure("memory that it adds at its peak", peak - resting, "MB", at_most=200)
    yield Figure("the collector's CPU", analysis.collector, "s")
    yield Figure("the schedd's CPU", analysis.schedds, "s")
    yield Figure("the schedd's CPU / that for condor_q", ratio(analysis.schedds, baseline.schedds), at_most=1)
