"""The generated files under rules/. `python -m tests.rules.generate` writes them."""

import sys
from urllib.parse import urlencode

import yaml

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import PREFIX
from htcondor_exporter.rules import Site, rule_file
from htcondor_exporter.signals import thresholds
from tests.rules.case import EXPORTER
from tests.rules.cases import CASES
from tests.rules.promtool import FOLDER, PACK, input_series, scrape_of, series

SETTLE = 4  # polls after which the exporter's silence about a fault is believed

_THRESHOLDS = scrape_of(thresholds.measure(None, Config()))
_HEADER = "# Made from tests/rules/cases.py by `python -m tests.rules.generate`. Run with `promtool test rules`.\n"


def scrapes(case, states):
    """A scrape for each state of the pool, with the count of polls and the default thresholds that the alert reads."""
    conditions = " ".join(record.condition for record in (case.declared.fault, *case.declared.needs))
    conditions += " ".join(case.declared.fault.holds)
    limits = {name: value for name, value in _THRESHOLDS.items() if name.removesuffix("{}") in conditions}
    polls = 0
    for state in states:
        polls = 0 if state is None else polls + 1
        polling = {} if state is None or state["data_stale"] else limits | {f"{PREFIX}polls_total": polls}
        yield state and polling | {PREFIX + name: value for name, value in state.items() if value is not None}


def unit_test(case):
    """One timeline, a minute a step: the fault, the recovery, and each near miss."""
    wait, linger = round(case.declared.wait / 60), round(case.declared.linger / 60)
    firing = series("ALERTS", alertname=case.name, alertstate="firing", **case.labels)
    states, checks = [case.well] * SETTLE, []

    def expect(count):
        samples = [{"labels": "{}", "value": count}] if count else []
        checks.append({"expr": f"count({firing})", "eval_time": f"{len(states) - 1}m", "exp_samples": samples})

    if wait:  # a fault that has not lasted long enough is a near miss too
        states += [case.sick] * wait
        expect(0)
    states.append(case.sick)
    fires_at = len(states) - 1
    states += [case.well] * 2
    expect(1)  # a short respite does not end it
    states += [case.well] * (linger + SETTLE - 3)
    expect(0)
    for near in case.near:
        states += [case.sick | near] * (wait + 1)
        expect(0)
    return {
        "name": f"{case.name} {case.severity} {case.subject}".strip(),
        "interval": "1m",
        "input_series": input_series(list(scrapes(case, states)), instance="exporter:19618", pool="main"),
        "alert_rule_test": [{"eval_time": f"{fires_at}m", "alertname": case.name, "exp_alerts": [_alert(case)]}],
        "promql_expr_test": checks,
    }


def _alert(case):
    dashboard = case.declared.dashboard
    variables = {"var-pool": "main"} | ({"var-machine": "node1"} if dashboard == "htcondor-machine" else {})
    annotations = {
        "summary": case.declared.summary,
        "description": case.description,
        "cause": case.cause,
        "runbook_url": f"{EXPORTER}/runbooks/{case.name}",
        "dashboard_url": f"/d/{dashboard}?{urlencode(variables)}",
    }
    return {
        "exp_labels": {"pool": "main"} | case.labels,
        "exp_annotations": {k: v for k, v in annotations.items() if v},
    }


def generated_files():
    tests = {"rule_files": [f"../{PACK.name}"], "evaluation_interval": "1m", "tests": list(map(unit_test, CASES))}
    text = yaml.safe_dump(tests, sort_keys=False, width=sys.maxsize, default_flow_style=None)
    return {PACK: rule_file(Site()), FOLDER / "tests" / "htcondor.test.yml": _HEADER + text}


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content)
