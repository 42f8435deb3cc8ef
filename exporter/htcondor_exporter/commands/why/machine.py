"""One machine: what `check` finds on it, and then how the idle jobs fit it."""

import argparse
import contextlib
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.commands.why.jobs import why_user
from htcondor_exporter.commands.why.reading import matching_deadline, read_ads, read_judgement
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.hostnames import match_names, normalize
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.matching.explanation import Explanation
from htcondor_exporter.matching.machine_explanation import explain_machine
from htcondor_exporter.matching.selection import IDLE_JOBS
from htcondor_exporter.matching.texts import string_of
from htcondor_exporter.model.findings import WordedFinding, WordedNote
from htcondor_exporter.model.pool import Machine
from htcondor_exporter.render.report import Report

_ABSENT = ("not_in_pool", "away")  # the reasons for a machine whose ads are gone or old


class MachineReport(NamedTuple):
    """The part of `check`'s report that concerns one machine. These are keys of the JSON."""

    findings: list[WordedFinding]
    notes: list[WordedNote]
    gaps: list[Gap]  # only those that could hide a finding


def why_machine(arguments: argparse.Namespace, config: Config) -> tuple[Explanation, MachineReport]:
    wanted = normalize(arguments.subject.rpartition("@")[2])
    # The judgement comes first, since its workers are forked from this process, which the ads make large.
    pool, report = read_judgement(arguments, config, wanted)
    ads = read_ads(arguments, config, IDLE_JOBS, arguments.schedd)
    advertised = {normalize(string_of(slot, "machine")) for slot in ads.slots}
    judged = {*pool.machines, *(finding.machine for finding in report.findings.unworded if finding.machine)}
    name = _full_name(wanted, advertised | judged)
    if name in advertised:
        explanation = explain_machine(ads, name, config, matching_deadline())
    elif name not in judged and (of_user := _as_user(arguments, config)):
        return of_user, MachineReport([], [], [])
    else:
        explanation = _not_in_pool(name, pool.machines.get(name))
    its_report = _part_of(report, name)
    return _in_line_with(its_report.findings, explanation), its_report


def _as_user(arguments: argparse.Namespace, config: Config) -> Explanation | None:
    """No machine has the name, so it may be a user's."""
    with contextlib.suppress(InputError):  # a schedd that gives no jobs has been warned of already
        explanation = why_user(arguments.subject.strip(), arguments, config)
        return explanation if explanation.jobs else None
    return None


def _full_name(name: str, known: Collection[str]) -> str:
    matched, ambiguous = match_names([name], known)
    if ambiguous:
        raise InputError(f"{quoted(name)} could be {brief(ambiguous[name], 80)}; give the full name")
    return matched.get(name, name)


def _part_of(report: Report, name: str) -> MachineReport:
    return MachineReport(
        [report.findings.word(finding) for finding in report.findings.unworded if finding.machine == name],
        [note for note in report.notes if name == note.machine or name in note.machines],
        [gap for gap in report.gaps if gap.could_hide_faults],
    )


def _not_in_pool(name: str, machine: Machine | None) -> Explanation:
    why, advice = "The collector has no slot of it.", ""
    if not machine:
        advice = (
            "Check the name. If the machine should be there, list it in an --inventory to have the cause looked for."
        )
    elif machine.maintenance:
        why += f" It is in maintenance: {machine.maintenance.text}."
    elif not machine.counted:
        why += " It is allowed to be away."
    else:
        advice = "If it is still away in a few minutes, ask again for the cause."
    return Explanation(machine=name, reason="not_in_pool", why=why, advice=advice)


def _in_line_with(findings: list[WordedFinding], explanation: Explanation) -> Explanation:
    """Matching sees only ads, and those of a hung machine or a black hole look well. The findings know better."""
    if not findings:
        return explanation
    if explanation.reason in _ABSENT:
        return replace(explanation, advice="")  # the findings give the cause and the cure
    if fault := next(filter(_stops_all_work, findings), None):
        return replace(explanation, reason="faulty", why=f"It can do no work: {fault.summary}.", advice="")
    if explanation.reason == "unexplained":
        return replace(explanation, why="Idle jobs fit it. Its findings may be why they do not start there.", advice="")
    return explanation


def _stops_all_work(finding: WordedFinding) -> bool:
    is_useless = signals.ALERT_NAMED[finding.alert].useless_as is not None
    return not finding.unconfirmed and (is_useless or finding.cause == "startd_hung")
