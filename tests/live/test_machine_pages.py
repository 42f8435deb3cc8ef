"""The search, the machines' pages and the runbooks in Chromium."""

import os
import re
import subprocess

import requests
from playwright.sync_api import expect

from tests.live.browser import IN_CHROMIUM, browsing, follow, listed, look, search, serving
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import PATIENCE
from tests.web.machine_pools import BLIND, HEALTHY, SICK, snapshot_at, stop_the_clock_at, written

pytestmark = IN_CHROMIUM


def test_the_search_finds_what_the_list_prints(screen):
    url = serving(snapshot_at(SICK)).server.url
    with browsing(screen, url) as page:
        follow(page, page.get_by_role("link", name="Machines", exact=True))
        look(page, "list")
        row = page.locator("tbody tr", has_text="node002").locator("td").all_inner_texts()
        assert search(page, " ".join([row[1], row[2], row[4]])) == ["node002"]
        assert "host unreachable is read as a cause" in look(page, "read")
        assert search(page, "black hole") == ["node016"]
        assert len(search(page, "Rack A")) == 8
        assert search(page, "node[20-30] nonsense") == [f"node0{number}" for number in range(20, 25)]
        assert re.search(r"(?s)none is named node\[25-30\].*nonsense matches no machine", look(page, "unmatched"))
        assert search(page, "23") == ["node023"]
        follow(page, page.get_by_role("link", name="release:23"))
        assert len(listed(page)) == 24
        search(page, "submit1 1234.5")
        assert "htcondor-exporter why 1234.5 --schedd submit1.test" in look(page, "job")
        assert page.goto(f"{url}machines/?status=gone").status == 400
        assert "status cannot be gone" in look(page, "bad-filter").lower()
        expect(page.get_by_role("navigation")).to_be_visible()


def test_a_blind_exporter_does_not_say_that_none_is_missing(screen):
    served = serving(snapshot_at(HEALTHY))
    with browsing(screen, url := served.server.url) as page:
        page.goto(f"{url}machines/?status=missing")
        assert "No machine matches" in look(page, "none-missing")
        served.server.snapshot = snapshot_at(BLIND)
        page.reload()
        expect(page.locator("#unseen")).to_be_in_viewport()
        assert "No machine matches" not in look(page, "blind-missing")
        assert sorted(listed(page)) == ["node002", "node003"]
        assert requests.get(f"{url}api/machines?status=missing").status_code == 503
        follow(page, page.locator("tbody a"))
        assert f"Out of sight since {written(SICK)}" in look(page, "blind-machine")


def test_each_name_gets_a_page_that_says_since_when_or_why_not(screen, tmp_path, monkeypatch):
    stop_the_clock_at(SICK, monkeypatch)
    url = serving(snapshot_at(SICK, tmp_path, forgetting=["node003.test"])).server.url
    stories = {
        "node001": f"At least since {written(-6)}",
        "node003": "Somebody ran roster forget",
        "node004": f"Since {written(10)}",
        "node005": f"Since {written(20)}",
        "ndoe007": "No machine is named ndoe007",
    }
    with browsing(screen, url) as page:
        for name, words in stories.items():
            page.goto(f"{url}machines/{name}")
            expect(page.locator(".verdict").get_by_text(words)).to_be_in_viewport()
            assert ("shut down cleanly" in look(page, name)) == (name == "node003")
        follow(page, page.locator("#near a"))
        assert page.inner_text("h1") == "node007.test"


def test_a_runbook_is_opened_for_its_machine(screen):
    url = serving(snapshot_at(SICK)).server.url
    with browsing(screen, url) as page:
        page.goto(f"{url}machines/node002")
        look(page, "node002")
        follow(page, page.get_by_role("link", name="Runbook", exact=True))
        expect(page.locator("#host_unreachable")).to_be_in_viewport()
        expect(page.locator("#filled")).to_be_in_viewport()
        assert "condor_status node002.test" in look(page, "runbook")
        follow(page, page.get_by_role("link", name="HTCondorStartdHung"))
        commands = " ".join(page.locator("pre.command").all_inner_texts())
        assert "node002.test" in commands and not re.search(r"\bMACHINE\b", commands)
        follow(page, page.get_by_role("link", name="Runbooks"))
        assert re.search(r"HTCondorBlackHole\n.* machine .* job.*\.\n", look(page, "runbooks"))


def test_the_demos_commands_work_as_pasted(screen, tmp_path):
    exporter = Exporter(None, "--demo", interval="1h").start()
    environment = {"PATH": f"{EXPORTER.parent}{os.pathsep}{os.defpath}", "HOME": str(tmp_path)}
    exporter.after_polls(0)
    with browsing(screen, exporter.url) as page:
        page.goto(f"{exporter.url}/machines/node058")
        look(page, "demo-node058")
        commands = page.locator("pre.command", has_text="htcondor-exporter").all_inner_texts()
    assert len(commands) >= 2
    for command in commands:
        done = subprocess.run(
            ["bash", "-c", command], env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE
        )
        assert (done.returncode, "node058" in done.stdout) == (0, True), (command, done.stderr)
