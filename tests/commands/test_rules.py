import re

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
    return [rule for group in yaml.load(text, yaml.CSafeLoader)["groups"] for rule in group["rules"]]


def alerts_in(text, name=""):
    return [rule for rule in rules_in(text) if rule.get("alert", "").startswith(f"HTCondor{name}")]


def test_the_default_is_the_committed_file(printed):
    assert printed() == PACK.read_text()


def test_the_selector_replaces_the_default_everywhere(printed):
    text = printed("--selector", '{ job = "batch", site=~"a|b", }')

    assert ".*condor.*" not in text
    assert 'htcondor_finding{job="batch", site=~"a|b"}' in text


def test_the_most_specific_severity_wins(printed):
    wishes = ("critical=page", "warning=ticket", "machinemissing=info", "HTCondorSlotsMissing:warning=soon")
    text = printed(*(f"--severity={wish}" for wish in wishes))

    def severities(name):
        return [alert["labels"]["severity"] for alert in alerts_in(text, name)]

    graded = '{{{{ if eq $labels.severity "critical" }}}}{}{{{{ else }}}}{}{{{{ end }}}}'.format
    assert severities("ExporterDown") == ["page", "ticket"]
    assert severities("DuplicateClaims") == [graded("page", "ticket")]
    assert severities("MachineMissing") == ["info"]
    assert severities("SlotsMissing") == [graded("page", "soon")]


def test_labels_and_links_reach_every_alert(printed):
    links = ("--runbook.url", "https://wiki.example.org/condor/", "--grafana.url", "https://example.org/grafana/")

    alerts = alerts_in(printed("--label", "team=batch", "--watchdog", *links))

    for alert in alerts:
        assert alert["labels"]["team"] == "batch"
        assert alert["annotations"]["runbook_url"] == f"https://wiki.example.org/condor/{alert['alert']}"
    unlinked = [each for each in alerts if "https://example.org/grafana/d/" not in str(each["annotations"])]
    assert [each["alert"] for each in unlinked] == ["HTCondorWatchdog"]


def test_kept_labels_stand_wherever_pool_does(printed):
    text = printed("--keep-label", "site", "--keep-label", "pool", "--keep-label", "team", "--keep-label", "site")

    assert text == printed().replace(" (pool", " (pool, site, team")


def test_a_speed_up_changes_durations_only(printed):
    quick = printed("--speed-up", "20")

    assert re.sub(r"\d+[sm]\b", "", quick) == re.sub(r"\d+[sm]\b", "", printed())
    assert "offset 15s" in alerts_in(quick, "ExporterDown")[0]["expr"]
    assert alerts_in(quick, "ScheddUnreachable") == alerts_in(printed(), "ScheddUnreachable")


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
        (["--keep-label", "site,team"], "--keep-label: 'site,team' is not a label name"),
        (["--keep-label", "instance"], "needs the label 'instance' for itself"),
        (["--keep-label", "text"], "needs the label 'text' for itself"),
        (["--keep-label", "team", "--label", "team=a"], "--label would overwrite 'team'"),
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
