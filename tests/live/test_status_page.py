"""The status pages in Chromium, on a phone and on a desktop."""

import re

import pytest
import requests
from playwright.sync_api import expect

from htcondor_exporter.demo import faults as simulated
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from tests.live import faults
from tests.live.browser import (
    IN_CHROMIUM,
    PATIENCE,
    banner_says,
    behind_a_prefix,
    browsing,
    follow,
    listed,
    look,
    search,
    serving,
)
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import in_sight, no_warm_up
from tests.scenarios.replay import Scenario, replay

pytestmark = IN_CHROMIUM


def test_the_demo_behind_a_proxys_prefix(screen):
    exporter = Exporter(None, "--demo", interval="1h").start()
    with browsing(screen, url := behind_a_prefix(exporter)) as page:
        for job in (
            the_first_screen,
            the_figures_add_up,
            the_missing,
            a_causes_names,
            jobs,
            looking_up,
            searching,
            runbooks,
        ):
            page.goto(url)
            job(page, url)


def the_first_screen(page, url):
    text = look(page, "overview")
    assert all(part in text for part in ("is simulated", "jobs wait", "The last day", "What failing machines share"))
    for words in ("The pool has lost", "its updates do not reach the collector", "node023", "node058"):
        expect(page.locator(".verdict").get_by_text(words)).to_be_in_viewport(ratio=1)
    for link in ("What happened", "Why jobs wait"):
        expect(page.get_by_role("link", name=link)).to_be_in_viewport(ratio=1)
    for link in set(page.eval_on_selector_all("a", "links => links.map(link => link.href)")):
        assert requests.get(link).ok, link


def the_figures_add_up(page, url):
    text = page.inner_text("main")
    counts = {status: int(number) for number, status in map(str.split, page.locator(".counts a").all_inner_texts())}
    assert sum(counts.values()) == len(requests.get(f"{url}api/machines").json()["machines"])
    causes = list(map(int, page.locator("#causes b").all_inner_texts()))
    in_the_heading = int(re.search(r"Why (\d+) machines are stale", text)[1])
    assert sum(causes) == counts["stale"] + counts["missing"] == in_the_heading
    parts = re.findall(r"\d+", re.search("those machines are (.*)", text)[1])
    assert sum(map(int, parts)) == int(re.search(r"on (\d+) machines", text)[1])
    cpus = [float(figure.replace(",", "")) for figure in page.locator("#cpus b").all_inner_texts()]
    in_all = int(re.search(r"What the ([\d,]+) CPUs", text)[1].replace(",", ""))
    assert sum(cpus) == pytest.approx(in_all, abs=len(cpus) / 2) and "Use is an estimate" in text
    alive = sum(map(int, re.findall(r"(\d+) alive", page.inner_text("#causes"))))
    assert alive == len(requests.get(f"{url}api/machines?status=stale,missing&alive=true").json()["machines"])


def the_missing(page, url):
    missing = int(page.inner_text(".counts .missing b"))
    follow(page, page.locator(".counts .missing"))
    look(page, "missing")
    rows = page.locator("tbody tr").all_inner_texts()
    assert len(rows) == missing
    assert all(re.search(r"(?s)MISSING.*(alive|off).*for \d", row) for row in rows)
    follow(page, page.get_by_role("link", name="Machine", exact=True))
    assert listed(page) == sorted(listed(page))
    assert set(search(page, "missing off")) >= {f"lab{number:03}" for number in range(60, 78)}
    page.goto(f"{url}machines/")
    first = listed(page)
    follow(page, page.get_by_role("link", name="Next"))
    assert len({*first, *listed(page)}) == 200


def a_causes_names(page, url):
    follow(page, page.locator("#causes li", has_text="its startd is not running").get_by_role("link", name="Names"))
    assert sorted(page.inner_text("body").splitlines()) == [f"lab{number}.demo.invalid" for number in range(100, 109)]


def jobs(page, url):
    follow(page, page.get_by_role("link", name="Why jobs wait"))
    text = look(page, "jobs")
    waiting = requests.get(f"{url}api/findings").json()["waiting"]
    assert all(row["advice"].replace("`", "") in text for row in waiting)
    shown = [int(badge.split()[0].replace(",", "")) for badge in page.locator("#waiting .badge").all_inner_texts()]
    assert "in the transfer queue" in text and "condor_rm -forcex" in text
    assert sum(shown) == sum(row["jobs"] for row in waiting) > 0
    follow(page, page.get_by_role("link", name="no machine meets their requirements"))
    assert "Lower request_memory" in page.inner_text("main") and page.locator("article").count() < len(shown)
    search(page, "3004.0")
    assert re.search(r"htcondor-exporter why 3004.0 .*--demo", page.inner_text("main"))
    page.goto(f"{url}jobs?reason=tired")
    assert "reason is one of" in look(page, "error").lower()
    follow(page, page.get_by_role("navigation").get_by_role("link", name="Jobs"))
    assert page.inner_text("h1") == "Jobs"


def looking_up(page, url):
    stories = {
        "gpu10": ("WARNING: BROKEN", "OfflineGPUs is"),
        "node066": ("WARNING: UNHEALTHY", "NODE_IS_HEALTHY is false"),
        "node011": ("DRAINING", "64 of 64"),
        "node058": ("CRITICAL: BLACK HOLE", "condor_off"),
        "lab061": ("WARNING: MISSING", "Outage: the host cannot be reached"),
    }
    for name, (state, words) in stories.items():
        page.goto(url)
        assert search(page, name) == [name]
        assert "ok" not in page.locator("tbody .badge").get_attribute("class").split()
        follow(page, page.locator("tbody a"))
        assert (page.inner_text(".word"), words in look(page, name)) == (state, True)


def searching(page, url):
    assert sorted(search(page, "node042 node023")) == ["node023", "node042"]
    assert len(search(page, "lab[060-077].demo.invalid win[01,03]")) == 20
    assert sorted(search(page, "critical")) == ["node023", "node058"]
    assert len(search(page, "24.0.12")) == 40
    search(page, "submit1")
    assert re.search(r"submit1.demo.invalid\s+schedd", look(page, "schedd"))
    page.goto(f"{url}?q=node042")
    assert listed(page) == ["node042"]


def runbooks(page, url):
    page.goto(f"{url}machines/lab101")
    follow(page, page.get_by_role("link", name="Runbook", exact=True))
    expect(page.locator(":target")).to_contain_text("startd_down")
    expect(page.locator(":target")).to_be_in_viewport()
    for name in ("MachineMissing", "JobsNotStarting", "ClaimStranded"):
        page.goto(f"{url}runbooks/HTCondor{name}")
        look(page, name)
        assert all("\n" not in command for command in page.locator("pre.command").all_inner_texts())


def test_a_simulated_pool(screen):
    def script(stage):
        stage.rack("fine", 120)
        stage.at(38, stage.bystanders[0].shut_down)
        for node in stage.rack("pc", 240)[::2]:
            stage.at(0, simulated.drop_updates, node, 2)

    *_, last = replay(Scenario("", script, 40))
    served = serving(render(last.memory, last.config, OwnHealth(polls=1)))
    with browsing(screen, served.server.url) as page:
        assert page.inner_text("h1") == "Losing updates: 120 machines"
        look(page, "lossy")
        follow(page, page.locator("h1 a"))
        assert page.inner_text("h2") == "120 machines"
        page.goto(f"{served.server.url}machines/node0.test")
        assert re.search(r"(?s)Since .*shut down cleanly.*within its grace", look(page, "grace"))


def test_all_collectors_die_while_it_serves(screen):
    pool = Pool(NEW).start(negotiator=False)
    startd = pool.add_startd()
    pool.add_schedd().submit(3, request_memory="900 TB")
    exporter = Exporter(pool, config=no_warm_up() | {"waiting": {"interval": "10s"}}).start()
    in_sight(exporter, 1)
    with browsing(screen, exporter.url) as page:
        eventually(lambda: page.reload() and page.inner_text(".counts").split() == ["1", "present"])
        expect(page.locator("#cpus")).to_contain_text("free", timeout=PATIENCE)
        look(page, "healthy")
        follow(page, page.get_by_role("link", name="Why jobs wait"))
        expect(page.locator("#waiting")).to_contain_text("Lower request_memory", timeout=PATIENCE)
        page.locator("#waiting pre").click()
        page.evaluate("scrollTo(0, 1e6)")
        faults.crash(pool.collector)
        banner_says(page, "No collector answers")
        text = look(page, "blind-jobs")
        assert "cannot be told while no collector answers" in text and "request_memory" not in text
        exporter.shows("htcondor_up", 0)
        for _ in ("while its last answer stands", "and once it has expired"):
            page.goto(exporter.url)
            assert "o collector answers" in page.inner_text("h1")
            assert page.inner_text(".counts").split() == ["1", "cannot", "tell"]
            assert "are doing" not in look(page, "blind")
            assert search(page, "ep1") == ["ep1"]
            follow(page, page.get_by_role("link", name=startd.machine))
            assert re.search("(?s)CANNOT TELL.*When last seen it was present", look(page, "unseen"))
            exporter.after_polls(4)
