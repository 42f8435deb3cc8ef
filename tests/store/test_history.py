"""The history, `report` and `maintenance`, on a simulated pool that is served from a real state folder."""

import csv
import io
import json
import random
import time

import pytest
from msgspec.structs import replace

from htcondor_exporter import cli, clock, signals
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import HistorySettings, Poll
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import GIB, Build
from htcondor_exporter.demo.world import World
from htcondor_exporter.durations import Duration
from htcondor_exporter.findings import judge
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.history import CpuTimeKey, Episode
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.store.history import History, history_path
from htcondor_exporter.store.recorder import News, Recorder
from htcondor_exporter.store.serving import ServedRoster

HOUR, DAY = 3600, 86400
GPU = Build(slot_size=Resources(16, 64 * GIB, 2))
SLACK = 300 + 60  # an update interval and a poll


class Site:
    def __init__(self, folder, monkeypatch, capsys):
        self.world, self._capsys = World(time.time() - 10 * HOUR, ["cm.test"], ["ap.test"]), capsys
        self.nodes = [self.world.add(f"node{number}.test", GPU) for number in range(6)]
        self.config = signals.Config(pool="cm.test", state_dir=folder)
        monkeypatch.setattr(time, "time", lambda: self.world.time.now)
        monkeypatch.setattr(clock, "now", lambda: self.world.time.now)
        monkeypatch.setattr(clock, "step", lambda: 0)
        monkeypatch.setattr("htcondor_exporter.store.location.socket.getaddrinfo", lambda *_, **__: [])
        self.start()
        self.watch(20)

    def start(self):
        self.store = None
        self.store = ServedRoster(self.config, first_start=True)
        self.memory = self.store.memory

    def watch(self, minutes):
        for _ in range(minutes):
            before, now = self.memory.pool, self.world.time.now + 60
            answers = self.world.answers(now, before.to_probe)
            self.memory = judge(replace(self.memory, windows=self.store.windows()), answers, self.config, now)
            assert self.store.save(self.memory, ())
            self.store.record(before, self.memory, self.config)

    def counter(self, name):
        return sum(each.value for each in signals.measure(self.memory.pool, self.config) if each.metric.name == name)

    def run(self, *words):
        code = cli.main([*words, "--state.dir", str(self.config.state_dir)])
        out, err = self._capsys.readouterr()
        return err if code else out

    def report(self, *words):
        return json.loads(self.run("report", "--format=json", *words))

    @property
    def alerts(self):
        return {(each.alert, each.machine) for each in self.memory.tracked.findings if each.alerts}


@pytest.fixture
def site(tmp_path, monkeypatch, capsys):
    return Site(tmp_path, monkeypatch, capsys)


def test_the_report_and_the_counters_agree_with_an_outages_true_cost_over_a_restart(site):
    site.nodes[0].lose_power()
    site.watch(40)
    site.start()
    site.watch(20)
    site.nodes[0].boot()
    site.watch(10)

    report = site.report("--since=3h")
    [outage] = report["outages"]
    assert (outage["machine"], outage["cause"]) == ("node0.test", "host_unreachable")
    assert report["lost_cpu_hours"] * HOUR == pytest.approx(16 * HOUR, abs=16 * SLACK)
    assert report["lost_gpu_hours"] * HOUR == pytest.approx(2 * HOUR, abs=2 * SLACK)
    assert site.counter("lost_cpu_seconds_total") == pytest.approx(report["lost_cpu_hours"] * HOUR, abs=1)
    assert site.counter("lost_gpu_seconds_total") == pytest.approx(report["lost_gpu_hours"] * HOUR, abs=1)
    assert report["groups"][0]["availability"] == pytest.approx(1 - 60 / (6 * 90), abs=0.015)
    [row] = csv.DictReader(io.StringIO(site.run("report", "--format=csv")))
    assert row["machine"] == "node0.test"
    assert "HTCondorMachineMissing" in site.run("report", "node0")
    assert not site.report("node1")["outages"]


def test_wasted_time_is_in_the_report_and_the_counter(site):
    faults.evict_jobs(site.world, site.nodes[1], after=290)
    site.watch(30)
    assert site.counter("wasted_cpu_seconds_total") == 6 * 290
    assert site.report()["wasted"] == [
        {"schedd": "ap.test", "reason": "evicted", "cpu_hours": pytest.approx(6 * 290 / HOUR)}
    ]


def test_time_that_nobody_watched_is_unknown(site):
    site.nodes[0].lose_power()
    site.watch(30)
    site.world.time.run_until(site.world.time.now + 2 * HOUR)
    site.start()
    site.watch(30)

    report = site.report("--since=3h")
    assert report["unwatched_seconds"] == pytest.approx(2 * HOUR, abs=120)
    assert report["lost_cpu_hours"] == pytest.approx(16, abs=16 * 120 / HOUR)
    assert "are unknown, and count neither way" in site.run("report", "--since=3h")


def test_repeat_offenders(site):
    for _ in range(3):
        site.nodes[2].shut_down()
        site.watch(15)
        site.nodes[2].boot()
        site.watch(30)
    assert [(each["machine"], each["outages"]) for each in site.report()["repeat_offenders"]] == [("node2.test", 3)]


def test_a_damaged_history_is_set_aside_and_costs_the_roster_nothing(site):
    history_path(site.store.path).write_bytes(b"not a database" * 1000)
    assert "damaged" in site.run("report")
    site.start()
    site.watch(3)
    assert len(site.memory.roster.machines) == 6
    assert site.report()["watched_seconds"] == 120


def test_a_window_counts_on_neither_side_and_ends_by_itself(site):
    assert "4 machines" in site.run("maintenance", "add", "node[0-3]", "--for=1h", "--reason=new disks", "--who=ops")
    for node in site.nodes[:3]:
        node.lose_power()
    site.watch(58)
    assert (site.alerts, site.counter("lost_cpu_seconds_total"), site.counter("cpus_expected")) == (set(), 0, 32)
    listed = json.loads(site.run("maintenance", "list", "--format=json"))
    assert [(each["reason"], each["who"], each["working"]) for each in listed] == [
        ("new disks", "ops", number == 3) for number in range(4)
    ]
    site.watch(16)
    assert site.alerts == {("HTCondorSlotsMissing", None)}
    assert "No machine is in maintenance" in site.run("maintenance", "list")


def test_a_known_fault_is_acknowledged_and_the_window_ended_early(site):
    site.nodes[0].lose_power()
    site.watch(35)
    assert site.alerts == {("HTCondorMachineMissing", "node0.test")}
    site.run("maintenance", "add", "--status=missing", "--for=7d", "--reason=known")
    site.watch(1)
    assert not site.alerts
    site.run("maintenance", "end", "node0")
    site.watch(14)
    assert site.alerts == {("HTCondorMachineMissing", "node0.test")}


def test_an_inventorys_mark_ends_at_its_until(site):
    site.config = replace(site.config, inventories=("hosts",))
    site.world.inventories["hosts"] = [Host("node0.test", status="maintenance", until=site.world.time.now + HOUR)]
    site.nodes[0].lose_power()
    site.watch(70)
    assert not site.alerts
    site.watch(4)
    assert site.alerts == {("HTCondorMachineMissing", "node0.test")}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["maintenance", "add", "--for=1h", "--reason=x"], "name the machines"),
        (["maintenance", "add", "nowhere", "--for=1h", "--reason=x"], "nowhere"),
        (["maintenance", "add", "node0", "--for=2y", "--reason=x"], "1y at most"),
        (["maintenance", "end", "node0"], "none of those has a window"),
        (["report", "--since=soon"], "no duration or time"),
        (["report", "--since=1h", "--until=2h"], "before --until"),
    ],
)
def test_mistakes(site, words, message):
    assert message in site.run(*words)


@pytest.mark.parametrize(("settings", "days"), [({"keep": 10 * DAY}, (10, 10.1)), ({"max_megabytes": 1}, (3, 25))])
def test_it_is_bounded_by_age_and_by_size_and_what_is_cut_reads_as_unknown(tmp_path, settings, days):
    recorder = Recorder(tmp_path / "history")
    config = Config(history=HistorySettings(**settings), poll=Poll(interval=Duration(900)))
    chance, now = random.Random(0), 1_700_000_000
    for _ in range(30 * 24 * 2):
        now += 1800
        ended = [Episode("outage", f"node{chance.random()}", "", now - 900, now, "shut_down", 8) for _ in range(8)]
        for looked in (now - 900, now):
            recorder.record(News(looked, looked, (), ended * (looked == now), {CpuTimeKey("expected", ""): 1}), config)
    [watched] = History(recorder.path).watched(0, now)
    assert days[0] <= (now - watched.start) / DAY <= days[1]
    assert min(each.end for each in History(recorder.path).episodes(0)) >= watched.start


def test_a_machine_is_noted_as_expected_and_as_offline_over_a_restart(site):
    site.nodes[0].hibernate()
    site.watch(8)
    site.start()
    site.watch(2)
    stays = History(history_path(site.store.path)).stays(["node0.test", "node1.test"], 0)
    assert sorted((stay.machine, stay.standing, bool(stay.end)) for stay in stays) == [
        ("node0.test", "expected", True),
        ("node0.test", "offline", False),
        ("node1.test", "expected", False),
    ]
    assert [event["kind"] for event in site.report("node0")["events"]] == ["offline"]
