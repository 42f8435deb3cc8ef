"""/history, the last day and a machine's week, on made-up histories."""

import html
import random
import re
import shutil
import sqlite3
import time
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

from htcondor_exporter.model.history import Episode
from htcondor_exporter.render.history.incidents import TELLING_OF
from htcondor_exporter.render.history.summary import summarize
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.store.history import History
from htcondor_exporter.web import pages
from htcondor_exporter.web.history.axis import axis_of
from htcondor_exporter.web.history.last_day import last_day
from htcondor_exporter.web.history.page import history_page
from htcondor_exporter.web.history.timeline import remembered_name, timeline_of
from tests.web.histories import DAY, HOUR, MONDAY, a_bad_weekend, finding, missing, outage, recorded, showing


@pytest.fixture(scope="module")
def weekend(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("weekend"), a_bad_weekend())


def drawn(snapshot, status=200, **query):
    page, its_status = history_page(snapshot, query)
    assert its_status == status
    return page.decode()


def words(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", markup)).split())


def rows(page, name):
    table = re.search(rf'(?s)id="(?:list-)?{name}".*?<tbody>(.*?)</tbody>', page)
    return [words(row) for row in table[1].split("</tr>")[:-1]] if table else []


def macro(name, value):
    return words(str(getattr(pages._templates.get_template("history/parts.html").module, name)("./", value)))


def test_one_incident_is_one_row_with_its_machines_length_cause_and_cost(weekend):
    page = drawn(weekend, since="3d")
    rack, lasting, _ = rows(page, "incidents")
    assert re.fullmatch(
        r"8 machines : node\[01-08\].test host_unreachable .* 9h from Sat 7 Mar 2026, 22:00 \S+ 4,608 CPU-hours", rack
    )
    assert re.match("node12.test host_unreachable .* 1d 6h so far .* 1,920 CPU-hours", lasting)
    [schedd] = rows(page, "findings")  # those of the missing machines are part of their outages
    assert schedd.startswith("critical Schedd down ap.test 2h from Sun 8 Mar")
    key = re.search(r"incident=([\w-]+)", page)[1]
    assert len(rows(drawn(weekend, since="3d", list="outages", incident=key), "outages")) == 8


@pytest.mark.parametrize(("since", "step", "bars"), [("1d", "hour", 24), ("7d", "day", 8), ("1y", "week", 54)])
def test_the_bars_and_their_table_add_up_to_the_report(weekend, since, step, bars):
    page = drawn(weekend, since=since)
    summary = summarize(History(Path(weekend.history)), MONDAY - {"1d": 1, "7d": 7, "1y": 365}[since] * DAY, MONDAY)
    table = rows(page, "cpu-table")
    assert (len(table), f"One bar for each {step}" in page) == (bars, True)
    for column, mode in enumerate(("computing", "claimed_unused", "free", "lost"), -4):
        hours = [float(row.split()[column].replace(",", "")) for row in table if "nothing" not in row]
        assert sum(hours) == pytest.approx(summary.modes.cpu_hours[mode], abs=len(hours) / 2)
    top = float(re.search(r'class="scale"[^>]*><span>([\d,]+)', page)[1].replace(",", ""))
    heights = map(float, re.findall(r'"mode-lost" style="height:([\d.]+)%', page))
    assert sum(heights) * top / 100 == pytest.approx(summary.modes.cpu_hours["lost"], rel=0.01)


def test_an_outage_that_was_stored_in_pieces_keeps_its_true_length_in_a_range_that_cuts_it(tmp_path):
    start = MONDAY - 60 * HOUR
    pieces = [
        outage("a.test", start + hours * HOUR, length) for hours, length in ((0, 5), (10, 10), (20, 10), (30, 20))
    ]
    earlier = outage("a.test", start - 3 * HOUR, 2)
    snapshot = recorded(tmp_path, [earlier, *pieces], days=3, unwatched=(start + 5 * HOUR, start + 10 * HOUR))
    [row] = rows(drawn(snapshot, since="36h", until="34h"), "incidents")
    assert re.search(" 2d 2h from Fri 6 Mar 2026, 21:00 .* 128 CPU-hours", row)


def test_no_row_keeps_the_age_that_was_stored_with_it(weekend):
    texts = (
        macro("last_day_list", last_day(Path(weekend.history), MONDAY, None)),
        macro("week", timeline_of(weekend, "node12.test")),
        words(drawn(weekend, machine="node12")),
    )
    for text in texts:
        assert "1d 6h so far" in text and "18m" not in text
    [event] = summarize(History(Path(weekend.history)), MONDAY - DAY, MONDAY, ["node12.test"]).events
    assert event.text == "Missing: the host cannot be reached"


def test_a_history_of_the_last_release_is_drawn_and_claims_no_machine_was_there(tmp_path):
    [released] = Path(__file__).parents[1].rglob("*0.2.0*/**/*.history")
    history = History(path := Path(shutil.copy(released, tmp_path)))
    snapshot = showing(path, now=history.watched(0)[-1].end)
    assert rows(drawn(snapshot), "incidents")
    assert "expected" not in timeline_of(snapshot, min(history.machines())).layers


def test_an_outage_hides_no_finding_of_another_fault(tmp_path):
    start = MONDAY - 9 * HOUR
    other = finding("HTCondorDuplicateClaims", start + HOUR, None, "a.test", "critical")
    day = last_day(Path(recorded(tmp_path, [*missing("a.test", start, 2), other], days=1).history), MONDAY, None)
    assert [(each.kind, each.severity) for each in day.worst] == [
        ("host_unreachable", "warning"),
        (other.alert, "critical"),
    ]
    assert TELLING_OF.keys() <= ALERT_NAMED.keys()


def test_the_last_day_keeps_the_worst_and_counts_the_rest(tmp_path):
    start = MONDAY - 23 * HOUR
    worst = [*missing("big.test", start, 9), finding("HTCondorScheddUnreachable", start, 1, severity="critical")]
    blips = [finding("HTCondorMachineFlapping", start + hours * HOUR, 1, "a.test") for hours in range(2, 22)]
    day = last_day(Path(recorded(tmp_path, [*worst, *blips], days=1).history), MONDAY, None)
    assert [incident.kind for incident in day.worst[:2]] == ["host_unreachable", "HTCondorScheddUnreachable"]
    assert "And 14 more incidents" in macro("last_day_list", day)


def test_a_quiet_day_says_how_much_of_it_was_not_watched(tmp_path_factory):
    def quiet_day(**blind):
        snapshot = recorded(tmp_path_factory.mktemp("quiet"), days=2, **blind)
        return macro("last_day_list", last_day(Path(snapshot.history), MONDAY, None))

    assert "not watched for 5h of the last day" in quiet_day(unwatched=(MONDAY - 8 * HOUR, MONDAY - 3 * HOUR))
    assert "not watched" not in quiet_day()


def test_a_week_is_green_only_while_the_machine_was_in_the_pool_and_a_forgotten_one_is_remembered(tmp_path):
    def standings(now):
        days_ago = (MONDAY - now) / DAY
        return {"new.test": "expected" if 2.8 < days_ago <= 3.5 else "offline" if 1.4 < days_ago <= 2.8 else None}

    snapshot = recorded(tmp_path, days=4, standings=standings)
    layers = timeline_of(snapshot, "new.test").layers
    assert layers["expected"] == [pytest.approx((50, 10), abs=0.6)]
    assert layers["offline"] == [pytest.approx((60, 20), abs=0.6)]
    assert [remembered_name(snapshot, name) for name in ("NEW", "other")] == ["new.test", None]


def test_every_row_that_is_cut_is_counted_and_can_be_reached(tmp_path):
    snapshot = recorded(tmp_path, [outage("a.test", MONDAY - hours * HOUR, 0.5) for hours in range(1, 121)], days=6)
    assert "And 70 earlier ones" in macro("week", timeline_of(snapshot, "a.test"))
    assert "And 110 more. See all 120" in words(drawn(snapshot))
    listed = [rows(drawn(snapshot, list="incidents", page=page), "incidents") for page in "12"]
    assert len({*listed[0], *listed[1]}) == 120


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ({"since": "soon"}, "“Since”, soon is no duration or time"),
        ({"until": "03/04/2026"}, "could be 2026-04-03 or 2026-03-04"),
        ({"since": "1h", "until": "2h"}, "since must be before until"),
        ({"since": "2027-01-01"}, "since must be in the past"),
        ({"since": "1960-01-01"}, "between 1970 and 2242"),
        ({"from": "3d"}, "from is not known here"),
        ({"group": "nope"}, "no group nope"),
        ({"machine": "<b>x"}, "machine named <b>x"),
        ({"list": "x"}, "list is one of"),
        ({"page": "0"}, "page cannot be 0 ; it is a whole number"),
        ({"incident": "x"}, "incident is not in this range"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(weekend, query, problem):
    assert problem in words(drawn(weekend, 400, **query))


def test_any_range_gets_a_page_or_a_reason(weekend):
    chance = random.Random(0)
    times = ["", "0", "1ms", "1s", "36h", "63d", "5y", "999999999y", "2026-03-08", "1970-01-02", "9999-12-31", "\udcff"]
    statuses = {
        history_page(weekend, {"since": chance.choice(times), "until": chance.choice(times)})[1] for _ in range(40)
    }
    assert statuses == {200, 400}


def test_an_empty_or_damaged_history_does_not_look_healthy(tmp_path, serve):
    assert "was not watched in that time" in drawn(showing(tmp_path / "none"))
    (tmp_path / "damaged").write_bytes(b"no database" * 1000)
    assert "the history is damaged" in drawn(showing(tmp_path / "damaged"), 503)
    assert last_day(tmp_path / "damaged", MONDAY, None) is None
    assert serve().get("/history").status == 503


def test_foreign_text_stays_text(tmp_path):
    name = '"><script>\n<!--age-->'
    episodes = [
        *(
            Episode("outage", name, name, MONDAY - hours * HOUR, MONDAY - (hours - 1) * HOUR, "short")
            for hours in (3, 5)
        ),
        Episode("maintenance", name, name, MONDAY - 9 * HOUR, MONDAY - 8 * HOUR, text=name),
        finding("HTCondorBlackHole", MONDAY - HOUR, 1, subject=name, text=name),
    ]
    snapshot = recorded(tmp_path, episodes, days=1)
    for page in drawn(snapshot), drawn(snapshot, machine=name), drawn(snapshot, 400, since=name):
        assert "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
def test_the_cells_cover_the_range_once_when_the_clocks_change(zone, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        chance = random.Random(zone)
        for _ in range(150):
            since = MONDAY + chance.uniform(0, 365 * DAY)
            until = since + 10 ** chance.uniform(0, 9)
            axis = axis_of(since, until, until)
            assert [since, *(cell.end for cell in axis.cells)] == [*(cell.start for cell in axis.cells), until]
            assert len(axis.cells) <= 64 and all(cell.start < cell.end for cell in axis.cells)
            assert axis.step == "hour" or all(datetime.fromtimestamp(cell.start).hour <= 1 for cell in axis.cells[1:])


def test_a_long_read_finds_each_row_once_and_leaves_the_file_unlocked_between_weeks(tmp_path, monkeypatch):
    stored = [outage("a.test", MONDAY - days * DAY - HOUR, 1) for days in range(22)]
    snapshot = recorded(tmp_path, [*stored, outage("b.test", MONDAY - 20 * DAY, None)], days=23)
    history, batches = History(Path(snapshot.history)), []
    convert = msgspec.convert

    def converting_while_a_write_comes(rows, shape):
        if shape == list[Episode]:
            writer = sqlite3.connect(snapshot.history, timeout=0)
            writer.execute("BEGIN EXCLUSIVE")
            writer.close()
            batches.append(len(rows))
        return convert(rows, shape)

    monkeypatch.setattr("msgspec.convert", converting_while_a_write_comes)
    assert len(set(history.episodes(0))) == sum(batches) == 23
    assert max(batches) <= 9
