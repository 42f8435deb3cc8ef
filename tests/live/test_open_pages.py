"""A page that stays open: it keeps the reader's place, and says in view when it is not current."""

import signal

import pytest
from playwright.sync_api import expect

from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.sources.kinds import SCHEDD
from tests.check.pools import NOW, collector, seen, startd
from tests.live.browser import IN_CHROMIUM, PATIENCE, banner_says, browsing, follow, look, serving
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.web.queued import queued, snapshot_of, suspended, wait

pytestmark = IN_CHROMIUM

PLACE = """mark => ({
    top: Math.round(mark.getBoundingClientRect().top),
    open: [...document.querySelectorAll("details[open]")].map(section => section.id),
    selection: String(getSelection()).trim().replace(/polled .* ago/, ""),
    focus: document.activeElement.localName + document.activeElement.closest("[id]")?.id,
})"""
FIRST_POLL = OwnHealth()
STOPPED = OwnHealth(stale=True)


def kinds(letters):
    """Two sets of figures for each, so that it has a section to open. Earlier letters have more jobs."""
    return [
        wait(f"It needs {size} of {letter * 3}.", 200 - ord(letter), job=f"{ord(letter)}.0")
        for letter in letters
        for size in (1, 2)
    ]


def refresh(page):
    """As when the reader comes back to the tab, which spares the test the wait."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def becomes(page, served, snapshot, words):
    served.server.snapshot = snapshot
    refresh(page)
    expect(page.locator("main")).to_contain_text(words, timeout=PATIENCE)


def scroll_to(mark):
    mark.evaluate("mark => scrollBy(0, mark.getBoundingClientRect().top - 200)")


def stays(mark, place):
    def is_there():
        now = mark.evaluate(PLACE)
        assert now == place | {"top": pytest.approx(place["top"], abs=1)}
        return True

    eventually(is_there, "the reader's place")


def test_the_place_outlasts_changes_a_restart_and_back(screen):
    served = serving(snapshot_of(queued(kinds("ghijklmnopqrst"))))
    with browsing(screen, served.server.url) as page:
        follow(page, page.get_by_role("link", name="Why jobs wait"))
        mark = page.locator("article", has_text="of mmm")
        mark.locator("summary").click()
        mark.locator("pre").click()
        mark.locator("summary").focus()
        scroll_to(mark)
        place = mark.evaluate(PLACE)
        assert place["selection"].startswith("htcondor-exporter why 109.0") and len(place["open"]) == 1
        assert place["focus"].startswith("summary")

        changed = snapshot_of(queued(kinds("abcghjklmnopqrst")))
        becomes(page, served, changed, "of aaa")  # although text is selected
        stays(mark, place)

        becomes(page, served, snapshot_of(Pool(0.0), health=FIRST_POLL), "NOT UPDATING")
        banner_says(page, "first poll has not ended")
        stays(mark, place)
        look(page, "restarting")
        becomes(page, served, snapshot_of(seen(collector([startd("ep.test")]))), "not been analysed yet")
        expect(page.get_by_role("alert")).to_be_hidden()
        becomes(page, served, changed, "of aaa")
        stays(mark, place)

        page.goto(f"{served.server.url}runbooks/")
        served.server.snapshot = snapshot_of(queued(kinds("klmnopqrst")))
        page.go_back()
        expect(mark.locator("details")).to_have_attribute("open", "")
        stays(mark, place)


def test_a_selection_follows_its_words_when_their_figures_change(screen):
    served = serving(snapshot_of(queued([wait("It needs 9 of this kind.")])))
    with browsing(screen, served.server.url) as page:
        page.goto(f"{served.server.url}jobs")
        page.locator("h3").evaluate("h => getSelection().setBaseAndExtent(h.firstChild, 3, h.firstChild, 18)")
        becomes(page, served, snapshot_of(queued([wait("It needs 1,200 of this kind.")])), "1,200")
        assert page.evaluate("String(getSelection())") == "needs 1,200 of this"


def test_typing_neither_stops_the_refresh_nor_is_lost(screen):
    def pool_of(names):
        return snapshot_of(seen(collector([startd(f"{name}.test") for name in names])))

    served = serving(pool_of("a"))
    with browsing(screen, served.server.url) as page:
        for path in ("", "machines/"):
            served.server.snapshot = pool_of("a")
            page.goto(served.server.url + path)
            page.get_by_role("searchbox").click()
            page.keyboard.type("nde")
            page.keyboard.press("ArrowLeft")
            page.keyboard.press("ArrowLeft")
            becomes(page, served, pool_of("abc"), "3 machines")
            page.keyboard.type("o")
            expect(page.get_by_role("searchbox")).to_have_value("node")


def test_a_page_says_in_view_that_polling_has_stopped(screen):
    down = [Answer(SourceId(SCHEDD, f"ap{number}.test"), NOW, error="refused") for number in range(30)]
    polled = snapshot_of(
        queued(kinds("abcdef"), {"ap.test": suspended(9)}, seen(collector([startd("ep.test")]), *down))
    )
    served = serving(polled)
    with browsing(screen, served.server.url) as page:
        for path in ("", "jobs", "machines/", "machines/ep.test", "history"):
            served.server.snapshot = polled
            page.goto(served.server.url + path)
            page.evaluate("scrollTo(0, 1e6)")
            becomes(page, served, snapshot_of(Pool(0.0), health=STOPPED), "NOT UPDATING")
            banner_says(page, "has stopped polling")
            page.reload()
            banner_says(page, "has stopped polling")
            look(page, f"stopped-{path.replace('/', '-')}")
            served.server.snapshot = polled
            refresh(page)
            expect(page.get_by_role("alert")).to_be_hidden(timeout=PATIENCE)


def test_back_on_every_kind_of_page(screen):
    exporter = Exporter(None, "--demo", interval="1h").start()
    with browsing(screen, exporter.url) as page:
        for path in ("", "machines/", "machines/node058", "history", "runbooks/HTCondorMachineMissing"):
            page.goto(f"{exporter.url}/{path}")
            for summary in page.locator("main details:not([open]) > summary").all()[:1]:
                summary.click()
            mark = page.locator("main :is(p, tr, pre):visible").nth(-3)
            page.locator("main a:visible").last.focus()
            mark.select_text()
            scroll_to(mark)
            place = mark.evaluate(PLACE)
            assert place["selection"] and page.evaluate("scrollY"), path
            page.goto(f"{exporter.url}/nothing")
            page.go_back()
            stays(mark, place)


def test_an_exporter_hangs_dies_and_comes_back(screen):
    exporter = Exporter(None, "--demo", interval="1h").start()
    with browsing(screen, exporter.url) as page:
        mark = page.locator("article", has_text="node058").first
        mark.locator("summary").click()
        mark.locator("pre").first.click()
        scroll_to(mark)
        place = mark.evaluate(PLACE)
        assert place["selection"]

        exporter.signal(signal.SIGSTOP)
        banner_says(page, "NOT UPDATING. The exporter does not answer")
        stays(mark, place)
        exporter.signal(signal.SIGCONT)
        refresh(page)
        expect(page.get_by_role("alert")).to_be_hidden(timeout=PATIENCE)

        exporter.stop()
        refresh(page)
        banner_says(page, "NOT UPDATING")
        assert page.title() == "NOT UPDATING"
        look(page, "dead")
        exporter.start()
        expect(page.get_by_role("alert")).to_be_hidden(timeout=PATIENCE)
        stays(mark, place)
