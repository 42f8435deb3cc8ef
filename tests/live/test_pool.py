"""The harness itself."""

import os

import psutil
import pytest

from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.process import Process
from tests.live.services import Alertmanager, Metrics, Prometheus, Webhook
from tests.live.waiting import eventually


def test_a_job_runs(pool):
    pool.start()
    schedd, startd = pool.add_schedd(), pool.add_startd()
    schedd.submit()
    assert eventually(schedd.running_jobs)[0]["RemoteHost"].endswith(f"@{startd.machine}")


def test_a_sandbox_holds_only_loopback_and_the_test(sandbox):
    assert [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]
    assert os.getppid() == 1


def test_nothing_starts_outside_a_sandbox(tmp_path):
    with pytest.raises(RuntimeError, match="refusing"):
        Pool(NEW)
    with pytest.raises(RuntimeError, match="refusing"):
        Process(tmp_path, ["true"]).start()


def test_an_alert_reaches_the_webhook(sandbox, release, tmp_path):
    rules = tmp_path / "rules.yml"
    rules.write_text("groups: [{name: test, rules: [{alert: Scraped, expr: up == 1}]}]")
    webhook = Webhook()
    alertmanager = Alertmanager(release, webhook).start()
    prometheus = Prometheus(release, [alertmanager], rules=[rules], alertmanager=alertmanager).start()
    eventually(lambda: webhook.alerts(alertname="Scraped", instance=alertmanager.host))
    eventually(lambda: [value for _, value in prometheus.query("up")] == [1])
    eventually(lambda: Metrics(alertmanager.get("/metrics").text).value("alertmanager_alerts", state="active") == 1)
