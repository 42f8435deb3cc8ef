"""What a machine's page and its runbook suggest is pasted into a shell that knows nothing of the pool."""

import html
import os
import re
import subprocess

import pytest

from tests.live.daemons import AS_NOBODY, condor_environment
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import PATIENCE, eventually
from tests.live.watching import in_sight, no_warm_up

pytestmark = pytest.mark.nightly


def test_they_reach_the_exporters_pool_and_its_state(pool):
    pool.start()
    schedd, startd = pool.add_schedd(), pool.add_startd(shared_port=True)
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, 1)
    eventually(lambda: pool.ads("master", "Name") and pool.ads("schedd", "Name"))
    tools = [pool.release.folder / "bin", pool.release.folder / "sbin", EXPORTER.parent, os.defpath]
    environment = condor_environment(pool.folder) | {"PATH": os.pathsep.join(map(str, tools)), "HOME": "/nonexistent"}
    environment["_CONDOR_COLLECTOR_HOST"] = "127.0.0.1:1"  # so only a flag leads to the pool

    def paste(command):
        account = {} if command.startswith(EXPORTER.name) else AS_NOBODY
        options = {"env": environment, "cwd": "/", "capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run(["bash", "-c", command], **options, **account)

    def shown(path, start):
        commands = re.findall('<pre class="command"[^>]*>([^<]*)', exporter.get(path).text)
        return next(command for command in map(html.unescape, commands) if command.startswith(start))

    assert paste(f"condor_status {startd.machine}").returncode
    of_machine = f"?machine={startd.machine}"
    for path, start, answer in (
        (f"/machines/{startd.machine}", "htcondor-exporter why", startd.machine),
        (f"/machines/{startd.machine}", "htcondor-exporter report", "From"),
        (f"/runbooks/HTCondorMachineMissing{of_machine}", "condor_status", startd.machine),
        (f"/runbooks/HTCondorScheddUnreachable?schedd={schedd.name}", "condor_q", "0 jobs"),
        (f"/runbooks/HTCondorBlackHole{of_machine}", "condor_off", "Sent"),
        (f"/runbooks/HTCondorMachineMissing{of_machine}", "htcondor-exporter roster forget", "Forgot 1 machine"),
    ):
        done = paste(shown(path, start))
        assert (done.returncode, answer in done.stdout) == (0, True), done
