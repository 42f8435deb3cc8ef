import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.signals.machines.capacity_lost import SLOTS_MISSING
from htcondor_exporter.signals.shared.causes import CURES
from tests.state.watching import DOWN, Watch, startd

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


def test_the_finding_and_the_series_give_the_same_figures():
    watch = Watch()
    watch.poll(*machines("gone", 2), startd("short", slots=4), *machines("f", 4))
    watch.poll(startd("short"), *machines("f", 4))
    others = startd("stale", 700), startd("late", 400), startd("short"), *machines("f", 4)
    watch.poll(*others, after=720, probes={"": {"stale": ProbeResult.ANSWERS, "gone0": ProbeResult.UNREACHABLE}})

    [finding] = watch.found("SlotsMissing")
    assert (finding.figure, finding.summary) == (0.583, "The pool has lost 58% of its CPUs, on 5 machines")
    assert finding.evidence == (
        "slots: 12 expected, 7 advertised, 6 fresh",
        "CPUs: 96 expected, 56 advertised, 48 fresh",
        "known to be alive, and not in the pool: 1 machine",
        "those machines are 2 missing, 1 stale, 1 late, 1 short; any that is just rebooting is left out",
    )
    lines = finding.notification.split("\n")
    assert lines[1].startswith("- on 2 of them, HTCondor was shut down cleanly")
    assert lines[-2:] == ["- among them: gone0, gone1, late, short, stale", CURES["shut_down"]]
    lost = [watch.series(name)["default"] for name in ("slots_lost", "cpus_lost", "machines_lost")]
    assert lost == [7, 56, 5]
    assert watch.series("group_threshold_slots_missing_ratio") == {"default critical": 0.2, "default warning": 0.05}


def test_many_small_machines_count_by_their_slots():
    watch = Watch(groups=(Group("gpu", GPUS),))
    watch.poll(*machines("gpu-s", 3, 700, cpus=1), *machines("gpu-f", 3, cpus=64), *machines("f", 94))
    [finding] = watch.found("SlotsMissing")
    assert finding.summary == "The group gpu has lost 50% of its slots, on 3 machines"
    assert not [line for line in finding.evidence if "alive" in line]


def test_a_group_that_is_as_badly_off_as_the_pool_or_better_is_not_named():
    group = {"groups": (Group("gpu", GPUS),)}
    gpus = [*machines("gpu-s", 3, 700), *machines("gpu-f", 27)]
    assert alerts(*gpus, *machines("f", 10), **group) == [(None, "warning")]
    assert alerts(*gpus, *machines("s", 10, 700), **group) == [(None, "critical")]
    assert alerts(*gpus, *machines("f", 70), groups=(Group("gpu", GPUS, slots_missing_warning=0.11),)) == []


@pytest.mark.parametrize(("seconds", "lost"), [(659, 1), (660, 2)])
def test_a_machine_that_shut_down_cleanly_counts_only_as_its_grace_ends(seconds, lost):
    watch = Watch()
    watch.poll(startd("rebooting"))
    watch.poll()
    watch.poll(startd("stale", 700), after=seconds - 60)
    assert watch.series("machines_lost") == {"default": lost}


@pytest.mark.parametrize(("seconds", "lost"), [(6 * 660 - 1, 1), (6 * 660, 2)])
def test_a_machine_that_has_lately_come_back_from_being_late_may_be_late_again(seconds, lost):
    watch = Watch()
    watch.poll(startd("a", 400))
    watch.poll(startd("a"))
    watch.poll(startd("a", 400), startd("stale", 700), after=seconds)
    assert watch.series("machines_lost") == {"default": lost}


@pytest.mark.parametrize(("stale", "late", "lost"), [(660, 330, 1), (660, 331, 2), (730, 399, 1), (730, 400, 2)])
def test_a_late_machine_counts_if_it_fell_silent_within_one_update_of_a_stale_one(stale, late, lost):
    watch = Watch()
    watch.poll(startd("stale", stale), startd("late", late))
    assert watch.series("machines_lost") == {"default": lost}


def test_a_flapping_machine_is_lost_as_soon_as_it_is_missing():
    watch, lost = Watch(), []
    for ads in ([startd("a")], []) * 3 + ([startd("a")],):
        watch.poll(*ads)
        lost.append(watch.series("machines_lost")["default"])
    assert lost == [0, 0, 0, 0, 0, 1, 0]


def test_nothing_is_lost_or_too_small_while_the_collector_refills():
    watch = Watch(groups=(Group("site", GPUS, min_cpus=16),))
    watch.poll(*machines("s", 3, 700))
    watch.started["cm"] = watch.now
    watch.poll(*machines("s", 3, 760))
    assert watch.found("SlotsMissing") == watch.found("GroupBelowMinimum") == []
    assert watch.series("slots_advertised") == {"default": 3}
    assert watch.series("slots_lost") == watch.series("slots_expected") == watch.series("group_cpus_minimum") == {}


@pytest.mark.parametrize(("unjudged", "is_held"), [(2, False), (3, True)])
def test_the_alert_is_held_while_enough_machines_cannot_be_judged(unjudged, is_held):
    pool = Pool(0, machines={f"m{number}": Machine(f"m{number}", "default", None) for number in range(unjudged)})
    assert SLOTS_MISSING.is_hidden(pool, Config(), None) == is_held


def test_a_small_group_in_words():
    watch = Watch(groups=(Group("site", GPUS, min_cpus=16),))
    watch.poll(startd("gpu0", cpus=15, ephemeral=True), startd("other"))
    [finding] = watch.findings
    assert (finding.figure, finding.summary) == (15, "The group site offers 15 CPUs, and should offer at least 16")
    assert watch.series("group_cpus_minimum") == {"site": 16}
    assert watch.series("slots_expected") == {"default": 1, "site": 0}


def test_an_empty_pool_has_zeros_and_one_out_of_sight_has_nothing():
    watch = Watch()
    watch.poll()
    assert watch.series("slots_expected") == {"default": 0}
    watch.wait(4, of={"cm": DOWN})
    assert watch.series("slots_expected") == {}
