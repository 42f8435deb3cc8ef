"""Machines that waiting jobs should be using: those that refuse their claims, and those that stay empty."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.waiting import Shunned, Trouble, Waiting
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.jobs.not_starting import THREE_ANALYSES, analysis_of, is_unanalysed, with_oldest
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import command, show_slots
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold

UNUSED_FOR = Metric(
    "machine_unused_seconds",
    "How long it has had no work, while its twins are full and jobs like theirs wait.",
    MACHINE,
)

PATIENCE = Threshold("unused", minutes(60), "How long a machine may stay empty while its twins are full and jobs wait")

CLAIMS_FAILING = Alert(
    name="HTCondorClaimsFailing",
    summary="An HTCondor machine is matched again and again, and refuses the claim.",
    tile="Claims refused",
    when="A machine is matched again and again to jobs that have waited `waiting`, and starts none",
    rank=45,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
)
UNUSED = Alert(
    name="HTCondorMachineUnused",
    summary="An HTCondor machine gets no work, while its twins are full and jobs wait.",
    tile="Gets no work",
    when="A machine has had no work for `unused`, while most of its twins are full and jobs like theirs wait",
    rank=42,
    subject=MACHINE,
    dashboard="htcondor-machine",
    is_hidden=is_unanalysed,
)

_MISSED_ANALYSES = 2  # its twins have room now and then, between two jobs

Spells = dict[str, tuple[Moment, Moment]]  # when each machine was first and last found unused


def _step(spells: Spells, pool: Pool, config: Config) -> Spells:
    lapse = _MISSED_ANALYSES * max(config.waiting.interval, config.poll.interval) + config.poll.interval
    found = {each.machine for each in _with("unused", pool)}
    spells = {name: spell for name, spell in spells.items() if pool.now - spell[1] <= lapse}
    spells |= {name: (spells.get(name, (pool.now,))[0], pool.now) for name in found}
    return {name: spell for name, spell in spells.items() if not _is_at_work(pool.machines.get(name))}


SPELLS = Remembered("unused", Spells, _step)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, (first, last) in SPELLS(pool).items():
        yield UNUSED_FOR(round(last - first), name, pool.group_of(name))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for each in _with("claims_failing", pool):
        yield with_oldest(_refusing_claims(each, pool), [each], pool, config)
    for each in _with("unused", pool):
        if spell := SPELLS(pool).get(each.machine):
            is_young = pool.now - spell[0] < PATIENCE(config)
            if each.why or not is_young:  # with no clause to blame, only the length of it tells
                yield _unused(each, pool, pool.now - spell[0], is_young)


def _with(trouble: Trouble, pool: Pool) -> Iterator[Shunned]:
    for each in (analysis_of(pool) or Waiting()).shunned:
        machine = pool.machines.get(each.machine)
        if each.trouble == trouble and machine and machine.status == "present":
            yield each


def _is_at_work(machine: Machine | None) -> bool:
    startds = machine.startds if machine else ()
    return any(len(startd.dynamic) or any(slot.state == "Claimed" for slot in startd.slots) for startd in startds)


def _refusing_claims(shunned: Shunned, pool: Pool) -> Finding:
    return CLAIMS_FAILING(
        shunned.jobs,
        Wording(
            f"{shunned.machine} is matched again and again, and refuses the claim",
            key_evidence=[shunned.why] if shunned.why else [],
            steps=[
                show_slots(shunned.machine, "RecentClaimRequests", "RecentJobStarts", "RecentNewDSlotNotMatch"),
                "Read StartLog there. START must be true of the carved slot too, and without the"
                " negotiator's attributes.",
            ],
        ),
        shown_by=[shunned.schedd],
        **on(pool, shunned.machine),
    )


def _unused(shunned: Shunned, pool: Pool, seconds: float, is_young: bool) -> Finding:
    cure = "Compare that attribute with a twin's, and mend this machine's configuration."
    return UNUSED(
        shunned.jobs,
        Wording(
            f"{shunned.machine} gets no work, while its twins are full",
            evidence=[f"{count(shunned.jobs, 'job')} like theirs wait, and it has been empty for {humanize(seconds)}"],
            key_evidence=[shunned.why or "the waiting jobs match it, and the negotiator gives it none"],
            steps=[
                command("htcondor-exporter", "why", shunned.machine),
                cure if shunned.why else "Check NEGOTIATOR_SLOT_CONSTRAINT, and ALLOW_DAEMON on the machine.",
            ],
        ),
        shown_by=[shunned.schedd],
        unconfirmed=is_young,
        **on(pool, shunned.machine),
    )
