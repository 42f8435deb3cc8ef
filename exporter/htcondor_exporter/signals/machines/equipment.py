"""Machines that show all their slots, with fewer GPUs or less memory than they are known to have."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count, gibibytes
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.declaring import Threshold

GPUS_EXPECTED = Metric("machine_gpus_expected", "GPUs that the machine should offer; only on a shortfall.", MACHINE)
GPUS_ADVERTISED = Metric(
    "machine_gpus_advertised", "GPUs in its slots (TotalSlotGPUs), offline ones too; only on a shortfall.", MACHINE
)
MEMORY_EXPECTED = Metric(
    "machine_memory_expected_bytes", "Memory that the machine should offer; only on a shortfall.", MACHINE
)
MEMORY_ADVERTISED = Metric(
    "machine_memory_advertised_bytes", "Memory that it offers (TotalMemory); only on a shortfall.", MACHINE
)

MEMORY_SHARE = Threshold("memory_missing", 0.1, "Share of its memory whose lack is a fault of a machine")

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

_GPU_CURE = "Check its GPU driver with nvidia-smi."
_MEMORY_CURE = "If DetectedMemory is low too, look for a failed module; else at MEMORY and RESERVED_MEMORY."
_THEN = "Then restart the startd. If it has shrunk on purpose, correct the inventory or `roster forget` it."


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, gpu_share, memory_share in _short(pool, config):
        has, labels = machine.equipment, (machine.name, machine.group)
        if gpu_share:
            yield GPUS_EXPECTED(has.gpus_expected, *labels)
            yield GPUS_ADVERTISED(has.gpus, *labels)
        if memory_share:
            yield MEMORY_EXPECTED(has.memory_bytes_expected, *labels)
            yield MEMORY_ADVERTISED(has.memory_bytes, *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for machine, gpu_share, memory_share in _short(pool, config):
        has, cures = machine.equipment, {}
        if gpu_share:
            cures[f"{has.gpus:,.10g} of {count(has.gpus_expected, 'GPU')}"] = _GPU_CURE
        if memory_share:
            cures[f"{gibibytes(has.memory_bytes)} of its {gibibytes(has.memory_bytes_expected)} of memory"] = (
                _MEMORY_CURE
            )
        yield MISSING(
            max(gpu_share, memory_share),
            Wording(
                f"{machine.name} shows {' and '.join(cures)}",
                evidence=["that is less than the inventory lists, or than it has shown before"],
                steps=[
                    show_slots(machine.name, "TotalGPUs ?: 0", "TotalMemory", "DetectedMemory"),
                    " ".join([*cures.values(), _THEN]),
                ],
            ),
            **on(pool, machine.name),
        )


def _short(pool: Pool, config: Config) -> Iterator[tuple[Machine, float, float]]:
    """With the missing shares of its GPUs and of its memory. Slots that are away take theirs with them."""
    least = MEMORY_SHARE(config)
    for machine in pool.machines.values():
        has = machine.equipment
        gpus = 1 - has.gpus / has.gpus_expected if has.gpus < has.gpus_expected else 0
        memory = (
            1 - has.memory_bytes / has.memory_bytes_expected if 0 < has.memory_bytes < has.memory_bytes_expected else 0
        )
        memory = memory if round(memory, 6) >= least else 0
        if (gpus or memory) and machine.status == "present" and machine.expected.less(machine.fresh) == Size():
            yield machine, gpus, memory
