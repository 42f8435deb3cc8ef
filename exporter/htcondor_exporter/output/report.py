"""The findings and the sources' health: what `check`, `/api/findings` and the status page all show."""

import msgspec

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.metrics import Sample
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.output.limit import limit_series


class SourceReport(msgspec.Struct, frozen=True):
    kind: str
    name: str
    up: bool
    error: str | None


class Report(msgspec.Struct, frozen=True):
    findings: list[Finding]
    sources: list[SourceReport]


def report_on(pool: Pool, config: Config) -> Report:
    sources = [SourceReport(*key, source.up, source.error or None) for key, source in sorted(pool.sources.items())]
    return Report(signals.find(pool, config), sources)


def served_samples(pool: Pool, report: Report, config: Config) -> list[Sample]:
    return limit_series(signals.measure(pool, config), report.findings, config.series)
