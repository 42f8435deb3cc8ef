"""Say why a job waits, or why a machine gets no work. It needs READ access to the pool, and no exporter."""

import argparse
import re
import sys
from collections.abc import Iterator

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.amounts import count
from htcondor_exporter.commands.flags import add_access_flags, add_dump_flags, load_config
from htcondor_exporter.commands.why.reading import read_ads
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.hostnames import match_names, normalize
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.explanation import Explanation, explain_job, explain_machine
from htcondor_exporter.matching.texts import shortened, string_of
from htcondor_exporter.text import printable

_JOB = re.compile(r"(?:(?P<schedd>.+)#)?0*(?P<cluster>[0-9]{1,9})(?:\.0*(?P<proc>[0-9]{1,9}))?(?:#[0-9]+)?")
_MATCHING_SECONDS = 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="JOB|MACHINE", help="a job, as 123.0; or a machine's full or short name")
    parser.add_argument("--schedd", metavar="NAME", help="the job's schedd (default: whichever has such a job)")
    add_access_flags(parser)
    add_dump_flags(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    config = load_config(arguments)
    if found := _JOB.fullmatch(arguments.subject.strip()):
        job = f"{found['cluster']}.{found['proc'] or 0}"
        explanation = _of_job(job, read_ads(arguments, config, job, arguments.schedd or found["schedd"]), config)
    else:
        explanation = _of_machine(arguments.subject, read_ads(arguments, config, "", arguments.schedd), config)
    if arguments.format == "json":
        fields = msgspec.to_builtins(explanation) | {"simulated": config.demo}
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(fields)) + b"\n")
    else:
        sys.stdout.writelines(f"{printable(line)}\n" for line in _lines(explanation, config.demo))
    return 0


def _of_job(job: str, ads: PoolAds, config: Config) -> Explanation:
    holders = [schedd for schedd in ads.schedds if schedd.groups]
    if len(holders) > 1:
        raise InputError(f"{brief([each.name for each in holders], 80)} each have a job {job}; choose with --schedd")
    if not holders:
        asked = brief([each.name for each in ads.schedds], 80) or "any schedd"
        raise InputError(f"the job {job} is not in the queue of {asked}; if it has ended, try condor_history")
    return explain_job(ads, holders[0], holders[0].groups[0], config, clock.now() + _MATCHING_SECONDS)


def _of_machine(name: str, ads: PoolAds, config: Config) -> Explanation:
    name = normalize(name.rpartition("@")[2])
    matched, ambiguous = match_names([name], {normalize(string_of(slot, "machine")) for slot in ads.slots})
    if ambiguous:
        raise InputError(f"{quoted(name)} could be {brief(ambiguous[name], 80)}; give the full name")
    if not matched:
        advice = "Check the name. If the machine should be there, `htcondor-exporter check` looks for the cause."
        return Explanation(machine=name, reason="not_in_pool", why="The collector has no slot of it.", advice=advice)
    return explain_machine(ads, matched[name], config, clock.now() + _MATCHING_SECONDS)


def _lines(found: Explanation, simulated: bool) -> Iterator[str]:
    subject = f"Job {found.job} of {found.schedd}" if found.job else found.machine
    waited = "" if found.waited_seconds is None else f", idle for {humanize(found.waited_seconds)}"
    yield f"{subject}{waited}{' (simulated)' if simulated else ''}: {found.reason}"
    yield f"  {found.why}"
    if found.advice:
        yield f"  > {found.advice}"
    if not found.compared or found.reason == "set_aside":
        return
    noun, fit = ("machine", "would take it when empty") if found.job else ("idle job", "would fit it when it is empty")
    yield from ("", f"Of {count(found.compared, noun)}, {found.fitting:,} {fit}, and {found.fitting_now:,} now.")
    if found.clauses:
        shares = [f"{each.passing:,} of {each.among:,}" for each in found.clauses]
        width = max(map(len, (heading := f"{noun.capitalize()}s that pass", *shares)))
        yield from ("", f"  {heading:>{width}}  Whose    Clause")
        for share, each in zip(shares, found.clauses, strict=True):
            yield f"  {share:>{width}}  {each.of:<7}  {shortened(each.clause)}"
