"""One state folder under 0.1.0 itself, then this release, then 0.1.0 again."""

import json
import os
import subprocess

import pytest

from htcondor_exporter import __version__
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.watching import in_sight, no_warm_up

RELEASED = "e744a83"


@pytest.mark.usefixtures("sandbox")
def test_upgrading_and_rolling_back(pytestconfig):
    archive = subprocess.run(["git", "archive", RELEASED, "exporter"], cwd=pytestconfig.rootpath, capture_output=True)
    if archive.returncode:
        pytest.skip(f"LIVE TESTS CANNOT RUN: this checkout lacks the commit {RELEASED}")
    subprocess.run(["tar", "-xC", folder := new_folder("released")], input=archive.stdout, check=True)
    old, new = os.environ | {"PYTHONPATH": str(folder / "exporter")}, dict(os.environ)

    pool = Pool(NEW).start(negotiator=False)
    pool.add_schedd()
    kept, gone = pool.add_startd(), pool.add_startd()
    exporter = Exporter(pool, config=no_warm_up(), env=old).start()
    in_sight(exporter, 2)
    gone.stop()

    def command(environment, *words):
        return subprocess.check_output([EXPORTER, *words, "--state.dir", exporter.state_dir], env=environment)

    def roster_under(environment, version):
        exporter.stop()
        exporter.popen_options["env"] = environment
        exporter.start().shows("htcondor_machine_diagnosis", 1, machine=gone.machine, cause="shut_down")
        assert exporter.value("htcondor_exporter_build_info", version=version) == 1
        assert exporter.value("htcondor_machine_slots_expected", machine=gone.machine) == 1
        entries = json.loads(command(environment, "roster", "list", "--format=json"))
        return {(entry["kind"], entry["name"]) for entry in entries}

    exporter.shows("htcondor_machine_diagnosis", 1, machine=gone.machine, cause="shut_down")
    before = roster_under(old, "0.1.0")
    assert {name for _, name in before} > {kept.machine, gone.machine}
    assert roster_under(new, __version__) == before
    command(new, "maintenance", "add", kept.machine, "--for=1h", "--reason=a new disk")
    exporter.after_polls(2)
    assert roster_under(old, "0.1.0") == before
    assert roster_under(new, __version__) == before
    assert b"a new disk" in command(new, "maintenance", "list")
    assert "damaged" not in exporter.log()
