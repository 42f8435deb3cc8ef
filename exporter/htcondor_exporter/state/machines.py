"""The status of one expected machine, and what the roster learns of it."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.model.collector import Startd, Updates
from htcondor_exporter.model.inventory import Traits
from htcondor_exporter.model.pool import Machine, Size
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import Record, Status
from htcondor_exporter.state.diagnosis import Evidence
from htcondor_exporter.state.inputs import Inputs
from htcondor_exporter.state.intervals import learn_interval, stale_after
from htcondor_exporter.state.maintenance import maintenance_of
from htcondor_exporter.state.sizes import equipment_of, expected_size, learn_size, size_of


def judge(name: str, before: Record, startds: Sequence[Startd], group: Group, inputs: Inputs) -> tuple[Record, Machine]:
    """The machine's new record for the roster, and its state for the signals."""
    live = tuple(startd for startd in startds if startd.presence == "live")
    age = max([startd.age for startd in live], default=None)
    stale = stale_after(before, inputs.usual_interval, inputs.config.thresholds)
    record = _learn(name, before, startds, live, stale, inputs)
    host = inputs.listing.hosts.get(name)
    expected = expected_size(record, live, host, group)
    window = maintenance_of(name, inputs.windows, host, inputs.config, inputs.wall_clock)
    switched_off = record.out_of_service and inputs.config.expressions.out_of_service
    status = "maintenance" if window or switched_off else _status(before, startds, age, stale, inputs)
    if status is None:
        # The collector may have lost its ads, so their absence shows no shutdown. If the machine turns out to be
        # missing, its grace starts now.
        record = replace(record, goodbye_until=0.0, away_since=inputs.at) if record.goodbye_until else record
        return record, Machine(name, group.name, None, expected=expected, equipment=equipment_of(record, (), host))

    advertised = size_of(live)
    fresh = advertised if status == "present" else size_of(live, younger_than=stale)
    short = status in ("present", "stale") and fresh.slots > 0 and expected.less(fresh) != Size()
    record = _with_status(name, record, status, inputs)
    if status == "maintenance" and not live:
        record = _with_goodbye_noted(record, inputs)
    record = replace(record, short_since=_short_since(record, age or 0.0, inputs) if short else 0.0)
    sick = status in ("stale", "missing") or (status == "present" and name in inputs.stuck)
    late = status == "present" and (age or 0) > stale / 2
    probe_early = late or (status == "present" and name in inputs.probe_early)
    record = _with_probe(name, record, inputs) if sick or probe_early else replace(record, probe=None, probed=0.0)
    sick = sick or (late and record.probe is ProbeResult.SILENT)  # it is hung, though not yet stale
    machine = Machine(
        name,
        group.name,
        status,
        live,
        expected=expected,
        advertised=advertised,
        fresh=fresh,
        age=age,
        silent_for=max(0.0, inputs.at - record.away_since) if age is None else age,
        short_for=inputs.at - record.short_since if record.short_since and status == "present" else None,
        never_seen=not record.heard,
        suspect=sick or probe_early,
        caught_up=_caught_up(inputs.before.get(name), age, inputs),
        equipment=equipment_of(record, live, host),
        maintenance=window,
        stale_after=stale,
        address=record.address,
        traits=(*record.traits, *host.traits) if host and host.traits else record.traits,
    )
    return _diagnose(record, machine, group, inputs) if sick else (replace(record, cause=None), machine)


def traits_of(startd: Startd) -> Traits:
    return (("release", startd.version), ("operating system", startd.os), *startd.traits)


def latest_updates(startds: Sequence[Startd]) -> Updates:
    slots = [slot for startd in startds for slot in startd.slots]
    return Updates(
        latest=sum([slot.updates.latest for slot in slots]),
        latest_lost=sum([slot.updates.latest_lost for slot in slots]),
    )


def is_lossy(updates: Updates, thresholds: Thresholds) -> bool:
    lost = updates.latest_lost
    return lost >= thresholds.updates_lost_least and lost / updates.latest >= thresholds.updates_lost


def _learn(
    name: str, record: Record, startds: Sequence[Startd], live: Sequence[Startd], stale: float, inputs: Inputs
) -> Record:
    """`stale` is the age at which the machine's ads are stale."""
    if master := inputs.masters.get(name):
        record = replace(record, master_address=master.address)
    if not live and (record.heard or not startds):  # absent and offline ads only seed the roster
        return record
    quietest = max(live or startds, key=lambda startd: startd.age)
    on_time = bool(live) and quietest.age <= stale / 2
    traits = traits_of(quietest)
    return replace(
        learn_size(learn_interval(record, quietest) if live else record, live or startds),
        traits=record.traits if traits == record.traits else traits,
        address=quietest.address,
        heard=quietest.heard,
        heard_by=inputs.heard_by.get(name, record.heard_by),
        away_since=quietest.heard,
        goodbye_until=quietest.heard + quietest.lifetime if on_time else 0.0,
        shut_down=False,
        out_of_service=all(startd.out_of_service for startd in live or startds),
    )


def _status(
    before: Record, startds: Sequence[Startd], age: float | None, stale: float, inputs: Inputs
) -> Status | None:
    """None when the machine is silent, but the cause may lie with the collectors, or it is too early to tell."""
    if age is not None:
        if age < stale:
            return "present"
        if inputs.learning and not before.gap and before.status != "stale":
            return None
        return "stale" if before.status == "stale" or _silence_counts(before, inputs.receiving, inputs) else None
    if any(startd.presence == "offline" for startd in startds):
        return "offline"
    return "missing" if before.status == "missing" or _silence_counts(before, inputs.settled, inputs) else None


def _silence_counts(record: Record, collectors: Set[str], inputs: Inputs) -> bool:
    """Silence counts only from a collector that used to hear the machine; another may never have heard it."""
    configured = inputs.config.collectors
    heard_by = [name for name in record.heard_by if name in configured or not configured]
    return not collectors.isdisjoint(heard_by) if heard_by else bool(collectors)


def _with_status(name: str, record: Record, status: Status, inputs: Inputs) -> Record:
    if status == "offline":
        record = replace(record, away_since=inputs.at, goodbye_until=0.0)
    elif status == "maintenance":
        record = replace(record, away_since=inputs.at)
    elif status == "missing" and record.status != "missing":
        master = inputs.masters.get(name)  # its ad comes before the slots of a startd that has just begun
        since = record.away_since or max(inputs.first_noticed, master.began if master else 0)
        if record.goodbye_until:
            # It may have withdrawn its ads at any time since the last poll, so its grace starts no earlier than that.
            since = max(since, inputs.first_noticed - inputs.config.poll.interval)
        record = replace(record, away_since=since, shut_down=_has_shut_down(record, inputs))
    return replace(record, status=status)


def _has_shut_down(record: Record, inputs: Inputs) -> bool:
    """For a machine whose ads are gone: whether they went before they could expire."""
    return record.shut_down or inputs.at < record.goodbye_until


def _with_goodbye_noted(record: Record, inputs: Inputs) -> Record:
    """Note whether a machine in maintenance shut down cleanly. That is its cause, if it does not come back."""
    if _silence_counts(record, inputs.settled, inputs):
        record = replace(record, shut_down=_has_shut_down(record, inputs))
    return replace(record, goodbye_until=0.0)


def _short_since(record: Record, age: float, inputs: Inputs) -> float:
    """Where only some slots are stale, the shortfall dates from their last update.

    So the alert for missing slots is due by the time that the collector drops those ads, and the stale alert ends.
    """
    if record.short_since or not inputs.settled:
        return record.short_since
    return inputs.at - age if record.status == "stale" else inputs.first_noticed


def _caught_up(before: Machine | None, age: float | None, inputs: Inputs) -> float:
    if before is None or before.age is None or age is None:
        return 0.0
    was_late = before.status == "present" and before.age > before.late_after
    return inputs.at if was_late and age < before.age else before.caught_up


def _with_probe(name: str, record: Record, inputs: Inputs) -> Record:
    probe, probed = inputs.probes.get(name, (record.probe, record.probed))
    outdated = probed < record.heard or not inputs.config.probes.enabled
    return replace(record, probe=None, probed=0.0) if outdated else replace(record, probe=probe, probed=probed)


def _diagnose(record: Record, machine: Machine, group: Group, inputs: Inputs) -> tuple[Record, Machine]:
    """Give a sick machine its cause. In an optional group, a machine that is switched off is offline instead."""
    evidence = Evidence(
        record,
        inputs.masters.get(machine.name),
        live=None if inputs.live is None else machine.name in inputs.live,
        lossy=is_lossy(latest_updates(machine.startds), inputs.config.thresholds),
    )
    cause, alive = evidence.cause, evidence.alive
    record = replace(record, cause=cause)
    if group.optional and record.status != "present" and not alive:
        if alive is False or cause == "shut_down":
            # Its grace starts anew when the excuse ends, as on a Monday morning.
            excused = replace(machine, status="offline", silent_for=0.0, alive=alive)
            return replace(record, away_since=inputs.at), excused
        if inputs.config.probes.enabled and not record.probed:
            return record, replace(machine, status=None)
    return record, replace(machine, cause=cause, alive=alive, clues=evidence.clues)
