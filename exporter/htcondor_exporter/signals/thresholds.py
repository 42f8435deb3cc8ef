"""The config's thresholds as gauges, for the alert rules and the dashboards to compare against."""

from collections.abc import Iterator
from typing import get_args

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool

_UNITS = {Duration: "_seconds", float: "_ratio", int: ""}


def _gauge(field: msgspec.structs.FieldInfo) -> Metric:
    kind, *_, about = get_args(field.type)
    return Metric(f"threshold_{field.name}{_UNITS[kind]}", f"{about.description}.")


GAUGES = {field.name: _gauge(field) for field in msgspec.structs.fields(Thresholds)}


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    return (gauge(getattr(config.thresholds, name)) for name, gauge in GAUGES.items())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    return iter(())
