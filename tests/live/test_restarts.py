"""Prometheus, Alertmanager and the exporter restart in the middle of incidents, and nobody hears of it."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import requests

from htcondor_exporter.rules import Site, rule_file
from tests.live.drill import Inbox
from tests.live.install import NEW, RELEASES
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import Alertmanager, Exporter, Prometheus
from tests.live.waiting import eventually
from tests.rules.promtool import PACK

pytestmark = pytest.mark.nightly

PAGES = {"lost": "HTCondorSlotsMissing", "blind": "HTCondorCollectorUnreachable", "gone": "HTCondorExporterDown"}
NOBODY_LISTENS = "127.0.0.1:19999"
QUICK = {"thresholds": {"collector_warmup": "2s", "missing_grace": "10s"}, "alerts": {"speed_up": 10}}


def monitoring(release, interval, exporters):
    """Prometheus sends and resends as it does by default. Only the dead target's wait is shortened, to a minute."""
    inbox = Inbox(group_wait=10, group_interval=60)
    alertmanager = Alertmanager(release, config=inbox.config).start()
    quick = new_folder("rules") / "quick.yml"
    quick.write_text(rule_file(Site(selector='job="gone"', speed_up=5)))
    jobs = {
        "htcondor": [{"targets": [exporter.host], "labels": {"pool": pool}} for pool, exporter in exporters.items()],
        "gone": [{"targets": [NOBODY_LISTENS], "labels": {"pool": "gone"}}],
    }
    config = {"scrape_configs": [{"job_name": job, "static_configs": targets} for job, targets in jobs.items()]}
    prometheus = Prometheus(release, rules=[PACK, quick], alertmanager=alertmanager, interval=interval, config=config)
    prometheus.command = [word for word in prometheus.command if "resend-delay" not in word]
    name = f"{release.name} at {interval}"
    return SimpleNamespace(name=name, inbox=inbox, alertmanager=alertmanager, prometheus=prometheus.start())


def heard_since(stack, moment):
    """The pages that Prometheus has sent again since then. None of them can expire for minutes."""
    alerts = stack.alertmanager.get("/api/v2/alerts").json()
    fresh = [alert["labels"] for alert in alerts if datetime.fromisoformat(alert["updatedAt"]) > moment]
    return {labels.get("pool"): labels["alertname"] for labels in fresh}


@pytest.mark.soak
@pytest.mark.usefixtures("sandbox")
def test_nothing_resolves_and_nothing_is_sent_twice():
    pool = Pool(NEW).start(negotiator=False)
    inventory = new_folder("inventory") / "hosts.txt"
    inventory.write_text(f"{pool.add_startd().machine}\nlost[001-400].pool.test\n")
    exporters = {
        "lost": Exporter(pool, "--inventory", inventory, "--no-probe", config=QUICK, interval="5s").start(),
        "blind": Exporter(None, "--pool", NOBODY_LISTENS, config=QUICK, interval="5s").start(),
    }
    stacks = [monitoring(release, interval, exporters) for release in RELEASES for interval in ("15s", "1m")]

    def everywhere(check, what):
        for stack in stacks:
            eventually(lambda stack=stack: check(stack), f"{what} in {stack.name}", timeout=360, every=2)

    everywhere(lambda stack: len(stack.inbox.messages) >= len(PAGES), "the pages")
    lost = exporters["lost"]
    eventually(lambda: len(lost.metrics().select("htcondor_finding_folded", alert="HTCondorMachineMissing")) == 400)

    for exporter in exporters.values():
        exporter.stop()
    everywhere(lambda stack: stack.prometheus.query('max(up{job="htcondor"}) == 0'), "failed scrapes")
    for exporter in exporters.values():
        exporter.launch()

    for stack in stacks:
        stack.prometheus.stop()
    time.sleep(30)
    restarted = datetime.now(UTC)
    for stack in stacks:
        stack.prometheus.start()
    everywhere(lambda stack: heard_since(stack, restarted) == PAGES, "the alerts after Prometheus's restart")

    for stack in stacks:
        stack.alertmanager.restart()
    everywhere(lambda stack: heard_since(stack, restarted) == PAGES, "the alerts after Alertmanager's restart")

    for stack in stacks:  # this ticket is due after anything that the restarts may have caused
        last = [{"labels": {"alertname": "Last"}, "annotations": {"summary": "Last"}}]
        requests.post(f"{stack.alertmanager.url}/api/v2/alerts", json=last, timeout=60).raise_for_status()
    everywhere(lambda stack: "Last" in stack.inbox.messages[-1].title, "the last ticket")
    for stack in stacks:
        *pages, _ = stack.inbox.messages
        heads = sorted((page.receiver, *page.title.split()[:2]) for page in pages)
        assert heads == [("pager", "[CRITICAL]", f"{pool}:") for pool in sorted(PAGES)], (stack.name, pages)
