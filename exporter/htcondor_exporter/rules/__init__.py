"""The alert pack: a rule for each alert that a signal declares, and a few that watch the exporter itself."""

from htcondor_exporter.rules.pack import SEVERITIES, WATCHDOG, build_groups
from htcondor_exporter.rules.render import prometheus_rule, rule_file
from htcondor_exporter.rules.site import DEFAULT_SELECTOR, Site

__all__ = ["DEFAULT_SELECTOR", "SEVERITIES", "WATCHDOG", "Site", "build_groups", "prometheus_rule", "rule_file"]
