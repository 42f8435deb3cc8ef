"""/history and a machine's week in Chromium. With SCREENSHOTS=FOLDER they leave pictures there."""

import re

import pytest
import requests
from playwright.sync_api import expect

from tests.live.browser import IN_CHROMIUM, PATIENCE, behind_a_prefix, browsing, follow, look, serving
from tests.live.services import Exporter
from tests.web.histories import DAY, HOUR, MONDAY, a_bad_weekend, outage, recorded, showing

pytestmark = IN_CHROMIUM


def colour(locator):
    return locator.first.evaluate("element => getComputedStyle(element).backgroundColor")


def rows(page, name):
    return [" ".join(row.split()) for row in page.locator(f"#list-{name} tbody tr").all_inner_texts()]


def choose(page, **fields):
    if not page.get_by_label("Since").is_visible():
        page.get_by_text("Another range").click()
    for name, text in fields.items():
        page.get_by_role("textbox", name=name).fill(text)
    follow(page, page.get_by_role("button", name="Show"))


def test_after_a_bad_weekend(screen, tmp_path):
    def standings(now):
        return {"node20.test": None if now < MONDAY - 3.5 * DAY else "offline" if now > MONDAY - DAY else "expected"}

    served = serving(recorded(tmp_path, a_bad_weekend(), standings=standings))
    url = served.server.url
    with browsing(screen, url) as page:
        for job in (the_weekend, the_pictures, other_ranges, a_machine_that_is_gone):
            page.goto(f"{url}history")
            job(page)

        page.goto(f"{url}history")
        page.get_by_text("CPU-hours by day, as a table").click()
        (tmp_path / "later").mkdir()
        served.server.snapshot = recorded(tmp_path / "later", [outage("late.test", MONDAY - HOUR, None)], days=1)
        expect(page.locator("#summary")).to_contain_text("late.test", timeout=PATIENCE)
        expect(page.locator("#cpu-table table")).to_be_visible()


def the_weekend(page):
    look(page, "weekend")
    expect(page.get_by_text("8 machines, out for 9h, from Sat 7 Mar")).to_be_in_viewport(ratio=1)
    rack, lasting, *_ = rows(page, "incidents")
    assert re.match(r"8 machines: node\[01-08\].test host_unreachable .* 9h .* 4,608 CPU-hours", rack)
    assert "1d 6h so far" in lasting
    follow(page, page.get_by_role("link", name="8 machines"))
    look(page, "incident")
    assert sorted(row[:6] for row in rows(page, "outages")) == [f"node0{number}" for number in range(1, 9)]


def the_pictures(page):
    """What is drawn agrees with its key, its axis and its table."""
    key = page.locator("#cpu-hours .key i[class*=mode-]").all()
    assert len({colour(swatch) for swatch in key}) == len(key) == 4
    sunday = page.locator("#cpu-hours a[title^=Sun]")
    assert colour(sunday.locator("i").last) == colour(page.locator("#cpu-hours .key li", has_text="lost").locator("i"))
    page.get_by_text("CPU-hours by day, as a table").click()
    look(page, "table")
    whole, *_, lost = page.locator("#cpu-table tr", has_text="Sun 8 Mar").locator("td + td").all_inner_texts()
    heights = [part.bounding_box()["height"] for part in sunday.locator("i").all()]
    share = float(lost.replace(",", "")) / float(whole.replace(",", ""))
    assert heights[-1] / sum(heights) == pytest.approx(share, abs=0.01)

    rack = page.locator("#timeline p", has_text="8 machines").locator("+ .track i").bounding_box()
    saturday, sunday = (
        page.locator("#timeline .ticks span", has_text=day).bounding_box()["x"] for day in ("Sat", "Sun")
    )
    hour = (sunday - saturday) / 24
    assert (rack["x"], rack["width"]) == pytest.approx((saturday + 22 * hour, 9 * hour), abs=2)


def other_ranges(page):
    follow(page, page.locator("#cpu-hours a[title^=Sun]"))
    assert "One bar for each hour" in look(page, "sunday")
    assert re.search(" 9h .* 3,59. CPU-hours", rows(page, "incidents")[0])  # its true length, and Sunday's cost
    follow(page, page.get_by_role("link", name="Year"))
    assert "too long for a bar a day" in look(page, "year")
    choose(page, since="last week")
    look(page, "bad-range")
    expect(page.locator("#problem")).to_contain_text("is not a time; write it like 2026-03-01")
    expect(page.get_by_label("Since")).to_have_value("last week")
    choose(page, since="2026-03-05", until="2026-03-06")
    assert [row.split()[0] for row in rows(page, "incidents")] == ["node15.test"] * 2


def a_machine_that_is_gone(page):
    """No poll has it, and the history does. It came in the middle of the week, and was offline on the last day."""
    page.goto(page.url.replace("history", "machines/node20"))
    look(page, "forgotten")
    bar, green = (page.locator(part).bounding_box() for part in (".week", ".week .in-expected"))
    assert (green["x"] - bar["x"]) / bar["width"] == pytest.approx(3.5 / 7, abs=0.01)
    assert green["width"] / bar["width"] == pytest.approx(2.5 / 7, abs=0.01)
    assert "Offline" in page.inner_text("#timeline")
    follow(page, page.get_by_role("link", name="Its last 90 days"))
    assert "History of node20.test" in look(page, "machine")


def test_a_quiet_week_and_an_empty_history(screen, tmp_path):
    served = serving(recorded(tmp_path))
    with browsing(screen, served.server.url) as page:
        page.goto(f"{served.server.url}history")
        assert "No outage" in look(page, "quiet") and rows(page, "availability")[0].startswith("cluster 100.00%")
        served.server.snapshot = showing(tmp_path / "none")
        page.reload()
        text = look(page, "empty")
        assert "nothing is known" in text and "No outage" not in text


def test_the_demo_behind_a_proxys_prefix(screen):
    exporter = Exporter(None, "--demo", interval="1h").start()
    exporter.shows("htcondor_polls_total", 1)
    with browsing(screen, behind_a_prefix(exporter)) as page:
        more = int(re.search(r"And (\d+) more incidents", page.inner_text("main"))[1])
        incidents = page.locator("#last-day > li").count() + more
        assert all(requests.get(link).ok for link in links(page, "#last-day a"))
        follow(page, page.get_by_role("link", name="All of the last day"))
        text = look(page, "demo")
        cut = sum(int(number) for number in re.findall(r"And (\d+) more", text.partition("The largest losses")[0]))
        assert "simulated" in text and len(rows(page, "incidents")) + len(rows(page, "findings")) + cut == incidents
        assert [link for link in links(page, "main a[href]") if not requests.get(link).ok] == []
    assert len(exporter.parts("pages")) == 1


def links(page, selector):
    return set(page.eval_on_selector_all(selector, "links => links.map(link => link.href)"))
