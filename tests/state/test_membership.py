import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.collector import Master
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.pool import Size
from htcondor_exporter.state.advance import advance
from tests.state.watching import DOWN, Watch, startd, with_slot

A, B = startd("a"), startd("b")
DAY = 86400


def listing(*hosts):
    return {"hosts": tuple(Host(host) if isinstance(host, str) else host for host in hosts)}


def test_a_first_start_has_no_baseline_unless_there_is_an_inventory():
    watch = Watch()
    assert not watch.poll(A).has_baseline
    assert not advance(watch.memory, [], watch.config, watch.now).pool.has_baseline  # the rest of the same poll
    assert watch.poll(A).has_baseline
    watch.restart()
    assert watch.poll(A).has_baseline
    assert Watch(inventories=("hosts",)).poll(A, inventory=listing("a")).has_baseline


def test_a_learned_machine_stays_missing_across_a_restart_and_is_forgotten_after_30_days():
    watch = Watch()
    watch.poll(A, B)
    watch.poll(A)
    watch.restart()

    watch.poll(A, after=29 * DAY)
    assert watch.statuses["b"] == "missing"

    watch.poll(A, after=DAY)
    assert list(watch.memory.roster.machines) == ["a"]


def test_master_ads_and_absent_ads_seed_the_roster():
    watch = Watch()
    masters = [Master("m", "<192.0.2.3:9618>", 0, False), Master("glidein", "<192.0.2.4:9618>", 0, True, True)]

    machines = watch.poll(startd("gone", slots=4, presence="absent"), masters=masters).machines

    assert watch.statuses == {"gone": "missing", "m": "missing"}
    assert (machines["gone"].expected, machines["m"].cause) == (Size(4, 32), "startd_down")


def test_the_master_that_a_glidein_leaves_behind_is_never_accused():
    watch = Watch()
    watch.poll(startd("g", ephemeral=True), masters=[Master("g", "<192.0.2.4:9618>", 0, True)])
    for minute in range(1, 30):
        watch.poll(masters=[Master("g", "<192.0.2.4:9618>", 60 * minute, True)])
        assert watch.findings == []
    assert watch.memory.roster.machines == {}


def test_ephemeral_machines_are_never_learned_and_count_on_neither_side():
    watch = Watch(groups=(Group("cloud", (Pattern("vm*"),), ephemeral=True),))

    watch.poll(A, startd("g", ephemeral=True), startd("vm1"), startd("vm2", age=700))

    assert list(watch.memory.roster.machines) == ["a"]
    assert watch.statuses == {"a": "present", "g": "present", "vm1": "present"}
    assert watch.series("slots_expected") == watch.series("slots_fresh") == {"default": 1, "cloud": 0}
    assert list(watch.series("machine_ad_age_seconds")) == ["a default"]


def test_a_glidein_adds_nothing_to_the_machine_that_it_runs_on():
    assert Watch().poll(A, startd("glidein@a", ephemeral=True)).machines["a"].expected == Size(1, 8)


def test_a_forgotten_machine_comes_back_by_a_new_ad_but_not_by_a_lingering_one():
    watch = Watch()
    watch.poll(A)

    watch.poll(startd("a", age=60), forget={"": ("a",)})
    watch.poll(startd("a", age=1020), after=960)
    watch.poll(startd("a", presence="absent"))
    assert watch.statuses == {}

    watch.poll(A)
    assert list(watch.memory.roster.machines) == ["a"]


def test_forgetting_accepts_a_machine_that_has_shrunk():
    watch = Watch()
    watch.poll(A)
    assert watch.poll(startd("a", cpus=4, run=2)).machines["a"].expected == Size(1, 8)

    watch.poll(startd("a", age=5, cpus=4, run=2), forget={"": ("a",)})

    assert watch.poll(startd("a", cpus=4, run=2)).machines["a"].expected == Size(1, 4)


def test_leaving_the_inventory_retires_a_machine_even_while_it_runs():
    watch = Watch(inventories=("hosts",))
    watch.poll(A, B, inventory=listing("a", "b"))

    watch.wait(5, A, B, inventory=listing("a"))
    watch.wait(20, A, inventory=listing("a"))
    assert watch.statuses == {"a": "present"}

    watch.poll(A, inventory=listing("a", "b"))
    assert watch.statuses["b"] == "missing"


def test_nobody_is_retired_while_an_inventory_has_no_list():
    watch = Watch(inventories=("hosts",))
    watch.poll(A, B, inventory=listing("a", "b"))
    watch.restart(inventories=("hosts", "moved"))

    watch.poll(A, inventory=listing("a") | {"moved": DOWN})

    assert watch.statuses["b"] == "missing"


def test_retired_by_a_pattern_or_by_the_inventory():
    watch = Watch(inventories=("hosts",))
    watch.poll(A, B, inventory=listing("a", "b"))
    watch.restart(retired=(Pattern("a"),))

    watch.poll(startd("a", age=700), inventory=listing("a", Host("b", status="retired")))

    assert watch.statuses == watch.memory.roster.machines == {}


def test_a_short_name_that_joins_under_its_full_name_is_one_machine():
    watch = Watch(inventories=("hosts",))
    watch.poll(inventory=listing("a"))

    watch.poll(startd("a.test"), inventory=listing("a"))
    assert watch.statuses == {"a.test": "present"}

    watch.poll(inventory=listing("a"))
    assert watch.statuses == {"a.test": "missing"}


def test_a_name_that_becomes_ambiguous_is_reported_and_retires_nobody():
    watch = Watch(inventories=("hosts",))
    watch.poll(startd("a.x"), inventory=listing("a"))

    watch.wait(2, startd("a.y"), inventory=listing("a"))

    assert watch.pool.ambiguous == {"a": ("a.x", "a.y")}
    assert watch.statuses == {"a.x": "missing", "a.y": "present"}


def test_a_group_comes_from_the_inventory_then_a_pattern_then_the_ad_and_outlasts_the_ad():
    watch = Watch(inventories=("hosts",), groups=(Group("named", (Pattern("a"), Pattern("b"))),))
    inventory = listing(Host("a", group="listed"))
    watch.poll(*(startd(name, group="own") for name in "abc"), startd("d"), inventory=inventory)

    machines = watch.poll(inventory=inventory).machines

    assert [machine.group for machine in machines.values()] == ["listed", "named", "own", "default"]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([startd("a", slots=1, cpus=4)], Size(2, 8)),
        ([startd("a", slots=1, cpus=4, run=2)], Size(2, 8)),
        ([startd("a", slots=1, cpus=8, run=2)], Size(1, 8)),
        ([startd("a", slots=8, cpus=1, run=2)], Size(8, 8)),
        ([startd("a", slots=2, cpus=4), startd("second@a")], Size(3, 16)),
    ],
)
def test_a_new_layout_is_accepted_unless_the_cpus_fell(later, expected):
    watch = Watch()
    watch.poll(startd("a", slots=2, cpus=4))
    assert watch.poll(*later).machines["a"].expected == expected


@pytest.mark.parametrize(
    ("ad", "expected"),
    [
        (startd("a", cpus=1, own_slot_count=2, own_cpu_count=2), Size(2, 2)),
        (startd("a", cpus=8, own_slot_count=2, own_cpu_count=8), Size(1, 8)),  # a hidden slot
        (with_slot(startd("a", slots=2, own_slot_count=2, own_cpu_count=8), backfill=True), Size(2, 8)),
    ],
)
def test_the_startds_own_count_shows_slots_that_were_never_seen(ad, expected):
    assert Watch().poll(ad).machines["a"].expected == expected


def test_the_inventory_beats_what_was_learned_and_a_stranger_has_its_groups_size():
    watch = Watch(inventories=("hosts",), groups=(Group("big", slots=2, cpus=64),))

    pool = watch.poll(startd("a", slots=4), inventory=listing(Host("a", slots=2), Host("b", group="big"), "c"))

    assert [machine.expected for machine in pool.machines.values()] == [Size(2, 32), Size(2, 64), Size(1, 1)]
