"""Whom to probe next."""

from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.state.membership import Census
from htcondor_exporter.state.scene import Scene

_PROBES_PER_STALENESS = 5  # a suspect is probed at most this often within `ad_stale`


def due_probes(census: Census, scene: Scene) -> tuple[ProbeTarget, ...]:
    """Stuck machines first, since their alerts come soonest; then whoever has waited longest."""
    if not scene.config.probes.enabled:
        return ()
    due = scene.at - scene.config.thresholds.ad_stale / _PROBES_PER_STALENESS
    records = {name: r for name, r in census.records.items() if census.machines[name].suspect and r.probed <= due}
    order = sorted(records, key=lambda name: (name not in scene.stuck and name not in scene.wary, records[name].probed))
    return tuple(
        ProbeTarget(name, records[name].address or None, records[name].master_address or None) for name in order
    )
