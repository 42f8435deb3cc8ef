"""One state folder under a release's own code, then under this code, and back."""

import json
import os
import subprocess
import sys

import pytest

from tests.live.install import NEW, Unavailable
from tests.live.pool import Pool
from tests.live.released import COMMITS, environment_of
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually
from tests.live.watching import alerting, in_sight, no_warm_up

WHERE = "import htcondor_exporter; print(htcondor_exporter.__file__)"


@pytest.mark.nightly
@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("version", COMMITS)
def test_upgrading_and_rolling_back(version):
    has_findings = version != "0.1.0"
    try:
        old, new = os.environ | environment_of(version), dict(os.environ)
    except Unavailable as reason:
        pytest.skip(f"LIVE TESTS CANNOT RUN: {reason}")

    pool = Pool(NEW).start(negotiator=False)
    pool.add_schedd()
    kept, gone = pool.add_startd(), pool.add_startd()
    missing = ("MachineMissing", gone.machine)
    config = no_warm_up(missing_grace="2s") | ({"alerts": {"speed_up": 600}} if has_findings else {})
    exporter = Exporter(pool, config=config, env=old).start()
    in_sight(exporter, 2)
    gone.stop()
    exporter.shows("htcondor_machine_diagnosis", 1, machine=gone.machine, cause="shut_down")
    eventually(lambda: not has_findings or missing in alerting(exporter))

    def command(environment, *words):
        return subprocess.check_output([EXPORTER, *words, "--state.dir", exporter.state_dir], env=environment)

    def roster_under(environment):
        exporter.stop()
        exporter.popen_options["env"] = environment
        exporter.start().shows("htcondor_machine_diagnosis", 1, machine=gone.machine, cause="shut_down")
        assert exporter.value("htcondor_machine_slots_expected", machine=gone.machine) == 1
        if has_findings:
            assert missing in alerting(exporter)
            [finding] = (found for found in exporter.get("/api/findings").json()["findings"] if found.get("machine"))
            found_at.add(finding["since"])
            assert json.loads(command(environment, "report", gone.machine, "--format=json"))["outages"]
        entries = json.loads(command(environment, "roster", "list", "--format=json"))
        return {(entry["kind"], entry["name"]) for entry in entries}

    assert subprocess.check_output([sys.executable, "-c", WHERE], env=old, text=True).startswith(old["PYTHONPATH"])
    found_at = set()
    before = roster_under(old)
    assert {name for _, name in before} > {kept.machine, gone.machine}
    assert roster_under(new) == before
    command(new, "maintenance", "add", kept.machine, "--for=1h", "--reason=a new disk")
    exporter.after_polls(2)
    assert roster_under(old) == before
    with_modes = json.loads(command(new, "report", "--format=json"))["modes"]["recorded_seconds"]
    assert with_modes, "the release left the modes alone"
    assert not has_findings or b"a new disk" in command(old, "maintenance", "list")
    assert roster_under(new) == before
    assert b"a new disk" in command(new, "maintenance", "list")
    exporter.after_polls(2)
    assert json.loads(command(new, "report", "--format=json"))["modes"]["recorded_seconds"] > with_modes
    assert len(found_at) == has_findings, "each start took the finding over, and none found it anew"
    assert "damaged" not in exporter.log() and "cannot be read" not in exporter.log()
