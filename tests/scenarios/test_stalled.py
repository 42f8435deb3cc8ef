"""A mount that hangs under several users' jobs, and what only looks so."""

import math

import pytest

from htcondor_exporter.demo import faults
from tests.scenarios.alerts import check_alerts
from tests.scenarios.replay import Expect, Scenario, replay
from tests.scenarios.test_lost_time import lost_minutes

MENDED = 55


def mount_hangs(stage, owners=3, minutes=MENDED):
    node = stage.victim()
    stage.at(-30, faults.hang_mount, stage, node, 1800, owners=owners)
    stage.at(minutes, setattr, node, "stalled_since", math.inf)


def mount_hangs_over_a_restart(stage):
    mount_hangs(stage)
    stage.exporter_down = (15, 20)


@pytest.mark.parametrize("script", [mount_hangs, mount_hangs_over_a_restart])
def test_it_alerts_at_the_second_reading_costs_the_machine_and_ends_with_its_cure(script):
    expected = (Expect("HTCondorMachineStalled", 33, until=MENDED),)
    scenario = Scenario("", script, MENDED + 12, expected, cleared=MENDED + 6)
    polls = list(replay(scenario))
    check_alerts(scenario, polls)
    assert lost_minutes(polls[-1]).keys() == {"stalled"}


def test_one_users_jobs_are_a_note():
    polls = list(replay(Scenario("", lambda stage: mount_hangs(stage, owners=1), 35), with_samples=False))
    assert not any(poll.findings for poll in polls)
    assert [note.topic for note in polls[-1].memory.tracked.notes] == ["jobs_use_no_cpu"]


def test_a_pause_of_twenty_minutes_is_no_alert():
    polls = replay(Scenario("", lambda stage: mount_hangs(stage, minutes=20), 40), with_samples=False)
    assert not any(poll.confirmed for poll in polls)
