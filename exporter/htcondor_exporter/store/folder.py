"""The state folder. The server needs its name, and none of the code that reads it."""

import os
from pathlib import Path

from htcondor_exporter.config import Config


def state_folder(config: Config) -> Path:
    default = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()) / "htcondor-exporter"
    return config.state_dir or Path(os.environ.get("STATE_DIRECTORY", "").partition(":")[0] or default)
