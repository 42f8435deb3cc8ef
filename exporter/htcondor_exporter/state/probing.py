"""Whom to probe next."""

from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.state.membership import Census
from htcondor_exporter.state.scene import Scene

_PROBES_PER_STALENESS = 5  # a suspect is probed at most this often within `ad_stale`
_PROBES_PER_SILENCE = 20  # and less often the longer it has been silent, down to once in `ad_stale`


def due_probes(census: Census, scene: Scene) -> tuple[ProbeTarget, ...]:
    """Stuck machines first, since their alerts come soonest; then whoever has waited longest."""
    if not scene.config.probes.enabled:
        return ()
    records = {
        name: record
        for name, record in census.records.items()
        if (machine := census.machines[name]).suspect and record.probed <= scene.at - _pause(machine, scene)
    }
    order = sorted(records, key=lambda name: (name not in scene.stuck and name not in scene.wary, records[name].probed))
    return tuple(
        ProbeTarget(name, records[name].address or None, records[name].master_address or None) for name in order
    )


def _pause(machine: Machine, scene: Scene) -> float:
    ad_stale = scene.config.thresholds.ad_stale
    return min(ad_stale, max(ad_stale / _PROBES_PER_STALENESS, machine.silent_for / _PROBES_PER_SILENCE))
