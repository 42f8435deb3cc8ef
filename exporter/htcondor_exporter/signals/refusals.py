"""Machines that are present, but take no work."""

from htcondor_exporter.metrics import MACHINE, Metric

MACHINES = Metric(
    "machines_refusing",
    "Present machines none of whose slots takes work: broken (SlotBrokenReason), unhealthy or draining.",
    ("machine_group", "reason"),
)
SLOTS = Metric(
    "machine_slots_refusing",
    "Its static and partitionable slots that take no work; only above 0.",
    (*MACHINE, "reason"),
)
