"""Say why jobs wait, or what is wrong with a machine. It needs READ access to the pool, and no exporter."""

import argparse
import io
import sys

import msgspec

from htcondor_exporter.commands.flags import (
    add_access_flags,
    add_dump_flags,
    add_judging_flags,
    add_probe_time,
    load_config,
)
from htcondor_exporter.commands.why.jobs import why_job, why_user
from htcondor_exporter.commands.why.lines import lines_of
from htcondor_exporter.commands.why.machine import MachineReport, why_machine
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.job_ids import JobId
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subjects = parser.add_mutually_exclusive_group(required=True)
    subjects.add_argument(
        "subject", nargs="?", metavar="JOB|MACHINE", help="a job, as 123.0; a machine's full or short name; or a user"
    )
    subjects.add_argument("--user", metavar="NAME", help="sum up this user's jobs, even if a machine has that name")
    parser.add_argument("--schedd", metavar="NAME", help="the job's schedd (default: whichever has such a job)")
    add_access_flags(parser)
    add_judging_flags(parser)
    add_probe_time(parser)
    add_dump_flags(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments)
    report = MachineReport([], [], [])
    if not (arguments.subject or arguments.user or "").strip():
        raise InputError("name a job, a machine or a user")
    if arguments.user:
        explanation = why_user(arguments.user.strip(), arguments, config)
    elif found := JobId.read(arguments.subject):
        explanation = why_job(found.job, arguments.schedd or found.schedd, arguments, config)
    else:
        explanation, report = why_machine(arguments, config)
    if arguments.format == "json":
        fields = msgspec.to_builtins(explanation) | {"simulated": config.demo} | report._asdict()
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(fields)) + b"\n")
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    screen = Screen.of_stdout(whole_lists=False, folding=True)
    sys.stdout.write(screen.render_machine(report.findings, report.notes))
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines_of(explanation, config.demo))
    sys.stdout.writelines(f"{line}\n" for line in screen.caveats(report.gaps))
    return 0
