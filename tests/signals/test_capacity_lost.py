import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from tests.state.watching import Watch, startd

GPUS = (Pattern("gpu*"),)


def machines(prefix, count, age=0, **fields):
    return [startd(f"{prefix}{number}", age, **fields) for number in range(count)]


def alerts(*ads, **settings):
    watch = Watch(**settings)
    watch.poll(*ads)
    return [(finding.machine_group, finding.severity) for finding in watch.found("SlotsMissing")]


@pytest.mark.parametrize(
    ("stale", "fresh", "expected"),
    [(4, 96, []), (5, 95, [(None, "warning")]), (20, 80, [(None, "critical")]), (2, 0, [])],
)
def test_shares_count_from_three_machines(stale, fresh, expected):
    assert alerts(*machines("s", stale, 700), *machines("f", fresh)) == expected


def test_a_few_large_machines_count_by_their_cpus():
    assert alerts(*machines("s", 3, 700, cpus=192), *machines("f", 97)) == [(None, "critical")]


def test_a_group_is_named_only_where_it_is_worse_off_than_the_pool_and_by_its_own_shares():
    gpus = [*machines("gpu-s", 3, 700), *machines("gpu-f", 7)]
    assert alerts(*gpus, *machines("f", 90), groups=(Group("gpu", GPUS),)) == [("gpu", "critical")]
    assert alerts(*gpus, groups=(Group("gpu", GPUS),)) == [(None, "critical")]
    lenient = Group("gpu", GPUS, slots_missing_critical=0.5)
    assert alerts(*gpus, *machines("f", 90), groups=(lenient,)) == [("gpu", "warning")]


def test_late_machines_count_only_once_one_that_fell_silent_with_them_is_stale():
    late = [*machines("late", 30, 400), *machines("f", 69)]
    assert alerts(*late, startd("first", 650)) == alerts(*late, startd("long-gone", 1500)) == []
    assert alerts(*late, startd("first", 670)) == [(None, "critical")]


def test_dead_machines_are_advertised_but_not_fresh():
    watch = Watch()
    watch.poll(*machines("m", 3, slots=2))

    watch.poll(startd("m0", slots=2), startd("m1", 900, slots=2), after=900)

    totals = [
        watch.series(f"{unit}_{kind}") for unit in ("slots", "cpus") for kind in ("expected", "advertised", "fresh")
    ]
    assert [total["default"] for total in totals] == [6, 4, 2, 48, 32, 16]
    assert watch.series("machine_slots_advertised") == {"m0 default": 2, "m1 default": 2, "m2 default": 0}
    assert watch.series("machine_cpus_expected") == {"m2 default": 16}
    assert watch.series("machine_status") == {"m1 default stale": 1, "m2 default missing": 1}


def test_min_cpus_catches_a_site_of_glideins_vanishing():
    watch = Watch(groups=(Group("site", GPUS, min_cpus=16),))
    watch.poll(*machines("gpu", 2, ephemeral=True))
    assert watch.findings == []

    watch.poll()

    assert [finding.machine_group for finding in watch.found("GroupBelowMinimum")] == ["site"]
    assert watch.series("group_cpus_present") == {"site": 0}
