import pytest
from msgspec.structs import replace

from htcondor_exporter.config.values import Pattern
from htcondor_exporter.signals.machines import clocks
from tests.state.watching import Watch, startd


def skews(*ads, offset=0, **settings):
    watch = Watch(**settings)
    watch.poll(*ads, offset=offset)
    return [
        (finding.collector, finding.machine, finding.figure, finding.summary) for finding in watch.found("ClockSkew")
    ]


@pytest.mark.parametrize(("skew", "words"), [(121, "2m 1s ahead of"), (-3600, "1h behind")])
def test_a_clock_that_is_off_either_way(skew, words):
    assert skews(startd("a", skew=skew)) == [(None, "a", abs(skew), f"The clock of a is {words} the collector's")]
    assert skews(offset=skew) == [("cm", None, abs(skew), f"The clock of the collector cm is {words} the exporter's")]


@pytest.mark.parametrize("skew", [120, -120])
def test_two_minutes_are_allowed(skew):
    assert skews(startd("a", skew=skew), offset=skew) == []


def test_beside_a_collectors_wrong_clock_no_machine_is_named():
    assert [found[:2] for found in skews(startd("a", skew=-3600), offset=3600)] == [("cm", None)]


def test_a_stale_machines_clock_counts_and_an_excused_ones_does_not():
    assert skews(startd("a", 700, skew=3600))
    watch = Watch(maintenance=(Pattern("a"),))
    watch.poll(startd("a", skew=3600))
    assert list(clocks.find(watch.pool, watch.config)) == []


def test_the_exporters_clock_is_its_wall_clock_and_not_its_timeline():
    watch = Watch()
    watch.poll(offset=3600)
    assert list(clocks.find(replace(watch.pool, clock_step=3600), watch.config)) == []
