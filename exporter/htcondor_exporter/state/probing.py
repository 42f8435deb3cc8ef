"""Which machines to probe next."""

from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.state.inputs import Inputs
from htcondor_exporter.state.membership import Census

_PROBES_PER_STALENESS = 5  # a suspect is probed at most this often within `ad_stale`
_PROBES_PER_SILENCE = 20  # and less often the longer it has been silent, down to once in `ad_stale`


def due_probes(census: Census, inputs: Inputs) -> tuple[ProbeTarget, ...]:
    """Stuck machines first, since their alerts come soonest; then those that have waited longest."""
    if not inputs.config.probes.enabled:
        return ()
    records = {
        name: record
        for name, record in census.records.items()
        if census.machines[name].suspect and record.probed <= inputs.at - _pause(census.machines[name])
    }
    urgent = inputs.stuck | inputs.probe_early
    order = sorted(records, key=lambda name: (name not in urgent, records[name].probed))
    return tuple(
        ProbeTarget(name, records[name].address or None, records[name].master_address or None) for name in order
    )


def _pause(machine: Machine) -> float:
    ad_stale = machine.stale_after
    return min(ad_stale, max(ad_stale / _PROBES_PER_STALENESS, machine.silent_for / _PROBES_PER_SILENCE))
