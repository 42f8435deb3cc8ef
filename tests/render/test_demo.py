import difflib
import itertools
import os
from pathlib import Path

import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Poll
from htcondor_exporter.durations import Duration
from htcondor_exporter.render.exposition import expose
from tests.render.demo import watch_demo

GOLDEN = Path(__file__).with_name("demo.prom")
INCIDENTS = {
    ("SlotsMissing", None),
    ("MachineMissing", "lab020"),
    ("MachineSlotsMissing", "lab007"),
    ("UpdatesLost", "win15"),
    ("SlotStuckMatched", "node042"),
    ("StartdHung", "node042"),
    ("DuplicateClaims", "node023"),
    ("GhostJobs", "node023"),
    ("MachineActivationFailures", "big02"),
    ("ActivationFailures", None),
    ("BlackHole", "node058"),
    ("MachineBroken", "gpu10"),
    ("MachineStalled", "node052"),
    ("MachineResourcesMissing", "gpu04"),
    ("MachineUnusable", "node066"),
    ("MachinesRefusingWork", None),
    ("ClaimStranded", "node035"),
}


def test_the_exposition_is_the_golden_file():
    ((_, samples),) = watch_demo()
    text = expose(samples).text.decode()
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(text)

    changes = difflib.unified_diff(GOLDEN.read_text().splitlines(), text.splitlines(), n=0, lineterm="")

    shown = "\n".join(itertools.islice(changes, 40))
    assert not shown, f"if this is meant, run UPDATE_GOLDEN=1 pytest tests/render/test_demo.py\n{shown}"


@pytest.mark.parametrize(("interval", "polls"), [(1, 4), (60, 12), (600, 13)])
def test_every_incident_is_under_way_at_the_first_poll_and_stays(interval, polls):
    config = Config(poll=Poll(Duration(interval)))
    ages = set()
    for findings, samples in watch_demo(range(0, interval * polls, interval), config):
        found = {(f.alert.removeprefix("HTCondor"), f.machine and f.machine.partition(".")[0]) for f in findings}
        assert found >= INCIDENTS
        assert any(alert == "MachineAdStale" and machine.startswith("win") for alert, machine in found)
        assert len({finding.cause for finding in findings if finding.alert == "HTCondorMachineMissing"}) >= 5
        ages.add(sum(value for metric, _, value in samples if metric.name == "machine_ad_age_seconds"))
    assert len(ages) == polls


def test_the_healthy_demo_has_no_finding():
    assert [findings for findings, _ in watch_demo(range(0, 3600, 1200), healthy=True)] == [[]] * 3
