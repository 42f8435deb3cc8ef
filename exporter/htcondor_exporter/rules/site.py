"""What a site may change in the pack. Thresholds are not here: they reach the rules as gauges."""

from collections.abc import Mapping
from dataclasses import dataclass, field

DEFAULT_SELECTOR = 'job=~".*condor.*"'


@dataclass(frozen=True)
class Site:
    selector: str = DEFAULT_SELECTOR
    labels: Mapping[str, str] = field(default_factory=dict)
    severities: Mapping[str, str] = field(default_factory=dict)  # by `LEVEL`, `ALERT` or `ALERT:LEVEL`
    runbook_url: str | None = None  # `{name}` stands for the alert's name
    grafana_url: str = ""
    watchdog: bool = False
    speed_up: float = 1

    def severity(self, alert: str, level: str) -> str:
        """The most specific setting wins."""
        keys = (f"{alert}:{level}", alert, level)
        return next((self.severities[key] for key in keys if key in self.severities), level)
