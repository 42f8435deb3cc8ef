import json
import re
from urllib.parse import quote

import pytest

from htcondor_exporter import clock, signals
from htcondor_exporter.findings.tracking import track
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.findings import Tracked
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import SCHEDD
from htcondor_exporter.state.advance import Memory
from tests.check.pools import CONFIG, NOW, campus, collector, seen, startd


def judged(pool, config):
    return Memory(pool=pool, tracked=track(Tracked(), signals.find(pool, config), pool, config))


@pytest.fixture
def showing(serve, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW + 42)

    def show(pool, config=CONFIG, health=None):
        served = serve()
        served.server.snapshot = render(judged(pool, config), config, health or OwnHealth(polls=1))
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
        ("WELL1", ["well1", "well10"]),
        ("slot1@well3.test.", ["well3"]),
        ("well[2-3]", ["well2", "well3"]),
        ("gone[0,6].test", ["gone0", "gone6"]),
        ("startd_down", ["gone2"]),
        ("missing alive", ["gone0", "gone2", "gone3", "gone6"]),
        ("HTCondorStartdHung", ["gone3"]),
        ("well missing", []),
        ("[", []),
        ("x[1-999999]", []),
    ],
)
def test_search(showing, query, names):
    served = showing(*campus([f"well{n}.test" for n in range(11)], [f"gone{n}.test" for n in range(7)]))
    assert sorted(re.findall(r"<h3>(\w+)\.test</h3>", page(served, query))) == names


def test_a_search_shows_a_folded_machines_own_finding(showing):
    served = showing(*campus(["well.test"], [f"gone{n}.test" for n in range(7)]))
    assert re.search("gone1.test has been missing for .*: the host cannot be reached", page(served, "gone1"))
    assert "no findings" in page(served, "well")
    assert "gone[0,2-3,6].test" in page(served, "alive")


def test_pages_stay_small_when_everything_is_sick(showing):
    served = showing(*campus([], [f"pc{n * 7919 % 100_003}.test" for n in range(1500)]))
    assert len(page(served)) < 20_000
    found = page(served, "missing")
    assert ("1,500 machines" in found, found.count("<article")) == (True, 50)
    down = [Answer(SourceId(SCHEDD, f"ap{n}.test"), NOW, error="refused") for n in range(500)]
    text = page(showing(seen(collector([startd("ep.test")]), *down)))
    assert len(text) < 25_000
    assert "1 of 501 answer" in text and "461 more sources" in text


def test_foreign_text_stays_text(showing):
    name = '"><script>\t\n<!--age-->'
    served = showing(seen(collector([startd(name, age=900)]), Answer(SourceId(SCHEDD, name), NOW, error=name)))
    for text in page(served), page(served, "script"), page(served, name):
        assert "&lt;script&gt;" in text and "<script" not in text
    assert served.get("/?q=%ff%00").status == 200
