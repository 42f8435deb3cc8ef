"""The engine's own crashes, brought about by a module that Python loads at its start."""

import os
import subprocess
import sys
from datetime import datetime

from tests.live.waiting import eventually

SPOILER = """
import importlib, sys
if "htcondor_exporter.runtime.engine" in sys.orig_argv:
    module = importlib.import_module("htcondor_exporter.{module}")
    module.{function} = lambda *_, **__: 1 / 0
"""


def serve(folder, module, function):
    (folder / "sitecustomize.py").write_text(SPOILER.format(module=module, function=function))
    command = [sys.executable, "-m", "htcondor_exporter", "--demo", "--web.listen-address=127.0.0.1:0"]
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    with (folder / "log").open("w") as log:
        return subprocess.Popen([*command, "--poll.interval=8s"], env=os.environ | {"PYTHONPATH": path}, stderr=log)


def test_a_crash_at_the_start_ends_the_exporter_and_shows_where(tmp_path):
    assert serve(tmp_path, "runtime.snapshots", "render").wait(120) == 1
    assert "ZeroDivisionError" in (tmp_path / "log").read_text()


def test_a_crash_at_every_poll_does_not_speed_up_the_polling(tmp_path):
    def moments(phrase):
        lines = (tmp_path / "log").read_text().splitlines()
        return [datetime.fromisoformat(line.split()[0].removeprefix("time=")) for line in lines if phrase in line]

    with serve(tmp_path, "runtime.demo_poller", "DemoPoller.judge") as exporter:
        try:
            eventually(lambda: len(moments("ZeroDivisionError")) >= 3)
        finally:
            exporter.terminate()
    # The second engine starts after the first crash, and the third an interval later.
    first, _, third = moments("ZeroDivisionError")[:3]
    assert (third - first).total_seconds() >= 10
    assert exporter.returncode == 0
