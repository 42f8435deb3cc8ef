"""Findings as episodes of the history. A sick pool has one for each slot, so only the new ones are worded."""

import operator
import sqlite3
from collections.abc import Iterable

from msgspec.structs import astuple

from htcondor_exporter.model.findings import Finding, Subject
from htcondor_exporter.model.history import Episode

_MARKS = ", ".join("?" * len(Episode.__struct_fields__))
_labels_of = operator.attrgetter(*(label for label in Subject.__annotations__ if label != "machine"))


def add_findings(db: sqlite3.Connection, findings: Iterable[Finding], step: float, last: float) -> None:
    """Begin an episode for each new finding, and close those of the ended ones at the time of the `last` write.

    `step` turns the findings' times into the wall clock's.
    """
    new = {(finding.machine or "", finding.alert, finding.severity, _subject(finding)): finding for finding in findings}
    lasting = """SELECT rowid, cause, machine, alert, severity, subject FROM episodes
        WHERE kind = 'finding' AND "end" IS NULL"""
    ended, causes = [], []
    for row in db.execute(lasting):
        rowid, cause, key = row[0], row[1], row[2:]
        finding = new.get(key)
        if not finding or finding.since + step > last:
            ended.append((last, rowid))
            continue
        del new[key]
        if finding.cause and finding.cause != cause:
            causes.append((finding.cause, rowid))
    db.executemany('UPDATE episodes SET "end" = max(start, ?) WHERE rowid = ?', ended)
    db.executemany("UPDATE episodes SET cause = ? WHERE rowid = ?", causes)
    episodes = (_as_episode(finding, step) for finding in new.values())
    db.executemany(f"INSERT INTO episodes VALUES ({_MARKS})", map(astuple, episodes))


def _subject(finding: Finding) -> str:
    """A machine that moves to another group is still the same subject."""
    group, *labels = _labels_of(finding)
    return " ".join(filter(None, labels if finding.machine else [group, *labels]))


def _as_episode(finding: Finding, step: float) -> Episode:
    return Episode(
        kind="finding",
        machine=finding.machine or "",
        group=finding.machine_group or "",
        start=finding.since + step,
        cause=finding.cause or "",
        alert=finding.alert,
        severity=finding.severity,
        subject=_subject(finding),
        text=finding.headline(),
    )
