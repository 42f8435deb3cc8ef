"""Say why a job waits, or what is wrong with a machine. It needs READ access to the pool, and no exporter."""

import argparse
import io
import re
import sys
from collections.abc import Iterator

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.commands.flags import (
    add_access_flags,
    add_dump_flags,
    add_judging_flags,
    add_probe_time,
    load_config,
)
from htcondor_exporter.commands.why.machine import MachineReport, why_machine
from htcondor_exporter.commands.why.reading import matching_deadline, read_ads
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.explanation import Explanation, explain_job
from htcondor_exporter.matching.texts import shortened
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.text import printable

_JOB = re.compile(r"(?:(?P<schedd>.+)#)?0*(?P<cluster>[0-9]{1,9})(?:\.0*(?P<proc>[0-9]{1,9}))?(?:#[0-9]+)?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="JOB|MACHINE", help="a job, as 123.0; or a machine's full or short name")
    parser.add_argument("--schedd", metavar="NAME", help="the job's schedd (default: whichever has such a job)")
    add_access_flags(parser)
    add_judging_flags(parser)
    add_probe_time(parser)
    add_dump_flags(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments)
    if found := _JOB.fullmatch(arguments.subject.strip()):
        job = f"{found['cluster']}.{found['proc'] or 0}"
        explanation = _why_job(job, read_ads(arguments, config, job, arguments.schedd or found["schedd"]), config)
        report = MachineReport([], [], [])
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
    sys.stdout.writelines(f"{printable(line)}\n" for line in _lines(explanation, config.demo))
    sys.stdout.writelines(f"{line}\n" for line in screen.caveats(report.gaps))
    return 0


def _why_job(job: str, ads: PoolAds, config: Config) -> Explanation:
    holders = [schedd for schedd in ads.schedds if schedd.groups]
    if len(holders) > 1:
        names = brief([schedd.name for schedd in holders], 80)
        raise InputError(f"{names} each have a job {job}; choose with --schedd")
    if not holders:
        asked = brief([schedd.name for schedd in ads.schedds], 80) or "any schedd"
        raise InputError(f"the job {job} is not in the queue of {asked}; if it has ended, try condor_history")
    return explain_job(ads, holders[0], holders[0].groups[0], config, matching_deadline())


def _lines(found: Explanation, simulated: bool) -> Iterator[str]:
    subject = f"Job {found.job} of {found.schedd}" if found.job else found.machine
    waited = "" if found.waited_seconds is None else f", idle for {humanize(found.waited_seconds)}"
    yield f"{subject}{waited}{' (simulated)' if simulated else ''}: {found.reason}"
    yield f"  {found.why}"
    if found.advice:
        yield f"  > {found.advice}"
    if not found.compared or found.reason in ("set_aside", "away", "faulty"):  # then it does not matter what fits
        return
    noun, fit = ("machine", "would take it when empty") if found.job else ("idle job", "would fit it when it is empty")
    yield from ("", f"Of {count(found.compared, noun)}, {found.fitting:,} {fit}, and {found.fitting_now:,} now.")
    if found.clauses:
        shares = [f"{clause.passing:,} of {clause.among:,}" for clause in found.clauses]
        heading = f"{noun.capitalize()}s that pass"
        width = max(map(len, (heading, *shares)))
        yield from ("", f"  {heading:>{width}}  Whose    Clause")
        for share, clause in zip(shares, found.clauses, strict=True):
            yield f"  {share:>{width}}  {clause.of:<7}  {shortened(clause.clause)}"
