"""What can be told of the pack without running it."""

import re
from importlib import resources

import promql_parser
import pytest
import yaml

from htcondor_exporter import signals
from htcondor_exporter.model.metrics import PREFIX, declared_in
from htcondor_exporter.render import limit, own_metrics
from htcondor_exporter.rules import ALERTS, Site, build_rules
from htcondor_exporter.rules.pack import WATCHDOG
from tests.rules.cases import CASES
from tests.rules.generate import generated_files
from tests.rules.promtool import FOLDER

RULES = build_rules(Site(watchdog=True))
NAMES = {alert.name for alert in ALERTS}
TARGET = {"job", "instance", "pool"}
EMITTED = {
    PREFIX + metric.name: {*metric.labels, *TARGET}
    for module in (*signals.SIGNALS, own_metrics, limit)
    for metric in declared_in(module)
}


def labels_of(node, known):
    """The labels that an expression's result may have. Fails on a metric or a label that nothing gives."""
    match node:
        case promql_parser.VectorSelector():
            assert node.name in known, f"nothing gives {node.name}"
            assert {each.name for each in node.matchers.matchers} <= known[node.name], node
            return known[node.name]
        case promql_parser.MatrixSelector():
            return labels_of(node.vector_selector, known)
        case promql_parser.ParenExpr():
            return labels_of(node.expr, known)
        case promql_parser.Call():
            added = {node.args[1].val} if node.func.name == "label_replace" else set()
            return added.union(*(labels_of(each, known) for each in node.args))
        case promql_parser.AggregateExpr():
            inner, kept = labels_of(node.expr, known), set(node.modifier.labels if node.modifier else ())
            assert kept <= inner, node
            return inner if str(node.op) == "topk" else kept
        case promql_parser.BinaryExpr():
            left, right = labels_of(node.lhs, known), labels_of(node.rhs, known)
            matching = node.modifier and node.modifier.matching
            if matching and matching.type == promql_parser.LabelModifierType.Include:
                assert set(matching.labels) <= left & right, node
            joined = re.findall(r"\w+", " ".join(re.findall(r"^[^(]*\(.*?\) group_left \((.*?)\)", _operator(node))))
            assert set(joined) <= right, node
            return left | right if str(node.op) == "or" or not left else left | set(joined)
    assert isinstance(node, promql_parser.NumberLiteral | promql_parser.StringLiteral), node
    return set()


def _operator(node):
    return str(node).removeprefix(str(node.lhs)).removesuffix(str(node.rhs))


def check_names(rules):
    subjects = {label for alert in ALERTS for label in alert.fault.subject}
    known = EMITTED | {"up": TARGET, "ALERTS": {"alertname", "alertstate", *TARGET, *subjects}}
    for rule in rules:
        expression = promql_parser.parse(rule["expr"])
        if name := rule.get("record"):  # it may read its own last result, which has the labels of its other half
            assert name not in known
            halves = (expression.lhs, expression.rhs) if name in rule["expr"] else (expression,)
            own = next((half for half in halves if name not in str(half)), halves[0])
            known[name] = labels_of(own, known) | ({"held"} if '"held"' in rule["expr"] else set())
        labels = labels_of(expression, known)
        for text in rule.get("annotations", {}).values():
            assert set(re.findall(r"\$labels\.(\w+)", text)) <= labels, (rule["alert"], text)
            for query in re.findall(r'query \(printf "(.*?)" \$in\)', text):
                labels_of(promql_parser.parse(query.replace("%[1]s", 'pool="main"')), known)


def test_it_uses_only_metrics_and_labels_that_exist():
    check_names(RULES)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("htcondor_slot_kept_idle", "htcondor_slot_kept"),
        ('{job=~".*condor.*", status="stale"}', '{job=~".*condor.*", state="stale"}'),
        ("max by (pool, inventory)", "max by (pool, file)"),
        ("and on (pool, machine) htcondor_machine_status", "and on (pool, slot) htcondor_machine_status"),
        ("group_left (cause)", "group_left (reason)"),
        ("$labels.inventory", "$labels.file"),
        ("htcondor_machine_alive", "htcondor_machine_living"),
    ],
)
def test_that_check_can_fail(right, wrong):
    text = yaml.safe_dump(RULES, default_style="|", width=10**6).replace("min by", "max by")
    assert right in text
    with pytest.raises(AssertionError):
        check_names(yaml.safe_load(text.replace(right, wrong)))


@pytest.mark.parametrize("path", generated_files(), ids=lambda path: path.name)
def test_the_committed_files_are_current(path):
    assert path.read_text() == generated_files()[path], "run `python -m tests.rules.generate`"


@pytest.mark.parametrize("alert", ALERTS, ids=lambda alert: alert.name)
def test_each_alert_is_tested_for_firing_a_near_miss_and_recovery(alert):
    """A case always fires and recovers; a wait gives it the near miss of a fault that is too brief."""
    cases = [case for case in CASES if case.name == alert.name]
    assert alert.levels[0] in {case.severity for case in cases}
    assert all(case.near or alert.wait for case in cases)


@pytest.mark.parametrize("name", [*sorted(NAMES), WATCHDOG])
def test_each_alert_has_its_runbook_and_its_line_in_the_manual(name):
    assert (resources.files("htcondor_exporter") / "runbooks" / f"{name}.md").is_file()
    assert f"`{name.removeprefix('HTCondor')}`" in (FOLDER.parent / "docs" / "alerts.md").read_text()


def test_each_finding_has_its_alert():
    sources = (file for file in resources.files(signals).iterdir() if file.name.endswith(".py"))
    found = {name for file in sources for name in re.findall(r'"(HTCondor[A-Z]\w+)"', file.read_text())}
    assert NAMES - found == {"HTCondorExporterDown", "HTCondorDataStale", "HTCondorExporterDegraded"}
    assert found <= NAMES


def test_the_alertmanager_example_names_only_alerts_that_exist():
    text = (FOLDER / "alertmanager.yml").read_text()
    named = set(re.findall(r"HTCondor[A-Z]\w+\b(?!\()", text))
    named |= {start + end for start, ends in re.findall(r"(HTCondor\w*)\((.*?)\)", text) for end in ends.split("|")}
    assert {WATCHDOG} < named <= {*NAMES, WATCHDOG}
