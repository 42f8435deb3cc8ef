"""From slot ads to startds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Literal, get_args

from msgspec.structs import astuple, replace

from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.expressions import attributes_in
from htcondor_exporter.matching.ads import readable
from htcondor_exporter.matching.closure import DRAINING, SWITCHED_OFF, Closure, Kind
from htcondor_exporter.model.collector import (
    DEFAULT_AD_LIFETIME,
    LATEST_UPDATES,
    Activity,
    Children,
    Presence,
    Refusal,
    Resources,
    Slot,
    Slots,
    Startd,
    State,
    TopSlot,
    Updates,
    parent_name,
    startd_name,
)
from htcondor_exporter.sources import broken_resources
from htcondor_exporter.sources.ads import Ad, UnusableAd, list_of
from htcondor_exporter.sources.broken_resources import MEBIBYTE
from htcondor_exporter.sources.machine_rows import BusyDynamicRow, SlotRow
from htcondor_exporter.sources.policies import SlotKey
from htcondor_exporter.sources.rows import RowReader

_BUSY_DYNAMIC_SLOTS = RowReader(BusyDynamicRow)
BUSY_DYNAMIC_ATTRIBUTES = _BUSY_DYNAMIC_SLOTS.attributes
BUSY_DYNAMIC = 'DynamicSlot =?= true && Activity =?= "Busy"'  # such a slot is Claimed

_STATES: dict[str, State] = {state: state for state in get_args(State)}
_ACTIVITIES: dict[str, Activity] = {activity: activity for activity in get_args(Activity)}
_CALLED_UNHEALTHY = Closure("unhealthy", "expressions.healthy is false")
_REFUSALS: dict[Kind, Refusal] = {
    "broken": "broken",
    "unhealthy": "unhealthy",
    "draining": "draining",
    "shutting_down": "out_of_service",
    "out_of_service": "out_of_service",
    "policy": "policy",
}

_RunKey = tuple[str, str, int, Presence]  # startd, machine, start time, presence


def slot_attributes(expressions: Expressions, traits: Sequence[str] = ()) -> Sequence[str]:
    return _row_reader(expressions, traits).attributes


def _row_reader(expressions: Expressions, traits: Sequence[str]) -> RowReader[SlotRow]:
    return RowReader(SlotRow, also=[*readable(traits), *attributes_in(*astuple(expressions))])


def claim_number(public_claim_id: str) -> str:
    """`<address>#1700000000#12#...` gives `1700000000#12`. Whatever follows is dropped, so a secret would be too."""
    fields = public_claim_id[public_claim_id.find(">") + 1 :]  # behind CCB the address holds a `#` too
    return "#".join(fields.split("#", 3)[1:3])


def job_of(global_job_id: str, *, is_data_slot: bool = False) -> str:
    """`ap1.example.org#12.0#1700000000` gives `ap1.example.org#12.0`.

    A data slot holds the common input files of several jobs and runs none, though its ad names the first of them.
    """
    return "" if is_data_slot else global_job_id.rpartition("#")[0]


class SlotReader:
    """Takes one collector's slot ads. `offset` is its clock less our timeline, and `seen` is when it was asked."""

    def __init__(self, expressions: Expressions, offset: float, seen: float, traits: Sequence[str] = ()) -> None:
        self._rows = _row_reader(expressions, traits)
        self.attributes = self._rows.attributes
        self._traits = [name for name in dict.fromkeys(traits) if readable([name])]
        self.unusable = self.busy_dynamic_ads = 0
        self._expressions, self.offset, self.seen = expressions, offset, seen
        self._runs: dict[_RunKey, Startd] = {}  # as told by the newest ad of each
        self._slots: defaultdict[_RunKey, dict[str, TopSlot]] = defaultdict(dict)
        self._children: defaultdict[_RunKey, int] = defaultdict(int)
        self._dynamic: defaultdict[str, dict[str, Slot]] = defaultdict(dict)
        self._dynamic_machines: dict[str, str] = {}
        self._closures: Mapping[SlotKey, Closure] = {}
        self._broken_dynamic: defaultdict[str, dict[str, tuple[Resources, str]]] = defaultdict(dict)
        self._offline_gpus: dict[_RunKey, tuple[set[str], set[str]]] = {}  # the offline GPUs, and the assigned GPUs

    def add(self, ads: Iterable[Ad], closures: Mapping[SlotKey, Closure] | None = None) -> None:
        self._closures = closures or {}
        for row, ad in self._rows.beside_ads(ads):
            try:
                self._add(row, ad)
            except UnusableAd:
                self.unusable += 1

    def add_busy_dynamic(self, ads: list[Ad]) -> None:
        self.busy_dynamic_ads += len(ads)
        for row in _BUSY_DYNAMIC_SLOTS.read_all(ads):
            if row.Name and row.LastHeardFrom:
                heard, claim = row.LastHeardFrom - self.offset, claim_number(row.PublicClaimId)
                job = job_of(row.GlobalJobId, is_data_slot=row.IsDataSlot)
                self._add_dynamic(Slot(row.Name, "Claimed", "Busy", heard, claim, job=job), startd_name(row.Name))
            else:
                self.unusable += 1

    def has_parents_of(self, dynamic_slots: Iterable[str]) -> bool:
        """Whether each of those slots has a startd that is advertised."""
        advertised = {name for name, _, _, presence in self._runs if presence == "live"}
        return advertised.issuperset(map(startd_name, dynamic_slots))

    def startds(self) -> tuple[Startd, ...]:
        by_name = defaultdict(list)
        for key, startd in self._runs.items():
            own_slots = max(0, startd.own_slot_count - self._children[key])
            whole = replace(startd, slots=tuple(self._slots[key].values()), own_slot_count=own_slots)
            by_name[startd.name].append(self._with_broken_parts(whole, key))
        for name in self._dynamic.keys() - by_name.keys():
            machine = self._dynamic_machines.get(name) or name.rpartition("@")[2]
            by_name[name].append(Startd(name, machine, 0, self.seen, ()))
        startds = (startd for same in by_name.values() for startd in self._with_dynamic(same))
        return tuple(startd for startd in startds if startd.slots or startd.dynamic)

    def _add(self, row: SlotRow, ad: Ad) -> None:
        slot, machine = self._slot(row, ad), row.machine
        startd = startd_name(slot.name)
        if row.SlotType == "Dynamic" or row.DynamicSlot:
            if not row.Absent:
                self._add_dynamic(slot, startd)
                self._dynamic_machines[startd] = machine
                if row.SlotBrokenReason:
                    self._broken_dynamic[startd][slot.name] = broken_resources.provisioned(row), row.SlotBrokenReason
            return
        presence: Presence = "absent" if row.Absent else "offline" if row.Offline else "live"
        key = (startd, machine, row.DaemonStartTime, presence)
        slots = self._slots[key]
        if slot.name in slots and slots[slot.name].heard > slot.heard:
            return
        top = slots[slot.name] = self._top_slot(row, ad, slot)
        if offline := row.OfflineGPUs and broken_resources.devices(row.OfflineGPUs):
            _, assigned = self._offline_gpus.setdefault(key, (set(offline), set()))
            assigned.update(broken_resources.devices(row.AssignedGPUs))
        if top.partitionable:
            self._children[key] += len(top.children or ()) if row.NumDynamicSlots < 0 else row.NumDynamicSlots
        if key not in self._runs or top.heard > self._runs[key].slots[0].heard:
            self._runs[key] = self._startd(row, ad, key, top)

    def _add_dynamic(self, slot: Slot, startd: str) -> None:
        slots = self._dynamic[startd]
        if slots.setdefault(slot.name, slot).heard < slot.heard:
            slots[slot.name] = slot

    def _slot(self, row: SlotRow, ad: Ad) -> Slot:
        stamp = row.LastHeardFrom or row.MyCurrentTime
        if not (row.Name and row.State and row.Activity and stamp > 0):
            raise UnusableAd("Name, State, Activity or LastHeardFrom")
        state: State = _STATES.get(row.State, "Other")
        activity: Activity = _ACTIVITIES.get(row.Activity, "Other")
        heard, claim = stamp - self.offset, claim_number(row.PublicClaimId)

        if state == "Claimed" and activity not in ("Idle", "Cleaning"):
            job = job_of(row.GlobalJobId or ad.text("ClientGlobalJobId"), is_data_slot=row.IsDataSlot)
            busy_since = _on_timeline(row.EnteredCurrentActivity, row, heard)
            return Slot(row.Name, state, activity, heard, claim, job=job, busy_since=busy_since)
        if state == "Claimed":  # between jobs
            since = _on_timeline(max(row.EnteredCurrentState, row.EnteredCurrentActivity), row, heard)
            kept_idle = self._kept_idle(row, ad) if activity == "Idle" else ""
            return Slot(row.Name, state, activity, heard, claim, since, kept_idle)
        since = _on_timeline(row.EnteredCurrentState, row, heard) if state in ("Matched", "Preempting") else 0.0
        return Slot(row.Name, state, activity, heard, claim, since)

    def _kept_idle(self, row: SlotRow, ad: Ad) -> Literal["", "after_job", "on_purpose"]:
        by_design = row.PartitionableSlot or row.IsDataSlot or row.OCU
        parallel = row.RemoteUser.startswith("DedicatedScheduler")
        if by_design or parallel or ad.evaluate(self._expressions.idle_on_purpose) is True:
            return "on_purpose"
        return "" if row.TotalClaimRunTime is None else "after_job"

    def _top_slot(self, row: SlotRow, ad: Ad, slot: Slot) -> TopSlot:
        partitionable = row.SlotType == "Partitionable" or row.PartitionableSlot
        total = free = Resources(row.Cpus, row.Memory * MEBIBYTE, row.GPUs)
        if partitionable:
            total = Resources(
                row.TotalSlotCpus or (free.cpus if row.TotalCpus < 0 else row.TotalCpus),
                row.TotalSlotMemory * MEBIBYTE or free.memory_bytes,
                free.gpus if row.TotalSlotGPUs < 0 else row.TotalSlotGPUs,
            )
        elif not free.cpus:
            total = replace(free, cpus=row.TotalSlotCpus)
        top = TopSlot(
            *(slot.name, slot.state, slot.activity, slot.heard, slot.claim, slot.since, slot.kept_idle),
            job=slot.job,
            busy_since=slot.busy_since,
            partitionable=partitionable,
            backfill=row.BackfillSlot,
            total=total,
            free=free,
            children=_children(row) if partitionable else None,
            updates=_updates(row),
        )
        if closure := self._closure(row, ad):
            top = replace(top, refusal=_REFUSALS[closure.kind], why=closure.why, values=closure.values)
        return broken_resources.with_broken_parts(top, row)

    def _closure(self, row: SlotRow, ad: Ad) -> Closure | None:
        """The site's own expressions come on top of what the slot's policy says."""
        if ad.evaluate(self._expressions.out_of_service) is True:
            return SWITCHED_OFF
        closure = self._closures.get((row.Name, row.MyAddress))
        if not (closure and closure.is_fault) and ad.evaluate(self._expressions.healthy) in (False, 0):
            return _CALLED_UNHEALTHY
        return DRAINING if row.State == "Drained" or row.Draining else closure

    def _with_broken_parts(self, startd: Startd, key: _RunKey) -> Startd:
        """Add what only other ads tell of a slot: its broken children, and GPUs that no slot was given."""
        reasons = [slot.why for slot in startd.slots if slot.refusal == "broken"]
        if not reasons and startd.name not in self._broken_dynamic and key not in self._offline_gpus:
            return startd
        slots = {slot.name: slot for slot in startd.slots}
        for child, (lost, reason) in self._broken_dynamic.get(startd.name, {}).items():
            parent = slots.get(parent_name(child))
            if parent and (parent.children is None or child in dict(parent.children)):
                slots[parent.name] = broken_resources.with_loss(parent, lost)
                reasons.append(reason)
        if key in self._offline_gpus:
            offline, assigned = self._offline_gpus[key]
            first = min(slots.values(), key=lambda slot: (slot.backfill, slot.name))
            lost = Resources(gpus=len(offline - assigned))
            slots[first.name] = broken_resources.with_loss(replace(first, total=first.total.plus(lost)), lost)
            reasons.append(f"OfflineGPUs is {','.join(sorted(offline))}")
        return broken_resources.with_reasons(replace(startd, slots=tuple(slots.values())), reasons)

    def _startd(self, row: SlotRow, ad: Ad, key: _RunKey, slot: TopSlot) -> Startd:
        name, machine, run, presence = key
        group, version = ad.evaluate(self._expressions.group), row.CondorVersion.split()
        traits = {"kernel": row.UtsnameRelease} | {name: ad.value(name) for name in self._traits if ad.has(name)}
        return Startd(
            name,
            machine,
            run,
            self.seen,
            (slot,),
            presence=presence,
            address=row.MyAddress,
            own_slot_count=row.TotalSlots,
            own_cpu_count=max(0, row.TotalCpus),
            skew=0 if row.MyCurrentTime < 0 else round(row.MyCurrentTime - slot.heard - self.offset),
            lifetime=row.ClassAdLifetime or DEFAULT_AD_LIFETIME,
            ephemeral=row.is_ephemeral(ad, self._expressions),
            group="" if group is None else str(group)[:100],
            version=version[1][:20] if len(version) > 1 else "",
            os=row.OpSysAndVer[:40] or row.OpSys[:40],
            memory_bytes=row.TotalMemory * MEBIBYTE,
            detected_memory_bytes=row.DetectedMemory * MEBIBYTE,
            out_of_service=ad.evaluate(self._expressions.out_of_service) is True,
            traits=tuple([(trait, str(value)[:100]) for trait, value in traits.items() if value is not None]),
            condor_load=None if row.TotalCondorLoadAvg < 0 else row.TotalCondorLoadAvg,
            host_load=None if row.TotalLoadAvg < 0 else row.TotalLoadAvg,
            disk_bytes=None if row.TotalDisk < 0 else row.TotalDisk * 1024,
            offline_universes=broken_resources.offline_universes(row, ad),
        )

    def _with_dynamic(self, runs: list[Startd]) -> Iterable[Startd]:
        """Give the dynamic slots of one name to the runs of that name, by the start time in their claims."""
        dynamic = self._dynamic.get(runs[0].name, {}).values()
        for startd in runs:
            slots = list(dynamic) if len(runs) == 1 else [slot for slot in dynamic if _run_of(slot, runs) is startd]
            # No parent lists its children, so the slots of an earlier run are dropped by their age.
            if all(slot.children is None for slot in startd.slots):
                began = startd.run - startd.skew - self.offset
                slots = [slot for slot in slots if slot.heard >= began - 1]
            yield replace(startd, dynamic=Slots.of(slots)) if slots else startd


def _run_of(slot: Slot, runs: list[Startd]) -> Startd:
    started = slot.claim.partition("#")[0]
    if started.isascii() and started.isdigit():
        return min(runs, key=lambda startd: abs(startd.run - int(started)))
    return max(runs, key=lambda startd: startd.heard)


def _on_timeline(entered: float, row: SlotRow, heard: float) -> float:
    return heard - row.seconds_since(entered) if entered else 0.0


def _children(row: SlotRow) -> Children | None:
    names, since = list_of(str, row.ChildName), list_of(int, row.ChildEnteredCurrentState) or ()
    return None if names is None else Children.of([*zip(names, chain(since, repeat(0)), strict=False)])


def _updates(row: SlotRow) -> Updates:
    """UpdatesHistory is a bit mask in hexadecimal, newest update first, in which a 1 marks a lost update."""
    if row.LastForwarded is not None:  # a collector tree that filters skips updates on purpose
        return Updates(row.UpdatesTotal)
    lost, latest = row.UpdatesLost, min(row.UpdatesSequenced, LATEST_UPDATES)
    try:
        newest_first = int(row.UpdatesHistory.removeprefix("0x")[:8].ljust(8, "0"), 16) if lost else 0
    except ValueError:
        newest_first = 0
    return Updates(row.UpdatesTotal, lost, latest, min(latest, (newest_first >> (32 - latest)).bit_count()))
