"""The pack in promtool, on made-up series. Times are in minutes. What is found, and when, is tested in Python."""

import math
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml

from htcondor_exporter import signals
from htcondor_exporter.rules import SEVERITIES, Site, rule_file
from tests.rules.promtool import PACK, alerts_at, firings, input_series, promtool, series

NODE = {"machine": "node1", "machine_group": "compute"}
MISSING, LOST = "HTCondorMachineMissing", "HTCondorSlotsMissing"
DOWN, STALE_DATA, DEGRADED = "HTCondorExporterDown", "HTCondorDataStale", "HTCondorExporterDegraded"
UNREACHABLE = "HTCondorCollectorUnreachable"
EVER = math.inf

JUDGED = (MISSING, LOST, UNREACHABLE)
STARTING = {"htcondor_exporter_build_info": 1, "htcondor_data_stale": 0}
STALE = STARTING | {"htcondor_data_stale": 1}
WELL = STARTING | {"htcondor_up": 1} | {series("htcondor_judging", alert=name): 1 for name in JUDGED}


def finding(alert, value=800, severity="warning", text="Gone for {value}\nLook.", **labels):
    return {series("htcondor_finding", alert=alert, severity=severity, text=text, **labels): value}


SICK = WELL | finding(MISSING, cause="shut_down", **NODE)
FAILING = WELL | {series("htcondor_exporter_part_failing", part="roster", text="cannot save its roster"): 1}


def target(scrapes, instance="exporter:19618", **labels):
    return input_series(scrapes, instance=instance, **labels)


def watching(collector, negotiator):
    collectors = series("htcondor_collector_up", collector=collector)
    return WELL | {collectors: 1, series("htcondor_negotiator_ad_age_seconds", negotiator=negotiator): 9}


def blind_to(collector):
    found = finding(UNREACHABLE, 1, "critical", collector=collector)
    return WELL | found | {series("htcondor_collector_up", collector=collector): 0}


def written(folder, *sites):
    """One file with the packs of these sites."""
    packs = [yaml.load(rule_file(site), yaml.CSafeLoader)["groups"] for site in sites]
    groups = [group | {"name": f"{group['name']} {n}"} for n, pack in enumerate(packs) for group in pack]
    (folder / "pack.yml").write_text(yaml.dump({"groups": groups}, Dumper=yaml.CSafeDumper))
    return folder / "pack.yml"


def spans(fired, *labels):
    return sorted(
        (alert.alertname, *(alert.labels.get(key, "") for key in labels), alert.start / 60, alert.end / 60)
        for alert in fired
    )


def test_it_passes_the_linter(release):
    code, output = promtool(release, "check", "rules", "--lint=all", "--lint-fatal", PACK)
    assert code == 0, output


def test_each_finding_of_twins_is_one_alert_with_its_subject_and_text(release, tmp_path):
    figures = {"number": (12.0, "12"), "ratio": (0.6049, "60%"), "seconds": (37.3, "37s")}
    scrape, expected = dict(WELL), {}
    for alert in signals.ALERTS:
        value, shown = figures[alert.unit]
        subject = {label: f"the {label}" for label in alert.subject}
        for level in alert.severities:  # the worse hides the other
            text = "At {value} here\nCure.\nMore." if level == min(alert.severities) else "Less bad"
            scrape |= finding(alert.name, value, level, text, cause="shut_down", **subject)
        labels = {"alertname": alert.name, "pool": "main", "severity": min(alert.severities)} | subject
        expected[alert.name] = labels, f"At {shown} here", alert.diagnosed
    inputs = target([scrape], "a", pool="main", pod="a") + target([scrape], "b", pool="main", job="condor2", node="b")

    alerts = alerts_at(release, tmp_path, inputs, 0, SEVERITIES)

    assert len(alerts) == len(expected)
    for labels, text in alerts:
        assert (labels, text["headline"], text.get("cause") == "shut_down") == expected[labels["alertname"]]
        assert text["description"] == f"{text['headline']}\nCure.\nMore."
        assert text["runbook_url"] in [f"http://{twin}/runbooks/{labels['alertname']}" for twin in "ab"]
        page = "machines/the%20machine" if "machine" in labels else ""
        assert text["details_url"] in [f"http://{twin}/{page}" for twin in "ab"]


# By pool: each exporter's scrapes, and every alert that must fire: its severity, instance, start and end.
STORIES = {
    "cured": ({"a": [SICK] * 3}, [(MISSING, "warning", "", 0, 3)]),
    "a figure of zero": ({"a": [WELL | finding(MISSING, 0, **NODE)] * 3}, [(MISSING, "warning", "", 0, 3)]),
    "a new cause and text, also in a restart": (
        {"a": [WELL | finding(MISSING, text="?", **NODE), SICK, None, STARTING | finding(MISSING, text="!", **NODE)]},
        [(MISSING, "warning", "", 0, 4)],
    ),
    "it grows worse": (
        {"a": [WELL | finding(LOST, 0.1)] * 2 + [WELL | finding(LOST, 0.3, "critical")] * 2},
        [(LOST, "critical", "", 2, 4), (LOST, "warning", "", 0, 2)],
    ),
    "a blip": ({"a": [SICK] * 2 + [None] * 4 + [STARTING, SICK]}, [(MISSING, "warning", "", 0, 8)]),
    "down": (
        {"a": [SICK] * 2 + [None] * 12 + [STARTING]},
        [(DOWN, "critical", "a", 7, 19), (MISSING, "warning", "", 0, 15)],
    ),
    "cured, then down": (
        {"a": [SICK, WELL] + [None] * 8},
        [(DOWN, "critical", "a", 7, 15), (MISSING, "warning", "", 0, 1)],
    ),
    "briefly stale, then down": ({"a": [WELL, STALE] + [None] * 8}, [(DOWN, "critical", "a", 7, 15)]),
    "stale, then down": (
        {"a": [SICK] + [STALE] * 7 + [None] * 12},
        [(STALE_DATA, "critical", "a", 6, 25), (DOWN, "critical", "a", 13, 25), (MISSING, "warning", "", 0, 20)],
    ),
    "down beside a twin that restarts": (
        {"a": [SICK] * 2 + [None] * 28, "b": [SICK] * 4 + [WELL] * 6 + [None] * 2},
        [(DOWN, "warning", "a", 7, EVER), (MISSING, "warning", "", 0, 4)],
    ),
    "stale beside a twin": ({"a": [STALE] * 8, "b": []}, [(STALE_DATA, "warning", "a", 5, 13)]),
    "down beside a stale twin": (
        {"a": [None] * 30, "b": [STALE] * 30},
        [(STALE_DATA, "critical", "b", 5, EVER), (DOWN, "critical", "a", 5, EVER)],
    ),
    "briefly degraded": ({"a": [FAILING] * 10}, []),
    "degraded now and then": ({"a": [FAILING, WELL] * 15}, []),
    "briefly degraded, then down": ({"a": [FAILING] * 3 + [None] * 12}, [(DOWN, "critical", "a", 8, 20)]),
    "degraded through a restart": (
        {"a": [FAILING] * 12 + [None] * 4 + [STARTING] * 3 + [FAILING] * 3},
        [(DEGRADED, "warning", "a", 10, 27)],
    ),
    "the collector is dead, and its finding lingers": (
        {name: [blind_to("cm1")] * 3 + [blind_to("cm1") | watching("cm1", "cm1")] * 5 for name in "ab"},
        [(UNREACHABLE, "critical", "", 0, 8)],
    ),
    "one twin is cut off from the collector, and the other restarts": (
        {"a": [blind_to("cm1")] * 8, "b": [watching("cm1", "cm1")] * 3 + [None] * 2 + [watching("cm1", "cm1")] * 25},
        [(UNREACHABLE, "warning", "", 0, 8)],
    ),
    "two pools, and one's collector is dead": (
        {"a": [blind_to("cm1")] * 8, "b": [watching("cm2", "cm2")] * 30},
        [(UNREACHABLE, "critical", "", 0, 8), ("HTCondorPoolsMerged", "warning", "", 10, EVER)],
    ),
    "twins on two collectors": ({"a": [watching("cm1", "cm1")] * 30, "b": [watching("cm2", "cm1")] * 30}, []),
    "two pools": (
        {"a": [watching("cm1", "cm1")] * 30, "b": [watching("cm2", "cm2")] * 30},
        [("HTCondorPoolsMerged", "warning", "", 10, EVER)],
    ),
    "two pools, each watched from its collector": (
        {"a": [watching("localhost", "cm1")] * 30, "b": [watching("localhost", "cm2")] * 30},
        [("HTCondorPoolsMerged", "warning", "", 10, EVER)],
    ),
}


def stories():
    """Each exporter ends well. One pool goes without its label."""
    return [
        scraped
        for pool, (exporters, _) in STORIES.items()
        for name, scrapes in exporters.items()
        for scraped in target(scrapes + [WELL] * (30 - len(scrapes)), name, pool="" if pool == "two pools" else pool)
    ]


def test_alerts_start_hold_and_end_with_each_story(release, tmp_path):
    fired = firings(release, tmp_path, stories(), 30)

    got = {
        pool: spans((alert for alert in fired if (alert.pool or "two pools") == pool), "severity", "instance")
        for pool in STORIES
    }
    assert got == {pool: alerts for pool, (_, alerts) in STORIES.items()}


def test_in_the_reverse_order_they_are_at_most_an_evaluation_later(release, tmp_path):
    groups = yaml.load(PACK.read_text(), yaml.CSafeLoader)["groups"]
    backwards = [group | {"rules": group["rules"][::-1]} for group in reversed(groups)]
    (tmp_path / "pack.yml").write_text(yaml.safe_dump({"groups": backwards}))

    fired = firings(release, tmp_path, stories(), 30, pack=tmp_path / "pack.yml")

    for pool, (_, alerts) in STORIES.items():
        got = spans((alert for alert in fired if (alert.pool or "two pools") == pool), "severity", "instance")
        assert got == [pytest.approx(alert, abs=1) for alert in alerts], pool


def test_the_exporters_own_alerts_say_what_to_do(release, tmp_path):
    inputs = target([FAILING] * 11, "a", pool="1") + target([None] * 11, "b", pool="2")

    [(down, first), (degraded, second)] = alerts_at(release, tmp_path, inputs, 10, [DOWN, DEGRADED])

    assert down == {"alertname": DOWN, "severity": "critical", "pool": "2", "instance": "b"}
    assert first["description"].startswith("The exporter at b does not answer\nCheck that it is running.\n")
    assert degraded == {"alertname": DEGRADED, "severity": "warning", "pool": "1", "instance": "a", "part": "roster"}
    assert second["headline"] == "The exporter at a cannot save its roster"


def test_a_kept_label_tells_pools_apart_and_stays_on_alerts(release, tmp_path):
    inputs = target([SICK] * 2 + [None] * 10, "a", site="east", team="x", pod="1")
    inputs += target([watching("cm2", "cm2") | SICK] * 4 + [watching("cm2", "cm2")] * 8, "b", site="west", team="y")

    fired = firings(release, tmp_path, inputs, 12, pack=written(tmp_path, Site(kept_labels=("site", "team"))))

    assert spans(fired, "severity", "site", "team", "pod") == [
        (DOWN, "critical", "east", "x", "", 7, EVER),
        (MISSING, "warning", "east", "x", "", 0, EVER),
        (MISSING, "warning", "west", "y", "", 0, 4),
    ]


def test_a_new_pod_is_no_news_and_a_new_pool_label_ends_the_old_alerts(release, tmp_path):
    inputs = target([SICK] * 3 + [None], "old", pool="main") + input_series([SICK] * 12, 4, instance="new", pool="main")
    inputs += target([SICK] * 3, "same") + input_series([SICK] * 13, 3, instance="same", pool="named")

    assert spans(firings(release, tmp_path, inputs, 16), "pool") == [
        (MISSING, "", 0, 3),
        (MISSING, "main", 0, EVER),
        (MISSING, "named", 3, EVER),
    ]


def test_other_jobs_that_match_the_selector_are_not_taken_for_exporters(release, tmp_path):
    inputs = target([WELL] * 8, pool="main")
    inputs += target([{}] * 8, "a", job="condor-nodes") + target([None] * 8, "b", job="condor-nodes")

    assert firings(release, tmp_path, inputs, 8) == []


def test_a_selector_that_matches_no_exporter_pages(release, tmp_path):
    [(labels, text)] = alerts_at(release, tmp_path, target([WELL] * 6, job="batch"), 5, SEVERITIES)

    assert labels == {"alertname": DOWN, "severity": "critical"}
    assert text["headline"] == 'No target that matches job=~".*condor.*" is an HTCondor exporter'


def test_a_target_that_leaves_service_discovery_is_down_for_two_hours_and_then_there_is_none(release, tmp_path):
    fired = firings(release, tmp_path, target([SICK] * 3, pool="only"), 40, step=240)

    expected = [(DOWN, "", 140, EVER), (DOWN, "only", 20, 140), (MISSING, "only", 0, 132)]
    assert spans(fired, "pool") == [pytest.approx(alert, abs=4) for alert in expected]


def test_names_stay_text_in_descriptions_and_links(release, tmp_path):
    name = 'a"b\\c {{ .X }} $1 %s&d=#e'
    scrape = WELL | finding(MISSING, 90, text=f"{name} is gone for {{value}}", machine=name)

    [(labels, text)] = alerts_at(release, tmp_path, target([scrape], pool=name), 0, [MISSING])

    assert labels["machine"] == name
    assert text["headline"] == text["description"] == f"{name} is gone for 1m 30s"
    assert unquote(urlsplit(text["details_url"]).path) == f"/machines/{name}"
    assert parse_qs(urlsplit(text["dashboard_url"]).query) == {"var-pool": [name], "var-machine": [name]}


def test_three_sites_packs_work_side_by_side(release, tmp_path):
    sites = [
        Site(
            selector=f"job=`{name}`, zone!='}}}} \"%d'",
            labels={"team": f"{name} {{{{ $value }}}}"},
            severities={"critical": "page", "warning": "ticket", f"{DOWN}:warning": "page"},
            runbook_url="https://wiki.example.org/{name}.html",
            grafana_url="https://grafana.example.org",
            watchdog=True,
            speed_up=5,
        )
        for name in ("east", "west")
    ]
    pack = written(tmp_path, *sites, Site(labels={"team": "main"}))
    inputs = target([WELL | finding(LOST, 0.3, "critical")] * 2 + [None] * 6, job="east")
    inputs += target([WELL | finding(LOST, 0.1)] * 8, "w", job="west") + target([WELL] * 8, "m")

    alerts = alerts_at(release, tmp_path, inputs, 7, [LOST, DOWN, "HTCondorWatchdog"], pack)

    assert sorted((labels["team"][:4], labels["alertname"], labels["severity"]) for labels, _ in alerts) == [
        ("east", DOWN, "page"),
        ("east", LOST, "page"),
        ("east", "HTCondorWatchdog", "none"),
        ("west", LOST, "ticket"),
        ("west", "HTCondorWatchdog", "none"),
    ]
    labels, text = min(alerts[:2], key=lambda alert: alert[0]["team"])
    assert labels == {"alertname": LOST, "severity": "page", "team": "east {{ $value }}"}
    assert text["runbook_url"] == f"https://wiki.example.org/{LOST}.html"
    assert text["dashboard_url"] == "https://grafana.example.org/d/htcondor-health?var-pool="
