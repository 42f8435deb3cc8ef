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
    """Learn from the gap since the startd's last update. Call it before `record.heard` is set from the new ad.

    The gap is divided by the number of updates sent, lost ones too, so that a loss does not lengthen it.
    """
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
    """The 90th percentile of the startds' intervals. A median would be too low: busy startds update more often."""
    known = sorted([_likely_interval(record) for record in records if record.gap])
    return known[9 * len(known) // 10] if known else 0.0


def stale_after(record: Record, usual: float, thresholds: Thresholds) -> float:
    return _stale_after(
        _likely_interval(record) if _is_sure(record) else max(_likely_interval(record), usual), thresholds
    )


def _is_sure(record: Record) -> bool:
    """A startd that has only been seen to be quicker than HTCondor's default may just have been busy."""
    return record.interval + _JITTER_SECONDS >= _DEFAULT / _STALE_INTERVALS


def _likely_interval(record: Record) -> float:
    """The learned interval, or the longest gap while that interval is in doubt."""
    return record.interval if _is_sure(record) or record.gap == record.interval else record.longest_gap


def with_usual_interval(config: Config, usual: float) -> Config:
    """The config with `ad_stale` fitted to the usual interval, for judgements that are not about one machine."""
    ad_stale = _stale_after(usual, config.thresholds)
    if ad_stale == config.thresholds.ad_stale:
        return config
    return replace(config, thresholds=replace(config.thresholds, ad_stale=Unset(ad_stale)))


def _stale_after(interval: float, thresholds: Thresholds) -> float:
    """The age at which ads are stale: the configured one, or else one that fits the interval.

    A measured gap is a few seconds longer than the real interval, so the default is kept unless it is well exceeded.
    """
    if not isinstance(thresholds.ad_stale, Unset):
        return thresholds.ad_stale
    learned = round(_STALE_INTERVALS * interval)
    return learned if learned > _DEFAULT + 10 * _JITTER_SECONDS else _DEFAULT


def _is_at_rest(startd: Startd) -> bool:
    return not startd.dynamic and all(slot.state != "Claimed" for slot in startd.slots)
