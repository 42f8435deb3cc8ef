"""A wrong clock loses nothing: no alert, no machine, no window and no history."""

import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from htcondor_exporter.store.location import roster_path
from tests.store.host import Host

HOUR, DAY = 3600, 86400
ERRORS = [2 * HOUR, -2 * HOUR, 40 * DAY, -40 * DAY]
MISSING = {("HTCondorMachineMissing", "node0.test")}
PAGE = {("HTCondorSlotsMissing", None)}
SLACK = 300 + 60  # an update interval and a poll


@pytest.fixture
def host(tmp_path, monkeypatch, capsys):
    return Host(tmp_path, monkeypatch, capsys)


def lose(host, machines=1):
    """Watch a sound pool until each machine has updated, then lose some until that alerts. Returns when they went."""
    host.watch(7)
    lost = host.now
    for node in host.nodes[:machines]:
        node.lose_power()
    assert host.watch(30)[-1] == (MISSING if machines == 1 else PAGE)
    return lost


def seconds_of(date):
    return datetime.fromisoformat(date).timestamp()


def assert_dated(host, lost, downtime=0):
    """By the host's clock, as other processes read them. A long `downtime` cuts the outage in two."""
    [heard] = (entry["last_heard"] for entry in host.json_of("roster", "list") if entry["name"] == "node0.test")
    assert seconds_of(heard) - host.clock_error == pytest.approx(lost, abs=SLACK)
    report = host.json_of("report", "node0", "--since=12h")
    assert min(seconds_of(outage["start"]) for outage in report["outages"]) == pytest.approx(seconds_of(heard), abs=5)
    assert sum(outage["seconds"] for outage in report["outages"]) == pytest.approx(
        host.now - lost - downtime, abs=SLACK
    )


@pytest.mark.parametrize("error", ERRORS)
def test_it_starts_with_a_wrong_clock_that_is_then_corrected(host, error):
    host.clock_error = error
    host.start()
    host.watch(3)
    host.clock_error = 0
    lost = lose(host, machines=4)
    assert_dated(host, lost)

    host.start()

    assert host.watch(8) == [PAGE] * 8
    assert_dated(host, lost)


@pytest.mark.parametrize("error", [*ERRORS, 400 * DAY])
@pytest.mark.parametrize("polls_between", [0, 2], ids=["while stopped", "while serving"])
def test_the_clock_goes_wrong_and_right_again_with_a_restart_after_each(host, error, polls_between):
    host.start()
    lost = lose(host)
    for host.clock_error in (error, 0):
        assert host.watch(polls_between) == [MISSING] * polls_between
        assert_dated(host, lost)
        host.start()
        assert host.watch(15) == [MISSING] * 15
        assert_dated(host, lost)


@pytest.mark.parametrize("error", [*ERRORS, 400 * DAY])
def test_the_host_boots_with_a_wrong_clock_and_the_collector_tells(host, error):
    host.start()
    lost = lose(host)

    host.reboot(error, downtime=600)
    assert host.watch(20) == [MISSING] * 20
    assert_dated(host, lost, downtime=600)

    host.clock_error = 0
    host.watch(1)
    host.start()
    assert host.watch(3) == [MISSING] * 3
    assert_dated(host, lost, downtime=600)


def test_it_waits_for_a_collector_that_boots_later_even_over_a_restart(host):
    host.start()
    lost = lose(host)
    host.world.collectors[0].up = False
    host.reboot(40 * DAY)
    assert ("HTCondorCollectorUnreachable", None) in host.watch(7)[-1]
    host.start()
    host.watch(1)

    host.world.collectors[0].up = True

    assert host.watch(3) == [MISSING] * 3
    assert_dated(host, lost, downtime=600)


@pytest.mark.parametrize("error", ERRORS)
def test_a_clock_that_is_wrong_at_shutdown_is_right_at_the_boot(host, error):
    host.start()
    lost = lose(host)
    host.reboot(0, downtime=60)
    host.watch(2)
    host.clock_error = error
    host.watch(2)

    host.reboot(0, downtime=60)

    assert host.watch(3) == [MISSING] * 3
    assert_dated(host, lost)


@pytest.mark.parametrize("error", [2 * HOUR, -2 * HOUR, -40 * DAY])
def test_a_collector_that_shares_the_wrong_clock_costs_neither_the_alert_nor_the_older_history(host, error):
    host.start()
    lose(host)
    [before] = host.json_of("report")["outages"]
    collector = host.world.collectors[0]
    collector.offset = error
    host.reboot(error, downtime=600)
    assert host.watch(15)[-1] == MISSING

    host.clock_error = 0
    collector.step_clock(-error)
    host.watch(15)
    host.start()

    assert host.watch(3) == [MISSING] * 3
    start = min(seconds_of(outage["start"]) for outage in host.json_of("report")["outages"])
    # No clock has measured the downtime, so one that was behind makes it look like none.
    assert start - seconds_of(before["start"]) == (0 if error > 0 else pytest.approx(600, abs=60))


def test_a_collectors_clock_that_jumps_ahead_during_a_reboot_forgets_nothing(host):
    host.start()
    lost = lose(host)
    host.world.collectors[0].offset = 40 * DAY
    host.reboot(0, downtime=HOUR)
    assert host.watch(3) == [MISSING] * 3
    assert_dated(host, lost, downtime=HOUR)


def test_time_that_has_really_passed_still_counts(host):
    host.start()
    lose(host)
    host.config = replace(host.config, forget_after=5 * HOUR)
    host.reboot(0, downtime=6 * HOUR)
    assert host.watch(3)[-1] == set()
    assert "node0.test" not in host.memory.roster.machines


def test_state_without_a_stamp_is_never_in_the_future(host):
    """As 0.2.0 leaves it when it was started with the clock ahead."""
    host.clock_error = 2 * HOUR
    host.start()
    lose(host)
    with closing(sqlite3.connect(roster_path(host.config))) as db:
        db.execute("DROP TABLE stamp")

    host.clock_error = 0
    host.start()

    assert host.watch(8) == [MISSING] * 8


def test_a_stamp_that_an_older_release_has_written_past_is_void(host):
    host.start()
    host.watch(3)
    host.clock_error = 2 * HOUR
    with closing(sqlite3.connect(roster_path(host.config))) as db, db:
        db.execute("UPDATE entries SET json = ? WHERE kind = 'collectors'", (host.now + 2 * HOUR - 60,))

    [polled] = (entry["last_heard"] for entry in host.json_of("roster", "list") if entry["kind"] == "collector")

    assert seconds_of(polled) == host.now + 2 * HOUR - 60


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("added", ["before the step", "before the next poll", "after the next poll"])
def test_a_window_lasts_as_long_as_was_asked(host, error, added):
    def add_if(when):
        if when == added:
            host.run("maintenance", "add", "node0", "--for=20m", "--reason=a new disk")

    host.start()
    host.watch(3)
    add_if("before the step")
    host.clock_error = error
    add_if("before the next poll")
    host.watch(1)
    add_if("after the next poll")
    host.start()
    host.watch(5)
    host.clock_error = 0

    statuses = [host.watch(1) and host.memory.pool.machines["node0.test"].status for _ in range(17)]

    assert statuses[:13] == ["maintenance"] * 13
    assert statuses[-1] == "present"


@pytest.mark.parametrize("error", [2 * HOUR, -2 * HOUR, 40 * DAY])
def test_a_window_with_a_start_keeps_its_date(host, error):
    host.start()
    host.watch(3)
    start = datetime.fromtimestamp(host.now + DAY, UTC)
    host.run("maintenance", "add", "node0", "--for=1h", "--reason=planned", f"--start={start.isoformat()}")
    host.clock_error = error
    host.watch(1)
    host.run("maintenance", "add", "node1", "--for=1h", "--reason=this clears out windows that have ended")
    host.clock_error = 0
    host.start()
    host.watch(1)

    [window] = host.json_of("maintenance", "list", "node0")

    assert seconds_of(window["start"]) == start.timestamp()


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_steps_restarts_and_reboots(host, seed):
    chance = random.Random(seed)
    host.start()
    lost = lose(host)
    for _ in range(10):
        error = chance.choice([0, *ERRORS, chance.randint(-DAY, DAY)])
        match chance.choice(["step", "restart", "step and restart", "reboot"]):
            case "step":
                host.clock_error = error
            case "restart":
                host.start()
            case "step and restart":
                host.clock_error = error
                host.start()
            case "reboot":
                host.reboot(error, downtime=60)
        assert host.watch(2) == [MISSING] * 2
    host.clock_error = 0
    host.watch(1)
    assert_dated(host, lost)
