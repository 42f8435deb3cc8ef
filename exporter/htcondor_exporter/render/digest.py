"""Findings arranged for people: worst first, a machine's own together, and like ones folded into one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.findings.wording import WordedWhenRead
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.model.findings import Finding, Judged, WordedFinding
from htcondor_exporter.model.wording import is_command
from htcondor_exporter.signals.shared.causes import CAUSES, with_cause

MOST_UNFOLDED = 3

_SUBJECTS = ("machine", "schedd", "collector", "machine_group")
_HUNG = "HTCondorStartdHung"
_SLOT_LIST_WIDTH = 100
_ALIVE = {True: "alive", None: "", False: "off"}


class Item(NamedTuple):
    finding: WordedFinding
    alike: int  # how many more findings have its alert and subject, as duplicate claims on a machine's other slots
    evidence: list[str]  # these two leave out what the section says elsewhere
    steps: list[str]


class Section(NamedTuple):
    """All that is wrong with one machine, or one finding about anything else."""

    items: list[Item]

    @property
    def first(self) -> WordedFinding:
        return self.items[0].finding


class Row(NamedTuple):
    """The subjects of a fold that share a cause and a cure."""

    example: WordedFinding
    names: dict[str, list[str]]  # by "alive", "off", and "" where nothing tells

    @property
    def size(self) -> int:
        return sum(map(len, self.names.values()))

    @property
    def cause(self) -> str:
        return CAUSES[self.example.cause] if self.example.cause else ""

    @property
    def cure(self) -> str:
        return self.example.next_steps[-1]


class Fold(NamedTuple):
    """One alert on many machines, or on many schedds."""

    first: WordedFinding
    rows: list[Row]

    @property
    def topic(self) -> str:
        """The alert's name as words."""
        return " ".join(re.findall("[A-Z][^A-Z]*", self.first.alert.removeprefix("HTCondor"))).capitalize()

    @property
    def extent(self) -> str:
        noun = next((field for field in _SUBJECTS if getattr(self.first, field)), "").removeprefix("machine_")
        alive = sum(len(row.names.get("alive", ())) for row in self.rows)
        subjects = count(sum(row.size for row in self.rows), noun)
        return subjects + (f", {alive:,} of them alive" if alive else "")


def digest(findings: WordedWhenRead, *, folding: bool = True) -> list[Section | Fold]:
    """`findings` are worst first, and so is the result. Of a fold, only each subject's first finding is worded."""
    likenesses = [_likeness(finding) for finding in findings.unworded]
    alike: defaultdict[object, dict[str, Finding]] = defaultdict(dict)
    for finding, likeness in zip(findings.unworded, likenesses, strict=True):
        if folding and (subject := _subject(finding)):
            alike[likeness].setdefault(subject, finding)
    folded = {key: members for key, members in alike.items() if len(members) > MOST_UNFOLDED}
    # A fold that already lists the hung machines under that cause makes their own alert redundant.
    shown_hung = {
        finding.machine
        for members in folded.values()
        for finding in members.values()
        if finding.cause == "startd_hung" and finding.alert != _HUNG
    }

    grouped: defaultdict[object, list[Finding]] = defaultdict(list)
    for index, (finding, likeness) in enumerate(zip(findings.unworded, likenesses, strict=True)):
        grouped[likeness if likeness in folded else finding.machine or index].append(finding)
    blocks: list[Section | Fold] = [
        _fold({name: findings.word(first) for name, first in folded[key].items()})
        if key in folded
        else section([*map(findings.word, members)], folding=folding)
        for key, members in grouped.items()
        if not all(finding.alert == _HUNG and finding.machine in shown_hung for finding in members)
    ]
    return sorted(blocks, key=_rank)


def by_kind(findings: Sequence[WordedFinding]) -> list[list[WordedFinding]]:
    """Those with the same alert and severity together, in the order in which they first appear."""
    kinds = defaultdict(list)
    for finding in findings:
        kinds[_likeness(finding)].append(finding)
    return list(kinds.values())


def fold_of(kind: Sequence[WordedFinding]) -> Fold:
    """Each subject stands in it with its first finding."""
    members: dict[str, WordedFinding] = {}
    for finding in kind:
        members.setdefault(_subject(finding) or "", finding)
    return _fold(members)


def _rank(block: Section | Fold) -> tuple[bool, ...]:
    """Of equal severity, the pool's troubles come first, then those of many machines, then those of one."""
    first = block.first
    return first.unconfirmed, first.severity != "critical", bool(first.machine), isinstance(block, Section)


def _subject(finding: Judged) -> str | None:
    return finding.machine or finding.schedd or finding.collector or finding.machine_group


def _likeness(finding: Judged) -> object:
    return finding.alert, finding.severity, finding.unconfirmed, bool(_subject(finding))


def section(findings: Sequence[WordedFinding], *, folding: bool = True) -> Section:
    by_alert: defaultdict[object, list[WordedFinding]] = defaultdict(list)
    for index, finding in enumerate(_with_stuck_slots_joined(findings) if folding else findings):
        by_alert[_likeness(finding) if folding else index].append(finding)
    items, said = [], set[str]()
    for same in by_alert.values():
        shown = same if len(same) <= MOST_UNFOLDED else same[:1]
        for finding in shown:
            evidence = [line for line in finding.evidence if line not in said]
            steps = [step for step in finding.next_steps if step not in said]
            said.update(finding.evidence, finding.next_steps)
            items.append(Item(finding, len(same) - len(shown), evidence, steps))
    return Section(items)


def _with_stuck_slots_joined(findings: Sequence[WordedFinding]) -> list[WordedFinding]:
    """Of one machine's findings, those about slots that are stuck in the same state become one."""
    grouped: defaultdict[object, list[WordedFinding]] = defaultdict(list)
    for index, finding in enumerate(findings):
        grouped[(finding.alert, finding.state) if finding.slot and finding.state else index].append(finding)
    return [_joined(stuck) if len(stuck) > 1 else stuck[0] for stuck in grouped.values()]


def _joined(stuck: Sequence[WordedFinding]) -> WordedFinding:
    """It has the commands for the slots that have been stuck longest."""
    stuck = sorted(stuck, key=lambda finding: -finding.figure)
    longest = stuck[0]
    headline = (
        f"{count(len(stuck), 'slot')} of {longest.machine} are stuck in {longest.state},"
        f" the longest for {humanize(longest.figure)}"
    )
    slots = brief([str(finding.slot) for finding in stuck], _SLOT_LIST_WIDTH)
    evidence = dict.fromkeys(line for finding in stuck for line in finding.evidence)
    steps = dict.fromkeys(step for finding in stuck[:MOST_UNFOLDED] for step in finding.next_steps)
    return replace(
        longest,
        summary=with_cause(headline, longest.cause),
        evidence=(f"they are {slots}", *evidence),
        next_steps=tuple(sorted(steps, key=is_command, reverse=True)),
    )


def _fold(members: dict[str, WordedFinding]) -> Fold:
    rows: dict[object, Row] = {}
    for name, finding in members.items():
        if (key := (finding.cause, finding.next_steps[-1])) not in rows:
            rows[key] = Row(finding, {label: [] for label in _ALIVE.values()})
        rows[key].names[_ALIVE[finding.alive]].append(name)
    filled = (Row(row.example, {label: names for label, names in row.names.items() if names}) for row in rows.values())
    ordered = sorted(filled, key=lambda row: -row.size)
    return Fold(ordered[0].example, ordered)
