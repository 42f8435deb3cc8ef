"""The engine's own crashes and bugs, brought about by a module that Python loads at its start."""

import os
import re
import subprocess
import sys
from datetime import datetime

import pytest
import requests

from tests.live.services import Metrics
from tests.live.waiting import eventually

FAILING = "htcondor_exporter_part_failing"
SPOILER = """
import importlib, sys
if "htcondor_exporter.runtime.engine" in sys.orig_argv or "{module}" == "web.machines":  # which the server draws
    module = importlib.import_module("htcondor_exporter.{module}")
    module.{function} = lambda *_, **__: 1 / 0
"""
# On a busy host, living through the demo's past takes longer than a restart may.
WITHOUT_A_PAST = "    module.DemoPoller.begin = lambda self, *_: (self.config, module.Memory())\n"


def serve(folder, module, function, interval="8s", also=""):
    (folder / "sitecustomize.py").write_text(SPOILER.format(module=module, function=function) + also)
    command = [sys.executable, "-m", "htcondor_exporter", "--demo", "--web.listen-address=127.0.0.1:0"]
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [*command, f"--poll.interval={interval}"], env=os.environ | {"PYTHONPATH": path}, stderr=log
        )


def test_a_crash_at_the_start_ends_the_exporter_and_shows_where(tmp_path):
    assert serve(tmp_path, "runtime.snapshots", "render").wait(120) == 1
    assert "ZeroDivisionError" in (tmp_path / "log").read_text()


def test_a_crash_at_every_poll_does_not_speed_up_the_polling(tmp_path):
    def moments(phrase):
        lines = (tmp_path / "log").read_text().splitlines()
        return [datetime.fromisoformat(line.split()[0].removeprefix("time=")) for line in lines if phrase in line]

    with serve(tmp_path, "runtime.demo_poller", "DemoPoller.judge", also=WITHOUT_A_PAST) as exporter:
        try:
            eventually(lambda: len(moments("ZeroDivisionError")) >= 3)
        finally:
            exporter.terminate()
    # The second engine starts after the first crash, and the third an interval later.
    first, _, third = moments("ZeroDivisionError")[:3]
    assert (third - first).total_seconds() >= 10
    assert exporter.returncode == 0


@pytest.mark.parametrize(
    ("module", "function", "path", "part"),
    [
        ("signals.machines.dwell", "find", None, "signal_dwell"),
        ("store.recorder", "Recorder.record", None, "report"),
        ("web.status", "render_page", "/", "overview_page"),
        ("web.machines", "list_page", "/machines/", "machine_pages"),
    ],
)
def test_a_bug_is_logged_once_and_the_polling_goes_on(tmp_path, module, function, path, part):
    log = tmp_path / "log"

    def has_polled_and_fails(polls):
        assert path is None or requests.get(url + path).status_code == 500
        metrics = Metrics(requests.get(f"{url}/metrics").text)
        return metrics.value("htcondor_polls_total") >= polls and metrics.value(FAILING, part=part)

    with serve(tmp_path, module, function, interval="1s") as exporter:
        try:
            url = eventually(lambda: re.search(r"(http://127[\d.:]+)/", log.read_text()))[1]
            eventually(lambda: has_polled_and_fails(2))
        finally:
            exporter.terminate()
    assert log.read_text().count("because of a bug; please report") == 1
    assert "crashed" not in log.read_text()
