"""The commit that this code comes from. The build reads this file alone, so it imports nothing of the package."""

import functools
import os
import subprocess
from pathlib import Path

_STAMP = Path(__file__).with_name("REVISION")  # the build writes it
_CHECKOUT = Path(__file__).parents[2]


@functools.cache
def revision() -> str:
    if _STAMP.exists():
        return _STAMP.read_text()
    try:
        git = ["git", f"--git-dir={_CHECKOUT}/.git", "describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"]
        return subprocess.run(git, cwd=_CHECKOUT, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return os.environ.get("REVISION") or "unknown"
