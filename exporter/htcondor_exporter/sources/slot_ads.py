"""From slot ads to startds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Literal, cast, get_args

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
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.broken_resources import MEBIBYTE
from htcondor_exporter.sources.policies import SlotKey, key_of
from htcondor_exporter.sources.rows import Number, Row, RowReader, Text

_GLIDEIN_MARKS = ("GLIDEIN_Site", "GLIDEIN_Name", "GLIDEIN_ToDie", "GLIDEIN_ToRetire")  # a master has the last two
GLIDEIN_ATTRIBUTES = ("IS_GLIDEIN", *_GLIDEIN_MARKS)


class _BusyDynamic(Row):
    """The few attributes that are read of a busy dynamic slot. Most slots of a large pool are such slots."""

    Name: Text = ""
    LastHeardFrom: Number = 0
    PublicClaimId: Text = ""
    GlobalJobId: Text = ""
    IsDataSlot: bool = False


_BUSY_DYNAMIC_SLOTS = RowReader(_BusyDynamic)
BUSY_DYNAMIC_ATTRIBUTES = _BUSY_DYNAMIC_SLOTS.attributes
BUSY_DYNAMIC = 'DynamicSlot =?= true && Activity =?= "Busy"'  # such a slot is Claimed

_ATTRIBUTES = (
    *BUSY_DYNAMIC_ATTRIBUTES,
    *("Machine", "MyAddress", "DaemonStartTime", "MyCurrentTime", "ClassAdLifetime", "Offline", "Absent"),
    *("State", "Activity", "EnteredCurrentState", "EnteredCurrentActivity"),
    *("TotalClaimRunTime", "RemoteUser", "OCU"),
    *("SlotType", "DynamicSlot", "PartitionableSlot", "BackfillSlot", "TotalSlots", "NumDynamicSlots"),
    *("ChildName", "ChildEnteredCurrentState"),
    *("Cpus", "Memory", "GPUs", "TotalSlotCpus", "TotalSlotMemory", "TotalSlotGPUs", "TotalCpus"),
    *(
        "TotalMemory",
        "DetectedMemory",
        "TotalDisk",
        "TotalCondorLoadAvg",
        "TotalLoadAvg",
        *broken_resources.SLOT_ATTRIBUTES,
    ),
    *("UpdatesTotal", "UpdatesSequenced", "UpdatesLost", "UpdatesHistory", "LastForwarded"),
    *("Draining", "CondorVersion", "OpSysAndVer", "OpSys", "UtsnameRelease"),
    *GLIDEIN_ATTRIBUTES,
)
_STATES, _ACTIVITIES = frozenset(get_args(State)), frozenset(get_args(Activity))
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


def slot_attributes(expressions: Expressions, traits: Sequence[str] = ()) -> list[str]:
    return [*_ATTRIBUTES, *readable(traits), *attributes_in(*astuple(expressions))]


def machine_name(ad: Ad) -> str:
    if name := ad.text("Machine").lower().rstrip("."):
        return name
    raise UnusableAd("Machine")


def is_ephemeral(ad: Ad, expressions: Expressions) -> bool:
    glidein = ad.flag("IS_GLIDEIN") or any(map(ad.has, _GLIDEIN_MARKS))
    return glidein or startd_name(ad.text("Name")).startswith("glidein_") or ad.evaluate(expressions.ephemeral) is True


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
        self._traits = {"kernel": "UtsnameRelease"} | {name: name for name in traits if readable([name])}
        self.unusable = 0
        self._expressions, self._offset, self._seen = expressions, offset, seen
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
        for ad in ads:
            try:
                self._add(ad)
            except UnusableAd:
                self.unusable += 1

    def add_busy_dynamic(self, ads: list[Ad]) -> None:
        for row in _BUSY_DYNAMIC_SLOTS.read_all(ads):
            if row.Name and row.LastHeardFrom:
                heard, claim = row.LastHeardFrom - self._offset, claim_number(row.PublicClaimId)
                job = job_of(row.GlobalJobId, is_data_slot=row.IsDataSlot)
                self._add_dynamic(Slot(row.Name, "Claimed", "Busy", heard, claim, job=job))
            else:
                self.unusable += 1

    def startds(self) -> tuple[Startd, ...]:
        by_name = defaultdict(list)
        for key, startd in self._runs.items():
            own_slots = max(0, startd.own_slot_count - self._children[key])
            whole = replace(startd, slots=tuple(self._slots[key].values()), own_slot_count=own_slots)
            by_name[startd.name].append(self._with_broken_parts(whole, key))
        for name in self._dynamic.keys() - by_name.keys():
            machine = self._dynamic_machines.get(name) or name.rpartition("@")[2]
            by_name[name].append(Startd(name, machine, 0, self._seen, ()))
        startds = (startd for same in by_name.values() for startd in self._with_dynamic(same))
        return tuple(startd for startd in startds if startd.slots or startd.dynamic)

    def _add(self, ad: Ad) -> None:
        slot, machine = self._slot(ad), machine_name(ad)
        kind = ad.text("SlotType")
        if kind == "Dynamic" or ad.flag("DynamicSlot"):
            if not ad.flag("Absent"):
                self._add_dynamic(slot)
                self._dynamic_machines[startd_name(slot.name)] = machine
                if reason := ad.text("SlotBrokenReason"):
                    self._broken_dynamic[startd_name(slot.name)][slot.name] = broken_resources.provisioned(ad), reason
            return
        presence: Presence = "absent" if ad.flag("Absent") else "offline" if ad.flag("Offline") else "live"
        key = (startd_name(slot.name), machine, ad.integer("DaemonStartTime"), presence)
        slots = self._slots[key]
        if slot.name in slots and slots[slot.name].heard > slot.heard:
            return
        top = slots[slot.name] = self._top_slot(ad, slot, kind == "Partitionable" or ad.flag("PartitionableSlot"))
        if offline := broken_resources.devices(ad, "OfflineGPUs"):
            _, assigned = self._offline_gpus.setdefault(key, (set(offline), set()))
            assigned.update(broken_resources.devices(ad, "AssignedGPUs"))
        if top.partitionable:
            self._children[key] += ad.integer("NumDynamicSlots", len(top.children or ()))
        if key not in self._runs or top.heard > self._runs[key].heard:
            self._runs[key] = self._startd(ad, key, top)

    def _add_dynamic(self, slot: Slot) -> None:
        slots = self._dynamic[startd_name(slot.name)]
        if slots.setdefault(slot.name, slot).heard < slot.heard:
            slots[slot.name] = slot

    def _slot(self, ad: Ad) -> Slot:
        name, state, activity = map(ad.required_text, ("Name", "State", "Activity"))
        stamp = ad.number("LastHeardFrom") or ad.number("MyCurrentTime")
        if not stamp:
            raise UnusableAd("LastHeardFrom")
        state = state if state in _STATES else "Other"
        activity = activity if activity in _ACTIVITIES else "Other"
        heard, since = stamp - self._offset, 0.0
        idle = (state, activity) == ("Claimed", "Idle")
        between_jobs = idle or (state, activity) == ("Claimed", "Cleaning")

        def on_timeline(entered: float) -> float:
            """Both moments are on the machine's own clock, so its skew cancels out."""
            return heard - max(0, ad.number("MyCurrentTime", stamp) - entered) if entered else 0.0

        job, busy_since = "", 0.0
        if between_jobs:
            since = on_timeline(max(ad.number("EnteredCurrentState"), ad.number("EnteredCurrentActivity")))
        elif state in ("Matched", "Preempting"):
            since = on_timeline(ad.number("EnteredCurrentState"))
        elif state == "Claimed":
            job = job_of(ad.text("GlobalJobId") or ad.text("ClientGlobalJobId"), is_data_slot=ad.flag("IsDataSlot"))
            busy_since = on_timeline(ad.number("EnteredCurrentActivity"))
        claim = claim_number(ad.text("PublicClaimId"))
        kept_idle = self._kept_idle(ad) if idle else ""
        return Slot(name, cast(State, state), cast(Activity, activity), heard, claim, since, kept_idle, job, busy_since)

    def _kept_idle(self, ad: Ad) -> Literal["", "after_job", "on_purpose"]:
        by_design = ad.flag("PartitionableSlot") or ad.flag("IsDataSlot") or ad.flag("OCU")
        parallel = ad.text("RemoteUser").startswith("DedicatedScheduler")
        if by_design or parallel or ad.evaluate(self._expressions.idle_on_purpose) is True:
            return "on_purpose"
        return "after_job" if ad.has("TotalClaimRunTime") else ""

    def _top_slot(self, ad: Ad, slot: Slot, partitionable: bool) -> TopSlot:
        free = Resources(ad.number("Cpus"), ad.number("Memory") * MEBIBYTE, ad.number("GPUs"))
        total = free
        if partitionable:
            total = Resources(
                ad.number("TotalSlotCpus") or ad.number("TotalCpus", free.cpus),
                ad.number("TotalSlotMemory") * MEBIBYTE or free.memory_bytes,
                ad.number("TotalSlotGPUs", free.gpus),
            )
        elif not free.cpus:
            total = replace(free, cpus=ad.number("TotalSlotCpus"))
        closure = self._closure(ad, slot)
        top = TopSlot(
            *(slot.name, slot.state, slot.activity, slot.heard, slot.claim, slot.since, slot.kept_idle),
            job=slot.job,
            busy_since=slot.busy_since,
            partitionable=partitionable,
            backfill=ad.flag("BackfillSlot"),
            total=total,
            free=free,
            children=_children(ad) if partitionable else None,
            updates=_updates(ad),
        )
        if closure:
            top = replace(top, refusal=_REFUSALS[closure.kind], why=closure.why, values=closure.values)
        return broken_resources.with_broken_parts(top, ad)

    def _closure(self, ad: Ad, slot: Slot) -> Closure | None:
        """The site's own expressions come on top of what the slot's policy says."""
        if ad.evaluate(self._expressions.out_of_service) is True:
            return SWITCHED_OFF
        closure = self._closures.get(key_of(ad)) if self._closures else None
        if not (closure and closure.is_fault) and ad.evaluate(self._expressions.healthy) in (False, 0):
            return _CALLED_UNHEALTHY
        return DRAINING if slot.state == "Drained" or ad.flag("Draining") else closure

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

    def _startd(self, ad: Ad, key: _RunKey, slot: TopSlot) -> Startd:
        name, machine, run, presence = key
        group, version = ad.evaluate(self._expressions.group), ad.text("CondorVersion").split()
        disk_kibibytes = ad.optional_number("TotalDisk")
        return Startd(
            name,
            machine,
            run,
            self._seen,
            (slot,),
            presence=presence,
            address=ad.text("MyAddress"),
            own_slot_count=ad.integer("TotalSlots"),
            own_cpu_count=ad.number("TotalCpus"),
            skew=round(ad.number("MyCurrentTime", slot.heard + self._offset) - slot.heard - self._offset),
            lifetime=ad.number("ClassAdLifetime") or DEFAULT_AD_LIFETIME,
            ephemeral=is_ephemeral(ad, self._expressions),
            group="" if group is None else str(group)[:100],
            version=version[1][:20] if len(version) > 1 else "",
            os=ad.text("OpSysAndVer")[:40] or ad.text("OpSys")[:40],
            memory_bytes=ad.number("TotalMemory") * MEBIBYTE,
            detected_memory_bytes=ad.number("DetectedMemory") * MEBIBYTE,
            out_of_service=ad.evaluate(self._expressions.out_of_service) is True,
            traits=tuple([(trait, str(ad.value(name))[:100]) for trait, name in self._traits.items() if ad.has(name)]),
            condor_load=ad.optional_number("TotalCondorLoadAvg"),
            host_load=ad.optional_number("TotalLoadAvg"),
            disk_bytes=None if disk_kibibytes is None else disk_kibibytes * 1024,
            offline_universes=broken_resources.offline_universes(ad),
        )

    def _with_dynamic(self, runs: list[Startd]) -> Iterable[Startd]:
        """Give the dynamic slots of one name to the runs of that name, by the start time in their claims."""
        dynamic = self._dynamic.get(runs[0].name, {}).values()
        for startd in runs:
            slots = list(dynamic) if len(runs) == 1 else [slot for slot in dynamic if _run_of(slot, runs) is startd]
            # No parent lists its children, so the slots of an earlier run are dropped by their age.
            if all(slot.children is None for slot in startd.slots):
                began = startd.run - startd.skew - self._offset
                slots = [slot for slot in slots if slot.heard >= began - 1]
            yield replace(startd, dynamic=Slots.of(slots)) if slots else startd


def _run_of(slot: Slot, runs: list[Startd]) -> Startd:
    started = slot.claim.partition("#")[0]
    if started.isascii() and started.isdigit():
        return min(runs, key=lambda startd: abs(startd.run - int(started)))
    return max(runs, key=lambda startd: startd.heard)


def _children(ad: Ad) -> Children | None:
    names, since = ad.items("ChildName", str), ad.items("ChildEnteredCurrentState", int) or ()
    return None if names is None else Children.of([*zip(names, chain(since, repeat(0)), strict=False)])


def _updates(ad: Ad) -> Updates:
    """UpdatesHistory is a bit mask in hexadecimal, newest update first, in which a 1 marks a lost update."""
    received = ad.integer("UpdatesTotal")
    if ad.has("LastForwarded"):  # a collector tree that filters skips updates on purpose
        return Updates(received)
    lost, latest = ad.integer("UpdatesLost"), min(ad.integer("UpdatesSequenced"), LATEST_UPDATES)
    try:
        newest_first = int(ad.text("UpdatesHistory").removeprefix("0x")[:8].ljust(8, "0"), 16) if lost else 0
    except ValueError:
        newest_first = 0
    return Updates(received, lost, latest, min(latest, (newest_first >> (32 - latest)).bit_count()))
