"""Chromium for the tests of the status pages. With SCREENSHOTS=FOLDER, `look` leaves pictures there."""

import contextlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from tests.web.serving import Served

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SIZES = {"phone": {"width": 390, "height": 720}, "desktop": {"width": 1280, "height": 900}}
PATIENCE = 90_000

# A test file's `pytestmark`. Each of its tests takes `screen`, and runs once for each size and colour scheme.
IN_CHROMIUM = [
    pytest.mark.nightly,
    pytest.mark.skipif(not CHROMIUM, reason="THE STATUS PAGE IS NOT TESTED: install chromium"),
    pytest.mark.parametrize("screen", [f"{size}-{scheme}" for size in SIZES for scheme in ("light", "dark")]),
    pytest.mark.usefixtures("sandbox"),
]


@contextlib.contextmanager
def browsing(screen, url):
    """Fails if a page asks for anything outside `url`, or the browser has a complaint."""
    size, scheme = screen.split("-")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, timeout=PATIENCE)
        page = browser.new_page(viewport=SIZES[size], color_scheme=scheme)
        page.screen = screen
        page.set_default_timeout(PATIENCE)
        wrong = []
        page.on("request", lambda request: request.url.startswith((url, "data:")) or wrong.append(request.url))
        page.on("console", lambda message: "Failed to load" in message.text or wrong.append(message.text))
        page.on("pageerror", wrong.append)
        page.goto(url)
        yield page
        assert not wrong


def look(page, name):
    """The page's text, once it is seen to be whole."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{page.screen}.png"), full_page=True)
    cut_off = "[...document.querySelectorAll('html, pre, table')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
    assert not page.evaluate(cut_off), name
    return page.inner_text("main")


def banner_says(page, words):
    expect(page.get_by_role("alert")).to_contain_text(words, timeout=PATIENCE)
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def serving(snapshot):
    """A server of that snapshot. It ends with the sandbox."""
    served = Served()
    served.server.snapshot = snapshot
    served.run(served.server.start())
    return served


def listed(page):
    return [name.partition(".")[0] for name in page.locator("tbody td:first-child").all_inner_texts()]


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Find").click()
    return listed(page)


def follow(page, link):
    with page.expect_navigation():
        link.first.click()


def behind_a_prefix(exporter):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                reply = requests.get(exporter.url + self.path.removeprefix("/condor"), allow_redirects=False)
            except requests.ConnectionError:
                return self.send_error(502)
            self.send_response(reply.status_code if self.path.startswith("/condor/") else 404)
            for name in ("Content-Type", "Content-Security-Policy", "Location"):
                self.send_header(name, reply.headers.get(name, ""))
            self.end_headers()
            return self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/condor/"
