"""Jobs that wait beside free capacity, through the real matcher; and the ordinary queues that look like it."""

from functools import partial

import pytest

from htcondor_exporter.demo import faults
from htcondor_exporter.demo.ads import idle_job
from htcondor_exporter.demo.node import GIB, Build
from htcondor_exporter.demo.schedd import SMALL_JOB
from htcondor_exporter.matching.ads import JobGroup
from htcondor_exporter.model.collector import Resources
from tests.scenarios.alerts import check_alerts
from tests.scenarios.replay import FAULT, VICTIM, Expect, Scenario, replay

WHOLE = Resources(12, 8 * GIB)  # fits only the twins
TWIN = Build(slot_size=Resources(12, 48 * GIB))


def queue(stage, jobs, size=SMALL_JOB, schedd=0, rejection="", **job):
    group = JobGroup(idle_job(size, user=f"user{schedd}", **job), jobs, "1.0", FAULT, rejection)
    stage.at(0, stage.schedds[schedd].idle.append, group)


def full_twins(stage, count=3, build=TWIN):
    for node in stage.rack("twin", count, build):
        stage.at(-9, stage.schedd.start, node, 10**6, share=build.slot_size)


def bad_push(stage):
    queue(stage, 60)
    for node in stage.bystanders:
        stage.at(0, node.refuse, "NODE_IS_HEALTHY is false")
        stage.at(40, node.refuse, "")


def negotiator_is_shut_out(stage):
    queue(stage, 20)
    queue(stage, 5, schedd=1)
    stage.between(0, 40, stage.schedd, denies_negotiator=True)


def claims_are_refused(stage):
    node = stage.victim(TWIN)
    queue(stage, 5, WHOLE, rejection="no match found")
    stage.at(0, faults.refuse_claims, node)
    stage.at(40, node.attributes.clear)


def wrong_domain(stage):
    full_twins(stage)
    node = stage.victim(TWIN)
    node.attributes["filesystemdomain"] = '"elsewhere"'
    queue(stage, 28, WHOLE)
    stage.at(80, node.attributes.clear)
    stage.at(80, stage.schedd.start, node, 10**6, share=WHOLE)


def wrong_domain_over_a_restart(stage):
    wrong_domain(stage)
    stage.exporter_down = (30, 33)


def incident(script, alert, within, machine=None, severity="warning", mended=40, **more):
    expected = (Expect(f"HTCondor{alert}", within, machine, severity, until=mended),)
    return Scenario(script.__name__, script, mended + 25, expected, cleared=mended + 10, **more)


INCIDENTS = (
    incident(bad_push, "JobsNotStarting", 25, severity="critical", allowed=("*Unusable", "*RefusingWork")),
    incident(negotiator_is_shut_out, "ScheddNotNegotiated", 25),
    incident(claims_are_refused, "ClaimsFailing", 25, VICTIM),
    incident(wrong_domain, "MachineUnused", 70, VICTIM, mended=80),
    incident(wrong_domain_over_a_restart, "MachineUnused", 70, VICTIM, mended=80),
)


@pytest.mark.parametrize("scenario", INCIDENTS, ids=lambda scenario: scenario.name)
def test_it_is_one_alert_in_time_and_ends_with_its_cure(scenario):
    polls = list(replay(scenario))
    check_alerts(scenario, polls)
    assert len({(each.alert, each.machine) for poll in polls for each in poll.findings if each.alerts}) == 1


def the_pool_is_full(stage):
    full_twins(stage, 5)
    queue(stage, 5000, WHOLE)


def jobs_ask_for_the_impossible_or_wait_their_turn(stage):
    queue(stage, 10, Resources(1, 2048 * GIB))
    queue(stage, 10, rejection="concurrency limit matlab reached")
    queue(stage, 10, schedd=1, rejection="submitter limit exceeded")
    queue(stage, 10, schedd=2, deferraltime="1900000000")
    queue(stage, 10, schedd=2, requirements='TARGET.GLIDEIN_Site == "far"')


def machines_work_only_at_night(stage):
    queue(stage, 60)
    for node in stage.bystanders:
        stage.at(0, node.refuse, "KeyboardIdle > 900 is false", "policy")


def machines_are_reserved(start, stage):
    full_twins(stage)
    stage.victim(TWIN).attributes["start"] = start
    queue(stage, 28, WHOLE)


def a_depth_first_pool_leaves_one_machine_for_last(stage):
    full_twins(stage)
    stage.victim(TWIN)
    for hour in (0, 1):
        queue(stage, 1, WHOLE)
        stage.at(60 * hour + 20, stage.schedd.idle.clear)


@pytest.mark.parametrize(
    "script",
    [
        *(the_pool_is_full, jobs_ask_for_the_impossible_or_wait_their_turn, machines_work_only_at_night),
        partial(machines_are_reserved, 'TARGET.Project == "cms"'),
        partial(machines_are_reserved, "TARGET.RequestGPUs > 0"),
        a_depth_first_pool_leaves_one_machine_for_last,
    ],
)
def test_nothing_alerts(script):
    scenario = Scenario("quiet", script, 75)
    check_alerts(scenario, list(replay(scenario)))
