"""Pure functions of the pool's state. Each signal declares its metrics, and has `measure` and `find`."""

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals import (
    accounting,
    activations,
    black_holes,
    capacity_lost,
    claims,
    clocks,
    custom,
    daemons,
    dwell,
    freshness,
    holds,
    jobs,
    negotiation,
    presence,
    refusals,
    resources,
    sources,
    thresholds,
)

SIGNALS = (
    *(sources, negotiation, capacity_lost, presence, freshness, dwell, claims, activations, black_holes),
    *(daemons, jobs, holds, refusals, clocks, resources, accounting, custom, thresholds),
)


def measure(pool: Pool, config: Config) -> list[Sample]:
    return [sample for signal in SIGNALS for sample in signal.measure(pool, config)]


def find(pool: Pool, config: Config) -> list[Finding]:
    """Worst first, and otherwise in the order of the signals: what blinds us, then the pool, then its machines."""
    findings = [finding for signal in SIGNALS for finding in signal.find(pool, config)]
    return sorted(findings, key=lambda finding: (finding.unconfirmed, finding.severity != "critical"))
