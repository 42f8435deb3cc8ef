"""Hold messages cost the schedd no more than the counts alone."""

import pytest

from htcondor_exporter import clock
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.sources.holds import HoldsQuestion
from tests.runtime.test_plan_overview import following
from tests.state.watching import Watch


@pytest.mark.parametrize(
    ("recent", "held_now", "is_read"), [(0, 900, False), (40, 959, False), (40, 960, True), (100, 500, True)]
)
def test_they_are_read_only_in_a_surge_and_then_a_poll_is_left_out(monkeypatch, recent, held_now, is_read):
    asked = []
    monkeypatch.setattr(
        HoldsQuestion, "jobs", lambda self, constraint, attributes, limit: asked.extend(attributes) or []
    )
    monkeypatch.setattr(clock, "now", lambda: 1000.0)
    watch = Watch()
    watch.poll(schedds=["ap"], schedd={"ap": Queue()}, holds={"ap": Holds({"other": 900}, recent)})
    counted = following(watch, "schedd", "ap", Queue(load=Load({"held": held_now})))["holds"].ask()
    assert ("HoldReason" in asked, counted.good_until) == (is_read, 1090 if is_read else 1000)
