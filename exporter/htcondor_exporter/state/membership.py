"""Who belongs in the roster: learning, retiring and forgetting machines."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.config.settings import DEFAULT_GROUP, Group
from htcondor_exporter.config.values import any_matches
from htcondor_exporter.model.collector import Startd
from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.roster import Record, Retirement, Roster
from htcondor_exporter.state.machines import judge
from htcondor_exporter.state.scene import Scene
from htcondor_exporter.state.sizes import size_of

_TWIN_LAG_SECONDS = 60  # how much later a busy collector may stamp the same update


class Census(NamedTuple):
    machines: dict[str, Machine]
    records: dict[str, Record]
    retired: dict[str, Retirement]


def forget(roster: Roster, names: Collection[str], now: float) -> Roster:
    if not names:
        return roster
    return replace(
        roster,
        machines={name: record for name, record in roster.machines.items() if name not in names},
        retired=roster.retired | {name: Retirement(now) for name in names if name in roster.machines},
        negotiators={name: heard for name, heard in roster.negotiators.items() if name not in names},
        schedds={name: schedd for name, schedd in roster.schedds.items() if name not in names},
    )


def take_census(roster: Roster, scene: Scene) -> Census:
    census = Census({}, {}, _retirements(roster, scene))
    for name in sorted({*scene.startds, *scene.masters, *roster.machines, *scene.listing.hosts}):
        record = None if name in census.retired else roster.machines.get(name)
        startds = _not_outdated(scene.startds.get(name, []), record, scene)
        advertised_group = next((s.group for s in startds if s.group), record.advertised_group if record else "")
        group = _group(name, advertised_group, scene)
        listed = name in scene.listing.hosts
        own = [startd for startd in startds if not startd.ephemeral] or (startds if listed else [])

        if name not in census.retired and _is_expected(name, record, startds, own, group, scene):
            record = replace(
                record or Record(),
                group=group.name,
                advertised_group=advertised_group,
                listed=listed or bool(record and record.listed and not scene.listing.complete),
            )
            census.records[name], census.machines[name] = judge(name, record, own, group, scene)
        elif passing := _passing_machine(name, startds, group, scene):
            census.machines[name] = passing
    return census


def _retirements(roster: Roster, scene: Scene) -> dict[str, Retirement]:
    retired = dict(roster.retired)
    if scene.listing.complete and scene.config.inventories:
        ambiguous = {name for names in scene.listing.ambiguous.values() for name in names}
        for name, record in roster.machines.items():
            if record.listed and record.heard and name not in scene.listing.hosts and name not in ambiguous:
                runs = [startd.run for startd in scene.startds.get(name, ())]
                retired[name] = Retirement(scene.at, max(runs, default=record.run))
    return {name: retirement for name, retirement in retired.items() if _holds(retirement, name, scene)}


def _holds(retirement: Retirement, name: str, scene: Scene) -> bool:
    returned = any(
        startd.presence == "live" and startd.heard > retirement.at and startd.run > (retirement.run or -1)
        for startd in scene.startds.get(name, ())
    )
    return not returned and name not in scene.listing.hosts and scene.at - retirement.at < scene.config.forget_after


def _not_outdated(startds: list[Startd], record: Record | None, scene: Scene) -> list[Startd]:
    """A collector that has fallen behind still holds ads that its twin has seen replaced and withdrawn."""
    if record is None or len(scene.standing) == 1 or record.heard > scene.at + _TWIN_LAG_SECONDS:  # a clock went back
        return startds
    return [
        startd for startd in startds if startd.presence != "live" or startd.heard >= record.heard - _TWIN_LAG_SECONDS
    ]


def _group(name: str, advertised: str, scene: Scene) -> Group:
    host = scene.listing.hosts.get(name)
    if host and host.group:
        return scene.config.group(host.group)
    by_pattern = next((group for group in scene.config.groups if any_matches(group.machines, name)), None)
    return by_pattern or scene.config.group(advertised or DEFAULT_GROUP)


def _is_expected(
    name: str, record: Record | None, startds: Sequence[Startd], own: Sequence[Startd], group: Group, scene: Scene
) -> bool:
    config, host, master = scene.config, scene.listing.hosts.get(name), scene.masters.get(name)
    if group.ephemeral or any_matches(config.retired, name) or (host and host.status == "retired"):
        return False
    if host or (record and record.listed and not scene.listing.complete):
        return True
    if any(startd.presence != "absent" for startd in own):
        return True
    if record and record.heard:
        now_ephemeral = any(startd.ephemeral and startd.run == record.run for startd in startds)
        return not now_ephemeral and scene.at - record.heard < config.forget_after
    if startds:
        return any(scene.at - startd.heard < config.forget_after for startd in own)
    if master:
        return not master.ephemeral
    # Known by its master alone. One that fell silent within the grace was a leftover, as glideins leave them.
    away = scene.at - record.away_since if record and record.master_address and not record.listed else 0
    return config.thresholds.missing_grace < away < config.forget_after


def _passing_machine(name: str, startds: Sequence[Startd], group: Group, scene: Scene) -> Machine | None:
    """Ephemeral and retired machines exist only while their ads are fresh."""
    fresh = tuple(s for s in startds if s.presence == "live" and s.age < scene.config.thresholds.ad_stale)
    if not fresh:
        return None
    size, age = size_of(fresh), max([startd.age for startd in fresh])
    machine = Machine(name, group.name, "present", fresh, ephemeral=True, advertised=size, fresh=size, age=age)
    return replace(machine, cause="unknown") if name in scene.stuck else machine
