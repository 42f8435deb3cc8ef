"""The rules that pass the exporter's findings on as alerts.

None has a `for` or a `keep_firing_for`, whose state a restart of Prometheus loses. The exporter has waited already.
"""

from htcondor_exporter.rules.exporter import named_collectors
from htcondor_exporter.rules.site import HOLD, Rule, Site, go_string, literal
from htcondor_exporter.signals.shared.alert import Alert

_MACHINE_PAGE = '{{ with $labels.machine }}machines/{{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}'
_FIGURES = {
    "number": 'printf "%.0f" $value',
    "ratio": 'printf "%.2f" $value | humanizePercentage',
    "seconds": 'printf "%.0f" $value | humanizeDuration',
}


def record(site: Site) -> Rule:
    """Each finding's figure; -1 once it is seen to have ended; nothing while no exporter of its pool can tell."""
    finding, judging = site.scraped("htcondor_finding"), f"{site.scraped('htcondor_judging')} == 1"
    recent = f"-present_over_time({finding}[{HOLD}])"
    lines = (
        finding,
        f"or {recent} and on {site.pool('alert')} {judging}",
        # The same exporter under new target labels.
        f"or {recent} and on (instance, alert) {judging} unless on {site.pool()} {site.scraped('up')}",
    )
    return {"record": _recorded(site), "expr": "\n".join(lines)}


def rule(alert: Alert, site: Site) -> Rule:
    """Replicas, and changes of the text, make several series for one subject. `topk` keeps one of them."""
    only_for_text = ("instance", "text", *(["cause"] if alert.diagnosed else []))
    kept, by_subject = site.pool(*alert.subject, "severity", *only_for_text), site.pool(*alert.subject)
    return {
        "alert": alert.name,
        "expr": f"max by {kept} (topk by {by_subject} (1,\n  {_found(alert, site)}\n))",
        "labels": site.alert_labels(_severity(alert, site), *only_for_text),
        "annotations": _annotations(alert, site),
    }


def _found(alert: Alert, site: Site) -> str:
    """Where replicas differ, the worse severity counts. But a collector that one of them reaches is only a warning."""

    def lasting(matchers: str = "") -> str:
        return f"last_over_time({_recorded(site)}{{alert={go_string(alert.name)}{matchers}}}[{HOLD}]) >= 0"

    if len(alert.severities) == 1:
        return lasting()
    critical, rest, by_subject = lasting(', severity="critical"'), lasting(), site.pool(*alert.subject)
    if alert.name == "HTCondorCollectorUnreachable":
        critical += f"\n  unless on {by_subject} min_over_time({named_collectors(site)}[10m]) == 1"
        rest = f'label_replace({rest}, "severity", "warning", "", "")'
    return f"{critical}\n  or on {by_subject} {rest}"


def _recorded(site: Site) -> str:
    return site.recorded("htcondor_finding", "judged")


def _severity(alert: Alert, site: Site) -> str:
    names = {level: site.severity(alert.name, level) for level in alert.severities}
    if len(set(names.values())) == 1:
        return literal(names[alert.severities[0]])
    if all(level == name for level, name in names.items()):
        return "{{ $labels.severity }}"
    critical, warning = literal(names["critical"]), literal(names["warning"])
    return f'{{{{ if eq $labels.severity "critical" }}}}{critical}{{{{ else }}}}{warning}{{{{ end }}}}'


def _annotations(alert: Alert, site: Site) -> dict[str, str]:
    text = f'$labels.text | reReplaceAll "[{{]value[}}]" ({_FIGURES[alert.unit]})'
    return {
        "summary": alert.summary,
        "headline": f'{{{{ {text} | reReplaceAll "\\n.*" "" }}}}',
        "description": f"{{{{ {text} }}}}",
        **({"cause": '{{ or $labels.cause "unknown" }}'} if alert.diagnosed else {}),
        "details_url": "http://{{ $labels.instance }}/" + (_MACHINE_PAGE if "machine" in alert.subject else ""),
        "runbook_url": site.runbook(alert.name),
        "dashboard_url": site.dashboard(
            alert.dashboard, *(["machine"] if alert.dashboard == "htcondor-machine" else [])
        ),
    }
