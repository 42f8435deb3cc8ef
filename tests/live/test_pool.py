"""The harness itself."""

import os
import socket

import pytest

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.process import Process
from tests.live.waiting import eventually


def test_a_job_runs(pool):
    pool.start()
    schedd, startd = pool.add_schedd(), pool.add_startd()
    schedd.submit()
    assert eventually(schedd.running_jobs)[0]["RemoteHost"].endswith(f"@{startd.machine}")


def test_a_sandbox_holds_only_loopback_and_the_test(sandbox):
    assert "eth0" not in dict(socket.if_nameindex()).values()
    assert os.getppid() == 1


def test_nothing_starts_outside_a_sandbox(tmp_path):
    with pytest.raises(RuntimeError, match="refusing"):
        Pool(NEW)
    with pytest.raises(RuntimeError, match="refusing"):
        Process(tmp_path, ["true"]).start()
