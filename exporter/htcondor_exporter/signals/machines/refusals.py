"""Machines that are present, but take no work."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import Refusal
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Refused
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.signals.shared.slots import with_an_unusual_slot

MACHINES = Metric(
    "machines_refusing",
    "Present machines none of whose slots takes work: broken, unhealthy (a clause of START is false) or draining.",
    ("machine_group", "reason"),
)
SLOTS = Metric(
    "machine_slots_refusing",
    "The machine's static and partitionable slots that take no work; only above 0.",
    (*MACHINE, "reason"),
)

SHARE = Threshold("refusing", 0.2, "Warn when this share of the present machines takes no work")
LEAST_MACHINES = Threshold(
    "refusing_machines", 3, "Warn of a share of machines that take no work only if they are at least this many"
)
ALIKE = Threshold(
    "refusing_alike", 5, "Warn when this many machines refuse work for the same reason, whatever their share"
)

REFUSING = Alert(
    name="HTCondorMachinesRefusingWork",
    summary="Many HTCondor machines are present, but take no work.",
    tile="Machines refuse work",
    when="`refusing` of the present machines, and at least `refusing_machines`, take no job because they are broken or"
    " unusable. It also fires when `refusing_alike` machines take no job for the same reason",
    rank=77,
    wait=15 * MINUTE,
    replaces=("HTCondorMachineUnusable", "HTCondorMachineBroken"),
    needs_queries=(LesserQuery.START_POLICIES,),
)
UNUSABLE = Alert(
    name="HTCondorMachineUnusable",
    summary="An HTCondor machine refuses every job.",
    tile="Refuses every job",
    when="A machine refuses every job, and not because of the time of day, its owner's activity or a drain",
    rank=47,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=12 * MINUTE,  # a health script gets two more runs, and two more updates, to change its mind
    needs_queries=(LesserQuery.START_POLICIES,),
)
DRAINING = Topic(
    name="machines_draining",
    when="`refusing` of the present machines, and at least `refusing_machines`, are draining",
    runbook=REFUSING.name,
)

_REASONS: tuple[Refusal, ...] = ("broken", "unhealthy", "draining")  # worst first
_WITHOUT_A_REASON = {"broken": "it is broken", "unhealthy": "it is unhealthy", "draining": "it is draining"}
_MOST_NAMED, _MOST_REASONS = 5, 3
_SHOW_REASONS = command(
    *("condor_status", "-constraint", "DynamicSlot =!= true"),
    *("-af:h", "Name", "State", 'SlotBrokenReason ?: DrainReason ?: "-"'),
)
_IF_DELIBERATE = "If that is on purpose, name the site's switch in expressions.out_of_service."


class UnusableMachine(Facts, frozen=True):
    machine: str
    why: str
    values: tuple[str, ...]  # of the attributes that make its clause false
    cpus: float

    def wording(self) -> Wording:
        constraint = f"Machine == {quoted(self.machine)}"
        return Wording(
            f"{self.machine} refuses every job: {self.why}",
            evidence=[*self.values[:_MOST_REASONS], f"{count(self.cpus, 'CPU')} there can start no job"],
            steps=[
                command("condor_status", "-constraint", constraint, "-af:hr", "Name", "Start"),
                f"Mend what that clause checks, or the clause. {_IF_DELIBERATE}",
            ],
        )


class RefusingMachines(Facts, frozen=True):
    present: int
    machines: dict[str, tuple[str, ...]]  # by why they refuse, commonest first
    any_unhealthy: bool

    def wording(self) -> Wording:
        reasons = [
            f"on {len(machines):,}, {why}; among them: {', '.join(machines[:_MOST_NAMED])}"
            for why, machines in self.machines.items()
        ]
        cure = "Look for what they share: a new START, a health check, or a file system that it checks."
        return Wording(
            f"{VALUE} of {count(self.present, 'machine')} are present, but take no work",
            key_evidence=reasons[:_MOST_REASONS],
            steps=[_SHOW_REASONS, f"{cure} {_IF_DELIBERATE}" if self.any_unhealthy else cure],
        )


class DrainingMachines(Facts, frozen=True):
    draining: int
    present: int

    def wording(self) -> Wording:
        return Wording(
            f"{self.draining:,} of {count(self.present, 'machine')} are draining",
            steps=[
                _SHOW_REASONS,
                "If that is too many, look for a forgotten drain, or lower DEFRAG_MAX_CONCURRENT_DRAINING.",
            ],
        )


def _by_reason(pool: Pool) -> dict[Refused, list[Machine]]:
    """The present machines that take no job, by the clause or reason that they share, commonest first."""
    alike = defaultdict(list)
    for machine in _with_refusals(pool):
        slots = _refusing_slots(machine)
        own_slots = sum(not slot.backfill for startd in machine.startds for slot in startd.slots)
        if (refusal := machine.refusal) and slots.total() == own_slots:
            broken = (why for startd in machine.startds for why in startd.broken if refusal.word == "broken")
            why = refusal.why or next(broken, _WITHOUT_A_REASON[refusal.word])
            alike[Refused(refusal.word, why)].append(machine)
    return dict(sorted(alike.items(), key=lambda item: (-len(item[1]), item[0])))


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not config.overview.refusals or pool.failing(LesserQuery.START_POLICIES):
        return
    machines = Counter((machine.group, word) for (word, _), alike in _by_reason(pool).items() for machine in alike)
    for group in {machine.group for machine in pool.machines.values()}:
        yield from (MACHINES(machines[group, reason], group, reason) for reason in _REASONS)
    for machine in _with_refusals(pool):
        slots = _refusing_slots(machine)
        yield from (SLOTS(number, machine.name, machine.group, reason) for reason, number in slots.items())


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    alike = _by_reason(pool) if config.overview.refusals else {}
    for (word, why), machines in alike.items():
        yield from (_unusable(pool, machine, why) for machine in machines if word == "unhealthy")

    present = sum(machine.status == "present" for machine in pool.machines.values())
    many = max(LEAST_MACHINES(config), SHARE(config) * present)
    draining = [machine.name for (word, _), machines in alike.items() if word == "draining" for machine in machines]
    if len(draining) >= many:
        yield DRAINING(DrainingMachines(len(draining), present), machines=draining)

    faulty = {reason: machines for reason, machines in alike.items() if reason.word != "draining"}
    if sum(map(len, faulty.values())) < many:
        faulty = {reason: machines for reason, machines in faulty.items() if len(machines) >= ALIKE(config)}
    if faulty:
        yield _refusing(faulty, present, config)


def _with_refusals(pool: Pool) -> Iterator[Machine]:
    return (machine for machine in with_an_unusual_slot(pool, lambda slot: slot.refusal) if machine.status == "present")


def _refusing_slots(machine: Machine) -> Counter[Refusal]:
    reasons = _REASONS[:-1] if machine.ephemeral else _REASONS  # every glidein ends by draining
    slots = (slot for startd in machine.startds for slot in startd.slots if not slot.backfill)
    return Counter(slot.refusal for slot in slots if slot.refusal in reasons)


def _unusable(pool: Pool, machine: Machine, why: str) -> Finding:
    values = {slot.values for startd in machine.startds for slot in startd.slots if slot.values}
    facts = UnusableMachine(machine.name, why, tuple(sorted(values)), machine.advertised.cpus)
    return UNUSABLE(facts.cpus, facts, **on(pool, machine.name))


def _refusing(alike: Mapping[Refused, Sequence[Machine]], present: int, config: Config) -> Finding:
    """The finding stands for machines that share a reason. If some do, one with another reason keeps its own alert."""
    names = {why: tuple(machine.name for machine in machines) for (_, why), machines in alike.items()}
    together = [machines for machines in names.values() if len(machines) >= min(LEAST_MACHINES(config), ALIKE(config))]
    return REFUSING(
        sum(map(len, alike.values())),
        RefusingMachines(present, names, any(reason.word == "unhealthy" for reason in alike)),
        machines=[machine for machines in together or names.values() for machine in machines],
    )
