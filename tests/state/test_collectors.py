import pytest

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.collector import Updates
from tests.state.watching import DOWN, Watch, startd, with_slot

A, B = startd("a"), startd("b")


def restarted(**settings):
    watch = Watch(**settings)
    watch.poll(A, B)
    watch.started["cm"] = watch.now + 30
    return watch


def test_nobody_goes_missing_in_a_warm_up_and_shortfalls_are_withheld():
    watch = restarted()

    watch.wait(10, A)
    assert (watch.pool.warming, watch.statuses) == (True, {"a": "present", "b": None})
    assert watch.series("slots_expected") == {}
    assert watch.series("machines_unjudged") == {"default": 1}

    watch.poll(A)
    assert (watch.pool.warming, watch.statuses["b"]) == (False, "missing")
    assert watch.pool.machines["b"].cause == "unknown"  # it did not say goodbye


def test_whoever_was_missing_before_stays_missing():
    watch = restarted()
    watch.wait(15, A)
    watch.started["cm"] = watch.now

    watch.poll()

    assert watch.statuses == {"a": None, "b": "missing"}
    assert [finding.machine for finding in watch.found("MachineMissing")] == ["b"]


@pytest.mark.parametrize(("rising_for", "warm_for"), [(3, 10), (20, 24), (90, 60)])
def test_a_warm_up_lasts_until_the_count_stops_rising_and_an_hour_at_most(rising_for, warm_for):
    watch = restarted()
    pools = (watch.poll(*(startd(f"n{n}") for n in range(min(minute, rising_for)))) for minute in range(1, 70))
    assert sum(pool.warming for pool in pools) == warm_for


def test_warm_up_can_be_turned_off():
    watch = restarted(thresholds=Thresholds(collector_warmup=Duration(0)))
    watch.poll(A)
    assert watch.statuses["b"] == "missing"


def test_a_new_exporter_sees_that_the_collector_has_just_started():
    watch = restarted()
    watch.restart()
    assert watch.poll(A).warming


def test_an_emptied_collector_without_its_own_ad_counts_as_restarted():
    watch = Watch()
    watch.started["cm"] = None
    assert not watch.poll(A, B).warming
    assert watch.poll().warming


def test_ads_from_before_a_step_of_its_clock_are_not_judged():
    watch = Watch()
    watch.poll(A, B)

    watch.poll(startd("a", age=3660), B, offset=3600)

    assert watch.statuses == {"a": None, "b": "present"}


def test_a_twin_that_never_heard_a_machine_cannot_call_it_missing():
    watch = Watch(pool="cm1,cm2")
    watch.poll(A, B, of={"cm2": [A]})

    watch.wait(20, A, of={"cm1": DOWN})

    assert watch.statuses == {"a": "present", "b": None}


def test_a_twin_that_has_fallen_behind_does_not_bring_back_a_machine_that_left():
    watch = Watch(pool="cm1,cm2")
    watch.poll(A, of={"cm2": [startd("a", age=300)]})

    watch.poll(of={"cm2": [startd("a", age=360)]})

    assert (watch.statuses["a"], watch.pool.machines["a"].cause) == ("missing", "shut_down")


def test_update_counters_never_fall_when_ads_go_or_their_counts_begin_again():
    watch = Watch()

    def poll(**counts):
        watch.poll(*(with_slot(startd(name), updates=Updates(*pair)) for name, pair in counts.items()))
        return watch.series("collector_updates_total")["cm"], watch.series("collector_updates_lost_total")["cm"]

    assert poll(a=(100, 10), b=(50, 5)) == (0, 0)
    assert poll(a=(102, 11), b=(51, 5)) == (3, 1)
    assert poll(a=(103, 11)) == (4, 1)
    assert poll(a=(2, 1)) == (6, 2)
