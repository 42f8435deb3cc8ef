"""The exporter's timeline: Unix time at the start, and from then on the boot clock, which never steps.

The wall clock may have been wrong at the start, so a moment on the timeline means nothing to another process.
`store.stamps` tells how moments are stored.
"""

import functools
import os
import time
from pathlib import Path

_EPOCH_VARIABLE = "HTCONDOR_EXPORTER_EPOCH"


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


_EPOCH = float(os.environ.get(_EPOCH_VARIABLE) or time.time() - _uptime())

CHILD_ENVIRONMENT = {_EPOCH_VARIABLE: repr(_EPOCH)}  # puts a child process on the same timeline


def now() -> float:
    return _EPOCH + _uptime()


def step() -> float:
    """How far the wall clock has been stepped since the start."""
    return time.time() - now()


def uptime_at(moment: float) -> float:
    return moment - _EPOCH


@functools.cache
def boot_id() -> str:
    """The boot clock starts anew whenever this changes. It is empty where the kernel does not tell."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""
