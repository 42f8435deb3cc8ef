"""A simulated year of a large pool, through the real recorder."""

import json
import random
import re
import subprocess
import sys
import time

from bench.figures import Figure
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Poll
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.history import CpuTimeKey, Episode
from htcondor_exporter.model.modes import MODES, THROWN_AWAY, ModeKey, ModePeriod
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.store.history import history_path
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.recorder import News, Recorder
from htcondor_exporter.store.roster import RosterStore
from tests.live.process import new_folder
from tests.live.services import EXPORTER

_STEP, _DAY = 900, 86400


def history(release, size):
    """A simulated year. Each machine has an outage, with its restart and its finding, every ten days."""
    config = Config(pool="127.0.0.1", state_dir=new_folder("state"), poll=Poll(interval=Duration(_STEP)))
    chance = random.Random(0)
    machines = size.slots // 20
    store, end = RosterStore(roster_path(config)), time.time()
    store.open(end)
    store.write(Roster(collectors={"127.0.0.1": end}), (), end)
    recorder = Recorder(history_path(store.path))
    totals = {CpuTimeKey("expected", f"group{number}"): 1e6 for number in range(10)}
    totals |= {CpuTimeKey("wasted", f"ap{number}", why): 1e3 for number in range(5) for why in ("evicted", "preempted")}
    # Every group is in every mode in every hour, which is the most that the modes can cost.
    modes = {
        ModeKey(f"group{number}", resource, mode): 1e5
        for number in range(10)
        for resource in (("cpu", "gpu") if number < 3 else ("cpu",))
        for mode in MODES
    }
    modes |= {ModeKey(f"group{number}", "cpu", THROWN_AWAY, "evicted"): 1e3 for number in range(10)}
    for now in range(int(end) - 365 * _DAY, int(end), _STEP):
        ended = []
        for number in chance.sample(range(machines), round(machines * _STEP / (10 * _DAY))):
            machine, group = f"node{number:05}.pool.test", f"group{number % 10}"
            ended.append(Episode("outage", machine, group, now - 800, now, "host_unreachable", 64))
            ended.append(Episode("restart", machine, group, now, now))
            text = f"{machine} has been missing for 12m: the host cannot be reached"
            ended.append(
                Episode(
                    "finding",
                    machine,
                    group,
                    now - 80,
                    now,
                    alert="HTCondorMachineMissing",
                    severity="warning",
                    text=text,
                )
            )
        recorder.record(News(now, now, (), ended, totals, modes=ModePeriod(now - _STEP, now, modes)), config)

    def seconds(*command):
        started = time.perf_counter()
        output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        return time.perf_counter() - started, output

    baseline = min(seconds(sys.executable, "-c", "import htcondor_exporter.commands.report")[0] for _ in range(3))
    took, text = min(seconds(EXPORTER, "report", "--since=30d", "--state.dir", config.state_dir) for _ in range(3))
    yearly = (EXPORTER, "report", "--since=365d", "--state.dir", config.state_dir)
    year_took, _ = min(seconds(*yearly) for _ in range(3))
    recorded = json.loads(seconds(*yearly, "--format=json")[1])["modes"]["recorded_seconds"]
    yield Figure("on disk", recorder.path.stat().st_size / 1e6, "MB", at_most=100)
    yield Figure("outages in 30 days", int(re.search(r"([0-9,]+) outages on", text)[1].replace(",", "")))
    yield Figure("starting Python and importing the command", baseline, "s")
    yield Figure("report --since 30d", took, "s", at_most=1.5)
    yield Figure("days with modes", round(recorded / _DAY))
    yield Figure("report --since 365d", year_took, "s", at_most=3)
