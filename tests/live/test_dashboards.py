"""Every panel's queries in a real Prometheus with no rules loaded, against the exporter's own findings."""

import fcntl
import json
import os
import pickle
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from grafana.builders import verdicts
from grafana.builders.panels import AMBER, BLUE, GREEN, GREY, RED, TEXT
from grafana.preview.answers import MACHINE, SINCE_SCRAPE, answer, answer_stories, load_dashboards
from grafana.preview.draw import draw, lacking
from grafana.preview.stories import STORIES, replay
from htcondor_exporter.signals import ALERT_NAMED
from tests.live.install import NEW, OLD, Unavailable, check_isolation, install
from tests.live.services import Exporter, Metrics, Prometheus
from tests.live.waiting import eventually

WALL, HEALTH, ONE, DAEMONS = UIDS = [f"htcondor-{name}" for name in ("wall", "health", "machine", "daemons")]
VERDICT, AGE, WORST, FAULTS = "Is the pool well?", "Age of the data", "Worst machines", "What is wrong"
LOST, STALE, STUCK, CLAIMS, STARTS, OTHER = TILES = [tile.build().title for tile in verdicts.signals(1)]
MACHINES = {
    "node042": ("Startd hung", AMBER),
    "node058": ("Black hole", RED),
    "node023": ("Duplicate claims", RED),
    "big02": ("Activations fail", AMBER),
    "win15": ("Losing updates", AMBER),
    "lab007": ("Short of slots or CPUs", AMBER),
    "lab060": ("Host unreachable", AMBER),
    "lab141": ("Never seen", AMBER),
    "node011": ("Slots take no work", BLUE),
    "node002": ("Well", GREEN),
    "nonesuch": ("Unknown", GREY),
}
VIEWS = {(story, uid, MACHINE) for story in STORIES for uid in UIDS}
VIEWS |= {("sick", ONE, f"{name}.demo.invalid") for name in MACHINES} | {("reboot", ONE, "node001.demo.invalid")}
RELEASED_FILES = sorted(Path(__file__).parents[1].glob("compatibility/*/dashboards/*.json"))
VERSIONS = sorted({file.parents[1].name for file in RELEASED_FILES})
RELEASED = {
    (story, f"{version} {uid}", machine)
    for version in VERSIONS
    for story, uid, machine in VIEWS
    if story == "sick" or (story, uid) == ("healthy", WALL)
}


def all_dashboards():
    released = {f"{file.parents[1].name} {file.stem}": json.loads(file.read_text()) for file in RELEASED_FILES}
    return load_dashboards() | released


class Shown(NamedTuple):
    name: str
    value: str | float
    colour: str


def shown(dashboard, title):
    """What a stat shows. `test_grafana_shows_the_same` holds this to Grafana's own code."""
    (panel,) = (panel for panel in dashboard["panels"] if panel["title"] == title)
    defaults, readings = panel["fieldConfig"]["defaults"], []
    answered = [(target, series) for target in panel["targets"] for series in target["result"]]
    for target, series in answered:
        name, value = legend(target, series["metric"]), series["value"][1]
        matched = (override for override in panel["fieldConfig"]["overrides"] if override["matcher"]["options"] == name)
        overridden = {setting["id"]: setting["value"] for override in matched for setting in override["properties"]}
        plain = {"text": float(value), "color": overridden.get("color", {}).get("fixedColor", GREY)}
        mapped = next(mappings_of(value, defaults.get("mappings", ())), plain)
        readings.append(Shown(overridden.get("displayName", name), mapped["text"], mapped["color"]))
    return readings or [Shown("", defaults["noValue"], GREY)]


def legend(target, labels):
    return re.sub(r"{{(\w+)}}", lambda found: labels.get(found[1], ""), target["legendFormat"])


def mappings_of(value, mappings):
    for options in (mapping["options"] for mapping in mappings):
        if value in options:
            yield options[value]
        elif "from" in options and options["from"] <= float(value) <= options["to"]:
            yield options["result"]


def results(dashboard, *kinds):
    panels = (panel for panel in dashboard["panels"] if panel["type"] in kinds or (not kinds and "targets" in panel))
    return {panel["title"]: [series for target in panel["targets"] for series in target["result"]] for panel in panels}


class Stories(NamedTuple):
    replays: dict
    answers: dict

    @property
    def sick_pools_findings(self):
        findings = self.replays["sick"][-1].findings
        return [finding for finding in findings if not (finding.unconfirmed or finding.pending)]

    def board(self, story, uid=WALL, machine=MACHINE):
        return self.answers[story, uid, machine]

    def tile(self, story, title):
        (reading,) = shown(self.board(story), title)
        return reading[1:]


@pytest.fixture(scope="session")
def told_by(tmp_path_factory):
    """The stories as a release's Prometheus answers them: worked out once a run, whichever worker asks first."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def once(name, make):
        with (folder / f"dashboards-{name}").open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not file.seek(0, os.SEEK_END):
                file.write(pickle.dumps(make()))
            file.seek(0)
            return pickle.load(file)

    def tell(release):
        try:
            install()
            check_isolation()
        except Unavailable as reason:
            pytest.skip(f"LIVE TESTS CANNOT RUN: {reason}")
        replays = once("replays", lambda: {name: replay(s, max(8, s.minutes_ago + 1)) for name, s in STORIES.items()})
        views = sorted(VIEWS | RELEASED)
        return Stories(replays, once(release.name, lambda: answer_stories(release, replays, all_dashboards(), views)))

    return tell


@pytest.fixture(params=[NEW, pytest.param(OLD, marks=pytest.mark.nightly)], ids=lambda release: release.name)
def stories(told_by, request):
    return told_by(request.param)


@pytest.mark.lengthy  # It starts first, and works out the stories for the others.
def test_the_sick_pool_fills_every_panel(stories):
    """Also of the released dashboards."""
    filled = Counter()
    for (story, uid, _), dashboard in stories.answers.items():
        if story == "sick":
            filled.update({(uid, title): len(found) for title, found in results(dashboard).items()})
    assert [panel for panel, series in filled.items() if not series] == []


def test_the_sick_pools_tiles_agree_with_the_exporter(stories):
    last = stories.replays["sick"][-1]
    metrics, findings = Metrics(last.text), stories.sick_pools_findings

    def total(name, **labels):
        return sum(sample.value for sample in metrics.select(f"htcondor_{name}", **labels))

    def machines(*alerts):
        return {finding.machine for finding in findings if finding.alert.removeprefix("HTCondor") in alerts}

    swallowed = total("machine_recent_start_failures") + total("machine_recent_quick_exits")
    failed = max(total("schedd_recent_activation_failures"), total("recent_activation_failures"))
    assert {title: stories.tile("sick", title) for title in (VERDICT, AGE, "Pool", *TILES)} == {
        VERDICT: ("CRITICAL", RED),
        AGE: (SINCE_SCRAPE, GREEN),
        "Pool": (total("machines", status="present"), "dark-purple"),
        LOST: (total("machines_lost"), RED),
        STALE: (len(machines("MachineAdStale", "UpdatesLost")), AMBER),
        STUCK: (len(machines("SlotStuckMatched", "SlotStuck")), AMBER),
        CLAIMS: (1, RED),
        STARTS: (failed + total("stalled_activations") + swallowed, RED),
        OTHER: (sum(finding.alert.removeprefix("HTCondor") not in verdicts.FIVE for finding in findings), AMBER),
    }
    assert shown(stories.board("sick"), "Pool")[0].name == "SIMULATED POOL"
    capacity = [float(series["value"][1]) for series in results(stories.board("sick"))["Capacity"]]
    computing = capacity.pop(3)
    assert 0.5 < computing < total("cpus", use="claimed") / total("cpus")
    shares = [total(f"{unit}_fresh") / total(f"{unit}_expected") for unit in ("slots", "cpus")]
    shares += [total(unit, use="claimed") / total(unit) for unit in ("cpus", "memory_bytes", "gpus")]
    assert capacity == pytest.approx(shares)


@pytest.mark.parametrize("unit", ["CPU", "GPU"])
def test_the_shares_of_the_modes_add_up(stories, unit):
    found = results(stories.board("sick", HEALTH))
    assert sum(float(series["value"][1]) for series in found[f"Where the {unit}-hours went"]) == pytest.approx(1)
    assert sum(float(series["values"][-1][1]) for series in found[f"What the {unit}s were doing"]) == pytest.approx(1)


def test_the_worst_machines_come_first_with_their_cause(stories):
    away = ("HTCondorMachineMissing", "HTCondorMachineAdStale")
    causes = Counter(finding.cause for finding in stories.replays["sick"][-1].findings if finding.alert in away)
    rows = shown(stories.board("sick"), WORST)
    assert rows[:3] == [
        ("Black hole: node058", "critical", TEXT[RED]),
        ("Duplicate claims: node023", "critical", TEXT[RED]),
        ("Startd hung: node042", "warning", TEXT[AMBER]),
    ]
    assert {re.sub(r": \S+", ":", row.name) for row in rows} >= {
        f"Updates not arriving: and {causes['updates_not_arriving'] - 1} more",
        "Startd down: and 8 more",
        "Host unreachable: and 17 more",
    }


def test_the_wall_has_a_tile_for_each_of_the_worst_alerts_as_they_are_declared(stories):
    findings = stories.sick_pools_findings
    numbers = Counter((finding.severity, ALERT_NAMED[finding.alert]) for finding in findings)
    ranks = {
        (f"{alert.tile}: {n}".removesuffix(": 1"), level): (level, -alert.rank) for (level, alert), n in numbers.items()
    }
    assert [ranks[row[:2]] for row in shown(stories.board("sick"), FAULTS)] == sorted(ranks.values())[:8]
    assert shown(stories.board("sick"), VERDICT)[0].name + "." == ALERT_NAMED["HTCondorSlotsMissing"].summary


def test_pool_health_lists_every_machine_that_has_a_finding(stories):
    tables = results(stories.board("sick", HEALTH), "table")
    listed = {(row["metric"].get("machine"), row["metric"].get("cause")) for rows in tables.values() for row in rows}
    findings = [finding for finding in stories.sick_pools_findings if finding.machine]
    assert len(findings) > 60
    assert {(finding.machine, finding.cause) for finding in findings} <= listed


def test_each_machines_verdict(stories):
    boards = {name: stories.board("sick", ONE, f"{name}.demo.invalid") for name in MACHINES}
    for name, board in boards.items():
        ((title, word, colour),) = shown(board, "Is the machine well?")
        assert (title.partition(": ")[2] or word, colour) == MACHINES[name], name
        assert word == {RED: "CRITICAL", AMBER: "WARNING"}.get(colour, word)


@pytest.mark.parametrize("story", ["healthy", "reboot", "wrong-clock"])
def test_a_well_pool_is_green(stories, story):
    assert stories.tile(story, VERDICT) == ("ALL WELL", GREEN)
    assert [stories.tile(story, title) for title in TILES] == [(0, GREEN)] * 6
    assert stories.tile(story, WORST) == stories.tile(story, FAULTS) == ("None", TEXT[GREEN])
    assert stories.tile(story, AGE) == (SINCE_SCRAPE, GREEN)


def test_a_machine_is_a_fault_only_beyond_its_grace(stories):
    rebooting = stories.board("reboot", ONE, "node001.demo.invalid")
    assert shown(rebooting, "Is the machine well?") == [("node001.demo.invalid", "Away, within its grace period", BLUE)]
    assert stories.tile("dead-machine", VERDICT) == ("WARNING", AMBER)
    assert stories.tile("dead-machine", LOST) == (1, AMBER)
    assert shown(stories.board("dead-machine"), WORST) == [("Host unreachable: node001", "warning", TEXT[AMBER])]


@pytest.mark.parametrize(
    ("story", "verdict", "age"),
    [
        ("dead-exporter", ("NO EXPORTER", RED), (9 * 60 + SINCE_SCRAPE, RED)),
        ("stale-data", ("STALE DATA", RED), (9 * 60 + SINCE_SCRAPE, RED)),
        ("starting", ("STARTING", GREY), (60 + SINCE_SCRAPE, RED)),
        ("dead-collector", ("NO COLLECTOR", RED), (9 * 60 + SINCE_SCRAPE, RED)),
        ("collector-just-died", ("NO COLLECTOR", RED), (2 * 60 + SINCE_SCRAPE, RED)),
        ("warming-collector", ("WARMING UP", BLUE), (SINCE_SCRAPE, GREEN)),
    ],
)
def test_what_is_not_known_is_neither_green_nor_zero(stories, story, verdict, age):
    assert (stories.tile(story, VERDICT), stories.tile(story, AGE)) == (verdict, age)
    for uid in UIDS:
        board = stories.board(story, uid)
        for title in results(board, "stat").keys() - {VERDICT, AGE}:
            for _, value, colour in shown(board, title):
                is_fault = title in (OTHER, FAULTS) and value and colour in (RED, AMBER, TEXT[RED], TEXT[AMBER])
                assert (value, colour) == ("Unknown", GREY) or is_fault, title
    assert not results(stories.board(story))["Capacity"]
    assert shown(stories.board(story), f"Pool {story}")[0].name == "SIMULATED POOL"
    if story in ("dead-exporter", "stale-data"):
        for uid in UIDS:
            filled = {
                title for title, found in results(stories.board(story, uid), "table", "bargauge").items() if found
            }
            assert filled <= {"Exporters", "Where the CPU-hours went", "Where the GPU-hours went"}  # of the past


def test_with_a_schedd_down_the_jobs_signals_are_not_green(stories):
    assert stories.tile("schedd-just-died", VERDICT) == ("CHECKING", BLUE)
    assert stories.tile("dead-schedd", VERDICT) == ("WARNING", AMBER)
    expected = [(0, GREEN)] * 3 + [(0, BLUE)] * 2 + [(1, AMBER)]
    assert [stories.tile("dead-schedd", title) for title in TILES] == expected
    assert stories.tile("dead-schedd", WORST) == ("None seen", TEXT[BLUE])


def test_two_exporters_double_nothing(stories):
    def figures(story, uid):
        """Without the panels about each exporter."""
        found = results(stories.board(story, uid))
        shared = found.keys() - {"Exporters", "Length of a poll"}
        found = {title.removesuffix(f" {story}"): found[title] for title in shared}
        return {
            title: sorted(str(row.get("value") or row["values"]) for row in series) for title, series in found.items()
        }

    for uid in UIDS:
        assert figures("two-exporters", uid) == figures("sick", uid)
    assert len(results(stories.board("two-exporters", DAEMONS))["Length of a poll"]) == 2


@pytest.mark.parametrize("version", VERSIONS)
def test_the_released_wall_still_tells_the_truth(stories, version):
    sick, healthy = (stories.board(story, f"{version} {WALL}") for story in ("sick", "healthy"))
    for title in (VERDICT, AGE, LOST, STUCK, CLAIMS, STARTS):
        released_title = "Time in a passing state" if title == STUCK else title
        assert shown(sick, released_title)[0][1:] == stories.tile("sick", title)
        assert shown(healthy, released_title)[0][1:] == stories.tile("healthy", title)
    worst = ("node058 ", "Black hole") if version == "0.1.0" else ("Black hole: node058", "critical")
    assert shown(sick, WORST)[0][:2] == worst


@pytest.mark.nightly
def test_grafana_shows_the_same(told_by, tmp_path):
    if reason := lacking("chromium"):
        pytest.skip(reason)
    colours = {GREEN: "#37872d", RED: "#c4162a", BLUE: "#3274d9", "dark-purple": "#8f3bb8"}
    colours |= {"green": "#73bf69", "orange": "#ff9830", "red": "#f2495c", "blue": "#5794f2"}
    words = {GREEN: " OK", BLUE: " seen", AMBER: " warning", RED: " critical"}
    stories = told_by(NEW)
    boards = [*(stories.board("sick", uid) for uid in UIDS), *(stories.answers[view] for view in VIEWS)]
    pictures = [tmp_path / f"{uid}.png" for uid in UIDS]
    for board, drawn in zip(boards, draw(boards, pictures), strict=True):
        for title in results(board, "stat"):
            for ours, grafanas in zip(shown(board, title), drawn[title], strict=True):
                assert grafanas["colour"].lower() == colours.get(ours.colour, ours.colour), (title, board["variables"])
                assert not ours.name or grafanas["name"] == ours.name
                if isinstance(ours.value, str):
                    assert grafanas["text"] == ours.value
                elif title in TILES:
                    assert grafanas["text"] == f"{ours.value:.0f}{words[ours.colour]}"
    assert pictures[0].read_bytes()[16:24] == (1920).to_bytes(4) + (1080).to_bytes(4)


@pytest.mark.nightly
def test_the_wall_follows_real_exporters_as_they_die(sandbox, release):
    exporters = [Exporter(None, "--demo", interval="5s").start() for _ in range(2)]
    prometheus = Prometheus(release, exporters, labels={"pool": "campus"}).start()
    wall = load_dashboards()[WALL]

    def tile(title):
        board = wall | {"panels": [panel for panel in wall["panels"] if panel["title"] == title]}
        return shown(answer(prometheus.url, board, 0, time.time(), pool="campus"), title)[0][1:]

    def shows_the_sick_pool():
        return (tile(VERDICT), tile(CLAIMS)) == (("CRITICAL", RED), (1, RED))

    def others_while_both_are_scraped():
        others, _ = tile(OTHER)
        return len(prometheus.query("min_over_time(up[10s]) == 1")) == 2 and others

    eventually(lambda: len(prometheus.query("htcondor_up == 1")) == 2)
    eventually(lambda: tile(AGE)[1] == GREEN)
    eventually(shows_the_sick_pool)
    others = eventually(others_while_both_are_scraped)
    exporters[0].stop()
    eventually(lambda: tile(OTHER) == (others + 1, AMBER))
    eventually(shows_the_sick_pool)
    exporters[1].stop()
    eventually(lambda: (tile(VERDICT), tile(CLAIMS), tile(AGE)[1]) == (("NO EXPORTER", RED), ("Unknown", GREY), RED))
