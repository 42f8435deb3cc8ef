"""A file beside the roster, with the signals' memories and the current findings. Little is lost if it goes."""

import contextlib
import itertools
import logging
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from htcondor_exporter import clock, signals
from htcondor_exporter.bugs import Bug
from htcondor_exporter.config.settings import Series
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings.wording import word_finding
from htcondor_exporter.model.findings import Finding, Tracked, WordedFinding
from htcondor_exporter.model.moments import Moment, moved
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.stamps import NO_OFFSETS, Offsets, Stamp, offsets_of

log = logging.getLogger(__name__)

FORMAT_VERSION = 1  # raise it only for a change that this release would misread

MOST_SLOTS = Series().fault_limit  # by default, no more findings than this can alert
_FINDINGS_KEPT_SECONDS = 2 * 3600  # for as long as the rules keep the alerts of an exporter that is down


class _StoredFindings(msgspec.Struct):
    """`Tracked`, with its findings in words. 0.2.0 reads just this shape, so a rollback keeps its alerts firing."""

    at: Moment = 0.0
    findings: tuple[WordedFinding, ...] = ()
    lingering: tuple[tuple[WordedFinding, Moment], ...] = ()
    polling_since: Moment = 0.0
    pool_seen_since: Moment = 0.0


class _Format(msgspec.Struct):
    format: int = 1  # 0.2.0 writes format 1, and does not say so


class _Stored(msgspec.Struct):
    """0.2.0 passes over the fields that it does not know."""

    tracked: _StoredFindings
    remembered: dict[str, msgspec.Raw]  # each is decoded alone, so that a changed one costs no other
    stamp: Stamp | None = None


def encode(memory: Memory) -> bytes:
    tracked, reported_elsewhere, is_kept = memory.tracked, list[Bug](), _chooser()
    findings = (word_finding(finding, reported_elsewhere) for finding in tracked.findings if is_kept(finding))
    ended = ((finding, moment) for finding, moment in tracked.lingering if is_kept(finding))
    lingering = ((word_finding(finding, reported_elsewhere), moment) for finding, moment in ended)
    stored = _StoredFindings(
        tracked.at, tuple(findings), tuple(lingering), tracked.polling_since, tracked.pool_seen_since
    )
    stamp = Stamp.of(tracked.at, memory.pool.clock_step, offsets_of(memory.pool))
    remembered = {
        declared.name: moved(declared(memory.pool), declared.type, stamp.step)
        for declared in signals.MEMORIES
        if declared.stored and declared.name in memory.pool.remembered
    }
    stored = moved(stored, _StoredFindings, stamp.step)
    return msgspec.msgpack.encode(
        {"format": FORMAT_VERSION, "stamp": stamp, "tracked": stored, "remembered": remembered}
    )


def _chooser() -> Callable[[Finding], bool]:
    """Folded findings, and very many about slots, are left out: they come by the thousand, and are found again."""
    of_slots = itertools.count(1)
    return lambda finding: not finding.folded_into and (not finding.slot or next(of_slots) <= MOST_SLOTS)


def restore(memory: Memory, data: bytes, now: float, offsets: Offsets = NO_OFFSETS) -> Memory:
    if (version := msgspec.msgpack.decode(data, type=_Format).format) > FORMAT_VERSION:
        raise InputError(f"it has format {version}, from a newer release")
    stored, remembered = msgspec.msgpack.decode(data, type=_Stored), {}
    stamp = Stamp.of(now, clock.step(), offsets)
    onto_timeline = stamp.step_since(stored.stamp or Stamp(wall=stored.tracked.at)) - stamp.step
    for declared in signals.MEMORIES:
        with contextlib.suppress(KeyError, msgspec.DecodeError):
            value = msgspec.msgpack.decode(stored.remembered[declared.name], type=declared.type)
            remembered[declared.name] = moved(value, declared.type, onto_timeline)
    kept = moved(stored.tracked, _StoredFindings, onto_timeline)
    if now - kept.at >= _FINDINGS_KEPT_SECONDS:
        kept = _StoredFindings()
    known = signals.ALERT_NAMED
    tracked = Tracked(
        kept.at,
        tuple(finding.as_finding() for finding in kept.findings if finding.alert in known),
        tuple((finding.as_finding(), ended) for finding, ended in kept.lingering if finding.alert in known),
        kept.polling_since,
        kept.pool_seen_since,
    )
    return replace(memory, pool=replace(memory.pool, remembered=remembered), tracked=tracked)


def read_memory(roster: Path, memory: Memory, now: float, offsets: Offsets = NO_OFFSETS) -> Memory:
    try:
        return restore(memory, _beside(roster).read_bytes(), now, offsets)
    except FileNotFoundError:
        return memory
    except (OSError, InputError, msgspec.DecodeError) as error:
        log.warning("%s cannot be read (%s), so alerts wait anew", _beside(roster), error)
        return memory


def write_memory(roster: Path, memory: Memory) -> None:
    path = _beside(roster)
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(encode(memory))
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise InputError(f"the findings cannot be saved: {error.strerror}", path) from None


def _beside(roster: Path) -> Path:
    return roster.with_suffix(".findings")
