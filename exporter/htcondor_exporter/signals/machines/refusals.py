"""Machines that are present, but take no work."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import Refusal
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Refused
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Threshold

MACHINES = Metric(
    "machines_refusing",
    "Present machines none of whose slots takes work: broken, unhealthy (a clause of START is false) or draining.",
    ("machine_group", "reason"),
)
SLOTS = Metric(
    "machine_slots_refusing",
    "Its static and partitionable slots that take no work; only above 0.",
    (*MACHINE, "reason"),
)

SHARE = Threshold("refusing", 0.2, "Share of the present machines that warns when it takes no work")
LEAST_MACHINES = Threshold("refusing_machines", 3, "Fewest such machines for which that share counts")
ALIKE = Threshold("refusing_alike", 5, "Machines that refuse work for one reason, and so make one alert at any share")

REFUSING = Alert(
    name="HTCondorMachinesRefusingWork",
    summary="Many HTCondor machines are present, but take no work.",
    tile="Machines refuse work",
    when="`refusing` of the present machines, and at least `refusing_machines`, take no work; or `refusing_alike`"
    " refuse it for one reason",
    rank=77,
    wait=15 * MINUTE,
    replaces=("HTCondorMachineUnusable", "HTCondorMachineBroken"),
    needs_queries=(LesserQuery.START_POLICIES,),
)
UNUSABLE = Alert(
    name="HTCondorMachineUnusable",
    summary="An HTCondor machine refuses every job.",
    tile="Refuses every job",
    when="A machine refuses every job, for no reason of time, owner or drain",
    rank=47,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=12 * MINUTE,  # a health script gets two more runs, and two more updates, to change its mind
    needs_queries=(LesserQuery.START_POLICIES,),
)

_REASONS: tuple[Refusal, ...] = ("broken", "unhealthy", "draining")  # worst first
_UNSAID = {"broken": "it is broken", "unhealthy": "expressions.healthy is false", "draining": "it is draining"}
_MOST_NAMED, _MOST_REASONS = 5, 3
_WHY = 'SlotBrokenReason ?: DrainReason ?: "-"'
_IF_DELIBERATE = "If that is on purpose, name the site's switch in expressions.out_of_service."


def refusing(pool: Pool) -> dict[Refused, list[Machine]]:
    """The present machines that take no job, by the clause or reason that they share, commonest first."""
    alike = defaultdict(list)
    for machine in _with_refusals(pool):
        slots = _refusing_slots(machine)
        own = sum(not slot.backfill for startd in machine.startds for slot in startd.slots)
        if (refusal := machine.refusal) and slots.total() == own:
            broken = (why for startd in machine.startds for why in startd.broken if refusal.word == "broken")
            why = refusal.why or next(broken, _UNSAID[refusal.word])
            alike[Refused(refusal.word, why)].append(machine)
    return dict(sorted(alike.items(), key=lambda each: (-len(each[1]), each[0])))


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not config.overview.refusals or pool.failing(LesserQuery.START_POLICIES):
        return
    machines = Counter((each.group, word) for (word, _), alike in refusing(pool).items() for each in alike)
    for group in {machine.group for machine in pool.machines.values()}:
        yield from (MACHINES(machines[group, reason], group, reason) for reason in _REASONS)
    for machine in _with_refusals(pool):
        slots = _refusing_slots(machine)
        yield from (SLOTS(number, machine.name, machine.group, reason) for reason, number in slots.items())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    alike = refusing(pool) if config.overview.refusals else {}
    for (word, why), machines in alike.items():
        yield from (_unusable(pool, machine, why) for machine in machines if word == "unhealthy")
    present = sum(machine.status == "present" for machine in pool.machines.values())
    if sum(map(len, alike.values())) < max(LEAST_MACHINES(config), SHARE(config) * present):
        alike = {each: some for each, some in alike.items() if each.word != "draining" and len(some) >= ALIKE(config)}
    if alike:
        yield _many(alike, present, config)


def _with_refusals(pool: Pool) -> Iterator[Machine]:
    for machine in pool.machines.values():
        if machine.status == "present" and any(slot.refusal for startd in machine.startds for slot in startd.slots):
            yield machine


def _refusing_slots(machine: Machine) -> Counter[Refusal]:
    reasons = _REASONS[:-1] if machine.ephemeral else _REASONS  # every glidein ends by draining
    slots = (slot for startd in machine.startds for slot in startd.slots if not slot.backfill)
    return Counter(slot.refusal for slot in slots if slot.refusal in reasons)


def _unusable(pool: Pool, machine: Machine, why: str) -> Finding:
    in_full = {slot.values for startd in machine.startds for slot in startd.slots} - {""}
    return UNUSABLE(
        machine.advertised.cpus,
        Wording(
            f"{machine.name} refuses every job: {why}",
            evidence=[
                *sorted(in_full)[:_MOST_REASONS],
                f"{count(machine.advertised.cpus, 'CPU')} there can start no job",
            ],
            steps=[
                command(
                    "condor_status", "-constraint", f"Machine == {quoted(machine.name)}", "-af:hr", "Name", "Start"
                ),
                f"Mend what that clause checks, or the clause. {_IF_DELIBERATE}",
            ],
        ),
        **on(pool, machine.name),
    )


def _many(alike: dict[Refused, list[Machine]], present: int, config: Config) -> Finding:
    """Beside a drain or a bad push, a machine with a fault of its own keeps its own alert."""
    together = [machines for machines in alike.values() if len(machines) >= min(LEAST_MACHINES(config), ALIKE(config))]
    reasons = [
        f"on {len(machines):,}, {why}; among them: {', '.join(machine.name for machine in machines[:_MOST_NAMED])}"
        for (_, why), machines in alike.items()
    ]
    cure = "Look for what they share: a new START, a health check, or a file system that it checks."
    if next(iter(alike)).word == "draining":
        cure = "Look for a drain that was never cancelled, or a defrag daemon that drains too many."
    faulty = any(each.word == "unhealthy" for each in alike)
    return REFUSING(
        sum(map(len, alike.values())),
        Wording(
            f"{VALUE} of {count(present, 'machine')} are present, but take no work",
            key_evidence=reasons[:_MOST_REASONS],
            steps=[
                command("condor_status", "-constraint", "DynamicSlot =!= true", "-af:h", "Name", "State", _WHY),
                f"{cure} {_IF_DELIBERATE}" if faulty else cure,
            ],
        ),
        machines=[machine.name for machines in together or alike.values() for machine in machines],
    )
