"""An exception in one part of the exporter costs only that part."""

import functools

import msgspec
import pytest

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.demo import Demo
from htcondor_exporter.findings import judge
from htcondor_exporter.model.metrics import Metric, declared_in
from htcondor_exporter.model.wording import Facts
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.runtime import snapshots
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.state.advance import Memory
from tests.state.watching import START, Watch, startd, with_slot

STUCK = with_slot(startd("stuck"), state="Matched", since=-999)


def fail(*_, **__):
    raise ZeroDivisionError


@functools.cache
def sick_pool():
    """The demo's config and memory, and its next answers."""
    demo, memory = Demo(START, Config()), Memory()
    for now in (*demo.past(), START):
        memory = judge(memory, demo.answers(now, memory.pool.to_probe), demo.config, now)
    return demo.config, memory, demo.answers(START + 1)


def next_poll():
    config, memory, answers = sick_pool()
    bugs = []
    memory = judge(memory, answers, config, START + 1, bugs=bugs)
    report = report_on(memory.pool, config, tracked=memory.tracked, bugs=bugs)
    samples = served_samples(memory.pool, report, config, memory.tracked, bugs)
    own = measure_own(OwnHealth(), config, memory.pool, bugs)
    return report, samples, {sample.labels[0] for sample in own if sample.metric.name == "exporter_part_failing"}


sound_poll = functools.cache(next_poll)


def alerting(report):
    return {(found.alert, found.machine, found.slot, found.schedd) for found in report.findings if found.alerts}


def functions_of(signal):
    """Empty for a signal that only remembers. The next test makes its memory fail."""
    return {"measure", "find", "review"} & vars(signal).keys()


@pytest.mark.parametrize(
    "signal", [*filter(functions_of, signals.SIGNALS)], ids=lambda signal: signal.__name__.rpartition(".")[2]
)
def test_a_failing_signal_changes_no_other_signals_metrics_and_no_alert(signal, monkeypatch):
    sound_report, sound_samples, _ = sound_poll()
    for function in functions_of(signal):
        monkeypatch.setattr(signal, function, fail)
    report, samples, failing = next_poll()

    name, alerts = signal.__name__.rpartition(".")[2], {alert.name for alert in declared_in(signal, Alert)}
    assert failing and failing <= {f"signal_{name}", f"metrics_{name}"}
    assert alerting(report) == alerting(sound_report)
    assert all(found.as_last_seen for found in report.findings if found.alert in alerts)
    assert {labels[0] for metric, labels, value in samples if metric.name == "judging" and value}.isdisjoint(alerts)
    assert any(gap.could_hide_faults and "bug" in gap.text for gap in report.gaps) == bool(alerts)

    def of_the_others(served):
        metrics = set(signals.METRICS) - set(declared_in(signal, Metric))
        return {sample for sample in served if sample.metric in metrics}

    assert of_the_others(samples) == of_the_others(sound_samples)


@pytest.mark.parametrize("memory", signals.MEMORIES, ids=lambda memory: memory.name)
def test_a_failing_memory_keeps_its_last_value_and_every_alert(memory, monkeypatch):
    sound_report, _, _ = sound_poll()
    monkeypatch.setitem(vars(memory), "step", fail)
    report, _, failing = next_poll()
    assert failing == {f"memory_{memory.name}"}
    assert alerting(report) == alerting(sound_report)


def test_each_alert_belongs_to_one_signal():
    """A signal that imported another's alert would hold that one too, when it fails."""
    declared = [alert.name for signal in signals.SIGNALS for alert in declared_in(signal, Alert)]
    assert sorted(declared) == sorted(signals.ALERT_NAMED)


def poll_with_bugs(watch):
    bugs = []
    watch.memory = judge(watch.memory, [], watch.config, watch.now, bugs=bugs)
    return snapshots.render(watch.memory, watch.config, OwnHealth(polls=1), bugs=bugs)


def test_a_healthy_pool_is_unknown_while_a_signal_fails_but_not_while_its_metrics_do(monkeypatch):
    watch = Watch()
    watch.wait(2, startd("ep"))
    monkeypatch.setattr(signals.machines.dwell, "measure", fail)
    assert poll_with_bugs(watch).verdict[0] == "ok"
    monkeypatch.setattr(signals.machines.dwell, "find", fail)
    assert poll_with_bugs(watch).verdict == ("unknown", "the exporter cannot run its signal dwell, because of a bug")


@pytest.mark.parametrize(
    ("function", "part", "lost"),
    [
        ("runtime.snapshots.status_page", "overview_page", {"page"}),
        ("runtime.snapshots.rows_of", "machine_list", {"machines"}),
        ("runtime.snapshots.queues_of", "job_list", {"jobs"}),
        ("render.report._waiting", "waiting_list", set()),
        ("findings.gaps._of_machines", "verdict", set()),
    ],
)
def test_the_metrics_go_on_whatever_else_cannot_be_rendered(function, part, lost, monkeypatch):
    watch = Watch()
    watch.wait(2, STUCK)
    monkeypatch.setattr(f"htcondor_exporter.{function}", fail)
    snapshot = poll_with_bugs(watch)
    assert {field for field in ("page", "machines", "jobs", "report") if getattr(snapshot, field) is None} == lost
    assert f'htcondor_exporter_part_failing{{part="{part}"'.encode() in snapshot.text.plain
    assert b'htcondor_finding{alert="HTCondorSlotStuckMatched"' in snapshot.text.plain
    assert snapshot.verdict[0] == ("unknown" if part == "verdict" else "warning")


def test_a_finding_that_cannot_be_worded_still_alerts():
    watch = Watch()
    watch.wait(2, STUCK)
    wordless = tuple(msgspec.structs.replace(found, facts=Facts()) for found in watch.memory.tracked.findings)
    memory = msgspec.structs.replace(
        watch.memory, tracked=msgspec.structs.replace(watch.memory.tracked, findings=wordless)
    )
    text = snapshots.render(memory, watch.config, OwnHealth(polls=1), bugs=[]).text.plain
    assert b'htcondor_finding{alert="HTCondorSlotStuckMatched"' in text and b'part="wording"' in text


def test_a_sample_that_cannot_be_written_costs_only_its_metric(monkeypatch):
    watch = Watch()
    watch.wait(2, STUCK)
    monkeypatch.setattr(signals.machines.dwell, "measure", lambda pool, config: [Metric("odd", "", ("a", "b"))(1, "a")])
    text = poll_with_bugs(watch).text.plain
    assert b"htcondor_odd" not in text and b"\nhtcondor_up 1" in text and b'part="exposition"' in text
