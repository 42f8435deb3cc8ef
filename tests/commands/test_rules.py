import promql_parser
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.cli import main
from htcondor_exporter.errors import InputError
from htcondor_exporter.rules.options import parse_selector
from tests.rules.promtool import PACK


@pytest.fixture
def printed(capsys):
    def run(*flags):
        assert main(["rules", *flags]) == 0
        return capsys.readouterr().out

    return run


def rules_in(text):
    return yaml.load(text, yaml.CSafeLoader)["groups"][0]["rules"]


def alerts_in(text, name=""):
    return [rule for rule in rules_in(text) if rule.get("alert", "").startswith(f"HTCondor{name}")]


def test_the_default_is_the_committed_file(printed):
    assert printed() == PACK.read_text()


def test_the_selector_replaces_the_default_everywhere(printed):
    text = printed("--selector", '{ job = "batch", site=~"a|b", }')

    assert ".*condor.*" not in text
    assert 'htcondor_machine_status{job="batch", site=~"a|b", status="stale"}' in text


def test_the_most_specific_severity_wins(printed):
    wishes = ("critical=page", "warning=ticket", "machinemissing=info", "HTCondorSlotsMissing:warning=soon")
    text = printed(*(f"--severity={wish}" for wish in wishes))

    def severities(name):
        return [alert["labels"]["severity"] for alert in alerts_in(text, name)]

    assert severities("DuplicateClaims") == ["page", "ticket"]
    assert severities("MachineMissing") == ["info"]
    assert severities("SlotsMissing") == ["page", "soon"]


def test_labels_and_links_reach_every_alert(printed):
    links = ("--runbook.url", "https://wiki.example.org/condor/", "--grafana.url", "https://example.org/grafana/")

    *alerts, watchdog = alerts_in(printed("--label", "team=batch", "--watchdog", *links))

    for alert in [*alerts, watchdog]:
        assert alert["labels"]["team"] == "batch"
        assert alert["annotations"]["runbook_url"] == f"https://wiki.example.org/condor/{alert['alert']}"
    assert all(each["annotations"]["dashboard_url"].startswith("https://example.org/grafana/d/") for each in alerts)
    assert watchdog["alert"] == "HTCondorWatchdog"


def test_a_speed_up_changes_durations_only(printed):
    def timeless(text):
        return [rule | {"for": "for" in rule, "keep_firing_for": None} for rule in rules_in(text)]

    quick = printed("--speed-up", "60")

    assert timeless(quick) == timeless(printed())
    assert alerts_in(quick, "ScheddUnreachable")[0].items() >= {"for": "10s", "keep_firing_for": "5s"}.items()


def test_the_operators_resource_holds_the_same_rules(printed):
    flags = ("--format=operator", "--operator.namespace=monitoring", "--operator.label=app.kubernetes.io/name=true")

    assert yaml.load(printed(*flags), yaml.CSafeLoader) == {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "htcondor", "namespace": "monitoring", "labels": {"app.kubernetes.io/name": "true"}},
        "spec": yaml.load(printed(), yaml.CSafeLoader),
    }


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--selector", "job=htcondor"], "--selector: 'job=htcondor' is not a list of label matchers"),
        (["--selector", ""], "is not a list of label matchers"),
        (["--selector", 'job="a"} or up{job="b"'], "is not a list of label matchers"),
        (["--selector", r'job=~"a\.b"'], "is not a list of label matchers"),
        (["--selector", 'job=~"*condor*"'], "is not a regular expression"),
        (["--selector", 'job=~"(?!node).*"'], "is not a regular expression"),
        (["--selector", '__name__="up"'], "name cannot be selected"),
        (["--selector", 'job="' + "a" * 10**6], "at most 2,000"),
        (["--label", "team"], "--label: 'team' is not NAME=VALUE"),
        (["--label", "my-team=a"], "is not a label name"),
        (["--label", "team=a\nb"], "must be one line"),
        (["--label", "team=a", "--label", "team=b"], "is given twice"),
        (["--label", "machine=a"], "needs the label 'machine' for itself"),
        (["--label", "pool=a"], "set it in the scrape config"),
        (["--label", "severity=page"], "use --severity"),
        (["--severity", "MachineGone=info"], "--severity: 'MachineGone' is not"),
        (["--severity", "MachineMissing:critical=info"], "is not critical, warning"),
        (["--runbook.url", "wiki/runbooks"], "is not an http or https address"),
        (["--grafana.url", "http://[grafana"], "is not an http or https address"),
        (["--speed-up", "0"], "--speed-up: must be from 1"),
        (["--speed-up", "nan"], "--speed-up: must be from 1"),
        (["--operator.name", "htcondor"], "need --format operator"),
        (["--format=operator", "--operator.name", "HTCondor"], "is not a Kubernetes name"),
    ],
)
def test_bad_input_gets_one_line_and_no_rules(capsys, flags, complaint):
    assert main(["rules", *flags]) != 0

    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert complaint in error


@given(st.lists(st.sampled_from(["job", "=", "=~", "!=", '"', '"a"', "'", "`", "\\", ",", " ", "{", "}", "(", ".*"])))
def test_a_selector_is_refused_or_is_promql(pieces):
    for text in ("".join(pieces), f'job=~"{"".join(pieces)}"'):
        try:
            selector = parse_selector(text)
        except InputError:
            continue
        assert promql_parser.parse(f"up{{{selector}}}").name == "up"
