"""What maintenance excuses."""

from htcondor_exporter.model.daemons import NEGOTIATOR
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD


def is_excused(found: Finding | Note, pool: Pool) -> bool:
    """Whether it is about a machine or a central daemon that is in maintenance."""
    if found.machine:
        machine = pool.machines.get(found.machine)
        return machine is not None and machine.status == "maintenance"
    subjects = (
        (SCHEDD, found.schedd),
        (COLLECTOR, found.collector),
        (NEGOTIATOR, found.negotiator),
        (found.daemon, found.daemon_name),
    )
    return any(subject in pool.excused for subject in subjects)


def is_negotiation_excused(pool: Pool) -> bool:
    """Then jobs are not expected to start. One negotiator is enough, since each may serve its own part of the pool."""
    return bool(pool.excused_of(NEGOTIATOR))
