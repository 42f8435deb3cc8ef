"""Stage known loads on real daemons, one at a time, and print the modes that `usage` gives them.

The host must be otherwise idle, since its load average is part of the estimate. Exits with 1 if a load is misjudged.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from tests.live.daemons import give_to_nobody
from tests.live.install import RELEASES, Unavailable, check_isolation, install
from tests.live.namespace import run_isolated
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import EXPORTER
from tests.live.transfers import into_a_pipe, new_pipe
from tests.live.waiting import eventually

MOST_POINTS_OFF = 10

_QUIET_LOAD, _LONGEST_WAIT_FOR_QUIET = 0.25, 240
_STEADY_SECONDS, _STEADY_POINTS, _LONGEST_SETTLING = 10, 1.5, 120
# The startd samples its jobs every 15 seconds, and advertises the mean of the last minute.
_ONE_SAMPLE, _ONE_MEAN = 20, 65
_SCRIPTS = {"spin": "while :; do :; done", "fork": "while :; do /bin/true; done"}


class Site:
    """A small pool of one release. Each load gets a new startd, so that no mean carries over from the last."""

    def __init__(self, release):
        self.folder = give_to_nobody(new_folder("loads"))
        self.pool = Pool(release).start(MAXJOBRETIREMENTTIME=3600)
        self.version = self.pool.run("condor_version").split()[1]
        self.schedd = self.pool.add_schedd()
        self.pool.add_startd("bystander", cpus=1, START=False)  # so that the collector is never empty
        # Or a machine that is off would be unknown, for as long as the new collector might still hear of it.
        (self.folder / "config.yml").write_text("thresholds: {collector_warmup: 0s}")
        for name, text in _SCRIPTS.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.folder / name).chmod(0o755)

    def run_job(self, startd, **commands):
        cluster = self.schedd.submit(on=startd, **commands)
        eventually(lambda: startd.slots("Name", constraint='Activity == "Busy"'), "the job to start")
        eventually(lambda: startd.slots("Name", constraint="NumDynamicSlots == 1"), "its parent's ad")
        return cluster

    def await_job(self, cluster, constraint):
        eventually(lambda: self.schedd.jobs("JobStatus", constraint=f"ClusterId == {cluster} && {constraint}"))

    def modes_of(self, startd, cpus):
        """In points: percent of the machine's CPUs."""
        (inventory := self.folder / "machines.csv").write_text(f"machine,cpus\n{startd.machine},{cpus}\n")
        flags = ["--pool", self.pool.hosts, "--inventory", inventory, "--state.dir", self.folder, "--format", "json"]
        flags += ["--config.file", self.folder / "config.yml"]
        printed = subprocess.run([EXPORTER, "usage", "--by", "machine", *flags], stdout=subprocess.PIPE, check=True)
        [holder] = (holder for holder in json.loads(printed.stdout)["holders"] if holder["name"] == startd.machine)
        return {mode: 100 * amounts["cpus"] / cpus for mode, amounts in holder["modes"].items()}


def _switch_off(site, startd):
    startd.stop()
    eventually(lambda: not startd.slots("Name"), "its ads to go")


def _transfer(site, startd):
    """The job's output goes into a pipe that nobody reads."""
    cluster = site.run_job(startd, request_cpus=4, **into_a_pipe(new_pipe(site.folder / "pipe"), mebibytes=1))
    site.await_job(cluster, "TransferringOutput")


def _suspend(site, startd):
    cluster = site.run_job(startd, request_cpus=4)
    site.await_job(cluster, "JobCurrentStartExecutingDate > 0")
    site.schedd.run("condor_suspend", cluster)
    site.await_job(cluster, "JobStatus == 7")


def _use_up_memory(site, startd):
    site.run_job(startd, request_memory=4096)
    site.schedd.submit(on=startd)


def _drain(site, startd):
    site.run_job(startd)
    site.pool.run("condor_drain", "-graceful", startd.slots("Name", constraint="PartitionableSlot")[0]["Name"])
    eventually(lambda: startd.slots("Name", constraint='State == "Drained"'), "the drain to begin")


def _running(script=None, **commands):
    def stage(site, startd):
        site.run_job(startd, **commands, **({"executable": site.folder / script} if script else {}))

    return stage


class Load(NamedTuple):
    title: str
    stage: Callable
    truth: dict[str, float]  # in points
    cpus: int = 4
    settling: float = 0  # the least time that it runs before it is read
    needs_quiet: bool = False
    computes: bool = False  # then the releases take turns, or each would see the other's load
    may_be_unknown: bool = False


# First come those that any load average will do for, while that of earlier work falls. Those that compute come last
# and all keep one core busy, so the load average rises once and never has to fall.
LOADS = {
    "off": Load("A machine that is off", _switch_off, {"lost": 100}),
    "transferring": Load("Transferring", _transfer, {"transferring": 100}),
    "suspended": Load("Suspended", _suspend, {"suspended": 100}),
    "memory": Load("Memory used up", _use_up_memory, {"leftover": 75, "claimed_unused": 25}, needs_quiet=True),
    "draining": Load("Draining", _drain, {"draining": 75, "claimed_unused": 25}, needs_quiet=True),
    "sleeping": Load("Sleeping", _running(request_cpus=4), {"claimed_unused": 100}, 4, _ONE_SAMPLE, needs_quiet=True),
    "one-thread": Load(
        "One thread on four CPUs",
        _running("spin", request_cpus=4),
        {"computing": 25, "claimed_unused": 75},
        settling=_ONE_MEAN,
        computes=True,
    ),
    "busy": Load("Busy", _running("spin"), {"computing": 100}, 1, _ONE_MEAN, computes=True),
    "forking": Load(
        "A forking script", _running("fork"), {"computing": 100}, 1, _ONE_SAMPLE, computes=True, may_be_unknown=True
    ),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.known_loads", description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=f"of {', '.join(LOADS)} (default: all)")
    parser.add_argument("--hurry", action="store_true", help="wait for no load average, just to try the staging")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.loads if name not in LOADS]:
        parser.error(f"there is no load {unknown[0]!r}; choose from {', '.join(LOADS)}")
    try:
        install()
        check_isolation()
    except Unavailable as reason:
        return f"cannot run a live pool: {reason}"
    loads = [load for name, load in LOADS.items() if name in (arguments.loads or LOADS)]
    return run_isolated(lambda: _print_table(loads, arguments.hurry))


def _print_table(loads, hurry):
    sites, missed = [Site(release) for release in RELEASES], []
    _print_row("Load", "The truth", *(f"HTCondor {site.version}" for site in sites), "Points off")
    print("|---" * (len(sites) + 3) + "|")
    for load in loads:
        turns = [[site] for site in sites] if load.computes else [sites]
        readings = [modes for turn in turns for modes in _measure(load, turn, hurry)]
        off = max(_points_off(load, modes) for modes in readings)
        _print_row(load.title, *map(_written, (load.truth, *readings)), f"{off:.0f}")
        if off > MOST_POINTS_OFF:
            missed.append(load.title)
    print(f"\nMISSED: {', '.join(missed)}" if missed else f"\nAll are within {MOST_POINTS_OFF} points.", flush=True)
    return bool(missed)


def _measure(load, sites, hurry):
    startds = [site.pool.add_startd(cpus=load.cpus) for site in sites]
    for site, startd in zip(sites, startds, strict=True):
        load.stage(site, startd)
    if load.settling and not hurry:
        _let_settle(load, startds)
    if load.needs_quiet and not hurry:
        with contextlib.suppress(AssertionError):  # a host that never falls quiet shows in the table
            eventually(lambda: os.getloadavg()[0] < _QUIET_LOAD, timeout=_LONGEST_WAIT_FOR_QUIET)
        time.sleep(3)  # for the next ad
    readings = [site.modes_of(startd, load.cpus) for site, startd in zip(sites, startds, strict=True)]
    print(f"({load.title}: load average {os.getloadavg()[0]:.2f} at {time.strftime('%T')})", file=sys.stderr)
    for site, startd in zip(sites, startds, strict=True):
        if startd.running:
            startd.kill_family()  # a clean stop would sit out the hung transfer
        site.schedd.remove_jobs()
    return readings


def _let_settle(load, startds):
    """Wait until the advertised loads stop moving. What they ought to be plays no part."""

    def points():
        parents = (startd.slots("TotalCondorLoadAvg", "TotalLoadAvg")[0] for startd in startds)
        return [100 * ad[name] / load.cpus for ad in parents for name in ("TotalCondorLoadAvg", "TotalLoadAvg")]

    deadline = time.monotonic() + _LONGEST_SETTLING
    time.sleep(load.settling - _STEADY_SECONDS)
    latest = points()
    while time.monotonic() < deadline:
        time.sleep(_STEADY_SECONDS)
        earlier, latest = latest, points()
        if all(abs(new - old) <= _STEADY_POINTS for new, old in zip(latest, earlier, strict=True)):
            return


def _points_off(load, modes):
    """The share of the machine that is in a wrong mode."""
    if load.may_be_unknown:
        modes = modes | {"computing": modes["computing"] + modes["claimed_unknown"]}
    return sum(max(0, points - modes[mode]) for mode, points in load.truth.items())


def _written(modes):
    largest_first = sorted(modes.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{points:.0f}% `{mode}`" for mode, points in largest_first if round(points))


def _print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
