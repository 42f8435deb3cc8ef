"""Where the CPU-hours and GPU-hours of a stretch of the history went. These fields are those of the JSON."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict

from htcondor_exporter.model.history import Span
from htcondor_exporter.model.modes import CLAIMED_MODES, MODES, THROWN_AWAY, ModeKey, ModePeriod
from htcondor_exporter.render.columns import date_of
from htcondor_exporter.render.history.losses import LOSS_MODES, explain_loss
from htcondor_exporter.store.history import History

_HOUR = 3600
_MOST_LOSSES = 3
_CPUS_WORTH_A_GPU = 10  # only for ranking the losses
UNREMARKABLE_SECONDS = 120  # the time since the last poll is never recorded, and not worth a mention


class Hours(Struct, kw_only=True):
    cpu_hours: dict[str, float]  # by mode
    gpu_hours: dict[str, float]
    thrown_away_cpu_hours: float
    thrown_away_share: float | None  # of the claimed CPU-hours; None if there were none


class GroupHours(Hours):
    group: str


class Loss(Struct):
    mode: str  # or `thrown_away`
    cause: str | None
    cpu_hours: float
    gpu_hours: float
    group: str  # that has most of it
    why: str
    advice: str


class Stretch(Struct):
    start: datetime | None
    end: datetime | None


class ModeHours(Hours):
    """Its own hours are those of all its groups."""

    recorded_seconds: float
    groups: list[GroupHours]
    largest_losses: list[Loss]
    without_modes: list[Stretch]  # from before the first start, or recorded by a release that knew no modes


def remarkable_gaps(history: History, since: float, until: float) -> list[Span]:
    """The times that were not watched, and are long enough to mention."""
    return [span for span in history.unwatched(since, until) if span.end - span.start > UNREMARKABLE_SECONDS]


def mode_hours(history: History, since: float, until: float, groups: Collection[str] = ()) -> ModeHours:
    periods = history.mode_periods(since, until)
    seconds = defaultdict[ModeKey, float](float)
    for period in periods:
        for key, amount in period.seconds.items():
            seconds[key] += amount
    hours = {key: total / _HOUR for key, total in seconds.items() if not groups or key.group in groups}
    by_group = defaultdict[str, dict[ModeKey, float]](dict)
    for key, total in hours.items():
        by_group[key.group][key] = total
    return ModeHours(
        recorded_seconds=sum(period.end - period.start for period in periods),
        groups=[GroupHours(group, **asdict(_by_mode(by_group[group]))) for group in sorted(by_group)],
        largest_losses=_largest_losses(hours),
        without_modes=list(_between(periods, since, until)),
        **asdict(_by_mode(hours)),
    )


def _by_mode(hours: Mapping[ModeKey, float]) -> Hours:
    cpu: dict[str, float] = dict.fromkeys(MODES, 0.0)
    gpu = dict(cpu)
    for key, total in hours.items():
        by_mode = cpu if key.resource == "cpu" else gpu
        by_mode[key.mode] = by_mode.get(key.mode, 0.0) + total
    thrown_away, claimed = cpu.pop(THROWN_AWAY, 0.0), sum(cpu[mode] for mode in CLAIMED_MODES)
    # A run counts whole when it ends, so it may have begun before the report's time.
    share = min(1.0, thrown_away / claimed) if claimed else None
    return Hours(cpu_hours=cpu, gpu_hours=gpu, thrown_away_cpu_hours=thrown_away, thrown_away_share=share)


def _largest_losses(hours: Mapping[ModeKey, float]) -> list[Loss]:
    alike = defaultdict[tuple[str, str], dict[ModeKey, float]](dict)
    for key, total in hours.items():
        if key.mode in LOSS_MODES and total > 0:
            alike[key.mode, key.cause][key] = total
    largest = sorted(alike.items(), key=lambda item: -sum(_weights(item[1]).values()))[:_MOST_LOSSES]
    return [_loss(mode, cause, its_hours) for (mode, cause), its_hours in largest]


def _weights(hours: Mapping[ModeKey, float]) -> dict[str, float]:
    """By group, in CPU-hours."""
    weights = defaultdict[str, float](float)
    for key, total in hours.items():
        weights[key.group] += total * (_CPUS_WORTH_A_GPU if key.resource == "gpu" else 1)
    return weights


def _loss(mode: str, cause: str, hours: Mapping[ModeKey, float]) -> Loss:
    cpu_hours = sum(total for key, total in hours.items() if key.resource == "cpu")
    gpu_hours = sum(total for key, total in hours.items() if key.resource == "gpu")
    weights = _weights(hours)
    group = max(weights, key=lambda name: weights[name])
    return Loss(mode, cause or None, cpu_hours, gpu_hours, group, *explain_loss(mode, cause))


def _between(periods: Sequence[ModePeriod], since: float, until: float) -> Iterator[Stretch]:
    edges = [since, *(edge for period in periods for edge in (period.start, period.end)), until]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if end - start > UNREMARKABLE_SECONDS or not periods:
            yield Stretch(date_of(start), date_of(end))
