"""The demo's status page in Chromium. With SCREENSHOTS=FOLDER it leaves pictures there."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.live.services import Exporter

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCREENS = {"phone": (360, 740, "light"), "phone-dark": (360, 740, "dark"), "desktop": (1280, 900, "light")}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="THE STATUS PAGE IS NOT TESTED: install chromium")


def test_the_page_is_whole_readable_and_searchable(sandbox):
    exporter = Exporter(None, "--demo", interval="60s").start()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, timeout=120_000).new_page()
        page.set_default_timeout(120_000)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))

        def look(name):
            for screen, (width, height, scheme) in SCREENS.items():
                page.set_viewport_size({"width": width, "height": height})
                page.emulate_media(color_scheme=scheme)
                assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} overflows a {screen}"
                if folder := os.environ.get("SCREENSHOTS"):
                    page.screenshot(path=Path(folder, f"{name}-{screen}.png"), full_page=True)
            return page.inner_text("main")

        page.goto(exporter.url)
        text = look("status")
        assert all(part in text for part in ("is simulated", "CRITICAL", "lab[060-077].demo.invalid", "cm1.demo"))
        for link in set(page.eval_on_selector_all("a", "links => links.map(link => link.href)")):
            assert exporter.get(link.removeprefix(exporter.url)).ok, link

        page.get_by_role("searchbox").fill("node[041-042]")
        page.get_by_role("button", name="Find").click()
        page.wait_for_url("**/?q=*")
        text = look("search")
        assert page.locator("h3").all_inner_texts() == ["node042.demo.invalid", "node041.demo.invalid"]
        assert all(part in text for part in ("is simulated", "Restart the startd", "no findings"))

        page.get_by_role("link", name="HTCondorStartdHung").click()
        page.wait_for_url("**/runbooks/*")
        assert look("runbook").startswith("HTCondorStartdHung")
    assert [url for url in requests if not url.startswith((exporter.url, "data:"))] + complaints == []
