"""Who belongs in the roster: learning, retiring and forgetting machines."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.config.settings import DEFAULT_GROUP, Group
from htcondor_exporter.config.values import any_matches
from htcondor_exporter.model.collector import Startd
from htcondor_exporter.model.pool import Machine
from htcondor_exporter.model.roster import Record, Retirement, Roster
from htcondor_exporter.state.inputs import Inputs
from htcondor_exporter.state.machines import judge, traits_of
from htcondor_exporter.state.sizes import size_of

_COLLECTOR_LAG_SECONDS = 60  # how much later a busy collector may stamp the same update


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


def take_census(roster: Roster, inputs: Inputs) -> Census:
    """Judge every machine that an ad, an inventory or the roster names, and decide which of them the roster keeps."""
    census = Census({}, {}, _retirements(roster, inputs))
    for name in sorted({*inputs.startds, *inputs.masters, *roster.machines, *inputs.listing.hosts}):
        record = None if name in census.retired else roster.machines.get(name) or _restored(name, roster, inputs)
        startds = _not_outdated(inputs.startds.get(name, []), record, inputs)
        advertised_group = next(
            (startd.group for startd in startds if startd.group), record.advertised_group if record else ""
        )
        group = _group(name, advertised_group, inputs)
        listed = name in inputs.listing.hosts
        permanent = [startd for startd in startds if not startd.ephemeral] or (startds if listed else [])

        if name not in census.retired and _is_expected(name, record, startds, permanent, group, inputs):
            record = replace(
                record or Record(),
                group=group.name,
                advertised_group=advertised_group,
                listed=name in inputs.listing.members or bool(record and record.listed and _stays_listed(name, inputs)),
            )
            census.records[name], census.machines[name] = judge(name, record, permanent, group, inputs)
        elif passing := _passing_machine(name, startds, group, inputs):
            census.machines[name] = passing
    return census


def _retirements(roster: Roster, inputs: Inputs) -> dict[str, Retirement]:
    listing, retired = inputs.listing, dict(roster.retired)
    ambiguous = {name for names in listing.ambiguous.values() for name in names}
    for name, record in roster.machines.items():
        has_left = record.listed and name not in listing.hosts and name not in ambiguous
        if record.heard and has_left and listing.complete and inputs.config.inventories:
            runs = [startd.run for startd in inputs.startds.get(name, ())]
            retired[name] = Retirement(inputs.at, max(runs, default=record.run), record)
        elif record.heard and _is_marked_retired(name, inputs):
            retired[name] = Retirement(inputs.at, record=record)
    return {name: retirement for name, retirement in retired.items() if _is_still_retired(retirement, name, inputs)}


def _is_marked_retired(name: str, inputs: Inputs) -> bool:
    host = inputs.listing.hosts.get(name)
    return any_matches(inputs.config.retired, name) or bool(host and host.status == "retired")


def _is_still_retired(retirement: Retirement, name: str, inputs: Inputs) -> bool:
    returned = any(
        startd.presence == "live" and startd.heard > retirement.at and startd.run > (retirement.run or -1)
        for startd in inputs.startds.get(name, ())
    )
    wanted = name in inputs.listing.hosts and not _is_marked_retired(name, inputs)
    return not returned and not wanted and inputs.at - retirement.at < inputs.config.forget_after


def _restored(name: str, roster: Roster, inputs: Inputs) -> Record | None:
    """The old record of a retired machine that is listed again. If it was healthy, its grace starts anew."""
    record = roster.retired[name].record if name in roster.retired and name in inputs.listing.hosts else None
    if record and record.status not in ("missing", "stale"):
        return replace(record, away_since=inputs.at, short_since=0.0)
    return record


def _stays_listed(name: str, inputs: Inputs) -> bool:
    """A list that only marks machines neither makes them members nor, when a mark ends, retires them."""
    return not inputs.listing.complete or (name in inputs.listing.hosts and bool(inputs.listing.members))


def _not_outdated(startds: list[Startd], record: Record | None, inputs: Inputs) -> list[Startd]:
    """A collector that has fallen behind still holds ads that another has seen replaced and withdrawn."""
    if record is None or len(inputs.collectors) == 1:
        return startds
    if record.heard > inputs.at + _COLLECTOR_LAG_SECONDS:  # a collector's clock has gone back
        return startds
    oldest = record.heard - _COLLECTOR_LAG_SECONDS
    return [startd for startd in startds if startd.presence != "live" or startd.heard >= oldest]


def _group(name: str, advertised: str, inputs: Inputs) -> Group:
    host = inputs.listing.hosts.get(name)
    if host and host.group:
        return inputs.config.group(host.group)
    by_pattern = next((group for group in inputs.config.groups if any_matches(group.machines, name)), None)
    return by_pattern or inputs.config.group(advertised or DEFAULT_GROUP)


def _is_expected(
    name: str,
    record: Record | None,
    startds: Sequence[Startd],
    permanent: Sequence[Startd],
    group: Group,
    inputs: Inputs,
) -> bool:
    """Whether the machine belongs in the roster, so that its absence is a fault."""
    config, host, master = inputs.config, inputs.listing.hosts.get(name), inputs.masters.get(name)
    if group.ephemeral or _is_marked_retired(name, inputs):
        return False
    if host or (record and record.listed and not inputs.listing.complete):
        return True
    if any(startd.presence != "absent" for startd in permanent):
        return True
    if record and record.heard:
        now_ephemeral = any(startd.ephemeral and startd.run == record.run for startd in startds)
        return not now_ephemeral and inputs.at - record.heard < config.forget_after
    if startds:
        return any(inputs.at - startd.heard < config.forget_after for startd in permanent)
    if master:
        return not master.ephemeral
    # Only its master was ever seen. If that fell silent within the grace, it was probably a glidein's leftover ad.
    away = inputs.at - record.away_since if record and record.master_address and not record.listed else 0
    return config.thresholds.missing_grace < away < config.forget_after


def _passing_machine(name: str, startds: Sequence[Startd], group: Group, inputs: Inputs) -> Machine | None:
    """Ephemeral and retired machines exist only while their ads are fresh."""
    stale = inputs.config.thresholds.ad_stale
    fresh = tuple(startd for startd in startds if startd.presence == "live" and startd.age < stale)
    if not fresh:
        return None
    size, age = size_of(fresh), max([startd.age for startd in fresh])
    machine = Machine(name, group.name, "present", fresh, ephemeral=True, advertised=size, fresh=size, age=age)
    machine = replace(machine, stale_after=stale, address=fresh[0].address, traits=traits_of(fresh[0]))
    return replace(machine, cause="unknown") if name in inputs.stuck else machine
