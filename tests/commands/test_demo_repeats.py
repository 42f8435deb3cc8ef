"""The demo prints the same figures whenever it is run, so that the manual can quote it."""

import pytest

from htcondor_exporter import clock, signals
from htcondor_exporter.render.history.summary import summarize
from htcondor_exporter.render.report import report_on
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.store.history import History

WEEK = 7 * 86400


def figures(start, seconds_to_catch_up, monkeypatch):
    monkeypatch.setattr(clock, "step", lambda: 0.0)
    monkeypatch.setattr(clock, "now", lambda: start)
    demo = DemoPoller(signals.Config())
    demo.keep_history()
    monkeypatch.setattr(clock, "now", lambda: start + seconds_to_catch_up)
    memory = demo.play_until_now()
    summary = summarize(History(demo.recorder.path), start - WEEK, start)
    demo.close()
    findings = [finding.summary for finding in report_on(memory.pool, demo.config, tracked=memory.tracked).findings]
    return (findings, len(summary.outages), summary.restarts), summary.modes.cpu_hours


@pytest.mark.usefixtures("in_berlin")
def test_neither_the_clock_nor_a_slow_host_moves_the_demo(monkeypatch):
    counts, hours = figures(1_800_000_000.2, 1, monkeypatch)
    # Just after the clocks go forward, on a Sunday.
    other_counts, other_hours = figures(1_806_196_000.9, 40, monkeypatch)
    assert counts == other_counts and all(counts)
    assert hours == pytest.approx(other_hours, rel=1e-3)
