"""A lock, so that only one exporter serves from a roster.

Two would overwrite each other's entries, and record each outage twice.
"""

import fcntl
import os
import time
from pathlib import Path
from typing import BinaryIO

from htcondor_exporter.errors import InputError

_TRIES, _PAUSE_SECONDS = 30, 0.1  # an exporter that was just killed may not have let go yet


class RosterInUse(InputError):
    pass


def lock(roster: Path) -> BinaryIO | None:
    """Held until the result is closed, or the process ends. None where the disk cannot be written or has no locks."""
    try:
        roster.parent.mkdir(parents=True, exist_ok=True)
        # Whoever can read the file can take the lock, and so keep the exporter from starting.
        file = os.fdopen(os.open(roster.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o660), "rb")
    except OSError:
        return None
    for _ in range(_TRIES):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_PAUSE_SECONDS)
        except OSError:
            file.close()
            return None
        else:
            return file
    file.close()
    raise RosterInUse("another exporter is serving from this roster; give each its own --state.dir", roster)
