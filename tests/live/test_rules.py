"""The pack in promtool: its unit tests, holding through blindness, and the ways in which sites are set up."""

import math
from urllib.parse import parse_qs, urlsplit

from htcondor_exporter.rules import ALERTS, Site, rule_file
from tests.rules.case import AP, CM1, CM2, HEALTHY, NODE, STALE
from tests.rules.cases import CASES
from tests.rules.generate import SETTLE, scrapes
from tests.rules.promtool import FOLDER, PACK, alerts_at, firings, input_series, promtool, series

NAMES = [alert.name for alert in ALERTS]
ABOUT_THE_EXPORTER = ("ExporterDown", "DataStale")
ABOUT_SOURCES = (*ABOUT_THE_EXPORTER, "ExporterDegraded", "CollectorUnreachable", "InventoryFailing")
LONGEST_WAIT = 15  # minutes, as are all times here
BLIND = 20  # longer than any alert lingers, and than Prometheus looks back


def case_of(alert):
    return next(case for case in CASES if case.alert == alert)


def firing_of(case, fired, **labels):
    return [each for each in fired if each.labels == {"alertname": case.name} | case.labels | labels]


def target(case, states, instance="exporter:19618", **labels):
    return input_series(list(scrapes(case, states)), instance=instance, **labels)


def test_it_loads_and_its_unit_tests_pass(release):
    assert promtool(release, "check", "rules", "--lint=all", "--lint-fatal", PACK)[0] == 0
    code, output = promtool(release, "test", "rules", *(FOLDER / "tests").glob("*.test.yml"))
    assert code == 0, output


def blindnesses(case):
    """The states in which the fault's series are gone though it may persist."""
    nothing = {"exporter_build_info": 1, "data_stale": 0}
    if case.alert != "ExporterDown":
        yield "the exporter is down", [None] * BLIND + [nothing]
    if case.alert not in ABOUT_THE_EXPORTER:
        yield "polling has stopped", [STALE] * BLIND
    if case.alert not in ABOUT_SOURCES:
        unreachable = nothing | {"up": 0, f"collector_up{{{CM1}}}": 0, f"collector_up{{{CM2}}}": 0}
        warming = unreachable | {"up": 1, "warming_up": 1, f"collector_up{{{CM1}}}": 1}
        yield "the collector is unreachable, then warms up", [unreachable] * 10 + [warming] * (BLIND - 10)
    if AP in str(case.fault) and case.alert not in (*ABOUT_SOURCES, "ScheddUnreachable"):
        yield (
            "its schedd is unreachable",
            [HEALTHY | {f"schedd_up{{{AP}}}": 0, f"schedd_history_up{{{AP}}}": 0}] * BLIND,
        )
    if 'source_kind="history"' in str(case.fault):
        yield "its schedd's history is unreadable", [HEALTHY | {f"schedd_history_up{{{AP}}}": 0}] * BLIND
    if case.declared.diagnosed:
        yield "its machine cannot be judged", [HEALTHY | {'machines_unjudged{machine_group="compute"}': 1}] * BLIND
    if case.alert == "DaemonRestarting":
        yield "the daemon is down", [HEALTHY | {f"daemon_present{{{case.subject}}}": 0}] * BLIND


def test_a_firing_alert_outlasts_blindness_and_ends_with_recovery(release, tmp_path):
    """All the while another schedd is down, and must hold nothing."""
    other_schedd = {'schedd_up{schedd="ap2"}': 0}
    runs, inputs = {}, []
    for case in {case.alert: case for case in CASES}.values():
        for what, blind in blindnesses(case):
            states = [case.sick] * (LONGEST_WAIT + 1) + blind
            pool = f"{case.alert}, while {what}"
            runs[pool] = case, len(states) * 60
            states += [case.well] * (BLIND - len(blind) + 20)
            inputs += target(case, [state and state | other_schedd for state in states], f"host{len(runs)}", pool=pool)

    fired = firings(release, tmp_path, inputs, LONGEST_WAIT + BLIND + 20)

    for number, (pool, (case, sight_returns)) in enumerate(runs.items(), 1):
        instance = {"instance": f"host{number}"} if "instance" in case.labels else {}
        ends = [each.end for each in firing_of(case, fired, pool=pool, **instance)]
        assert len(ends) == 1, pool
        assert sight_returns < ends[0] <= sight_returns + case.declared.linger + SETTLE * 60, pool


def test_a_held_alert_keeps_its_figure_and_cause(release, tmp_path):
    case = case_of("MachineMissing")

    [(_, text)] = alerts_at(release, tmp_path, target(case, [case.sick] * 3 + [None] * 10), 12, [case.name])

    note = "(As last seen: the exporter cannot tell at present whether this still holds.)"
    assert text["description"] == f"{case.description} {note}"
    assert (text["cause"], text["runbook_url"]) == (case.cause, f"http://exporter:19618/runbooks/{case.name}")


def test_a_pending_alert_does_not_ripen_unseen(release, tmp_path):
    case = case_of("ScheddUnreachable")

    fired = firings(release, tmp_path, target(case, [case.sick] * 5 + [None] * 10), 15)

    assert [each.alertname for each in fired] == ["HTCondorExporterDown"]


def test_a_change_of_cause_is_the_same_alert(release, tmp_path):
    case = case_of("MachineMissing")
    unknown = case.well | {f"machine_missing_seconds{{{NODE}}}": 800}

    fired = firings(release, tmp_path, target(case, [unknown] * 2 + [case.sick] * 2), 4)

    assert [(each.alertname, each.start) for each in fired] == [(case.name, 0)]


def test_two_exporters_make_one_alert_with_the_same_figures_and_two_pools_make_two(release, tmp_path):
    cases = [case for case in CASES if "instance" not in case.labels]
    inputs = []
    for number, case in enumerate(cases):
        for twin in "ab":
            pool = str(number) if number else ""  # one goes without the label
            inputs += target(case, [case.sick] * (LONGEST_WAIT + 1), f"{twin}{number}", pool=pool, pod=twin)

    alerts = alerts_at(release, tmp_path, inputs, LONGEST_WAIT, NAMES)

    for number, case in enumerate(cases):
        labels = {"alertname": case.name} | case.labels | ({"pool": str(number)} if number else {})
        [text] = [text for each, text in alerts if each == labels]
        serving = urlsplit(text["runbook_url"]).netloc
        assert serving in (f"a{number}", f"b{number}")
        assert text["description"] == case.description.replace("exporter:19618", serving)


def test_while_its_twin_works_a_dead_exporter_is_a_ticket_and_holds_nothing(release, tmp_path):
    case = case_of("MachineMissing")
    inputs = target(case, [case.sick] * 4 + [None] * 14, "dead") + target(
        case, [case.sick] * 6 + [case.well] * 12, "twin"
    )

    fired = firings(release, tmp_path, inputs, 18)

    assert {(each.alertname, each.severity, each.instance, each.end) for each in fired} == {
        (case.name, "warning", None, 11 * 60),
        ("HTCondorExporterDown", "warning", "dead", math.inf),
    }
    [(_, text)] = alerts_at(release, tmp_path, inputs, 5, [case.name])
    assert text["runbook_url"].startswith("http://twin/")


def test_other_jobs_that_match_the_selector_are_not_taken_for_exporters(release, tmp_path):
    case = CASES[0]
    inputs = target(case, [HEALTHY] * 8, pool="main")
    inputs += input_series([{}] * 8, job="condor-nodes", instance="a")
    inputs += input_series([None] * 8, job="condor-nodes", instance="b")

    assert firings(release, tmp_path, inputs, 8) == []


def test_a_selector_that_matches_no_exporter_pages(release, tmp_path):
    inputs = target(CASES[0], [HEALTHY] * 6, job="batch")

    [(labels, text)] = alerts_at(release, tmp_path, inputs, 5, NAMES)

    assert labels == {"alertname": "HTCondorExporterDown", "severity": "critical"}
    assert 'No target that matches job=~".*condor.*" is an HTCondor exporter' in text["description"]


def test_a_target_that_leaves_service_discovery_is_down_for_an_hour_unless_it_was_the_last(release, tmp_path):
    case = case_of("MachineMissing")
    inputs = target(case, [case.sick] * 5, "a", pool="first") + target(case, [case.sick] * 80, "b", pool="last")

    fired = firings(release, tmp_path, inputs, 25, step=240)  # the first leaves after 20 minutes
    assert {each.alertname for each in fired if each.pool == "first"} == {case.name, "HTCondorExporterDown"}
    assert all(75 * 60 <= each.end <= 90 * 60 for each in fired if each.pool == "first")

    fired = firings(release, tmp_path, target(case, [case.sick] * 5, pool="only"), 50, step=240)
    assert {(each.alertname, each.end) for each in fired} == {(case.name, math.inf), ("HTCondorExporterDown", math.inf)}


def test_names_stay_text_in_queries_and_links(release, tmp_path):
    name, case = 'a"b\\c {{ .X }} %s&d=#e', case_of("MachineSlotsMissing")
    labels = series("", machine=name, machine_group="compute").strip("{}")
    state = {key.replace(NODE, labels): value for key, value in case.sick.items()}

    [(labels, text)] = alerts_at(release, tmp_path, target(case, [state], pool=name), 0, [case.name])

    assert labels["machine"] == name
    assert text["description"] == case.description.replace("node1", name)
    assert parse_qs(urlsplit(text["dashboard_url"]).query) == {"var-pool": [name], "var-machine": [name]}


def test_two_sites_packs_work_side_by_side(release, tmp_path):
    case = case_of("SlotsMissing")
    for name in ("east", "west"):
        site = Site(
            selector=f"job=`{name}`, zone!='}}}} \"%d'",
            labels={"team": f"{name} {{{{ $value }}}}"},
            severities={"critical": "page", f"{case.name}:warning": "page"},
            runbook_url="https://wiki.example.org/{name}.html",
            grafana_url="https://grafana.example.org",
            watchdog=True,
            speed_up=5,
        )
        (tmp_path / f"{name}.rules.yml").write_text(rule_file(site).replace("name: htcondor", f"name: {name}"))
    inputs = target(case, [case.sick] * 4 + [None] * 8, job="east") + target(case, [case.well] * 12, "w", job="west")
    packs = tmp_path / "*.rules.yml"

    [(labels, text)] = alerts_at(release, tmp_path, inputs, 3, [case.name], packs)
    assert labels == {"alertname": case.name, "severity": "page", "team": "east {{ $value }}"}
    assert text["description"] == case.description
    assert text["runbook_url"] == f"https://wiki.example.org/{case.name}.html"
    assert text["dashboard_url"] == "https://grafana.example.org/d/htcondor-health?var-pool="

    later = alerts_at(release, tmp_path, inputs, 11, [case.name, "HTCondorExporterDown", "HTCondorWatchdog"], packs)
    assert sorted((labels["team"][:4], labels["alertname"].removeprefix("HTCondor")) for labels, _ in later) == [
        ("east", "ExporterDown"),
        ("east", "SlotsMissing"),
        ("east", "Watchdog"),
        ("west", "Watchdog"),
    ]
