"""What a machine costs while a finding makes it useless."""

from itertools import pairwise

import pytest

from htcondor_exporter.demo import faults
from htcondor_exporter.signals.machines.outages import LOST_CPU, OUTAGES
from tests.scenarios.replay import VICTIM, Scenario, replay
from tests.scenarios.test_waiting import TWIN, claims_are_refused

CPUS = TWIN.slot_size.cpus


def black_hole(stage):
    node = stage.victim(TWIN)
    stage.at(0, faults.swallow_jobs, stage, node, "start_failed", 15)
    return node


def lost_minutes(poll):
    """By cause, in minutes of the whole victim."""
    samples = (sample for sample in poll.samples if sample.metric is LOST_CPU and sample.value)
    return {sample.labels[1]: sample.value / CPUS / 60 for sample in samples}


def found(polls, alert):
    return [poll for poll in polls for finding in poll.findings if (finding.alert, finding.machine) == (alert, VICTIM)]


def outages(polls):
    ended = [episode for poll in polls for episode in OUTAGES(poll.pool).ended]
    episodes = [*ended, OUTAGES(polls[-1].pool).machines[VICTIM].episode]
    return [episode for episode in episodes if episode and episode.kind == "outage"]


def test_a_black_hole_costs_its_cpus_from_when_it_is_found():
    polls = list(replay(Scenario("", black_hole, 20)))
    first = found(polls, "HTCondorBlackHole")[0]
    assert lost_minutes(first) == {}
    assert lost_minutes(polls[-1]) == {"black_hole": pytest.approx(polls[-1].minute - first.minute)}


def test_refused_claims_cost_nothing_while_the_alert_waits_then_that_time_too_and_nothing_after_the_cure():
    polls = list(replay(Scenario("", claims_are_refused, 55)))
    refusing = found(polls, "HTCondorClaimsFailing")
    waiting = [poll for poll in refusing if all(finding.pending for finding in poll.findings)]
    assert waiting and not any(map(lost_minutes, waiting))
    assert lost_minutes(polls[-1]) == {"claims_refused": pytest.approx(len(refusing), abs=1)}
    assert lost_minutes(polls[-1]) == lost_minutes(polls[-5])


def test_a_finding_that_is_only_held_costs_nothing():
    def script(stage):
        black_hole(stage)
        for schedd in stage.schedds:
            stage.between(10, 99, schedd, up=False)

    polls = list(replay(Scenario("", script, 40)))
    assert [finding.as_last_seen for finding in polls[-1].findings if finding.machine == VICTIM] == [True]
    assert lost_minutes(polls[-1]) == lost_minutes(polls[-6]) != {}


def dies(stage, node):
    stage.at(20, node.lose_power)


def turns_unhealthy(stage, node):
    stage.at(20, node.refuse, "NODE_IS_HEALTHY is false")


def loses_the_exporter_for_a_poll(stage, node):
    stage.exporter_down = (20, 21)


def reboots_while_the_alert_waits(stage, node):
    stage.at(6, node.lose_power)
    stage.at(10, node.boot)


@pytest.mark.parametrize(
    "mishap", [dies, turns_unhealthy, loses_the_exporter_for_a_poll, reboots_while_the_alert_waits]
)
def test_no_time_is_counted_twice_or_dropped(mishap):
    def script(stage):
        claims_are_refused(stage)
        mishap(stage, stage.nodes[-1])

    polls = list(replay(Scenario("", script, 39)))
    episodes = outages(polls)
    assert all(earlier.end == later.start for earlier, later in pairwise(episodes))
    assert "claims_refused" in lost_minutes(polls[-1])
    assert sum(lost_minutes(polls[-1]).values()) == pytest.approx((polls[-1].moment - episodes[0].start) / 60)
