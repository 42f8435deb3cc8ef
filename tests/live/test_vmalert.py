"""The pack in VictoriaMetrics and its vmalert, at their defaults but for the intervals."""

import pytest
import requests
import yaml

from tests.live.install import VICTORIA
from tests.live.process import Process, new_folder
from tests.live.services import Exporter
from tests.live.waiting import PATIENCE, eventually
from tests.rules.promtool import PACK
from tests.rules.scenarios import DEMOS_PAGES

pytestmark = pytest.mark.nightly

STORE, RULER = "127.0.0.1:8428", "127.0.0.1:8880"


def start(program, host, *flags):
    Process(new_folder(program), [VICTORIA.program(program), f"-httpListenAddr={host}", *flags]).start()
    eventually(lambda: get(host, "/health"))


def get(host, path):
    try:
        return requests.get(f"http://{host}{path}", timeout=PATIENCE)
    except requests.ConnectionError:
        return None


@pytest.mark.skipif(not VICTORIA.installed, reason="LIVE TESTS CANNOT RUN: run `python -m tests.live.install --all`")
@pytest.mark.usefixtures("sandbox")
@pytest.mark.lengthy
def test_the_demos_alerts_fire():
    exporter = Exporter(None, "--demo", interval=None).start()
    job = {"job_name": "htcondor", "static_configs": [{"targets": [exporter.host], "labels": {"pool": "demo"}}]}
    scraping = new_folder("scraping") / "config.yml"
    scraping.write_text(yaml.safe_dump({"global": {"scrape_interval": "5s"}, "scrape_configs": [job]}))
    start("victoria-metrics", STORE, f"-promscrape.config={scraping}", f"-storageDataPath={new_folder('data')}")
    store = [f"-{use}.url=http://{STORE}" for use in ("datasource", "remoteWrite")]
    start("vmalert", RULER, f"-rule={PACK}", "-evaluationInterval=10s", "-notifier.blackhole", *store)

    def firing_as_found():
        found = [dict(sample.labels) for sample in exporter.metrics().select("htcondor_finding")]
        alerts = [
            alert for alert in get(RULER, "/api/v1/alerts").json()["data"]["alerts"] if alert["state"] == "firing"
        ]
        expected = [labels | {"alertname": labels["alert"], "pool": "demo"} for labels in found]
        firing = [alert["labels"] for alert in alerts]
        assert without(expected, "alert", "cause", "text") == without(firing, "alertgroup")
        return alerts

    alerts = eventually(firing_as_found, timeout=3 * PATIENCE, every=5)

    assert {alert["name"] for alert in alerts} >= DEMOS_PAGES
    for text in (alert["annotations"] for alert in alerts):
        assert text["description"].startswith(f"{text['headline']}\n")
        assert "{value}" not in text["headline"]
        assert text["runbook_url"].startswith(exporter.url)
    groups = get(RULER, "/api/v1/rules").json()["data"]["groups"]
    assert [rule["lastError"] for group in groups for rule in group["rules"] if rule["health"] != "ok"] == []


def without(label_sets, *names):
    return sorted(
        sorted((label, value) for label, value in labels.items() if value and label not in names)
        for labels in label_sets
    )
