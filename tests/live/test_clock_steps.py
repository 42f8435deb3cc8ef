"""A real exporter whose own clock is faked, on a pool whose clocks are right."""

import json
import os
import subprocess
import time
from datetime import datetime

import pytest

from tests.live.install import FAKETIME, NEW
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually
from tests.live.watching import alerting, in_sight, no_warm_up

HOUR, DAY = 3600, 86400


@pytest.mark.nightly
@pytest.mark.usefixtures("sandbox")
def test_a_missing_machine_outlasts_steps_and_restarts():
    setting = new_folder("clock") / "offset"
    faked = {"LD_PRELOAD": str(FAKETIME), "FAKETIME_TIMESTAMP_FILE": str(setting), "FAKETIME_CACHE_DURATION": "1"}
    faked |= {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}

    def set_clock(error):
        setting.with_suffix(".new").write_text(f"{error:+}\n")
        setting.with_suffix(".new").rename(setting)

    def json_of(*words, env=faked):
        command = [EXPORTER, *words, "--format=json", "--state.dir", exporter.state_dir]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def assert_dated(date, error):
        assert began - 2 < datetime.fromisoformat(date).timestamp() - error < alerted

    pool = Pool(NEW).start(negotiator=False)
    began = time.time()
    pool.add_startd()
    gone = pool.add_startd()
    missing = ("MachineMissing", gone.machine)
    set_clock(2 * HOUR)
    config = no_warm_up(missing_grace="5s") | {"alerts": {"speed_up": 600}}
    exporter = Exporter(pool, config=config, env=faked).start()
    in_sight(exporter, 2)
    set_clock(0)
    exporter.shows("htcondor_exporter_clock_step_seconds", -2 * HOUR)
    gone.stop()
    eventually(lambda: missing in alerting(exporter))
    alerted = time.time()
    exporter.after_polls(1)

    for error in (0, -2 * HOUR, 40 * DAY):
        exporter.stop()
        set_clock(error)
        [heard] = (entry["last_heard"] for entry in json_of("roster", "list") if entry["name"] == gone.machine)
        assert_dated(heard, error)
        assert_dated(json_of("report", gone.machine, "--since=1h")["outages"][0]["start"], error)

        in_sight(exporter.start(), 1)
        assert missing in alerting(exporter)
        exporter.shows("htcondor_machine_diagnosis", 1, machine=gone.machine, cause="shut_down")
        # Python cannot sleep under libfaketime, so `check` has the true clock, and reads what a wrong one has written.
        checked = json_of("check", "--pool", pool.hosts, "--config.file", exporter.config_file, env={})["findings"]
        assert ("HTCondorMachineMissing", gone.machine) in {(found["alert"], found.get("machine")) for found in checked}
