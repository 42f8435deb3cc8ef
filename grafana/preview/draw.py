"""Hands answered dashboards to Grafana's own components, in Node.js and Chromium."""

import json
import shutil
import subprocess
from pathlib import Path

TOOLS = Path(__file__).parents[1]


def lacking(*programs):
    """Why the Node.js tools cannot run, or None."""
    if absent := [program for program in ("node", *programs) if not shutil.which(program)]:
        return f"install {' and '.join(absent)} first"
    return None if (TOOLS / "node_modules").is_dir() else "run `npm ci --prefix grafana` first"


def draw(dashboards, pictures=()):
    """Save each dashboard to the path at the same index of `pictures`. Returns what the stats and bars show."""
    request = {"chromium": shutil.which("chromium"), "dashboards": dashboards, "pictures": list(map(str, pictures))}
    command = ["node", TOOLS / "preview/shoot.cjs"]
    done = subprocess.run(command, input=json.dumps(request), text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)
