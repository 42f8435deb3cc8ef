"""What the signals remember and the findings that alert, in a file beside the roster. To lose it costs little."""

import contextlib
import logging
from pathlib import Path

import msgspec
from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.bugs import Bug
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings.wording import word_findings
from htcondor_exporter.model.findings import Tracked, WordedFinding
from htcondor_exporter.state.advance import Memory

log = logging.getLogger(__name__)

_FINDINGS_KEPT_SECONDS = 2 * 3600  # for as long as the rules keep the alerts of an exporter that is down


class _StoredFindings(msgspec.Struct):
    """`Tracked`, with its findings in words. 0.2.0 reads just this shape, so a rollback keeps its alerts firing."""

    at: float = 0.0
    findings: tuple[WordedFinding, ...] = ()
    lingering: tuple[tuple[WordedFinding, float], ...] = ()
    polling_since: float = 0.0
    pool_seen_since: float = 0.0


class _Stored(msgspec.Struct):
    tracked: _StoredFindings
    remembered: dict[str, msgspec.Raw]  # each is decoded alone, so that a changed one costs no other


def encode(memory: Memory) -> bytes:
    """Folded findings are left out: they come by the thousand, and are found again."""
    tracked, reported_elsewhere = memory.tracked, list[Bug]()
    findings = word_findings((finding for finding in tracked.findings if not finding.folded_into), reported_elsewhere)
    ended = word_findings((finding for finding, _ in tracked.lingering), reported_elsewhere)
    lingering = zip(ended, (moment for _, moment in tracked.lingering), strict=True)
    stored = _StoredFindings(
        tracked.at, tuple(findings), tuple(lingering), tracked.polling_since, tracked.pool_seen_since
    )
    return msgspec.msgpack.encode({"tracked": stored, "remembered": memory.pool.remembered})


def restore(memory: Memory, data: bytes, now: float) -> Memory:
    stored, remembered = msgspec.msgpack.decode(data, type=_Stored), {}
    for each in signals.MEMORIES:
        with contextlib.suppress(KeyError, msgspec.DecodeError):
            remembered[each.name] = msgspec.msgpack.decode(stored.remembered[each.name], type=each.type)
    kept = stored.tracked if 0 <= now - stored.tracked.at < _FINDINGS_KEPT_SECONDS else _StoredFindings()
    known = signals.ALERT_NAMED
    tracked = Tracked(
        kept.at,
        tuple(finding.as_finding() for finding in kept.findings if finding.alert in known),
        tuple((finding.as_finding(), ended) for finding, ended in kept.lingering if finding.alert in known),
        kept.polling_since,
        kept.pool_seen_since,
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
