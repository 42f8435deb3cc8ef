"""Machines that show all their slots, with fewer GPUs or less memory than they are known to have."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count, gibibytes
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Equipment, Pool, Size
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.machines.presence import SHRUNK_ON_PURPOSE
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.causes import RESTART_PEACEFULLY
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.declaring import Threshold

GPUS_EXPECTED = Metric("machine_gpus_expected", "GPUs that the machine should offer; only on a shortfall.", MACHINE)
GPUS_ADVERTISED = Metric(
    "machine_gpus_advertised",
    "GPUs in the machine's slots (TotalSlotGPUs), offline ones too; only on a shortfall.",
    MACHINE,
)
MEMORY_EXPECTED = Metric(
    "machine_memory_expected_bytes", "Memory that the machine should offer; only on a shortfall.", MACHINE
)
MEMORY_ADVERTISED = Metric(
    "machine_memory_advertised_bytes", "Memory that the machine offers (TotalMemory); only on a shortfall.", MACHINE
)

MEMORY_SHARE = Threshold("memory_missing", 0.1, "Warn when a machine lacks this share of its memory")

MISSING = Alert(
    name="HTCondorMachineResourcesMissing",
    summary="An HTCondor machine offers fewer GPUs or less memory than it should.",
    tile="Short of GPUs or memory",
    when="A machine has fewer GPUs than it is known to have, or lacks `memory_missing` of its memory",
    rank=45,
    subject=MACHINE,
    unit="ratio",
    dashboard="htcondor-machine",
    wait=10 * MINUTE,
)


class Shortfall(Facts, frozen=True):
    machine: str
    equipment: Equipment
    gpu_share: float  # the share of its GPUs that is missing
    memory_share: float  # the share of its memory that is missing; 0 if below the threshold

    def wording(self) -> Wording:
        equipment, shown, cures = self.equipment, [], []
        if self.gpu_share:
            shown.append(f"{equipment.gpus:,.10g} of {count(equipment.gpus_expected, 'GPU')}")
            cures.append("Check its GPU driver with nvidia-smi.")
        if self.memory_share:
            expected = gibibytes(equipment.memory_bytes_expected)
            shown.append(f"{gibibytes(equipment.memory_bytes)} of its {expected} of memory")
            cures.append("If DetectedMemory is low too, look for a failed module; else at MEMORY and RESERVED_MEMORY.")
        return Wording(
            f"{self.machine} shows {' and '.join(shown)}",
            evidence=["that is less than the inventory lists, or than it has shown before"],
            steps=[
                show_slots(self.machine, "TotalGPUs ?: 0", "TotalMemory", "DetectedMemory"),
                " ".join([*cures, RESTART_PEACEFULLY, SHRUNK_ON_PURPOSE]),
            ],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for shortfall in _shortfalls(pool, config):
        equipment, labels = shortfall.equipment, (shortfall.machine, pool.group_of(shortfall.machine))
        if shortfall.gpu_share:
            yield GPUS_EXPECTED(equipment.gpus_expected, *labels)
            yield GPUS_ADVERTISED(equipment.gpus, *labels)
        if shortfall.memory_share:
            yield MEMORY_EXPECTED(equipment.memory_bytes_expected, *labels)
            yield MEMORY_ADVERTISED(equipment.memory_bytes, *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for shortfall in _shortfalls(pool, config):
        yield MISSING(max(shortfall.gpu_share, shortfall.memory_share), shortfall, **on(pool, shortfall.machine))


def _shortfalls(pool: Pool, config: Config) -> Iterator[Shortfall]:
    """Only of machines that show all their slots, since a slot that is away takes its GPUs and memory with it."""
    least = MEMORY_SHARE(config)
    for name, machine in pool.machines.items():
        equipment = machine.equipment
        if equipment.gpus >= equipment.gpus_expected and equipment.memory_bytes >= equipment.memory_bytes_expected:
            continue
        gpus = _missing_share(equipment.gpus, equipment.gpus_expected)
        memory = _missing_share(equipment.memory_bytes, equipment.memory_bytes_expected)
        if not equipment.memory_bytes or memory < least:  # no memory at all means that its ads do not say
            memory = 0
        if (gpus or memory) and machine.status == "present" and machine.expected.less(machine.fresh) == Size():
            yield Shortfall(name, equipment, gpus, memory)


def _missing_share(advertised: float, expected: float) -> float:
    return (expected - advertised) / expected if advertised < expected else 0
