"""Each machine as the pages and `/api/machines` show it. The rows are made once a poll."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Severity
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.roster import Cause, Record, Roster, Status
from htcondor_exporter.render.report import Report
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.signals.machines.presence import is_overdue
from htcondor_exporter.signals.machines.spells import SPELLS, Spell
from htcondor_exporter.signals.shared.answers import no_collector_answers
from htcondor_exporter.signals.shared.idle_jobs import analysis_of

Amount = tuple[float, float]  # advertised, and expected


class Row(msgspec.Struct, kw_only=True, gc=False):
    """One machine. Its times are Unix seconds."""

    machine: str
    group: str
    status: Status | Literal["unknown"]
    state: str  # in a word or two: its status, or what is wrong with a present machine
    severity: Severity | None = None  # of its worst finding
    cause: Cause | None = None
    alive: bool | None = None  # whether its host is up
    since: float | None = None  # when it was last heard, if it is stale or missing; else when its worst finding began
    state_since: float | None = None  # when its `state` began
    at_least: bool = False  # nobody saw that state begin, so it may be older
    started: float | None = None  # when its startd did
    grace_until: float | None = None  # a missing machine raises no alert before this time
    last_status: Status | None = None  # its last known status; set only while the status is unknown
    heard: float | None = None
    slots: Amount = (0, 0)
    cpus: Amount = (0, 0)
    gpus: Amount = (0, 0)
    memory_bytes: Amount = (0, 0)
    traits: dict[str, str] = {}
    no_work: list[str] = []  # why it takes no jobs, or fewer than it could
    maintenance: str | None = None
    maintenance_until: float | None = None
    alerts: list[str] = []
    findings: list[int] = []  # indexes into the findings of /api/findings
    notes: list[int] = []  # indexes into the notes of /api/findings


def rows_of(pool: Pool, roster: Roster, report: Report, config: Config) -> Iterator[Row]:
    """A row for each machine, those with the worst findings first.

    While no collector answers, each machine is shown as it was last seen.
    """
    note_indexes = defaultdict(list)
    for index, note in enumerate(report.notes):
        for name in [note.machine] if note.machine else note.machines:
            note_indexes[name].append(index)
    finding_indexes: defaultdict[str, list[int]] = defaultdict(list)
    for index, finding in enumerate(report.findings.unworded):
        if finding.machine:
            finding_indexes[finding.machine].append(index)
    obstacles = {passed.machine: passed.why for passed in analysis_of(pool).passed_over if passed.why}
    spells = SPELLS(pool)
    out_of_sight = no_collector_answers(pool)
    for name in {**finding_indexes, **pool.machines, **roster.machines}:
        machine = pool.machines.get(name)
        findings = [report.findings.unworded[index] for index in finding_indexes.get(name, ())]
        if machine and machine.status and not out_of_sight:
            row = _seen(machine, findings, pool, config)
            if not row.no_work and name in obstacles:
                row.no_work = [obstacles[name]]
        else:
            row = _last_seen(name, roster.machines.get(name) or Record(pool.group_of(name)), pool)
        if spell := spells.machines.get(name):
            _date(row, spell, spells.unseen.get(name, spells.at), pool, config)
        row.findings = finding_indexes.get(name, [])
        row.alerts = list(dict.fromkeys([finding.alert for finding in findings]))
        row.notes = note_indexes.get(name, [])
        yield row


def _seen(machine: Machine, findings: Sequence[Finding], pool: Pool, config: Config) -> Row:
    now, equipment, window = pool.now + pool.clock_step, machine.equipment, machine.maintenance
    worst = next((finding for finding in findings if not finding.unconfirmed), None)
    refusal, broken = machine.refusal, [why for startd in machine.startds for why in startd.broken]
    status = machine.status or "present"
    state: str = status
    if status == "present" and (worst or broken or refusal):
        word = "broken" if broken else refusal.word.replace("_", " ") if refusal else ""
        # A critical finding says more than that word, and a warning says less.
        state = ALERT_NAMED[worst.alert].tile.lower() if worst and (not word or worst.severity == "critical") else word
    since = now - machine.silent_for if status in ("stale", "missing") else worst and worst.since + pool.clock_step
    in_grace = status == "missing" and not is_overdue(machine, config)
    return Row(
        machine=machine.name,
        group=machine.group,
        status=status,
        state=state,
        severity=worst.severity if worst else None,
        cause=machine.cause,
        alive=machine.alive,
        since=since or None,
        state_since=since or None,
        grace_until=now - machine.silent_for + config.thresholds.missing_grace if in_grace else None,
        heard=None if machine.age is None else now - machine.age,
        slots=(machine.advertised.slots, machine.expected.slots),
        cpus=(machine.advertised.cpus, machine.expected.cpus),
        gpus=(equipment.gpus, equipment.gpus_expected),
        memory_bytes=(equipment.memory_bytes, equipment.memory_bytes_expected),
        traits={name: value for name, value in machine.traits if value},
        no_work=broken or ([refusal.why or f"it is {refusal.word.replace('_', ' ')}"] if refusal else []),
        maintenance=window.text if window else "switched off by the site" if status == "maintenance" else None,
        maintenance_until=window.until if window else None,
    )


def _date(row: Row, spell: Spell, last_judged: float, pool: Pool, config: Config) -> None:
    """Its spell dates its state, unless its silence or a finding is what the state tells of."""
    step = pool.clock_step
    if row.status == "unknown":
        row.state_since = last_judged + step
        return
    row.state_since, row.at_least = spell.since + step, spell.at_least
    row.started = spell.started + step if spell.started else None
    if row.since and row.status in ("stale", "missing"):
        row.state_since, row.at_least = row.since, pool.machines[row.machine].never_seen
    elif row.since and row.status == "present" and row.state != spell.state.replace("_", " "):
        found_at_once = row.since <= row.state_since + config.poll.longest_gap
        row.state_since, row.at_least = row.since, spell.at_least and found_at_once


def _last_seen(name: str, record: Record, pool: Pool) -> Row:
    return Row(
        machine=name,
        group=record.group,
        status="unknown",
        state="cannot tell",
        last_status=record.status if record.heard or record.status != "present" else None,
        cause=record.cause,
        heard=record.heard + pool.clock_step if record.heard else None,
        traits={name: value for name, value in record.traits if value},
    )
