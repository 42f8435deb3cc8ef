from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.config.overview import CustomMetric
from htcondor_exporter.model.counts import Readings
from htcondor_exporter.model.metrics import Metric, declared_in
from htcondor_exporter.model.schedd import Queue
from tests.state.watching import DOWN, Watch

OF_SLOTS = CustomMetric("disk", "slot", value="Disk")
OF_JOBS = CustomMetric("asked", "job", value="RequestDisk", max_series=1)


def site_series(watch):
    samples = signals.measure(watch.pool, watch.config)
    return [(metric.name, *labels, value) for metric, labels, value in samples if metric.name.startswith("site_")]


def test_no_name_of_ours_can_collide():
    assert not [m.name for signal in signals.SIGNALS for m in declared_in(signal, Metric) if m.name.startswith("site_")]


def test_two_collectors_double_nothing_and_a_failing_metric_costs_only_itself():
    watch = Watch(pool="cm1,cm2", custom_metrics=(OF_SLOTS, replace(OF_SLOTS, name="bad")))
    both = dict.fromkeys(["cm1", "cm2"], Readings((), (((), 7),)))
    watch.poll(**{"custom:disk": both, "custom:bad": dict.fromkeys(both, DOWN)})
    assert site_series(watch) == [("site_disk", 7)]
    assert watch.series("custom_metric_up") == {"disk": 1, "bad": 0}


def test_the_cap_holds_over_all_schedds():
    watch = Watch(custom_metrics=(OF_JOBS,))
    readings = {name: Readings(("schedd",), (((name,), n),), left_out=n) for name, n in (("a", 1), ("b", 2))}
    watch.poll(schedds="ab", schedd=dict.fromkeys("ab", Queue()), **{"custom:asked": readings})
    assert site_series(watch) == [("site_asked", "b", 2)]
    assert watch.series("custom_metric_series_left_out") == {"asked": 4}


def test_a_reload_drops_what_no_longer_fits():
    watch = Watch(custom_metrics=(OF_SLOTS,))
    watch.poll(**{"custom:disk": {"cm": Readings((), (((), 7),))}})
    watch.config = replace(watch.config, custom_metrics=(replace(OF_SLOTS, labels={"node": "Machine"}),))
    assert not site_series(watch)
    watch.config = replace(watch.config, custom_metrics=())
    assert list(watch.poll().sources) == [("collector", "cm")]


def test_one_collector_is_enough_for_a_metric_of_slots_but_one_of_jobs_needs_every_schedd():
    watch = Watch(pool="cm1,cm2", custom_metrics=(OF_SLOTS, OF_JOBS))
    answers = {"custom:disk": {"cm1": Readings(), "cm2": DOWN}, "custom:asked": {"a": Readings(), "b": DOWN}}
    watch.poll(schedds="ab", schedd=dict.fromkeys("ab", Queue()), **answers)
    assert watch.series("custom_metric_up") == {"disk": 1, "asked": 0}
