import pytest

from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.daemons import DroppedQueries, Load, Transfers, Vitals
from tests.signals.overview import Overview, every_finding, negotiator
from tests.state.watching import DOWN, startd


def test_every_alert_can_be_found():
    assert {finding.alert.removeprefix("HTCondor") for finding in every_finding()} == {
        *("NegotiatorMissing", "NegotiationStalled", "DaemonSaturated", "DaemonRestarting"),
        *("ScheddAtLimit", "HeldJobsSurge", "MachinesRefusingWork", "ClockSkew"),
    }


def test_three_restarts_are_a_loop_until_they_leave_the_window():
    watch, seen = Overview(), []
    for started in (100, 101, 200, 100, 300, 400):  # a second's rounding, and an old ad again, are no restarts
        watch.poll_schedd(vitals=Vitals(started, 5))
        seen.append((watch.series("daemon_recent_restarts")["schedd ap"], len(watch.found("DaemonRestarting"))))
    assert seen[:3] + seen[-1:] == [(0, 0), (0, 0), (1, 0), (3, 1)]
    watch.poll_schedd(vitals=Vitals(400, 5), after=3600)
    assert watch.series("daemon_recent_restarts") == {"collector cm": 0, "schedd ap": 0}


@pytest.mark.parametrize(
    ("uptime", "duty_cycle", "found"), [(300, 0.95, 1), (300, 0.94, 0), (299, 1, 0), (300, None, 0)]
)
def test_a_saturated_schedd(uptime, duty_cycle, found):
    watch = Overview()
    watch.negotiators = [negotiator(vitals=Vitals(1, 9999, 1.0))]
    watch.poll_schedd(vitals=Vitals(1, uptime, duty_cycle))
    assert [each.schedd for each in watch.found("DaemonSaturated")] == ["ap"] * found


@pytest.mark.parametrize(("recent", "found"), [(9, 0), (10, 1)])
def test_a_collector_that_drops_queries(recent, found):
    watch = Overview()
    watch.dropped = DroppedQueries(500, recent)
    watch.poll()
    assert [each.collector for each in watch.found("DaemonSaturated")] == ["cm"] * found
    assert watch.series("collector_dropped_queries_total") == {"cm": 500}


@pytest.mark.parametrize(
    ("idle", "shadows", "most", "found"),
    [(1, 95, 100, 1), (1, 94, 100, 0), (0, 100, 100, 0), (1, 0, 0, 1), (1, 5, None, 0)],
)
def test_a_schedd_at_its_limit(idle, shadows, most, found):
    watch = Overview()
    watch.poll_schedd(load=Load({"idle": idle}, shadows, most))
    assert len(watch.found("ScheddAtLimit")) == found


@pytest.mark.parametrize(("recent", "found"), [(99, 0), (100, 1)])
def test_a_surge_is_of_new_holds(recent, found):
    watch = Overview()
    watch.poll_schedd(holds=Holds({"job_policy": 500_000}, recent))
    assert len(watch.found("HeldJobsSurge")) == found


def test_a_dead_schedds_figures_are_left_out():
    names = ("schedd_jobs", "schedd_transfers_limit", "schedd_held_jobs", "schedd_recent_held_jobs", "schedd_holds_up")
    watch = Overview()
    watch.poll_schedd(load=Load({"held": 1}, transfers=(Transfers("upload", 1, 0, 5, 0),)), holds=Holds({"other": 1}))
    assert all(map(watch.series, names))
    watch.wait(4, schedd={"ap": DOWN})
    assert not any(map(watch.series, names))
    assert watch.series("daemon_present")["schedd ap"] == 0


@pytest.mark.parametrize(
    ("offset", "skew", "subjects"), [(120, -120, []), (0, -121, ["a"]), (3600, -3600, ["cm"]), (-121, 0, ["cm"])]
)
def test_a_wrong_collectors_clock_accuses_no_machine(offset, skew, subjects):
    watch = Overview()
    watch.poll(startd("a", skew=skew), offset=offset)
    assert [each.machine or each.collector for each in watch.found("ClockSkew")] == subjects
