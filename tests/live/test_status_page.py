"""The status pages in Chromium, on a phone and on a desktop."""

import re

import requests
from playwright.sync_api import expect

from htcondor_exporter.demo import faults as simulated
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from tests.live import faults
from tests.live.browser import IN_CHROMIUM, PATIENCE, behind_a_prefix, browsing, follow, listed, look, search, serving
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
        for job in (the_first_screen, the_figures_add_up, the_missing, a_causes_names, looking_up, searching, runbooks):
            page.goto(url)
            job(page, url)

        page.goto(url)
        page.locator("details[id^=HTCondorBlackHole] summary").click()
        page.evaluate("window.old = document.getElementById('live'); scrollTo(0, 900)")
        while page.evaluate("old.isConnected"):
            page.wait_for_timeout(500)
        assert page.evaluate("[scrollY, document.querySelector('details[id^=HTCondorBlackHole]').open]") == [900, True]
        exporter.stop()
        expect(page.get_by_role("alert")).to_contain_text("NOT UPDATING", timeout=PATIENCE)
        expect(page.get_by_role("alert")).to_be_in_viewport()
        look(page, "stopped")


def the_first_screen(page, url):
    text = look(page, "overview")
    assert all(part in text for part in ("is simulated", "jobs wait", "The last day", "What failing machines share"))
    for words in ("The pool has lost", "its updates do not reach the collector", "node023", "node058"):
        expect(page.locator(".verdict").get_by_text(words)).to_be_in_viewport(ratio=1)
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
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, 1)
    with browsing(screen, exporter.url) as page:
        eventually(lambda: page.reload() and page.inner_text(".counts").split() == ["1", "present"])
        faults.crash(pool.collector)
        exporter.shows("htcondor_up", 0)
        for _ in ("while its last answer stands", "and once it has expired"):
            page.goto(exporter.url)
            assert "o collector answers" in page.inner_text("h1")
            assert page.inner_text(".counts").split() == ["1", "cannot", "tell"]
            look(page, "blind")
            assert search(page, "ep1") == ["ep1"]
            follow(page, page.get_by_role("link", name=startd.machine))
            assert re.search("(?s)CANNOT TELL.*When last seen it was present", look(page, "unseen"))
            exporter.after_polls(4)
