"""One incident stays one notification, also while its finding is only kept as last seen."""

import pytest

from tests.findings.test_tracking import BLIND, alerts, restart
from tests.state.watching import Watch, startd, with_slot

POOL = [startd(f"node{number:02}") for number in range(60)]
THE_PAGE = {("SlotsMissing", "")}


@pytest.mark.parametrize("exporter_restarts", [False, True])
def test_a_collectors_restart_in_mid_incident_sends_nothing(exporter_restarts):
    watch, left = Watch(), POOL[14:]
    watch.wait(2, *POOL)
    watch.wait(15, *left)
    assert alerts(watch) == THE_PAGE

    watch.poll(**BLIND)
    watch.started["cm"] = watch.now
    if exporter_restarts:
        restart(watch)
    for minute in range(1, 30):
        watch.poll(*left[: 10 * minute])
        assert alerts(watch) == THE_PAGE, minute


def test_a_folded_finding_does_not_begin_to_alert_out_of_sight():
    """The finding that folds it still waits, and so is dropped."""
    watch = Watch()
    broken = [with_slot(ad, refusal="broken") for ad in POOL[:20]]
    watch.wait(5, *broken, *POOL[20:])
    assert not alerts(watch) and len(alerts(watch, "finding_folded")) >= 20
    watch.wait(4, **BLIND)
    assert not alerts(watch)
