"""Every command that the runbooks and the findings advise, with MACHINE, SLOT, SCHEDD and so on for the names."""

import ast
import inspect
import re
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import htcondor_exporter
from htcondor_exporter.model.wording import PROMPT, is_command
from htcondor_exporter.signals.shared import commands
from tests import made_up_facts

PACKAGE = Path(htcondor_exporter.__file__).parent
RUNBOOKS = sorted((PACKAGE / "runbooks").glob("*.md"))

BLOCK = re.compile(r"^ *```\w*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"`((?:condor_\w+|htcondor-exporter) [^`]+)`")
_FUNCTIONS = {name for name, member in vars(commands).items() if inspect.isfunction(inspect.unwrap(member))}
_MAKERS = _FUNCTIONS - {"quoted", "printable"}
_ENDS_OTHER_JOBS = re.compile(
    r"""condor_(off|restart)\b(?!.*\ -peaceful)
      | condor_vacate\b(?!.*\bSLOT\b)
      | condor_drain\b(?!.*\ -cancel)
      | condor_(rm|hold|vacate_job)\b(?!.*\bJOB\b)
      | p?kill(all)?\b(?!.*\bSTARTER\b)
      | systemctl\ (restart|stop)\ condor\b
      | reboot\b""",
    re.VERBOSE,
)


class Advised(NamedTuple):
    command: str
    on: str = ""  # the placeholder of the host to run it on; empty for any


def ends_other_jobs(command):
    """Whether it may end more than the one job or slot that it names. The live tests hold this against real daemons."""
    return bool(_ENDS_OTHER_JOBS.match(command))


def in_runbooks():
    for runbook in RUNBOOKS:
        text = runbook.read_text()
        lines = [line.strip() for block in BLOCK.findall(text) for line in block.splitlines()]
        for line in filter(None, lines + _INLINE.findall(BLOCK.sub("", text))):
            yield Advised(*line.split("  # on "))


def in_findings():
    """Of commands that differ only in a number, such as a window, the one with the largest."""
    every = sorted({step for steps in steps_of_findings() for step in steps if is_command(step)})
    by_form = {re.sub(r"\d+", "", command): command for command in every}
    return [Advised(command.removeprefix(PROMPT)) for command in by_form.values()]


def steps_of_findings():
    """Those of notes too."""
    every = {tuple(wording.steps) for wording in made_up_facts.wordings()}
    return sorted({tuple(re.sub(r"\b\d+\.\d+\b", "JOB", step) for step in steps) for steps in every})


def unreached_commands():
    """The places in signals/ that make a command, and that no made-up facts lead to."""
    unreached = set(_places_that_make_commands())
    forget = commands.show_slots.cache_clear  # a command that is remembered is not made again, so its caller is missed

    def reach(word):
        forget()
        frame = inspect.currentframe()
        while frame := frame.f_back:
            unreached.discard((frame.f_code.co_filename, frame.f_lineno))
        return word

    forget()
    with mock.patch.object(commands, "printable", reach):
        steps_of_findings()
    return sorted(unreached)


def _places_that_make_commands():
    for file in (PACKAGE / "signals").rglob("*.py"):
        functions = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.FunctionDef)]
        for node in (node for function in functions for node in ast.walk(function)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in _MAKERS:
                yield str(file), node.lineno
