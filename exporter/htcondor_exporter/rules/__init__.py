"""The alert pack: `alerts/` says what is wrong, `sight` when that cannot be told, and `pack` makes rules of both."""

from htcondor_exporter.rules.alerts import ALERTS
from htcondor_exporter.rules.pack import build_rules
from htcondor_exporter.rules.render import prometheus_rule, rule_file
from htcondor_exporter.rules.site import DEFAULT_SELECTOR, Site

__all__ = ["ALERTS", "DEFAULT_SELECTOR", "Site", "build_rules", "prometheus_rule", "rule_file"]
