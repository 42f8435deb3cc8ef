"""Prometheus's own lint, on what the demo serves and on every metric that is declared."""

import subprocess

import pytest

from htcondor_exporter import signals
from htcondor_exporter.model.metrics import Metric, declared_in
from htcondor_exporter.render import limit, own_metrics
from htcondor_exporter.render.exposition import expose
from tests.render.test_demo import GOLDEN


@pytest.fixture
def lint(release):
    def run(text):
        command = [release.program("promtool"), "check", "metrics"]
        result = subprocess.run(command, input=text, capture_output=True, timeout=120)
        return result.returncode, (result.stdout + result.stderr).decode()

    return run


def test_the_golden_file(lint):
    assert lint(GOLDEN.read_bytes()) == (0, "")


def test_every_declared_metric(lint):
    metrics = [metric for module in (*signals.SIGNALS, limit, own_metrics) for metric in declared_in(module, Metric)]
    samples = [metric(1, *['"odd"\\\n'] * len(metric.labels)) for metric in metrics]

    assert lint(expose(samples).text) == (0, "")
    assert lint(expose([Metric("wait_minutes", "Not a base unit.")(1)]).text)[0] != 0
