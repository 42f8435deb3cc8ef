"""Stage one recipe, and watch it. This runs inside a sandbox."""

import subprocess
import time
from pathlib import Path

import psutil
import requests

from tests.live.healthy.outcome import Outcome
from tests.live.healthy.recipe import minute_of
from tests.live.healthy.site import Site, crashed_daemons
from tests.live.healthy.watcher import Watcher
from tests.live.services import EXPORTER

MINUTES = 80  # the slowest alert, of an unused machine, takes 70
_OVERTIME = 1.75  # times as long, for a busy host to get the jobs through
_TICK_SECONDS = 2
_STAGING_ERRORS = (AssertionError, RuntimeError, subprocess.TimeoutExpired, psutil.Error, requests.RequestException)


def try_out(recipe, program=EXPORTER, minutes=MINUTES):
    began = time.monotonic()
    outcome, watcher = Outcome(), None
    try:
        site = Site(recipe)
        steps = sorted(recipe.steps, key=minute_of)
        steps = _take_due_steps(site, steps, second=-1)
        watcher = Watcher(site, Path(program))
        watcher.start()
        steps, unproven = _live_through(site, watcher, steps, recipe.clock.minutes(minutes))
        watcher.stop()
        outcome.doubts += [f"never came to: {step.description}" for step in steps]
        outcome.doubts += [f"{feature}: {proof}" for feature, proof in unproven]
        outcome.doubts += watcher.doubts()
        outcome.proven = [feature for feature in recipe.features if feature not in dict(unproven)]
    except _STAGING_ERRORS as error:
        outcome.doubts.append(f"{type(error).__name__}: {error}")
    outcome.crashes = crashed_daemons()
    outcome.alarms = list(watcher.alarms.values()) if watcher else []
    outcome.seconds, outcome.cpu_seconds = time.monotonic() - began, _cpu_seconds()
    return outcome


def _live_through(site, watcher, steps, seconds):
    """Returns the steps that were never taken, and the proofs that never held."""
    unproven = site.recipe.proofs
    while True:
        steps = _take_due_steps(site, steps, watcher.elapsed)
        site.read_collector()
        if watcher.elapsed >= seconds:
            unproven = [(feature, proof) for feature, proof in unproven if not proof(site)]
            is_done = not steps and not unproven and watcher.judges_everything
            if is_done or watcher.elapsed >= _OVERTIME * seconds:
                return steps, unproven
        time.sleep(_TICK_SECONDS)


def _take_due_steps(site, steps, second):
    """Returns the others."""
    left = []
    for step in steps:
        is_due = step.minute < 0 or 60 * step.minute <= second * site.recipe.clock.speed_up
        if is_due and (not step.once or step.once(site)):
            step.action(site)
        else:
            left.append(step)
    return left


def _cpu_seconds():
    """Of all that has run in the sandbox: its living processes, and those that they have reaped."""
    spent = [process.info["cpu_times"] for process in psutil.process_iter(["cpu_times"])]
    return sum(times.user + times.system + times.children_user + times.children_system for times in spent if times)
