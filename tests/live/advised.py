"""Every command that the runbooks and the findings advise, with MACHINE, SLOT, SCHEDD and so on for the names."""

import ast
import inspect
import re
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from msgspec.structs import asdict, replace

import htcondor_exporter
from htcondor_exporter import signals
from htcondor_exporter.config.settings import Group
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.waiting import Shunned, Waiting
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.signals.shared import commands
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS

PACKAGE = Path(htcondor_exporter.__file__).parent
RUNBOOKS = sorted((PACKAGE / "runbooks").glob("*.md"))

_BLOCK = re.compile(r"^ *```\w*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"`((?:condor_\w+|htcondor-exporter) [^`]+)`")
_KEPT = (
    "ad_stale",
    "recent_window",
    "activation_attempts",
    "updates_lost_least",
    "failing_together",
    "job_restarts",
    "flapping",
)


class Advised(NamedTuple):
    command: str
    on: str = ""  # the placeholder of the host to run it on; empty for any


def in_runbooks():
    for runbook in RUNBOOKS:
        text = runbook.read_text()
        lines = [line.strip() for block in _BLOCK.findall(text) for line in block.splitlines()]
        for line in filter(None, lines + _INLINE.findall(_BLOCK.sub("", text))):
            yield Advised(*line.split("  # on "))


def in_findings():
    """Fails unless each place in signals/ that makes a command has made one."""
    unvisited = set(_places_that_make_commands())

    def visit(word):
        frame = inspect.currentframe()
        while frame := frame.f_back:
            unvisited.discard((frame.f_code.co_filename, frame.f_lineno))
        return word

    with mock.patch.object(commands, "printable", visit):
        findings = [
            found.worded()
            for pool, config in _troubled_pools()
            for findings, notes, _ in [signals.find(pool, config)]
            for found in (*findings, *notes)
        ]
    assert not unvisited, f"no finding leads to the commands at {sorted(unvisited)}"
    return sorted({step for finding in findings for step in _steps(finding)})


def _troubled_pools():
    """The demo as it is, with its thresholds on a hair trigger, with a wrong clock, and with its sources down."""
    demo = DemoPoller(signals.Config())
    pool, config = demo.catch_up().pool, demo.config
    yield pool, config
    nervous = {name: -1 for name in asdict(config.thresholds) if name not in _KEPT}
    for missing in (-1, config.thresholds.negotiator_missing):
        thresholds = replace(config.thresholds, **nervous | {"negotiator_missing": missing})
        yield pool, replace(config, thresholds=thresholds, groups=(Group("cloud", min_cpus=1),))
    machine = next(each for each in pool.machines.values() if each.status == "present")
    skewed = replace(machine, startds=tuple(replace(startd, skew=3600) for startd in machine.startds))
    yield replace(pool, machines=pool.machines | {machine.name: skewed}), config
    analysis = SourceId(ANALYSIS, IDLE_JOBS)
    refusing = [Shunned(name, "refusing", "", 9, 1, "1.0", "SCHEDD") for name in pool.machines]
    stopped = replace(pool.sources[analysis], answered=pool.now + 1, body=Waiting(shunned=tuple(refusing)))
    yield replace(pool, sources=pool.sources | {analysis: stopped}), config
    yield replace(pool, sources={key: replace(source, up=False) for key, source in pool.sources.items()}), config


def _places_that_make_commands():
    for file in (PACKAGE / "signals").rglob("*.py"):
        functions = [each for each in ast.walk(ast.parse(file.read_text())) if isinstance(each, ast.FunctionDef)]
        for node in (node for function in functions for node in ast.walk(function)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("command", "show_slots"):
                yield str(file), node.lineno


def _steps(finding):
    for step in finding.next_steps:
        if step.startswith("$ "):
            for subject in ("slot", "machine", "schedd", "collector"):
                if name := getattr(finding, subject):
                    step = step.replace(name, subject.upper())
            step = re.sub(r"why [0-9.]+ --schedd \S+", "why JOB --schedd SCHEDD", step)
            yield Advised(re.sub(r"why \S+\.invalid", "why MACHINE", step).removeprefix("$ "))
