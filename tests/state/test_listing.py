"""A bad inventory must not empty the roster, and a good one that shrinks must still be followed."""

import logging
import re

import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.runtime.roster_log import log_roster_changes
from htcondor_exporter.state.listing import ACCEPT
from tests.state.watching import Watch, startd

NAMES = [f"node{number:03}" for number in range(100)]
ADS = [startd(f"{name}.test", cpus=32) for name in NAMES]
PRESENT = ADS[:70]


def listing(*names, source="hosts", **facts):
    return {"inventory": {source: tuple(Host(name, **facts) for name in names)}}


def missing_cpus(watch):
    return sum(watch.memory.roster.machines[n].cpus for n, status in watch.statuses.items() if status == "missing")


def error(watch):
    return next(iter(watch.pool.sources_of("inventory").values())).error


def accept(watch):
    return {"forget": {"": (ACCEPT + re.search(r"roster accept (\w+)", error(watch))[1],)}}


@pytest.fixture
def watch():
    """Thirty of a hundred machines are missing."""
    watch = Watch(inventories=("hosts",))
    watch.poll(*ADS, **listing(*NAMES))
    watch.wait(12, *PRESENT, **listing(*NAMES))
    assert missing_cpus(watch) == 960
    return watch


@pytest.mark.parametrize(
    "bad",
    [listing("internal-server-error"), listing(), listing(*NAMES[:40]), listing(*NAMES, status="retired")],
    ids=["error", "empty", "cut off", "all retired"],
)
def test_a_list_that_drops_most_machines_is_held_back_also_after_a_restart(watch, bad):
    for _ in range(2):
        watch.poll(*PRESENT, **bad)
        assert (len(watch.statuses), missing_cpus(watch)) == (100, 960)
        assert "is held back" in error(watch)
        watch.restart()
    watch.poll(*PRESENT, **listing(*NAMES))
    assert (error(watch), missing_cpus(watch)) == ("", 960)


def test_a_bad_list_under_a_new_name_is_held_back_too(watch):
    watch.restart(inventories=("other",))
    watch.poll(*PRESENT, **listing("internal-server-error", source="other"))
    assert ("drops 100 of 100" in error(watch), missing_cpus(watch)) == (True, 960)


def test_only_the_list_that_was_shown_is_accepted(watch):
    watch.poll(*PRESENT, **listing(*NAMES[:40]))
    watch.poll(*PRESENT, **listing("internal-server-error"), **accept(watch))
    assert missing_cpus(watch) == 960
    watch.poll(*PRESENT, **listing(*NAMES[:40]))
    assert (error(watch), missing_cpus(watch), len(watch.memory.roster.machines)) == ("", 0, 40)

    watch.poll(*PRESENT, **listing(*NAMES))
    watch.poll(*PRESENT, **listing(*NAMES[:40]))
    assert "is held back" in error(watch)


def test_a_site_may_allow_any_drop(watch):
    watch.restart(inventories=(InventorySettings("hosts", max_drop=1),))
    watch.poll(*PRESENT, **listing(*NAMES[:2]))
    assert (error(watch), len(watch.memory.roster.machines)) == ("", 2)


def test_machines_may_move_to_another_list(watch):
    watch.restart(inventories=("hosts", "other"))
    lists = listing(*NAMES[:10])["inventory"] | listing(*NAMES[10:], source="other")["inventory"]
    watch.poll(*PRESENT, inventory=lists)
    assert (watch.pool.listed, missing_cpus(watch)) == ({"hosts": 10, "other": 90}, 960)


def test_a_rack_is_taken_out_at_once_and_comes_back_as_it_was(watch, caplog):
    caplog.set_level(logging.INFO)
    before = watch.memory
    watch.poll(*PRESENT, **listing(*NAMES[:70]))
    assert (error(watch), len(watch.statuses), missing_cpus(watch)) == ("", 70, 0)
    log_roster_changes(before, watch.memory)
    assert re.search(r"machines retired .* \(30\): node\[070-099\]", caplog.text)

    watch.restart()
    watch.poll(*PRESENT, **listing(*NAMES))
    assert watch.memory.roster.machines["node099.test"] == before.roster.machines["node099.test"]
    assert missing_cpus(watch) == 960


def test_a_retirement_expires_and_the_log_says_so(watch, caplog):
    caplog.set_level(logging.INFO)
    watch.poll(*PRESENT, **listing(*NAMES[:99]))
    before = watch.memory
    watch.poll(*PRESENT, after=watch.config.forget_after, **listing(*NAMES[:99]))
    log_roster_changes(before, watch.memory)
    assert not watch.memory.roster.retired
    assert "no longer remembered (1): node099.test" in caplog.text


def test_a_learned_machine_expires_and_the_log_says_so(caplog):
    caplog.set_level(logging.INFO)
    watch = Watch()
    watch.poll(*ADS[:2])
    before = watch.memory
    watch.poll(ADS[0], after=watch.config.forget_after)
    log_roster_changes(before, watch.memory)
    assert re.search(r"no longer expected.* \(1\): node001.test", caplog.text)


def test_a_wrong_first_list_gives_way_to_the_right_one():
    watch = Watch(inventories=("hosts",))
    watch.poll(*PRESENT, **listing("internal-server-error"))
    watch.poll(*PRESENT, **listing(*NAMES))
    assert (error(watch), len(watch.statuses)) == ("", 100)


def test_a_list_that_only_marks_maintenance_is_ended_by_emptying_it():
    watch = Watch(inventories=("hosts",))
    marks = listing(*NAMES[:10], status="maintenance")
    watch.poll(*ADS[:10], **marks)
    watch.wait(12, *ADS[:9], **marks)
    assert watch.statuses["node009.test"] == "maintenance"
    watch.wait(12, *ADS[:9], **listing())
    assert (error(watch), len(watch.memory.roster.machines), missing_cpus(watch)) == ("", 10, 32)
