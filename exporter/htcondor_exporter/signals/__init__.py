"""Pure functions of the pool's state. Each file in machines/, jobs/ and daemons/ is a signal, and is found by itself.

A signal declares its metrics, thresholds, alerts, topics of notes and memories as constants. Its `measure` yields
samples, and its `find` yields findings and notes. One that works on the findings of the others has `review`.
"""

import functools
import importlib
import pkgutil
import re
from collections.abc import Iterable
from types import ModuleType
from typing import Annotated, Any, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from htcondor_exporter import config as core
from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.config import thresholds as core_thresholds
from htcondor_exporter.config.thresholds import Count, Ratio, Unset, about
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import Declared, Metric, Sample, declared_in
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.excuses import is_excused
from htcondor_exporter.signals.shared.notes import Topic

SIGNALS = tuple(
    importlib.import_module(f"{__name__}.{folder}.{file.name}")
    for folder in ("machines", "jobs", "daemons")
    for file in pkgutil.iter_modules([f"{__path__[0]}/{folder}"])
)


class Found(NamedTuple):
    findings: list[Finding]  # worst first
    notes: list[Note]
    unjudged: frozenset[str] = frozenset()  # the alerts of signals that have failed


def _declared(kind: type[Declared]) -> list[Declared]:
    return list(dict.fromkeys(constant for signal in SIGNALS for constant in declared_in(signal, kind)))


ALERTS = tuple(sorted(_declared(Alert), key=lambda alert: (-alert.rank, alert.name)))
ALERT_NAMED = {alert.name: alert for alert in ALERTS}
TOPICS = _declared(Topic)
MEMORIES: list[Remembered[Any]] = sorted(_declared(Remembered), key=lambda memory: memory.order)

_TYPES: dict[type, Any] = {Duration: Duration, float: Ratio, int: Count}
_UNITS: dict[type, str] = {Duration: "_seconds", Unset: "_seconds", float: "_ratio", int: ""}

# The config's types are extended here, so that each signal's thresholds become keys of the config file.
Thresholds: Any = msgspec.defstruct(
    "Thresholds",
    [(key.name, Annotated[_TYPES[type(key.default)], about(key.help)], key.default) for key in _declared(Threshold)],
    bases=(core_thresholds.Thresholds,),
    module=__name__,
)
Config: Any = msgspec.defstruct(
    "Config", [("thresholds", Thresholds, Thresholds())], bases=(core.Config,), module=__name__
)

DEFAULTS: dict[str, float] = msgspec.structs.asdict(Thresholds())
GAUGES = {
    key.name: Metric(f"threshold_{key.name}{_UNITS[type(key.default)]}", f"{get_args(key.type)[-1].description}.")
    for key in msgspec.structs.fields(Thresholds)
}
METRICS = [*_declared(Metric), *GAUGES.values()]


def remember(pool: Pool, config: core.Config, bugs: Bugs = None) -> Pool:
    """Update each memory, in the order of their declaration. So a memory may read any that its file imports."""
    for memory in MEMORIES:
        with contained(_part_of_memory(memory), bugs):
            stepped = memory.step(memory(pool), pool, config)
            pool = replace(pool, remembered=pool.remembered | {memory.name: stepped})
    return pool


def measure(pool: Pool, config: core.Config, bugs: Bugs = None) -> list[Sample]:
    samples = []
    for signal in _signals_with("measure"):
        name = _name_of(signal)
        with contained(Part(f"metrics_{name}", f"cannot work out the metrics of its signal {name}"), bugs):
            samples += list(signal.measure(pool, config))  # all of them or none
    return samples + [gauge(getattr(config.thresholds, name, DEFAULTS[name])) for name, gauge in GAUGES.items()]


def find(pool: Pool, config: core.Config, bugs: Bugs = None) -> Found:
    """Nothing is reported of a machine or a daemon in maintenance."""
    found: list[Finding | Note] = []
    for signal in _signals_with("find"):
        with contained(_part_of_signal(signal), bugs):
            found += list(signal.find(pool, config))
    found = [item for item in found if not is_excused(item, pool)]
    findings = [finding for finding in found if isinstance(finding, Finding)]
    notes = [note for note in found if isinstance(note, Note)]
    for signal in _signals_with("review"):
        with contained(_part_of_signal(signal), bugs):
            findings = signal.review(findings, pool, config)
    return Found(worst_first(findings), notes, frozenset(alert for bug in bugs or () for alert in bug.part.alerts))


def _signals_with(function: str) -> list[ModuleType]:
    return [signal for signal in SIGNALS if hasattr(signal, function)]


def _name_of(signal: ModuleType) -> str:
    return signal.__name__.rpartition(".")[2]


@functools.cache
def _part_of_signal(signal: ModuleType) -> Part:
    name, alerts = _name_of(signal), frozenset(alert.name for alert in declared_in(signal, Alert))
    return Part(f"signal_{name}", f"cannot run its signal {name}", alerts)


@functools.cache
def _part_of_memory(memory: Remembered[Any]) -> Part:
    """While a memory cannot be updated, the alerts of every signal that reads it cannot be judged."""
    readers = [signal for signal in SIGNALS if memory in declared_in(signal, Remembered)]
    alerts = frozenset(alert for signal in readers for alert in _part_of_signal(signal).alerts)
    return Part(f"memory_{memory.name}", f"cannot update its memory of {memory.name}", alerts)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    def order(finding: Finding) -> tuple[bool, bool, int, str]:
        return finding.unconfirmed, finding.severity != "critical", -ALERT_NAMED[finding.alert].rank, finding.alert

    return sorted(findings, key=order)


def with_defaults(text: str) -> str:
    """For the docs: each threshold that is named in backticks gets its default."""

    def written(key: re.Match[str]) -> str:
        if (default := DEFAULTS.get(key[1])) is None:
            return key[0]
        forms = {Duration: humanize, Unset: humanize, float: "{:.0%}".format, int: str}
        return f"{forms[type(default)](default)} ({key[0]})"  # type: ignore[operator]

    return re.sub(r"`(\w+)`", written, text)
