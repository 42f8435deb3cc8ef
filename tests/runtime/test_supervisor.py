import re
import signal
import subprocess
import sys

import psutil
import pytest
import requests

from tests.live.waiting import eventually


@pytest.fixture
def served(tmp_path):
    """A demo exporter that is ready, and its address."""
    (tmp_path / "web.yml").touch()
    command = [sys.executable, "-m", "htcondor_exporter", "--demo", "--web.listen-address=127.0.0.1:0"]
    command += ["--web.enable-lifecycle", "--web.config.file", tmp_path / "web.yml"]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stderr=log) as exporter:
        try:
            url = eventually(lambda: re.search(r"(http://127[\d.:]+)/", (tmp_path / "log").read_text()))[1]
            eventually(lambda: requests.get(f"{url}/-/ready").ok)
            yield exporter, url
        finally:
            exporter.kill()


def test_sigterm_that_comes_together_with_the_end_of_the_engine(served):
    """As when the whole process group gets it on a busy host."""
    exporter, _ = served
    server = psutil.Process(exporter.pid)
    (engine,) = server.children()
    server.suspend()
    eventually(lambda: server.status() == psutil.STATUS_STOPPED)
    server.terminate()
    engine.terminate()
    eventually(lambda: engine.status() == psutil.STATUS_ZOMBIE)
    server.send_signal(signal.SIGCONT)
    assert exporter.wait(60) == 0


def test_a_rejected_web_config_shows_until_it_is_mended(served, tmp_path):
    _, url = served

    def shows(value):
        eventually(lambda: f"\nhtcondor_config_last_reload_successful {value}" in requests.get(f"{url}/metrics").text)

    (tmp_path / "web.yml").write_text("basic_auth_user: {}\n")
    shows(0)
    reply = requests.post(f"{url}/-/reload")
    assert reply.status_code == 500 and "basic_auth_user" in reply.text
    shows(0)
    (tmp_path / "web.yml").write_text("")
    shows(1)
