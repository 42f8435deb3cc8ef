"""The exporter's timeline: Unix time at the start, and from then on a clock that never steps."""

import os
import time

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
