"""From the declared alerts and a site's wishes to Prometheus's rules."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from htcondor_exporter.rules import sight
from htcondor_exporter.rules.alerts import ALERTS
from htcondor_exporter.rules.alerts.machines import CAUSE
from htcondor_exporter.rules.model import Alert, Record
from htcondor_exporter.rules.promql import enclosed, labelled, lines, on
from htcondor_exporter.rules.site import DEFAULT_SELECTOR, Site
from htcondor_exporter.rules.wording import go_string, literal

Rule = dict[str, Any]

WATCHDOG = "HTCondorWatchdog"

_SERIES = re.compile(r'"[^"]*"|(?P<name>(?P<record>\w+:\w+:\w+)|\bhtcondor_\w+|\bup\b)(?:\{(?P<matchers>[^}]*)\})?')
_HELD = "{{ if $labels.held }} (As last seen: the exporter cannot tell at present whether this still holds.){{ end }}"
_ROUNDING = {"seconds": "floor({})", "ratio": "round({}, 0.01)"}  # by a record's unit, for the description
_DEFAULT_EXPORTER = "localhost:19618"


def build_rules(site: Site) -> list[Rule]:
    """In the order of evaluation, which matters: they belong in one group."""
    rules = [_record(record, site) for record in (*sight.RECORDS, CAUSE)]
    for alert in ALERTS:
        rules += [_record(record, site) for record in alert.needs]
        rules += [_record(alert.fault, site, alert), *_alerts(alert, site)]
    return [*rules, _watchdog(site)] if site.watchdog else rules


def _record(record: Record, site: Site, alert: Alert | None = None) -> Rule:
    expression = record.condition
    if record.holds:
        # A machine that moves to another group is still the same subject.
        subject = [label for label in record.subject if label != "machine_group" or "machine" not in record.subject]
        last = "\nor ".join(enclosed(f"{record.name} {hold}") for hold in record.holds)
        held = lines(enclosed(last) if record.holds[1:] else last, f"and on (pool) {sight.ADDRESS}")
        if alert and alert.wait:  # what was only pending must not ripen unseen
            held = lines(held, f'and {on(*subject)} ALERTS{{alertname="{alert.name}", alertstate="firing"}}')
        subject += ["level"] if alert and alert.levels[1:] else []
        expression = lines(enclosed(expression), f"or {on(*subject)} {labelled(held, 'held', 'true')}")
    rule: Rule = {"record": record.name, "expr": _scoped(expression, site)}
    return rule | {"labels": {"scope": site.selector}} if site.selector != DEFAULT_SELECTOR else rule


def _alerts(alert: Alert, site: Site) -> Iterator[Rule]:
    """One rule for each severity, since two rules with the same labels would end each other's alerts."""
    levels = defaultdict(list)
    for level in alert.levels:
        levels[site.severity(alert.name, level)].append(level)
    for severity, (level, *merged) in levels.items():
        faults = alert.fault.name
        if merged:
            faults = f'({faults}{{level="{level}"}} or {on(*alert.fault.subject)} {faults})'
        elif alert.levels[1:]:
            faults += f'{{level="{level}"}}'
        waits = {"for": _duration(alert.wait, site)} if alert.wait else {}
        yield {
            "alert": alert.name,
            "expr": _scoped(_with_context(faults, alert), site),
            **waits,
            "keep_firing_for": _duration(alert.linger, site),
            "labels": _labels(severity, site) | dict.fromkeys(_only_for_text(alert, site), ""),
            "annotations": _annotations(alert, site),
        }


def _with_context(faults: str, alert: Alert) -> str:
    """Join the cause and an exporter's address, so that 2,000 alerts need no 2,000 queries for their text."""
    faults = _ROUNDING.get(alert.fault.name.rpartition(":")[2], "{}").format(faults)
    if alert.diagnosed:
        with_cause = f"{faults} * {on('machine')} group_left (cause) {CAUSE.name}"
        faults = enclosed(lines(with_cause, f"or {on(*alert.fault.subject)} {faults}"))
    if "instance" in alert.fault.subject:
        return faults
    return lines(faults, f"* on (pool) group_left (instance) {sight.ADDRESS}")


def _only_for_text(alert: Alert, site: Site) -> list[str]:
    """Labels that the templates see and the alert loses: each change of one would start a new alert."""
    carried = {
        "instance": "instance" not in alert.fault.subject,
        "cause": alert.diagnosed,
        "level": bool(alert.levels[1:]),
        "held": bool(alert.fault.holds),
        "scope": site.selector != DEFAULT_SELECTOR,
    }
    return [*(label for label, is_carried in carried.items() if is_carried), *alert.notes]


def _labels(severity: str, site: Site) -> dict[str, str]:
    return {name: literal(value) for name, value in {"severity": severity, **site.labels}.items()}


def _annotations(alert: Alert, site: Site) -> dict[str, str]:
    variables = "?var-pool={{ urlquery $labels.pool }}"
    if alert.dashboard == "htcondor-machine":
        variables += "&var-machine={{ urlquery $labels.machine }}"
    return {
        "summary": alert.summary,
        "description": _matchers(alert, site) + alert.description + (_HELD if alert.fault.holds else ""),
        **({"cause": '{{ or $labels.cause "unknown" }}'} if alert.diagnosed else {}),
        "runbook_url": _runbook_url(alert.name, site),
        "dashboard_url": f"{literal(site.grafana_url)}/d/{alert.dashboard}{variables}",
    }


def _matchers(alert: Alert, site: Site) -> str:
    """Defines `$in`. Go's %q writes any name as a PromQL string."""
    if "$in" not in alert.description:
        return ""
    subject = next((label for label in ("machine", "schedd", "machine_group") if label in alert.fault.subject), None)
    steps = [f"$in := {go_string(site.selector)}"]
    for label in ("pool", subject) if subject else ("pool",):
        steps += [f"with $labels.{label}", f'$in = printf "%s,{label}=%q" $in .', "end"]
    return "".join(f"{{{{ {step} }}}}" for step in steps)


def _runbook_url(name: str, site: Site) -> str:
    if site.runbook_url:
        return literal(site.runbook_url.replace("{name}", name))
    return f'http://{{{{ or $labels.instance "{_DEFAULT_EXPORTER}" }}}}/runbooks/{name}'


def _watchdog(site: Site) -> Rule:
    return {
        "alert": WATCHDOG,
        "expr": _scoped(f"group by (pool, instance) ({sight.ADDRESS}) or on () vector(1)", site),
        "labels": _labels("none", site) | {"instance": ""},
        "annotations": {
            "summary": "The HTCondor alerts are being evaluated and delivered.",
            "description": "This alert always fires. Send it to a service that raises the alarm when it stops.",
            "runbook_url": _runbook_url(WATCHDOG, site),
        },
    }


def _scoped(expression: str, site: Site) -> str:
    """Put the selector on each scraped metric. Recorded ones carry it as `scope`, so two packs never mix."""
    scope = "" if site.selector == DEFAULT_SELECTOR else f"scope={go_string(site.selector)}"

    def select(series: re.Match[str]) -> str:
        if not series["name"]:
            return series[0]
        matchers = ", ".join(filter(None, (scope if series["record"] else site.selector, series["matchers"])))
        return f"{series['name']}{{{matchers}}}" if matchers else series["name"]

    return _SERIES.sub(select, expression)


def _duration(seconds: float, site: Site) -> str:
    whole = math.ceil(seconds / site.speed_up)
    return f"{whole}s" if whole % 60 else f"{whole // 60}m"
