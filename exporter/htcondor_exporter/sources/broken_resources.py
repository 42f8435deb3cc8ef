"""What a startd itself calls broken or offline. HTCondor takes most of it out of the totals, and we put it back."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from htcondor_exporter.model import releases
from htcondor_exporter.model.collector import NOTHING, OfflineUniverse, Resources, Startd, TopSlot
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.machine_rows import SlotRow

MEBIBYTE = 2**20

HAS_REASONS = "BrokenReasons =!= undefined"
DAEMON_ATTRIBUTES = ("Name", "DaemonStartTime", "BrokenReasons")

_MOST_REASONS = 5
_is_universe_name = re.compile(r"[A-Za-z]{1,20}").fullmatch


def devices(listed: str) -> list[str]:
    return re.findall(r"[^, ]+", listed)


def offline_universes(row: SlotRow, ad: Ad) -> tuple[OfflineUniverse, ...]:
    """The list holds each universe's name, and then its number if it has one: `{"Docker", "VM", 13}`."""
    listed = row.OfflineUniverses
    if type(listed) is not list:
        return ()
    names = sorted({name for name in listed if type(name) is str and _is_universe_name(name)})[:_MOST_REASONS]
    return tuple(OfflineUniverse(name, ad.text(f"{name}OfflineReason")) for name in names)


def provisioned(row: SlotRow) -> Resources:
    """What the slot was given. A broken slot advertises no Cpus or Memory, but keeps these totals."""
    return Resources(row.TotalSlotCpus, row.TotalSlotMemory * MEBIBYTE, max(0, row.TotalSlotGPUs))


def with_broken_parts(slot: TopSlot, row: SlotRow) -> TopSlot:
    """Record in `lost` what the slot's ad calls broken or offline, and make `total` include it."""
    if reason := row.SlotBrokenReason:
        total = slot.total.at_least(provisioned(row))
        return replace(slot, total=total, lost=total, refusal="broken", why=reason, values="")
    if row.BrokenSlotCpus >= 0 or row.BrokenSlotMemory >= 0 or row.BrokenSlotGPUs is not None:
        left = provisioned(row)
        # BrokenSlotGPUs holds the number of free GPUs, so the broken ones are counted from AssignedGPUs.
        gpus = 0 if row.BrokenSlotGPUs is None else max(1, len(devices(row.AssignedGPUs)) - left.gpus)
        lost = Resources(max(0, row.BrokenSlotCpus), max(0, row.BrokenSlotMemory) * MEBIBYTE, gpus)
        slot = with_loss(replace(slot, total=left.plus(lost)), lost)
    if row.OfflineGPUs:
        # A GPU that goes offline while the startd runs stays in AssignedGPUs. It stays in the total of a partitionable
        # slot too, but must be added back to that of a static one.
        offline = devices(row.OfflineGPUs)
        lost = Resources(gpus=sum(device in offline for device in devices(row.AssignedGPUs)))
        slot = with_loss(slot if slot.partitionable else replace(slot, total=slot.total.plus(lost)), lost)
    return slot


def with_loss(slot: TopSlot, lost: Resources) -> TopSlot:
    """Add to the slot's `lost`; its `total` must already include that. A slot that has lost every CPU is broken."""
    if lost == NOTHING:
        return slot
    slot = replace(slot, lost=slot.lost.plus(lost).at_most(slot.total))
    if lost.cpus and slot.lost.cpus >= slot.total.cpus:
        return replace(slot, refusal="broken", why="", values="")
    return slot


def with_reasons(startd: Startd, reasons: Iterable[str]) -> Startd:
    return replace(startd, broken=tuple(dict.fromkeys([*startd.broken, *filter(None, reasons)]))[:_MOST_REASONS])


def is_worth_asking(collector_ad: Ad | None, startds: Sequence[Startd]) -> bool:
    """Whether a startd may have reasons in its daemon ad, and the collector is not known to be too old to hold it."""
    collector = releases.release_of(collector_ad.text("CondorVersion")) if collector_ad else ()
    if collector and collector < releases.START_DAEMON_QUERY:
        return False
    versions = {startd.version for startd in startds}
    return any(releases.release_of(version) >= releases.BROKEN_REASONS for version in versions)


def with_daemon_ads(startds: Sequence[Startd], ads: Iterable[Ad]) -> tuple[Startd, ...]:
    """Add each startd's BrokenReasons. Only its daemon ad tells of slots that it never made, or has deleted."""
    by_name = {ad.text("Name").lower(): ad for ad in ads}

    def completed(startd: Startd) -> Startd:
        ad = by_name.get(startd.name)
        if ad is None or ad.integer("DaemonStartTime", startd.run) != startd.run:
            return startd
        reasons = ad.evaluate('join("\\n", BrokenReasons)')
        return with_reasons(startd, reasons.split("\n") if isinstance(reasons, str) else ())

    return tuple(map(completed, startds))
