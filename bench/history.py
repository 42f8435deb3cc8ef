"""A simulated year of a large pool, through the real recorder: what `report` and the pages then cost."""

import itertools
import json
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import threading
import time

from bench import meters, stage
from bench.ads import Machine, Samples
from bench.exporter import Subject, scrape_p99s
from bench.figures import Figure
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import HistorySettings, Poll
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.history import CpuTimeKey, Episode
from htcondor_exporter.model.modes import MODES, THROWN_AWAY, ModeKey, ModePeriod
from htcondor_exporter.runtime.page_process import IDLE_SECONDS
from htcondor_exporter.store.history import history_path
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.recorder import News, Recorder
from tests.live.process import new_folder
from tests.live.services import EXPORTER
from tests.live.waiting import eventually

_HOUR, _DAY = 3600, 86400
_KEEP = "366d"  # four times the default, so that the whole year has its outages
_PAGES = (
    "/",
    "/jobs",
    "/machines/",
    "/machines/node000001",
    "/history",
    "/history?since=62d",
    "/history?since=1y",
    "/history?since=1y&list=incidents",
    "/history?since=1y&machine=node000001",
)


def history(release, size):
    """A simulated year. Each machine has an outage, with its restart and its finding, every ten days."""
    machines = [Machine(number, children=0) for number in range(size.slots // 20)]
    year = new_folder("year") / "history"
    write_year(year, [machine.host for machine in machines])
    yield Figure("on disk", year.stat().st_size / 1e6, "MB", at_most=HistorySettings().max_megabytes)

    samples, pool = Samples.take(release).thin(), stage.empty_pool(release)
    stage.advertise(pool, itertools.chain.from_iterable(map(samples.partitionable_ads, machines)))
    exporter = Subject(pool, history={"keep": _KEEP})
    exporter.state_dir.mkdir(exist_ok=True)
    shutil.copy(year, history_path(roster_path(Config(pool=pool.hosts, state_dir=exporter.state_dir))))
    exporter.first_poll()
    yield Figure("machines", len(exporter.get("/api/machines?format=names").text.split()), exactly=len(machines))
    yield from _reports(exporter.state_dir)
    yield from _pages(exporter, min(5, size.rounds))


def write_year(path, machines):
    config = Config(poll=Poll(interval=Duration(_HOUR)), history=HistorySettings(keep=Duration.parse(_KEEP)))
    chance, recorder, end = random.Random(0), Recorder(path), int(time.time())
    totals = {CpuTimeKey("expected", f"group{number}"): 1e8 for number in range(10)}
    totals |= {CpuTimeKey("wasted", f"ap{number}", why): 1e3 for number in range(5) for why in ("evicted", "preempted")}
    # Every group is in every mode in every hour, which is the most that the modes can cost.
    modes = {
        ModeKey(f"group{number}", kind, mode): 1e7
        for number in range(10)
        for kind in (("cpu", "gpu") if number < 3 else ("cpu",))
        for mode in MODES
    }
    modes |= {ModeKey(f"group{number}", "cpu", THROWN_AWAY, "evicted"): 1e3 for number in range(10)}
    standings = dict.fromkeys(machines, "expected")
    for now in range(end - 365 * _DAY, end + 1, _HOUR):
        ended = []
        for number in chance.sample(range(len(machines)), round(len(machines) * _HOUR / (10 * _DAY))):
            ended += _episodes(machines[number], f"group{number % 10}", now - chance.uniform(0, 2700))
        period = ModePeriod(now - _HOUR, now, modes)
        recorder.record(News(now, now, (), ended, totals, modes=period, standings=standings), config)
        standings = None  # they never change


def _episodes(machine, group, back):
    finding = {"alert": "HTCondorMachineMissing", "severity": "warning"}
    text = f"{machine} has been missing for 12m: the host cannot be reached"
    yield Episode("outage", machine, group, back - 800, back, "host_unreachable", 64)
    yield Episode("restart", machine, group, back, back)
    yield Episode("finding", machine, group, back - 80, back, text=text, **finding)


def _reports(state_dir):
    def cpu_seconds(*command):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output

    def least(*command):
        return min(cpu_seconds(*command) for _ in range(3))

    importing, _ = least(sys.executable, "-c", "import htcondor_exporter.commands.report")
    yield Figure("starting Python and importing the command: CPU", importing, "s")
    report = (EXPORTER, "report", "--state.dir", state_dir)
    for since, most in (("30d", 1.5), ("365d", 3)):
        took, text = least(*report, f"--since={since}")
        yield Figure(f"outages in {since}", int(re.search(r"([0-9,]+) outages on", text)[1].replace(",", "")))
        yield Figure(f"report --since {since}: CPU", took, "s", at_most=most)
    recorded = json.loads(cpu_seconds(*report, "--since=365d", "--format=json")[1])["modes"]["recorded_seconds"]
    yield Figure("days with modes", round(recorded / _DAY), exactly=365)


def _pages(exporter, rounds):
    def ask(path):
        response = exporter.get(path)
        response.raise_for_status()
        return response.content

    for path in _PAGES:
        before = meters.cpu_seconds(exporter)
        yield Figure(f"{path}: size", len(ask(path)) / 1000, "kB", at_most=300)
        yield Figure(f"{path}: CPU", meters.cpu_seconds(exporter) - before, "s")

    minutes = itertools.count(1)

    def ask_for_a_year():
        ask(f"/history?since=1y&until={next(minutes)}m")  # a new range each time, so that no page is reused

    def while_pages_are_drawn(action):
        over = threading.Event()

        def reader():
            while not over.is_set():
                ask_for_a_year()

        readers = [threading.Thread(target=reader) for _ in range(2)]
        for thread in readers:
            thread.start()
        try:
            return action()
        finally:
            over.set()
            for thread in readers:
                thread.join()

    def scrapes():
        return scrape_p99s(exporter, lambda: time.sleep(10))

    def poll_seconds():
        exporter.poll()
        return exporter.value("htcondor_poll_duration_seconds")

    (quiet, _), (busy, file) = scrapes(), while_pages_are_drawn(scrapes)
    yield Figure("p99 of a scrape", quiet * 1000, "ms")
    yield Figure("p99 of a scrape, with pages / without", busy / quiet)
    yield Figure("p99 with pages: scrape / static file", busy / file, at_most=2)
    polls = [(poll_seconds(), while_pages_are_drawn(poll_seconds)) for _ in range(rounds)]
    quiet, busy = map(statistics.median, zip(*polls, strict=True))
    yield Figure("a poll", quiet, "s")
    yield Figure("a poll, with pages / without", busy / quiet, at_most=1.5)

    yield Figure("memory: peak, for a year's page", meters.peak_megabytes(exporter, ask_for_a_year), "MB")
    yield Figure("memory: after it", meters.resting_megabytes(exporter), "MB")
    time.sleep(IDLE_SECONDS)
    eventually(lambda: not exporter.parts("pages"), "the process that draws the pages to end")
    yield Figure("memory: a minute later", meters.resting_megabytes(exporter), "MB")
