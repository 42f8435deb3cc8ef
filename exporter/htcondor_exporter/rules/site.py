"""What a site may change in the pack, and the pieces of a rule that follow from it."""

import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Rule = dict[str, Any]

DEFAULT_SELECTOR = 'job=~".*condor.*"'
HOLD = "2h"  # how long alerts go on firing after their exporter has fallen silent


@dataclass(frozen=True)
class Site:
    selector: str = DEFAULT_SELECTOR
    labels: Mapping[str, str] = field(default_factory=dict)
    kept_labels: tuple[str, ...] = ()  # target labels that tell pools apart, as `pool` does
    severities: Mapping[str, str] = field(default_factory=dict)  # by `LEVEL`, `ALERT` or `ALERT:LEVEL`
    runbook_url: str | None = None  # `{name}` stands for the alert's name
    grafana_url: str = ""
    watchdog: bool = False
    speed_up: float = 1

    def severity(self, alert: str, level: str) -> str:
        """The most specific setting wins."""
        keys = (f"{alert}:{level}", alert, level)
        return next((self.severities[key] for key in keys if key in self.severities), level)

    def scraped(self, metric: str, *matchers: str) -> str:
        return f"{metric}{{{', '.join((self.selector, *matchers))}}}"

    def recorded(self, metric: str, operation: str) -> str:
        """A recording rule's name. It differs with the selector, so that two packs in one Prometheus never mix."""
        suffix = "" if self.selector == DEFAULT_SELECTOR else f"_{zlib.crc32(self.selector.encode()):08x}"
        return f"instance:{metric}{suffix}:{operation}"

    def pool(self, *labels: str) -> str:
        """For `by` and `on`: the labels that name a pool, and these."""
        return f"({', '.join(('pool', *self.kept_labels, *labels))})"

    def minutes(self, minutes: float) -> str:
        seconds = math.ceil(60 * minutes / self.speed_up)
        return f"{seconds}s" if seconds % 60 else f"{seconds // 60}m"

    def alert_labels(self, severity: str, *only_for_text: str) -> dict[str, str]:
        """The labels `only_for_text` are set to "", which removes them after the templates have read them.

        If the alert kept them, each change in one would end it and start a new alert.
        """
        of_the_site = {name: literal(value) for name, value in self.labels.items()}
        return {"severity": severity} | dict.fromkeys(only_for_text, "") | of_the_site

    def runbook(self, alert: str) -> str:
        if self.runbook_url:
            return literal(self.runbook_url.replace("{name}", alert))
        return f'http://{{{{ or $labels.instance "localhost:19618" }}}}/runbooks/{alert}'

    def dashboard(self, uid: str, *variables: str) -> str:
        query = "&".join(f"var-{name}={{{{ urlquery $labels.{name} }}}}" for name in ("pool", *variables))
        return f"{literal(self.grafana_url)}/d/{uid}?{query}"


def go_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def literal(text: str) -> str:
    """Text that the template engine must leave alone."""
    return f"{{{{ {go_string(text)} }}}}" if "{{" in text or text.endswith("{") else text
