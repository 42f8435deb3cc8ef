"""Which machines are in the pool, with how much of themselves, and why the others are not."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.roster import Status
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.causes import RESTART_PEACEFULLY, Diagnosis, diagnosed
from htcondor_exporter.signals.shared.commands import command, quoted, show_slots

MACHINES = Metric("machines", "Machines by status, ephemeral ones included.", ("machine_group", "status"))
UNJUDGED = Metric(
    "machines_unjudged",
    "Expected machines whose status cannot be told, as while a collector refills.",
    ("machine_group",),
)
SLOTS_EXPECTED = Metric(
    "machine_slots_expected", "Static and partitionable slots that the machine should show.", MACHINE, routine=True
)
SLOTS_ADVERTISED = Metric(
    "machine_slots_advertised",
    "The machine's static and partitionable slots that a collector holds.",
    MACHINE,
    routine=True,
)
CPUS_EXPECTED = Metric("machine_cpus_expected", "CPUs that the machine should offer; only on a shortfall.", MACHINE)
CPUS_ADVERTISED = Metric(
    "machine_cpus_advertised", "CPUs in the machine's advertised slots (TotalSlotCpus); only on a shortfall.", MACHINE
)
STATUS = Metric("machine_status", "1, only while the machine is not present.", (*MACHINE, "status"))
MISSING_FOR = Metric(
    "machine_missing_seconds", "Time since a missing machine was last heard, or first expected.", MACHINE
)
SHORT_FOR = Metric("machine_short_seconds", "How long a present machine has been short of slots or CPUs.", MACHINE)
DIAGNOSIS = Metric("machine_diagnosis", "1, only while the machine is stale, missing or stuck.", (*MACHINE, "cause"))
ALIVE = Metric(
    "machine_alive", "Whether a diagnosed machine's host is up, by a probe, its master or the liveness source.", MACHINE
)
UNADVERTISED = Metric(
    "machine_dynamic_slots_unadvertised",
    "Dynamic slots that their parent lists (ChildName) and the collector lacks, in two answers; only above 0.",
    MACHINE,
)

MISSING = Alert(
    name="HTCondorMachineMissing",
    summary="An HTCondor machine is missing from the pool.",
    tile="Missing",
    when="An expected machine has no ads in any collector, and has not been heard from for `missing_grace`",
    rank=64,
    subject=MACHINE,
    unit="seconds",
    dashboard="htcondor-machine",
    diagnosed=True,
    replaces=("HTCondorMachineAdStale",),  # so that the one ends as the other begins, in one notification
)
SHORT = Alert(
    name="HTCondorMachineSlotsMissing",
    summary="An HTCondor machine offers fewer slots or CPUs than it should.",
    tile="Short of slots or CPUs",
    when="A machine has offered fewer slots or CPUs than expected for `slots_short`",
    rank=44,
    subject=MACHINE,
    unit="seconds",
    dashboard="htcondor-machine",
)

SHRUNK_ON_PURPOSE = "If it has shrunk on purpose, correct the inventory or `roster forget` it."


class MissingMachine(Facts, frozen=True):
    machine: str
    expected_slots: int
    never_seen: bool
    diagnosis: Diagnosis

    def wording(self) -> Wording:
        headline = f"{self.machine} has been missing for {VALUE}"
        evidence = f"{count(self.expected_slots, 'slot')} expected, none advertised"
        if self.never_seen:
            headline = f"{self.machine} is missing"
            evidence += "; no slot of it is on record"
        show_master = command("condor_status", "-master", "-constraint", f"Machine == {quoted(self.machine)}")
        return self.diagnosis.wording(headline, [show_master, self.diagnosis.cure], [evidence])


class ShortMachine(Facts, frozen=True):
    machine: str
    advertised: Size
    expected: Size

    def wording(self) -> Wording:
        return Wording(
            f"{self.machine} shows {self.advertised.slots:,} of {count(self.expected.slots, 'slot')}"
            f" and {self.advertised.cpus:,.10g} of {count(self.expected.cpus, 'CPU')}",
            evidence=["the machine is present, but offers less than it is expected to; dynamic slots do not count"],
            steps=[
                show_slots(self.machine, "TotalSlots", "TotalCpus", "TotalSlotCpus", "UpdatesLost"),
                f"{RESTART_PEACEFULLY} {SHRUNK_ON_PURPOSE}",
            ],
        )


def is_overdue(machine: Machine, config: Config) -> bool:
    return machine.status == "missing" and machine.silent_for >= config.thresholds.missing_grace


def is_long_short(machine: Machine, config: Config) -> bool:
    return machine.short_for is not None and machine.short_for >= config.thresholds.slots_short


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.visible:
        return
    statuses = Counter((machine.group, machine.status) for machine in pool.machines.values())
    for group in {group for group, _ in statuses} or {"default"}:
        yield from (MACHINES(statuses[group, status], group, status) for status in get_args(Status))
        yield UNJUDGED(statuses[group, None], group)
    for machine in pool.machines.values():
        if machine.cause or not (machine.ephemeral and machine.status == "present"):  # most glideins have no series
            yield from _measure_machine(machine, pool.warming)
    for name, slots in Counter(child.machine for child in pool.claims.unadvertised if child.confirmed).items():
        yield UNADVERTISED(slots, name, pool.group_of(name))


def _measure_machine(machine: Machine, warming: bool) -> Iterator[Sample]:
    labels = machine.name, machine.group
    if machine.status and machine.status != "present":
        yield STATUS(1, *labels, machine.status)
    if machine.cause:
        yield DIAGNOSIS(1, *labels, machine.cause)
        if machine.alive is not None:
            yield ALIVE(machine.alive, *labels)
    short = machine.expected.less(machine.advertised) != Size()
    is_refilling = warming and short and machine.status != "missing"
    if not machine.status or not machine.counted or is_refilling:
        return
    yield SLOTS_EXPECTED(machine.expected.slots, *labels)
    yield SLOTS_ADVERTISED(machine.advertised.slots, *labels)
    if short:
        yield CPUS_EXPECTED(machine.expected.cpus, *labels)
        yield CPUS_ADVERTISED(machine.advertised.cpus, *labels)
    if machine.status == "missing":
        yield MISSING_FOR(round(machine.silent_for, 3), *labels)
    if machine.short_for is not None:
        yield SHORT_FOR(round(machine.short_for, 3), *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, machine in pool.machines.items():
        if is_overdue(machine, config):
            facts = MissingMachine(name, machine.expected.slots, machine.never_seen, Diagnosis.of(machine))
            yield diagnosed(MISSING, machine.silent_for, facts, machine)
        elif is_long_short(machine, config) and not pool.warming:
            shortfall = ShortMachine(name, machine.advertised, machine.expected)
            yield SHORT(machine.short_for or 0, shortfall, **on(pool, name))
