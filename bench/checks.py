"""Figures that several scenarios give."""

from bench.figures import Figure


def figures_of(name, cost):
    yield Figure(f"{name}: wall time", cost.wall, "s")
    yield Figure(f"{name}: own CPU", cost.client, "s")
    if cost.engine:
        yield Figure(f"{name}: of that, judging and rendering", cost.engine, "s")
    yield Figure(f"{name}: the collector's CPU", cost.collector, "s")
    yield Figure(f"{name}: the schedds' CPU", cost.schedds, "s")


def ratio(part, whole):
    return part / whole if whole else float("nan")


def saw_a_healthy_pool(exporter, metrics, slots, machines):
    report = exporter.report()
    yield Figure("slots seen", total(metrics, "slots"), exactly=slots)
    if machines:
        yield Figure("machines present", total(metrics, "machines", status="present"), exactly=machines)
    yield Figure("sources down", sum(not source["up"] for source in report["sources"]), exactly=0)
    yield Figure("findings", len(report["findings"]), exactly=0)


def total(metrics, name, **labels):
    """The sum of a metric's series. It is NaN if there are none, so that no target is met by accident."""
    samples = metrics.select(f"htcondor_{name}", **labels)
    return sum(sample.value for sample in samples) if samples else float("nan")
