"""The code of earlier releases, taken from this checkout's history."""

import subprocess
from pathlib import Path

from tests.live.install import Unavailable
from tests.live.process import new_folder

COMMITS = {"0.1.0": "e744a83", "0.2.0": "e56cd17"}

_CHECKOUT = Path(__file__).parents[2]


def environment_of(version):
    """The environment variables under which the exporter's command runs that release's code."""
    archive = subprocess.run(["git", "archive", COMMITS[version], "exporter"], cwd=_CHECKOUT, capture_output=True)
    if archive.returncode:
        raise Unavailable(f"this checkout lacks the commit {COMMITS[version]}")
    subprocess.run(["tar", "-xC", folder := new_folder("released")], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder / "exporter")}
