import pytest

from htcondor_exporter.config.overview import Overview as Families
from htcondor_exporter.model.daemons import DaemonStats, DroppedQueries
from tests.signals.overview import Overview, negotiator
from tests.state.watching import DOWN


def test_three_restarts_are_a_loop_until_they_leave_the_window():
    watch, seen = Overview(), []
    for started in (100, 102, 103, 100, 300, 400):  # two seconds of rounding, and an old ad again, are no restarts
        watch.poll_schedd(stats=DaemonStats(started, 5))
        seen.append((watch.series("daemon_recent_restarts")["schedd ap"], len(watch.found("DaemonRestarting"))))
    assert seen == [(0, 0), (0, 0), (1, 0), (1, 0), (2, 0), (3, 1)]
    [finding] = watch.findings
    assert (finding.daemon, finding.daemon_name, finding.schedd, finding.collector) == ("schedd", "ap", "ap", None)
    assert finding.summary == "The schedd ap has restarted 3 times in the last 1h"
    assert watch.series("daemon_start_timestamp_seconds")["schedd ap"] == 400
    watch.poll_schedd(stats=DaemonStats(400, 5), after=3599)
    assert watch.series("daemon_recent_restarts") == {"collector cm": 0, "schedd ap": 1}
    watch.poll_schedd(stats=DaemonStats(400, 5), after=1)
    assert watch.series("daemon_recent_restarts") == {"collector cm": 0, "schedd ap": 0}


@pytest.mark.parametrize(
    ("uptime", "duty_cycle", "found"), [(300, 0.95, 1), (300, 0.94, 0), (299, 1, 0), (300, None, 0)]
)
def test_a_saturated_schedd_but_never_a_negotiator(uptime, duty_cycle, found):
    watch = Overview()
    watch.negotiators = [negotiator(stats=DaemonStats(1, 9999, 1.0))]
    watch.poll_schedd(stats=DaemonStats(1, uptime, duty_cycle))
    assert [finding.summary for finding in watch.findings] == [
        "The schedd ap is saturated: it is busy 95% of the time"
    ] * found
    assert watch.series("daemon_duty_cycle_ratio").get("schedd ap") == (duty_cycle if uptime >= 300 else None)


@pytest.mark.parametrize(("recent", "found"), [(9, 0), (10, 1)])
def test_a_collector_that_drops_queries(recent, found):
    watch = Overview()
    watch.dropped = DroppedQueries(500, recent)
    watch.poll()
    assert [(finding.collector, finding.schedd, finding.figure, finding.evidence) for finding in watch.findings] == [
        ("cm", None, 10, ("queries that it has lately dropped: 10",))
    ] * found
    assert watch.series("collector_dropped_queries_total") == {"cm": 500}
    assert watch.series("collector_recent_dropped_queries") == {"cm": recent}


@pytest.mark.parametrize(("age", "present"), [(659, 1), (660, 0)])
def test_who_is_present(age, present):
    watch = Overview()
    watch.negotiators = [negotiator(age=age)]
    watch.poll(schedds=["ap"], schedd={"ap": DOWN})
    assert watch.series("daemon_present") == {"collector cm": 1, "schedd ap": 0, "negotiator cm": present}
    assert ("negotiator cm" in watch.series("daemon_start_timestamp_seconds")) == present


def test_a_forgotten_schedds_restarts_are_left_out():
    watch = Overview()
    for started in (100, 200, 300, 400):
        watch.poll_schedd(stats=DaemonStats(started, 5))
    watch.poll(forget={"": ("ap",)})
    assert not watch.findings and watch.series("daemon_recent_restarts") == {"collector cm": 0}


def test_switched_off_it_says_nothing():
    watch = Overview(overview=Families(daemons=False))
    watch.poll_schedd(stats=DaemonStats(1, 999, 1.0))
    assert not watch.findings and not watch.series("daemon_present")
