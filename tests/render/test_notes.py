"""A note shows in `check`, the JSON and the pages, and changes neither the verdict nor the alerts."""

import json

import pytest

from htcondor_exporter import signals
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.render.report import report_on
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.signals.shared.alert import on
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.web.machine import machine_page
from tests.state.watching import Watch, startd

ODD = Topic(name="odd", when="", runbook="HTCondorBlackHole")


@pytest.fixture(autouse=True)
def every_machine_is_odd(monkeypatch):
    def find(pool, config):
        for name in pool.machines:
            yield ODD(Wording(f"{name} is <odd>", ["Look at it."], ["so it seems"]), **on(pool, name))

    monkeypatch.setattr(signals.machines.dwell, "find", find)


def watching(machines, **settings):
    watch = Watch(**settings)
    watch.wait(2, *(startd(f"ep{number}") for number in range(machines)))
    return watch


def test_it_is_shown_everywhere_and_alerts_nowhere():
    watch = watching(1)
    snapshot = render(watch.memory, watch.config, OwnHealth(polls=1))
    report = json.loads(snapshot.report_json.plain)
    assert (report["verdict"], report["findings"]) == ("ok", [])
    assert report["notes"] == [
        {
            "topic": "odd",
            "summary": "ep0 is <odd>",
            "evidence": ["so it seems"],
            "next_steps": ["Look at it."],
            "runbook": "HTCondorBlackHole",
            "machine": "ep0",
            "machine_group": "default",
        }
    ]
    assert b"\nhtcondor_finding{" not in snapshot.text.plain
    for page in (snapshot.page.plain, machine_page(snapshot, "ep0")):
        assert b"ep0 is &lt;odd&gt;" in page and b"runbooks/HTCondorBlackHole" in page
    assert "\n  ep0 is <odd>\n    - so it seems\n    > Look at it.\n" in Screen().render(
        report_on(watch.pool, watch.config)
    )


def test_many_alike_are_counted_unless_all_are_asked_for():
    watch = watching(5)
    report = report_on(watch.pool, watch.config)
    assert "There are 4 more like it" in Screen().render(report)
    assert (Screen().render(report).count("is <odd>"), Screen(folding=False).render(report).count("is <odd>")) == (1, 5)


def test_a_machine_in_maintenance_has_none():
    assert [note.machine for note in watching(2, maintenance=(Pattern("ep0"),)).notes] == ["ep1"]
