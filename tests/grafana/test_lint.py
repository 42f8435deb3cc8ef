"""What Grafana's types cannot see: the habits that its linter asks for, the grid, and the exporter's names."""

import itertools
import json
import re

import promql_parser as promql
import pytest

from grafana.preview.answers import interpolate, load_dashboards
from htcondor_exporter import signals
from htcondor_exporter.findings import metrics as findings
from htcondor_exporter.model.metrics import PREFIX, Metric, declared_in
from htcondor_exporter.render import limit, own_metrics
from htcondor_exporter.rules import DEFAULT_SELECTOR

DASHBOARDS = load_dashboards()
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
UNITS = {"locale", "s", "Bps", "percentunit", "string", "dateTimeAsIso"}
TARGET_LABELS = {"job", "instance", "pool"}
LABELS = {"up": TARGET_LABELS} | {
    PREFIX + metric.name: {*metric.labels, *TARGET_LABELS}
    for module in (signals, *signals.SIGNALS, findings, limit, own_metrics)
    for metric in declared_in(module, Metric)
}


@pytest.fixture(params=DASHBOARDS)
def dashboard(request):
    return DASHBOARDS[request.param]


def panels(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def nodes(node, parent=None):
    yield node, parent
    children = [getattr(node, name, None) for name in ("expr", "lhs", "rhs", "param", "vector_selector")]
    for child in (*children, *getattr(node, "args", ())):
        if child is not None:
            yield from nodes(child, parent if isinstance(node, promql.MatrixSelector) else node)


def queries(dashboard):
    for panel in panels(dashboard):
        for target in panel["targets"]:
            text = interpolate(target["expr"], dashboard, job="JOB", pool="POOL", machine="MACHINE")
            yield panel["title"], target, list(nodes(promql.parse(text)))


def selectors(tree):
    return [(node, parent) for node, parent in tree if isinstance(node, promql.VectorSelector)]


def labels_of(selector):
    """Those of all the metrics that it selects."""
    pattern = selector.name or next(m.value for m in selector.matchers.matchers if m.name == "__name__")
    metrics = [name for name in LABELS if re.fullmatch(pattern, name)]
    assert len(metrics) > pattern.count("|") + pattern.count("?"), pattern
    return {"__name__"}.union(*(LABELS[name] for name in metrics))


def test_every_panel_is_described_and_uses_the_datasource_variable(dashboard):
    for panel in panels(dashboard):
        assert panel["type"] in ("stat", "bargauge", "timeseries", "table")
        assert panel["title"] and panel["description"].endswith(".") and panel["targets"]
        assert panel["datasource"] == DATASOURCE
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"])
        config = panel["fieldConfig"]
        units = [p["value"] for override in config["overrides"] for p in override["properties"] if p["id"] == "unit"]
        assert all(unit in UNITS or unit.startswith("suffix:") for unit in (config["defaults"]["unit"], *units))
    for field in ("id", "title"):
        assert len({panel[field] for panel in dashboard["panels"]}) == len(dashboard["panels"])


def test_the_present_is_asked_as_such_and_no_data_is_not_green(dashboard):
    for panel in panels(dashboard):
        assert {target["instant"] for target in panel["targets"]} == {panel["type"] != "timeseries"}
        assert panel["fieldConfig"]["defaults"]["thresholds"]["steps"] == [{"value": None, "color": "#565b64"}]


def test_the_variables(dashboard):
    datasource, job, *others = dashboard["templating"]["list"]
    assert (datasource["name"], datasource["type"], datasource["query"]) == ("datasource", "datasource", "prometheus")
    assert f'{job["name"]}=~"{job["allValue"]}"' == DEFAULT_SELECTOR
    assert job["includeAll"] and job["current"]["value"] == ["$__all"]
    assert [each["name"] for each in others] == ["pool", *(["machine"] * (dashboard["uid"] == "htcondor-machine"))]
    assert datasource["current"]["value"] == "default"
    # On load only: a later refresh would swap a pool or a machine that has left the list for another.
    assert all(each["refresh"] == 1 and each["datasource"] == DATASOURCE for each in (job, *others))


def test_panels_fill_the_grid_without_overlap(dashboard):
    places = [panel["gridPos"] for panel in dashboard["panels"]]
    spans = [(range(p["x"], p["x"] + p["w"]), range(p["y"], p["y"] + p["h"])) for p in places]
    cells = sorted(cell for span in spans for cell in itertools.product(*span))
    assert cells == list(itertools.product(range(24), range(max(y for _, y in cells) + 1)))


def test_the_wall_is_one_screen():
    wall = DASHBOARDS["htcondor-wall"]["panels"]
    assert max(panel["gridPos"]["y"] + panel["gridPos"]["h"] for panel in wall) == 26
    assert len(wall) <= 14


def test_no_query_is_over_a_thousand_characters(dashboard):
    lengths = {(p["title"], t["refId"]): len(t["expr"]) for p in panels(dashboard) for t in p["targets"]}
    assert {query: length for query, length in lengths.items() if length > 1000} == {}


def test_every_alert_that_a_query_names_is_declared(dashboard):
    for title, _, tree in queries(dashboard):
        patterns = [m.value for selector, _ in selectors(tree) for m in selector.matchers.matchers if m.name == "alert"]
        for pattern in patterns:
            named = [alert for alert in signals.ALERTS if re.fullmatch(pattern, alert.name)]
            assert len(named) == pattern.count("|") + 1, title


def test_every_selector_is_a_declared_metric_of_the_chosen_job_and_pool(dashboard):
    for title, _, tree in queries(dashboard):
        assert selectors(tree), title
        for selector, _ in selectors(tree):
            matchers = {matcher.name: matcher.value for matcher in selector.matchers.matchers}
            assert matchers.keys() <= labels_of(selector), (title, selector.name)
            assert (matchers["job"], matchers["pool"]) == ("JOB", "POOL")
            if dashboard["uid"] == "htcondor-machine" and "machine" in labels_of(selector):
                assert matchers["machine"] == "MACHINE", (title, selector.name)


def test_labels_in_groupings_and_legends_come_from_the_querys_metrics(dashboard):
    for title, target, tree in queries(dashboard):
        known = set().union(*(labels_of(selector) for selector, _ in selectors(tree)))
        used = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
        for node, _ in tree:
            if isinstance(node, promql.Call) and node.func.name in ("label_replace", "label_join"):
                known.add(node.args[1].val)
            elif isinstance(node, promql.AggregateExpr):
                known |= {node.param.val} if isinstance(node.param, promql.StringLiteral) else set()
                used |= set(node.modifier.labels if node.modifier else ())
        assert used <= known, title


def test_counters_and_only_counters_are_rated(dashboard):
    for title, target, tree in queries(dashboard):
        for selector, parent in selectors(tree):
            rated = isinstance(parent, promql.Call) and parent.func.name in ("rate", "increase")
            assert rated == (selector.name or "").endswith("_total"), (title, selector.name)
            assert not rated or re.search(r"\[\$__(rate_interval|range)\]", target["expr"])


def test_links_lead_to_our_dashboards_and_keep_the_variables(dashboard):
    for uid, query in re.findall(r'"url": "/d/([\w-]+)\?(.*?)"', json.dumps(dashboard)):
        assert uid in DASHBOARDS
        assert all(f"${{{name}:queryparam}}" in query for name in ("datasource", "job", "pool"))
        assert ("var-machine=" in query) == (uid == "htcondor-machine")


def test_every_machine_in_a_table_links_to_its_story():
    tables = [panel for panel in DASHBOARDS["htcondor-health"]["panels"] if panel["type"] == "table"]
    of_machines = [panel for panel in tables if "machine" in panel["transformations"][-1]["options"]["renameByName"]]
    assert len(of_machines) >= 5
    for panel in of_machines:
        (style,) = (each for each in panel["fieldConfig"]["overrides"] if each["matcher"]["options"] == "Machine")
        assert "/d/htcondor-machine?" in json.dumps(style)
