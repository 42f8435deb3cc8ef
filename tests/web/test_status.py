import json
import re
from urllib.parse import quote

import pytest
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.findings import Finding, Tracked
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.state.mode_counters import ModeCounters, count_modes
from tests.check.pools import CONFIG, NOW, campus, collector, seen, startd
from tests.web.queued import failing, snapshot_of


@pytest.fixture
def showing(serve, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW + 42)

    def show(pool, config=CONFIG, health=None):
        served = serve()
        served.server.snapshot = snapshot_of(pool, config, health)
        return served

    return show


def page(served, query=""):
    return served.get(f"/?q={quote(query)}").body.decode()


def test_a_healthy_pool_and_the_age_of_the_data(showing):
    text = page(showing(seen(collector([startd("ep.test")]))))
    assert "no fault found on 1 machine" in text
    assert "polled 42s ago" in text
    assert "simulated</" not in text and "Demo" not in text


@pytest.mark.parametrize(
    ("stale", "headline", "alerts"),
    [(False, "the first poll", []), (True, "polling has stopped", ["HTCondorDataStale"])],
)
def test_without_data_nothing_looks_healthy(showing, stale, headline, alerts):
    served = showing(Pool(0.0), health=OwnHealth(stale=stale))
    response = served.get("/api/findings")
    report = json.loads(response.body)
    assert (response.status, report["verdict"], [f["alert"] for f in report["findings"]]) == (503, "unknown", alerts)
    assert "Cannot tell" in page(served) and headline in page(served)
    assert "No machine is known at the moment" in page(served, "ep")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("q=WELL1", ["well1", "well10"]),
        ("q=slot1@well3.test.", ["well3"]),
        ("q=well[2-3]", ["well2", "well3"]),
        ("q=gone[0,6].test,+well2", ["gone0", "gone6", "well2"]),
        ("q=startd_down", ["gone2"]),
        ("q=missing+alive", ["gone0", "gone2", "gone3", "gone6"]),
        ("q=HTCondorStartdHung", ["gone3"]),
        ("q=well+missing", []),
        ("q=[", []),
        ("q=x[1-999999]", []),
        ("status=missing&cause=&alive=false", ["gone1", "gone5"]),
        ("cause=startd_down,startd_hung&group=default&sort=-machine", ["gone3", "gone2"]),
    ],
)
def test_choosing_machines(showing, query, names):
    served = showing(*campus([f"well{n}.test" for n in range(11)], [f"gone{n}.test" for n in range(7)]))
    query = query if "sort" in query else f"{query}&sort=machine"
    full = [f"{name}.test" for name in names]
    assert served.get(f"/api/machines?{query}&format=names").body.decode().splitlines() == full
    assert [row["machine"] for row in json.loads(served.get(f"/api/machines?{query}").body)["machines"]] == full
    for path in ("/machines/", "/") if query.startswith("q=") else ("/machines/",):
        assert re.findall(r'<td><a href="[./]+machines/([^"]+)">', served.get(f"{path}?{query}").body.decode()) == full


@pytest.mark.parametrize("query", ["status=gone", "alive=maybe", "format=xml"])
def test_a_wrong_parameter_is_named(showing, query):
    response = showing(seen(collector([startd("ep.test")]))).get(f"/api/machines?{query}")
    assert (response.status, query.partition("=")[0] in response.body.decode()) == (400, True)


def test_a_machines_page_is_found_by_its_short_name_and_shows_its_folded_finding(showing):
    served = showing(*campus(["well.test"], [f"gone{n}.test" for n in range(7)]))
    text = served.get("/machines/GONE1").body.decode()
    assert re.search("gone1.test has been missing for .*: the host cannot be reached", text)
    assert "No fault is found" in served.get("/machines/well.test").body.decode()
    assert served.get("/machines/gone").status == 404
    assert served.get("/machines?status=stale").getheader("Location") == "machines/?status=stale"


def test_with_20000_missing_each_page_is_small_and_the_whole_list_can_be_had(showing):
    served = showing(*campus([], [f"pc{n * 7919 % 100_003}.test" for n in range(20_000)]))
    for path in ("/", "/machines/?status=missing&sort=since&page=200", "/machines/pc0.test"):
        assert len(served.get(path).body) < 50_000, path
    assert "Page 200 of 200" in served.get("/machines/?page=9999").body.decode()
    assert len(served.get("/api/machines?status=missing&format=names").body.splitlines()) == 20_000


def test_the_overview_stays_small_when_every_schedd_is_down(showing):
    down = [Answer(SourceId(SCHEDD, f"ap{n}.test"), NOW, error="refused") for n in range(500)]
    text = page(showing(seen(collector([startd("ep.test")]), *down)))
    assert len(text) < 25_000
    assert "1 of 501 answer" in text and "461 more sources" in text


def test_foreign_text_stays_text(showing):
    name = '"><script>\t\n<!--age-->/?#'
    served = showing(seen(collector([startd(name, age=900)]), Answer(SourceId(SCHEDD, name), NOW, error=name)))
    own = served.get(f"/machines/{quote(name, safe='')}")
    assert own.status == 200
    for text in page(served), page(served, "script"), page(served, name), own.body.decode():
        assert "&lt;script&gt;" in text and "<script>" not in text
    assert served.get("/api/machines?format=names").body.count(b"\n") == 1
    assert served.get("/?q=%ff%00").status == 200


@pytest.mark.parametrize("path", ["/", "/jobs", "/machines/", "/machines/ep.test"])
def test_a_page_that_is_not_current_has_a_banner(showing, path):
    def banner(pool, health=None):
        text = showing(pool, health=health).get(path).body.decode()
        return re.search('<p id="alarm"[^>]*>(.*?)</p>', text)[1]

    pool = seen(collector([startd("ep.test")]))
    assert banner(pool) == ""
    assert "No collector answers" in banner(failing(pool, COLLECTOR, "cm.test"))
    assert "first poll has not ended" in banner(pool, OwnHealth())
    assert "stopped polling" in banner(Pool(0.0), OwnHealth(stale=True))


def test_the_cpus_modes_add_up_and_go_with_the_collector(showing):
    pool, config = campus(["a.test", "b.test", "c.test"], ["gone.test"])
    pool = replace(pool, remembered={"modes": count_modes(ModeCounters(), pool, config)})
    text = " ".join(re.sub("<[^>]*>", "", page(showing(pool, config))).split())
    assert "What the 8 CPUs are doing 6 75% free" in text and "2 25% lost" in text and "Use is an estimate" in text
    assert "are doing" not in page(showing(failing(pool, COLLECTOR, "cm.test"), config))


def test_an_empty_last_day_does_not_deny_a_pending_finding(serve, tmp_path):
    pool = seen(collector([startd("ep.test")]))
    finding = Finding(alert="HTCondorCollectorUnreachable", severity="critical", facts=Wording("Down"), pending=True)
    for findings in ((finding,), ()):
        memory = Memory(pool=pool, tracked=Tracked(findings=findings))
        text = render(memory, CONFIG, OwnHealth(polls=1), history=tmp_path / "history").page.plain.decode()
        assert ("is recorded once its alert fires" in text) == bool(findings)
        assert "was not watched for 1d of the last day" in text


def test_the_overview_counts_what_it_leaves_out(serve):
    findings = [
        Finding(
            alert="HTCondorJobsNotStarting", severity="critical", daemon_name=f"d{number}", facts=Wording(f"F{number}")
        )
        for number in range(70)
    ]
    served = serve()
    memory = Memory(pool=seen(collector([startd("ep.test")])), tracked=Tracked(findings=tuple(findings)))
    served.server.snapshot = render(memory, CONFIG, OwnHealth(polls=1))
    text = page(served)
    assert "and 64 more that are critical" in text and "10 more are not shown" in text
    ids = re.findall(' id="([^"]+)"', text)
    assert len(ids) == len(set(ids)) and set(re.findall('href="#([^"]+)"', text)) <= set(ids)
