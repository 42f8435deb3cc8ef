"""The modes in the history and in `report`."""

import csv
import io
import json
import random
import shutil
import sqlite3
import time
from collections import Counter
from pathlib import Path

import pytest

from htcondor_exporter import cli, clock, signals
from htcondor_exporter.commands.report.formats import as_text
from htcondor_exporter.config.settings import HistorySettings
from htcondor_exporter.demo.node import GIB, Build
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.modes import MODES, THROWN_AWAY, ModeKey, ModePeriod
from htcondor_exporter.render.history.hours import mode_hours
from htcondor_exporter.render.history.summary import summarize
from htcondor_exporter.store.history import History
from htcondor_exporter.store.recorder import News, Recorder
from tests.store.host import START, Host, connect_without_syncing

HOUR, DAY = 3600, 86400
CPUS, GPUS = 10 * 8 + 16, 2
COMPUTING = ModeKey("cluster", "cpu", "computing")


@pytest.fixture
def host(tmp_path, monkeypatch, capsys):
    host = Host(tmp_path, monkeypatch, capsys)
    host.nodes.append(host.world.add("gpu.test", Build(slot_size=Resources(16, 64 * GIB, 2))))
    return host


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "connect", connect_without_syncing)
    return Recorder(tmp_path / "pool.history")


def counters(host):
    samples = signals.measure(host.memory.pool, host.config)
    names = ("cpu_seconds_total", "gpu_seconds_total")
    return {(metric.name[:3], labels[1]): value for metric, labels, value in samples if metric.name in names}


def record(recorder, start, end, seconds, **settings):
    config = signals.Config(history=HistorySettings(**settings))
    recorder.record(News(end, end, modes=ModePeriod(start, end, seconds)), config)
    assert recorder.saved


def befall(host, chance):
    """One thing that may happen to a pool or its exporter."""
    node, collector = chance.choice(host.nodes), host.world.collectors[0]
    match chance.randrange(9):
        case 0:
            node.lose_power()
        case 1:
            node.shut_down()
        case 2:
            node.boot()
        case 3:
            node.cpu_use = chance.random()
            node.refuse("NODE_IS_HEALTHY is false")
        case 4:
            collector.up = not collector.up
        case 5:
            host.clock_error += chance.choice([-3 * DAY, -HOUR, 90, 400 * DAY])
        case 6:
            host.wait(chance.choice([20, 900, 3 * HOUR]))  # the exporter hangs
        case _:
            host.wait(chance.choice([5, 900, DAY]))
            host.start()


@pytest.mark.parametrize("seed", range(8))
def test_through_any_history_the_modes_add_up_and_the_report_agrees_with_the_counters(host, seed):
    chance = random.Random(seed)
    host.start()
    host.watch(1)
    known_since, last = host.now, counters(host)
    for _ in range(14):
        befall(host, chance)
        for _ in range(chance.choice([1, 2, 7])):
            host.watch(1)
            latest = counters(host)
            assert all(latest[series] >= seconds for series, seconds in last.items())
            last = latest
    host.world.collectors[0].up = True
    host.watch(1)

    modes = host.json_of("report", "--since=60d")["modes"]
    for resource, size in (("cpu", CPUS), ("gpu", GPUS)):
        seconds = {mode: counters(host)[resource, mode] for mode in MODES}
        assert sum(seconds.values()) == pytest.approx(size * (host.now - known_since))
        reported = {mode: hours * HOUR for mode, hours in modes[f"{resource}_hours"].items()}
        assert reported == pytest.approx(seconds, abs=0.01)
    assert modes["recorded_seconds"] == pytest.approx(host.now - known_since)


@pytest.mark.parametrize("clock_error", [0, -5 * DAY, 400 * DAY])
def test_a_reboot_counts_for_its_true_length_whatever_the_clock_says(host, clock_error):
    host.start()
    host.watch(3)
    host.reboot(clock_error, downtime=2 * HOUR)
    host.watch(1)
    assert counters(host)["cpu", "unknown"] == pytest.approx(CPUS * (2 * HOUR + 60), abs=CPUS)
    assert host.json_of("report")["modes"]["cpu_hours"]["unknown"] * HOUR == pytest.approx(
        counters(host)["cpu", "unknown"]
    )


def test_the_csv_has_the_hours_of_each_group_and_mode(host):
    host.start()
    host.watch(16)
    rows = list(csv.DictReader(io.StringIO(host.run("report", "--modes", "--format=csv"))))
    assert [row["mode"] for row in rows] == list(MODES)
    assert {"group": "default", "mode": "free", "cpu_hours": "24.0", "gpu_hours": "0.5"} in rows
    assert host.run("report", "--format=csv").startswith("machine,group,start,end,seconds,cause,")
    assert "outage" not in host.run("report", "--modes")
    assert host.json_of("report", "gpu.test")["modes"] is None


def test_modes_are_not_kept_by_machine(capsys):
    assert cli.main(["report", "--modes", "node1"])
    assert "kept by group" in capsys.readouterr().err


def test_the_largest_losses_name_their_cause_and_leave_out_what_is_meant(recorder):
    hours = {
        COMPUTING: 600,
        ModeKey("cluster", "cpu", "claimed_unused"): 200,
        ModeKey("cluster", "cpu", "free"): 900,
        ModeKey("cluster", "cpu", "maintenance"): 900,
        ModeKey("cluster", "cpu", "leftover", "memory"): 100,
        ModeKey("big", "cpu", "leftover", "memory"): 150,
        ModeKey("cluster", "cpu", THROWN_AWAY, "evicted"): 80,
        ModeKey("big", "gpu", "lost", "broken"): 9,
    }
    now = time.time()
    record(recorder, now - HOUR, now, {key: amount * HOUR for key, amount in hours.items()})
    summary = summarize(History(recorder.path), now - HOUR, now)
    assert [(loss.mode, loss.cause, loss.group) for loss in summary.modes.largest_losses] == [
        ("leftover", "memory", "big"),
        ("claimed_unused", None, "cluster"),
        ("lost", "broken", "big"),
    ]
    assert [(group.group, group.thrown_away_share) for group in summary.modes.groups] == [
        ("big", None),
        ("cluster", 0.1),
    ]
    text = "\n".join(as_text(summary, whole=False))
    assert "1. leftover (memory): 250 CPU-hours (8.8%), most of all in big" in text
    assert "request_memory" in text
    assert "Thrown away: 10.0% of the claimed CPU time (80.0 CPU-hours)" in text
    assert sum(mode_hours(History(recorder.path), now - HOUR / 2, now, {"big"}).cpu_hours.values()) == pytest.approx(75)


def test_old_hours_become_days_which_outlast_the_rest_of_the_history(recorder):
    now = time.time() // HOUR * HOUR
    for end in range(int(now - 45 * DAY), int(now) + 1, 2 * HOUR):
        record(recorder, end - 2 * HOUR, end, {COMPUTING: 2 * HOUR}, keep=3 * DAY, keep_totals=40 * DAY)
    history = History(recorder.path)
    periods = history.mode_periods(0, now)
    assert 40 * DAY <= now - periods[0].start <= 41 * DAY + HOUR
    assert Counter(round((period.end - period.start) / DAY) for period in periods)[1] >= 4
    assert mode_hours(history, now - 39.5 * DAY, now).cpu_hours["computing"] == pytest.approx(39.5 * 24)
    assert not history.watched(0, now - 4 * DAY)


def test_the_modes_fill_at_most_half_of_the_size_limit(recorder):
    now = time.time()
    seconds = {ModeKey(f"group{number}", "cpu", "free"): 1.0 for number in range(4000)}
    for hours_ago in range(8, 0, -1):
        record(recorder, now - hours_ago * HOUR, now - (hours_ago - 1) * HOUR, seconds, max_megabytes=1)
    periods = History(recorder.path).mode_periods(0, now)
    assert len(periods) == 4
    assert periods[-1].end == now


def test_what_a_failed_write_held_is_saved_later(recorder):
    now, config = time.time() // HOUR * HOUR - HOUR, signals.Config()
    for minute in range(3):
        period = ModePeriod(now + 60 * minute, now + 60 * (minute + 1), {COMPUTING: 60})
        recorder.record(News(period.end, period.end, modes=period), config, spare_bytes=0 if minute == 2 else 2**60)
    assert History(recorder.path).mode_periods(0, now + HOUR) == [(now, now + 180, {COMPUTING: 180})]


def test_the_days_that_0_2_0_wrote_are_shown_as_having_no_modes(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: START)
    monkeypatch.setattr(clock, "now", lambda: START)
    [released] = (Path(__file__).parents[1] / "compatibility/0.2.0/state").glob("*.history")
    history = History(Path(shutil.copy(released, tmp_path)))
    summary = summarize(history, START - 3 * DAY, START)
    assert summary.outages
    assert (summary.modes.groups, summary.modes.recorded_seconds) == ([], 0)
    [stretch] = summary.modes.without_modes
    assert (stretch.start, stretch.end) == (summary.since, summary.until)
    text = "\n".join(as_text(summary, whole=False))
    assert "No modes were recorded from" in text
    assert "Where the hours went" not in text


def test_the_demo_has_three_days_whose_parts_agree(capsys):
    assert cli.main(["report", "--since=3d", "--demo", "--format=json"]) == 0
    report = json.loads(capsys.readouterr().out)
    modes = report["modes"]
    assert modes["recorded_seconds"] == pytest.approx(3 * DAY, abs=120)
    assert report["watched_seconds"] == pytest.approx(3 * DAY, abs=120)
    assert modes["without_modes"] == []
    expected = sum(group["expected_cpu_hours"] for group in report["groups"])
    assert sum(modes["cpu_hours"].values()) == pytest.approx(expected, rel=0.001)
    assert modes["thrown_away_cpu_hours"] == pytest.approx(report["wasted_cpu_hours"], rel=0.001)
    assert len(modes["largest_losses"]) == 3
