"""Wall time, CPU and memory of whole process trees."""

import contextlib
import re
import resource
import statistics
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.live.daemons import AS_NOBODY, condor_environment
from tests.live.waiting import eventually

BASELINE = (("condor_status",), ("condor_q", "-global", "-allusers", "-run", "-nobatch"))

_PSS = re.compile(rb"^Pss: +([0-9]+) kB", re.MULTILINE)


class Cost(NamedTuple):
    """In seconds. All but the first are CPU time."""

    wall: float
    client: float
    collector: float
    schedds: float
    engine: float = 0  # the exporter's part of `client` that judges and renders; most of the rest reads the ads


def mean(costs):
    return Cost(*map(statistics.mean, zip(*costs, strict=True)))


def cost_of(action, pool, client_cpu):
    """The cost of `action`. CPU time is counted until the processes are idle again, even after `action` returns."""

    def cpu():
        return client_cpu(), cpu_seconds(pool.collector), sum(map(cpu_seconds, pool.schedds))

    before, started = _when_idle(cpu), time.monotonic()
    action()
    wall = time.monotonic() - started
    return Cost(wall, *(new - old for new, old in zip(_when_idle(cpu), before, strict=True)))


def baseline_cost(pool, commands=BASELINE):
    def run():
        for tool, *arguments in commands:
            command, environment = [pool.release.program(tool), *arguments], condor_environment(pool.folder)
            subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True, **AS_NOBODY)

    return cost_of(run, pool, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


def status_cost(pool):
    """The baseline for a pool that has no schedd, where condor_q has nothing to do."""
    return baseline_cost(pool, BASELINE[:1])


def cpu_seconds(program):
    """Of a program and all its children, living or ended."""
    total = 0.0
    for process in _tree(program):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def megabytes(program):
    """The proportional set size of a program and all its children."""
    total = 0
    for process in _tree(program):
        with contextlib.suppress(OSError):
            total += sum(map(int, _PSS.findall(Path(f"/proc/{process.pid}/smaps_rollup").read_bytes())))
    return total * 1024 / 1e6


def resting_megabytes(program):
    _when_idle(lambda: (cpu_seconds(program),))
    return megabytes(program)


def peak_megabytes(program, action):
    """The peak memory while `action` runs. Sampling slows the program, so do not time anything meanwhile."""
    samples, over = [], threading.Event()

    def sample():
        while not over.wait(0.005):
            samples.append(megabytes(program))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        action()
    finally:
        over.set()
        sampler.join()
    return max(samples)


def _tree(program):
    with contextlib.suppress(psutil.NoSuchProcess):  # a command may end while it is being measured
        return [program.process, *program.descendants()] if program.process else []
    return []


def _when_idle(read):
    """Wait until the CPU times that `read` returns stop growing, and return them."""
    readings = [read()]

    def is_idle():
        time.sleep(0.3)
        readings.append(read())
        return abs(sum(readings[-1]) - sum(readings[-2])) < 0.015

    eventually(is_idle, "the processes to fall idle", every=0)
    return readings[-1]
