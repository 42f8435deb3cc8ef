"""Figures that several scenarios give."""

from bench.exporter import Subject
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
    yield Figure("slots seen", total(metrics, "slots"), exactly=slots)
    if machines:
        yield Figure("machines present", total(metrics, "machines", status="present"), exactly=machines)
    yield Figure("sources down", sources_down(exporter), exactly=0)
    yield Figure("findings", len(exporter.report()["findings"]), exactly=0)


def same_findings(exporter, released):
    """`released` is release 0.2.0, on the same pool."""
    yield Figure("0.2.0: sources down", sources_down(released), exactly=0)
    ours, theirs = (
        {(finding["alert"], finding.get("machine"), finding.get("slot")) for finding in each.report()["findings"]}
        for each in (exporter, released)
    )
    yield Figure("findings that only this code or only 0.2.0 makes", len(ours ^ theirs), exactly=0)


def agrees_with_the_last_release(exporter, **config):
    released = Subject(exporter.pool, "0.2.0", **config)
    released.first_poll()
    yield from same_findings(exporter, released)
    released.stop()


def sources_down(exporter):
    return sum(not source["up"] for source in exporter.report()["sources"])


def total(metrics, name, **labels):
    """The sum of a metric's series. It is NaN if there are none, so that no target is met by accident."""
    samples = metrics.select(f"htcondor_{name}", **labels)
    return sum(sample.value for sample in samples) if samples else float("nan")
