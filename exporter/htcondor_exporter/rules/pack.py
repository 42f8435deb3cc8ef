"""From the declared alerts and a site's wishes to Prometheus's groups of rules."""

from collections.abc import Iterator

from htcondor_exporter import signals
from htcondor_exporter.rules import exporter, findings
from htcondor_exporter.rules.site import Rule, Site

WATCHDOG = "HTCondorWatchdog"
SEVERITIES = {alert.name: alert.severities for alert in exporter.ALERTS}
SEVERITIES |= {alert.name: alert.severities for alert in signals.ALERTS}

_GROUP_SIZE = 20  # Mimir refuses more, by default


def build_groups(site: Site) -> dict[str, list[Rule]]:
    """Any order of evaluation works. In this one, alerts about the whole pool follow their recording rule at once."""
    of_the_exporter = [rule for alert in exporter.ALERTS for rule in exporter.rules(alert, site)]
    # A machine's alerts are evaluated together, so that one can give way to another in a single notification.
    machines = [findings.rule(alert, site) for alert in signals.ALERTS if alert.dashboard == "htcondor-machine"]
    others = [findings.rule(alert, site) for alert in signals.ALERTS if alert.dashboard != "htcondor-machine"]
    return {
        "htcondor-exporter": [*exporter.records(site), *of_the_exporter, *([_watchdog(site)] if site.watchdog else [])],
        **dict(_split("htcondor", [findings.record(site), *others])),
        **dict(_split("htcondor-machines", machines)),
    }


def _split(name: str, rules: list[Rule]) -> Iterator[tuple[str, list[Rule]]]:
    for number, start in enumerate(range(0, len(rules), _GROUP_SIZE), 1):
        yield f"{name}-{number}" if start else name, rules[start : start + _GROUP_SIZE]


def _watchdog(site: Site) -> Rule:
    return {
        "alert": WATCHDOG,
        "expr": f"topk by {site.pool()} (1, {exporter.targets(site)}) or on () vector(1)",
        "labels": site.alert_labels("none", "instance"),
        "annotations": {
            "summary": "The HTCondor alerts are being evaluated and delivered.",
            "description": "This alert always fires. Send it to a service that raises the alarm when it stops.",
            "runbook_url": site.runbook(WATCHDOG),
        },
    }
