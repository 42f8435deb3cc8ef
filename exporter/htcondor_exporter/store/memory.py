"""What the signals remember and the findings that alert, in a file beside the roster. To lose it costs little."""

import contextlib
import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.findings import Tracked
from htcondor_exporter.state.advance import Memory

log = logging.getLogger(__name__)

_FINDINGS_KEPT_SECONDS = 2 * 3600  # for as long as the rules keep the alerts of an exporter that is down


class _Stored(msgspec.Struct):
    tracked: Tracked
    remembered: dict[str, msgspec.Raw]  # each is decoded alone, so that a changed one costs no other


def encode(memory: Memory) -> bytes:
    """Folded findings come by the thousand, and are found again."""
    tracked = replace(memory.tracked, findings=tuple(each for each in memory.tracked.findings if not each.folded_into))
    return msgspec.msgpack.encode({"tracked": tracked, "remembered": memory.pool.remembered})


def restore(memory: Memory, data: bytes, now: float) -> Memory:
    stored, remembered = msgspec.msgpack.decode(data, type=_Stored), {}
    for each in signals.MEMORIES:
        with contextlib.suppress(KeyError, msgspec.DecodeError):
            remembered[each.name] = msgspec.msgpack.decode(stored.remembered[each.name], type=each.type)
    tracked = stored.tracked if 0 <= now - stored.tracked.at < _FINDINGS_KEPT_SECONDS else Tracked()
    tracked = replace(
        tracked,
        findings=tuple(each for each in tracked.findings if each.alert in signals.ALERT_NAMED),
        lingering=tuple(each for each in tracked.lingering if each[0].alert in signals.ALERT_NAMED),
    )
    return replace(memory, pool=replace(memory.pool, remembered=remembered), tracked=tracked)


def read_memory(roster: Path, memory: Memory, now: float) -> Memory:
    try:
        return restore(memory, _beside(roster).read_bytes(), now)
    except FileNotFoundError:
        return memory
    except (OSError, msgspec.DecodeError) as error:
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
