"""What can be told of the pack without running it."""

import re
from importlib import resources

import promql_parser
import pytest
import yaml

from htcondor_exporter import signals
from htcondor_exporter.findings import metrics as finding_metrics
from htcondor_exporter.model.metrics import PREFIX, Metric, declared_in
from htcondor_exporter.render import limit, own_metrics
from htcondor_exporter.rules import SEVERITIES, WATCHDOG, Site, build_groups, rule_file
from tests.rules.promtool import FOLDER, PACK, RELEASED_PACKS
from tools.alert_reference import PAGE, with_current_table

GROUPS = build_groups(Site(watchdog=True))
RULES = [rule for rules in GROUPS.values() for rule in rules]
RECORDS = [rule for rule in RULES if "record" in rule]
TARGET = {"job", "instance", "pool"}
EMITTED = {"up": TARGET} | {
    PREFIX + metric.name: {*metric.labels, *TARGET}
    for module in (*signals.SIGNALS, finding_metrics, own_metrics, limit)
    for metric in declared_in(module, Metric)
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
        case promql_parser.ParenExpr() | promql_parser.SubqueryExpr() | promql_parser.UnaryExpr():
            return labels_of(node.expr, known)
        case promql_parser.Call():
            return set().union(*(labels_of(each, known) for each in node.args))
        case promql_parser.AggregateExpr():
            inner, kept = labels_of(node.expr, known), set(node.modifier.labels if node.modifier else ())
            assert kept <= inner, node
            return inner if str(node.op) == "topk" else kept
        case promql_parser.BinaryExpr():
            left, right = labels_of(node.lhs, known), labels_of(node.rhs, known)
            matching = node.modifier and node.modifier.matching
            if matching and matching.type == promql_parser.LabelModifierType.Include:
                assert set(matching.labels) <= left & right, node
            return left | right if str(node.op) == "or" or not left else left
    assert isinstance(node, promql_parser.NumberLiteral | promql_parser.StringLiteral), node
    return set()


def check_names(rules):
    """Recording rules may read only what is scraped: neither themselves nor each other."""
    recorded = {r["record"]: labels_of(promql_parser.parse(r["expr"]), EMITTED) for r in rules if "record" in r}
    for rule in rules:
        labels = labels_of(promql_parser.parse(rule["expr"]), EMITTED | recorded)
        for text in rule.get("annotations", {}).values():
            assert set(re.findall(r"\$labels\.(\w+)", text)) <= labels, (rule["alert"], text)


def test_it_uses_only_metrics_and_labels_that_exist():
    check_names(RULES)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("htcondor_judging", "htcondor_judge"),
        ('collector!~"', 'name!~"'),
        ("max by (pool, inventory", "max by (pool, file"),
        ("and on (pool, alert)", "and on (pool, machine)"),
        ("$labels.text", "$labels.words"),
        ("or on () vector(0)", "or instance:htcondor_exporter:up"),
    ],
)
def test_that_check_can_fail(right, wrong):
    text = yaml.safe_dump(RULES, default_style="|", width=10**6)
    assert right in text
    with pytest.raises(AssertionError):
        check_names(yaml.safe_load(text.replace(right, wrong)))


def test_it_is_small_enough_to_audit_and_for_mimir():
    assert len(RECORDS) <= 3
    assert [rule["expr"] for rule in RULES if len(rule["expr"]) > 500] == []
    assert max(map(len, GROUPS.values())) <= 20


def test_more_alerts_make_more_groups(monkeypatch):
    monkeypatch.setattr(signals, "ALERTS", [*signals.ALERTS] * 3)

    groups = build_groups(Site()).values()

    assert max(map(len, groups)) == 20
    assert sum(rule.get("alert") == "HTCondorBlackHole" for rules in groups for rule in rules) == 3


def test_no_rule_waits_in_memory_that_a_restart_loses():
    assert [rule["alert"] for rule in RULES if "for" in rule] == []


def test_stale_gives_way_to_missing_in_one_evaluation():
    both = {"HTCondorMachineAdStale", "HTCondorMachineMissing"}
    assert any(both <= {rule.get("alert") for rule in rules} for rules in GROUPS.values())


@pytest.mark.parametrize("version", sorted(RELEASED_PACKS))
def test_the_released_alerts_keep_their_severities_and_annotations(version):
    groups = yaml.load(RELEASED_PACKS[version].read_text(), yaml.CSafeLoader)["groups"]
    now = {rule["alert"]: rule["annotations"] for rule in RULES if "alert" in rule}
    for rule in (rule for group in groups for rule in group["rules"] if "alert" in rule):
        then, name = rule["annotations"], rule["alert"]
        assert rule["labels"]["severity"] in (*SEVERITIES[name], "{{ $labels.severity }}")
        assert then.keys() <= now[name].keys(), name
        for key in then.keys() - {"description", "summary"}:  # those are prose, which may be reworded
            assert then[key] == now[name][key]


def test_the_committed_files_are_current():
    assert PACK.read_text() == rule_file(Site()), "run `make generated`"
    assert PAGE.read_text() == with_current_table(PAGE.read_text()), "run `make generated`"


@pytest.mark.parametrize("name", [*SEVERITIES, WATCHDOG])
def test_each_alert_has_its_runbook(name):
    assert (resources.files("htcondor_exporter") / "runbooks" / f"{name}.md").is_file()


def test_the_alertmanager_example_names_only_alerts_that_exist():
    text = (FOLDER / "alertmanager.yml").read_text()
    named = set(re.findall(r"HTCondor[A-Z]\w+\b(?!\()", text))
    named |= {start + end for start, ends in re.findall(r"(HTCondor\w*)\((.*?)\)", text) for end in ends.split("|")}
    assert {WATCHDOG} < named <= {*SEVERITIES, WATCHDOG}
