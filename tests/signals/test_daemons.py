import pytest

from tests.signals.overview import Overview, every_finding
from tests.state.watching import startd


def test_every_alert_can_be_found():
    assert {finding.alert.removeprefix("HTCondor") for finding in every_finding()} == {
        *("NegotiatorMissing", "NegotiationStalled", "DaemonSaturated", "DaemonRestarting"),
        *("ScheddAtLimit", "HeldJobsSurge", "MachinesRefusingWork", "MachineBroken", "ClockSkew"),
    }


@pytest.mark.parametrize(
    ("offset", "skew", "subjects"), [(120, -120, []), (0, -121, ["a"]), (3600, -3600, ["cm"]), (-121, 0, ["cm"])]
)
def test_a_wrong_collectors_clock_accuses_no_machine(offset, skew, subjects):
    watch = Overview()
    watch.poll(startd("a", skew=skew), offset=offset)
    assert [each.machine or each.collector for each in watch.found("ClockSkew")] == subjects
