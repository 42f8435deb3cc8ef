"""Remembering the groups of machines that have left the pool or cannot be seen.

Findings about their jobs can outlast them. If the group label changed, Prometheus would start a new alert.
"""

from htcondor_exporter.config.settings import DEFAULT_GROUP
from htcondor_exporter.model.pool import FormerGroup, Pool
from htcondor_exporter.model.roster import Roster

_KEPT_SECONDS = 3600  # longer than a ghost's lease


def former_groups(before: Pool, pool: Pool, roster: Roster) -> dict[str, FormerGroup]:
    former = before.former_groups | {
        name: FormerGroup(machine.group, pool.now)
        for name, machine in before.machines.items()
        if name not in pool.machines and machine.group != DEFAULT_GROUP  # which an unknown machine has anyway
    }
    if not pool.visible:
        return former | {name: FormerGroup(record.group, pool.now) for name, record in roster.machines.items()}
    oldest = pool.now - _KEPT_SECONDS
    return {name: group for name, group in former.items() if group.left > oldest and name not in pool.machines}
