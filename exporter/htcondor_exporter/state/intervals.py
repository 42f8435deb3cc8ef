"""How often each startd updates its ads. No attribute says, so it is learned from the gaps between them."""

from collections.abc import Iterable

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import Thresholds, Unset
from htcondor_exporter.model.collector import Startd
from htcondor_exporter.model.roster import Record

_STALE_INTERVALS = 2.2  # two missed updates, and a margin
_JITTER_SECONDS = 3
_LONGEST = 3600
_DEFAULT = Thresholds().ad_stale


def learn_interval(record: Record, quietest: Startd) -> Record:
    """Call it before the record takes in the new ad. Lost updates count as sent, so that they stretch no gap."""
    slot = min(quietest.slots, key=lambda slot: slot.name)
    sent = slot.updates.received + slot.updates.lost
    if sent == record.updates:
        return record
    if not 0 < record.updates < sent or quietest.heard <= record.heard:
        return replace(record, updates=sent)
    gap = round(min(_LONGEST, (quietest.heard - record.heard) / (sent - record.updates)))
    is_steady = min(abs(gap - record.gap), abs(gap - record.longest_gap)) <= _JITTER_SECONDS
    # A busy startd also updates at each change of state, so a short gap says nothing against a longer interval.
    is_news = is_steady and (gap > record.interval or _is_at_rest(quietest))
    interval, longest = (gap, gap) if is_news else (record.interval, max(gap, record.longest_gap))
    return replace(record, updates=sent, gap=gap, longest_gap=longest, interval=interval)


def usual_interval(records: Iterable[Record]) -> float:
    """What a tenth of the startds reach, since busy ones seem quicker than they are."""
    known = sorted([_own(record) for record in records if record.gap])
    return known[9 * len(known) // 10] if known else 0.0


def stale_after(record: Record, usual: float, thresholds: Thresholds) -> float:
    return _stale_after(_own(record) if _is_sure(record) else max(_own(record), usual), thresholds)


def _is_sure(record: Record) -> bool:
    """A startd that has only been seen to be quicker than HTCondor's default may just have been busy."""
    return record.interval + _JITTER_SECONDS >= _DEFAULT / _STALE_INTERVALS


def _own(record: Record) -> float:
    return record.interval if _is_sure(record) or record.gap == record.interval else record.longest_gap


def with_usual_interval(config: Config, usual: float) -> Config:
    """For what is not about one machine."""
    ad_stale = _stale_after(usual, config.thresholds)
    if ad_stale == config.thresholds.ad_stale:
        return config
    return replace(config, thresholds=replace(config.thresholds, ad_stale=Unset(ad_stale)))


def _stale_after(interval: float, thresholds: Thresholds) -> float:
    """A gap is a few seconds longer than its interval, and that must not move the default."""
    if not isinstance(thresholds.ad_stale, Unset):
        return thresholds.ad_stale
    learned = round(_STALE_INTERVALS * interval)
    return learned if learned > _DEFAULT + 10 * _JITTER_SECONDS else _DEFAULT


def _is_at_rest(startd: Startd) -> bool:
    return not startd.dynamic and all(slot.state != "Claimed" for slot in startd.slots)
