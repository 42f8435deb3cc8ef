"""Pure functions of the pool's state, one file a signal. A file here is found by itself.

It declares its metrics, thresholds, alerts and memory as constants, and has `measure`, `find` or both.
One that works on the findings of the others has `review`.
"""

import importlib
import pkgutil
import re
from collections.abc import Iterable
from typing import Annotated, Any, get_args

import msgspec
from msgspec.structs import replace

from htcondor_exporter import config as core
from htcondor_exporter.config import thresholds as core_thresholds
from htcondor_exporter.config.thresholds import Count, Ratio, Unset, about
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Declared, Metric, Sample, declared_in
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.alert import Alert
from htcondor_exporter.signals.declaring import Remembered, Threshold

_MODULES = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
SIGNALS = tuple(module for module in _MODULES if {"measure", "find", "review"} & vars(module).keys())


def _declared(kind: type[Declared]) -> list[Declared]:
    return list(dict.fromkeys(each for signal in SIGNALS for each in declared_in(signal, kind)))


ALERTS = tuple(sorted(_declared(Alert), key=lambda alert: (-alert.rank, alert.name)))
ALERT_NAMED = {alert.name: alert for alert in ALERTS}
MEMORIES: list[Remembered[Any]] = sorted(_declared(Remembered), key=lambda memory: memory.order)

_TYPES: dict[type, Any] = {Duration: Duration, float: Ratio, int: Count}
_UNITS: dict[type, str] = {Duration: "_seconds", Unset: "_seconds", float: "_ratio", int: ""}

# The config file's whole shape: the signals' thresholds are among its keys.
Thresholds: Any = msgspec.defstruct(
    "Thresholds",
    [(t.name, Annotated[_TYPES[type(t.default)], about(t.help)], t.default) for t in _declared(Threshold)],
    bases=(core_thresholds.Thresholds,),
    module=__name__,
)
Config: Any = msgspec.defstruct(
    "Config", [("thresholds", Thresholds, Thresholds())], bases=(core.Config,), module=__name__
)

DEFAULTS: dict[str, float] = msgspec.structs.asdict(Thresholds())
GAUGES = {
    each.name: Metric(f"threshold_{each.name}{_UNITS[type(each.default)]}", f"{get_args(each.type)[-1].description}.")
    for each in msgspec.structs.fields(Thresholds)
}
METRICS = [*_declared(Metric), *GAUGES.values()]


def remember(pool: Pool, config: core.Config) -> Pool:
    """A memory that is declared in a file which another imports is stepped first."""
    for each in MEMORIES:
        pool = replace(pool, remembered=pool.remembered | {each.name: each.step(each(pool), pool, config)})
    return pool


def measure(pool: Pool, config: core.Config) -> list[Sample]:
    samples = [sample for signal in SIGNALS if hasattr(signal, "measure") for sample in signal.measure(pool, config)]
    return samples + [gauge(getattr(config.thresholds, name, DEFAULTS[name])) for name, gauge in GAUGES.items()]


def find(pool: Pool, config: core.Config) -> list[Finding]:
    found = (each for signal in SIGNALS if hasattr(signal, "find") for each in signal.find(pool, config))
    excused = {machine.name for machine in pool.machines.values() if machine.status == "maintenance"}
    findings = [each for each in found if each.machine not in excused]
    for signal in SIGNALS:
        findings = signal.review(findings, pool, config) if hasattr(signal, "review") else findings
    return worst_first(findings)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings, key=lambda f: (f.unconfirmed, f.severity != "critical", -ALERT_NAMED[f.alert].rank, f.alert)
    )


def with_defaults(text: str) -> str:
    """For the docs: each threshold that is named in backticks gets its default."""

    def written(key: re.Match[str]) -> str:
        if (default := DEFAULTS.get(key[1])) is None:
            return key[0]
        forms = {Duration: humanize, Unset: humanize, float: "{:.0%}".format, int: str}
        return f"{forms[type(default)](default)} ({key[0]})"  # type: ignore[operator]

    return re.sub(r"`(\w+)`", written, text)
