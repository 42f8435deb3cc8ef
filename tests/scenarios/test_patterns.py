"""What happens again and again, or to many machines at once; and the ordinary events that look like it."""

import dataclasses
from functools import partial

import pytest

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group, Poll
from htcondor_exporter.config.thresholds import Thresholds, minutes
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.model.collector import Resources
from tests.scenarios.alerts import check_alerts
from tests.scenarios.incidents import DESKTOP, LARGE
from tests.scenarios.replay import VICTIM, Expect, Scenario, replay

TOGETHER = "HTCondorMachinesFailingTogether"
SLOW = Build(interval=900, lifetime=2700)


def alerts(polls):
    return {(each.alert, each.machine) for poll in polls for each in poll.findings if each.alerts}


def last(polls, alert):
    return next(each for poll in reversed(polls) for each in poll.findings if each.alert == alert)


def killed_eight_times(stage):
    node = stage.victim()
    for time in range(8):
        stage.at(1.5 * time, node.boot)


def away_in_spells(stage):
    node = stage.victim()
    for time in range(3):
        stage.at(6 * time, node.shut_down)
        stage.at(6 * time + 5, node.boot)


def evicts_its_jobs(stage):
    stage.at(-1, stage.schedd.start, stage.add("sound.test", Build()), 3600)  # of the same cluster
    stage.at(0, faults.evict_jobs, stage, stage.victim(), 50)


def shadows_are_killed(stage):
    node = stage.victim()

    def start_and_kill():
        stage.time.after(15, partial(stage.schedd.kill_shadow, node, stage.schedd.start(node, 3600)))

    stage.at(-0.25, stage.time.every, 70, start_and_kill)


def hangs(stage):
    stage.at(0, stage.victim().hang)


ONE = [
    Scenario("killed", killed_eight_times, 20, (Expect("HTCondorMachineFlapping", 4.5),)),
    Scenario("in spells", away_in_spells, 20, (Expect("HTCondorMachineFlapping", 13.5),)),
    Scenario("evictions", evicts_its_jobs, 20, (Expect("HTCondorJobsRestarting", 7),)),
    Scenario("shadows", shadows_are_killed, 20, (Expect("HTCondorShadowsDying", 4, None),)),
    Scenario("hung", hangs, 10, (Expect("HTCondorStartdHung", 8),)),
]


@pytest.mark.parametrize("phase", [-1, -31])
@pytest.mark.parametrize("scenario", ONE, ids=lambda scenario: scenario.name)
def test_it_is_one_alert_in_time(scenario, phase):
    polls = list(replay(scenario, phase))
    [expect] = scenario.expected
    assert alerts(polls) == {(expect.alert, expect.machine)}
    assert next(poll.minute for poll in polls if alerts([poll])) + 0.5 <= expect.within + 0.5 * (phase != -1)
    assert alerts(polls[-1:])


def test_the_count_of_restarts_outlasts_a_restart_of_the_exporter():
    def script(stage):
        killed_eight_times(stage)
        stage.exporter_down = (2.5, 3.5)

    assert last(list(replay(Scenario("", script, 15))), "HTCondorMachineFlapping").figure == 8


def a_thousand(stage, odd=None):
    """In 25 subnets. The names do not follow the subnets."""
    nodes = []
    for number in range(988):
        node = stage.add(f"host{number}.test", odd if odd and number % 25 == 3 else Build())
        node.shut_down()
        node.ip = f"10.0.{number % 25}.{number // 25 + 1}"
        node.boot(stage.random.uniform(0, 300))
        nodes.append(node)
    return nodes[3::25]


def a_rack_dies(stage):
    for node in a_thousand(stage):
        stage.at(0, node.lose_power)


def a_release_loses_its_updates(stage):
    for number, node in enumerate(a_thousand(stage, Build(version="24.6.1"))):
        node.shut_down()
        node.ip = f"10.0.{number % 25}.{200 + number // 25}"
        node.boot(stage.random.uniform(0, 300))
        stage.at(0, faults.drop_updates, node)


OF_MACHINES = ("HTCondorMachineAdStale", "HTCondorMachineMissing")
FELL_SILENT = (
    "are missing. They fell silent within 5 minutes of each other. Of the other 960 machines, none is affected.\n"
)
A_RACK = Scenario("a rack", a_rack_dies, 32, (Expect(TOGETHER, 14, None),), OF_MACHINES, history=12)
A_RELEASE = dataclasses.replace(A_RACK, name="a release", script=a_release_loses_its_updates)


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (A_RACK, f"- All 40 machines on the subnet 10.0.3.0/24 {FELL_SILENT}"),
        (A_RELEASE, f"- All 40 machines with HTCondor 24.6.1 {FELL_SILENT}"),
    ],
    ids=["rack", "release"],
)
def test_what_forty_of_a_thousand_share_is_one_alert(scenario, words):
    polls = list(replay(scenario))
    check_alerts(scenario, polls)
    assert alerts(polls) == {(TOGETHER, None)}
    assert len({each.trait for poll in polls for each in poll.findings if each.alert == TOGETHER}) == 1
    assert words in last(polls, TOGETHER).notification
    assert ("UPDATE_COLLECTOR_WITH_TCP" in last(polls, TOGETHER).notification) == (scenario is A_RELEASE)


def test_where_the_pools_alert_fires_the_trait_is_a_part_of_it():
    def script(stage):
        for node in stage.rack("win", 8, Build(os="Windows2022")):
            stage.at(0, faults.drop_updates, node)

    polls = list(replay(Scenario("", script, 20)))
    assert alerts(polls) == {("HTCondorSlotsMissing", None)}
    assert "\n- All 8 machines with Windows2022" in last(polls, "HTCondorSlotsMissing").notification


def test_machines_that_share_only_their_moment():
    def script(stage):
        for node in stage.rack("rack", 200)[::33]:
            stage.at(0, node.lose_power)

    polls = list(replay(Scenario("", script, 20)))
    assert alerts(polls) == {(TOGETHER, None)}
    assert last(polls, TOGETHER).summary == "7 machines have fallen out of the pool at once"


@pytest.mark.parametrize("interval", [60, 5])
def test_a_burst_is_set_against_the_largest_that_a_machine_of_its_size_has_taken(interval):
    def script(stage):
        twin = stage.add("twin.test", LARGE)
        for _ in range(80):
            stage.at(-4, stage.schedd.start, twin, 3000)
        stage.at(10.75, faults.time_out_activations, stage, stage.victim(LARGE), 120, 30)

    config = Config(poll=Poll(interval=minutes(interval / 60)))
    finding = last(list(replay(Scenario("", script, 14, config=config))), "HTCondorMachineActivationFailures")
    assert "- 120 starts came at once; a machine of its size has taken 80 without a failure\n" in finding.notification


def slow_site(stage):
    for node in stage.bystanders:
        node.shut_down()
        node.build = SLOW
        node.boot(stage.random.uniform(0, 900))


def test_a_slow_startd_is_stale_after_two_of_its_own_updates_and_a_quick_one_beside_it_sooner():
    def script(stage):
        slow_site(stage)
        stage.at(0, stage.victim().lose_power)
        stage.at(0, stage.add("slow.test", SLOW, next_update=1799).lose_power)

    polls = list(replay(Scenario("", script, 40, watched=60, history=90)))
    first = {
        machine: next(p.minute for p in polls if machine in dict(map(reversed, alerts([p]))))
        for machine in (VICTIM, "slow.test")
    }
    assert (round(first[VICTIM]), round(first["slow.test"])) == (12, 33)


def test_an_ad_stale_that_is_set_wins():
    config = Config(thresholds=Thresholds(ad_stale=minutes(11)))
    polls = list(replay(Scenario("", lambda stage: stage.rack("slow", 2, SLOW), 40, config=config)))
    assert ("HTCondorMachineAdStale", "slow1.test") in alerts(polls[-16:])


def a_busy_pool_falls_idle(build, stage):
    for node in stage.rack("busy", 20, build):
        for minute in range(-30, 0):
            stage.at(minute, stage.schedd.start, node, 50)


def a_busy_slow_site_falls_idle(stage):
    slow_site(stage)
    stage.rack("idle", 20, SLOW)
    a_busy_pool_falls_idle(SLOW, stage)


def jobs_are_preempted(waste, stage):
    """A job of a higher rank takes the slot, and ends well."""
    node = stage.victim(Build(slot_size=Resources(1)))
    for minute in range(0, 40, 2):
        stage.at(minute, stage.schedd.start, node, 50, "evicted", waste=waste)
        stage.at(minute + 1, stage.schedd.start, node, 50, owner=2, cluster=2)


def an_upgrade_restarts_each_startd_twice(stage):
    for number, node in enumerate(stage.bystanders):
        for minute in (number, number + 4):
            stage.at(minute, node.shut_down)
            stage.at(minute + 0.1, node.boot)


def desktops_come_and_go(stage):
    for number, node in enumerate(stage.rack("lab", 10, DESKTOP, jobs=1)):
        for minute in range(number, 40, 8):
            stage.at(minute, node.shut_down)
            stage.at(minute + 4, node.boot)


def a_few_unrelated_machines_fail(stage):
    for minute, node in zip((-170, -130, -80, -45, -20, 0), stage.rack("rack", 200)[::34], strict=True):
        stage.at(minute, node.lose_power)


OPTIONAL = Config(groups=(Group("desktops", (Pattern("lab*"),), optional=True),))
QUIET = [
    Scenario("25 a busy pool falls idle", partial(a_busy_pool_falls_idle, Build()), 30, watched=25),
    Scenario("25 a first start at a slow site", slow_site, 50, watched=0, history=60),
    Scenario("25 a busy, slow site falls idle", a_busy_slow_site_falls_idle, 50, watched=25, history=60),
    Scenario("21 preemption", partial(jobs_are_preempted, "preempted"), 40),
    Scenario("21 preemption that reads as eviction", partial(jobs_are_preempted, "evicted"), 40),
    Scenario("22 an upgrade", an_upgrade_restarts_each_startd_twice, 30),
    Scenario("22 desktops", desktops_come_and_go, 45, config=OPTIONAL),
    Scenario("23 unrelated", a_few_unrelated_machines_fail, 20, allowed=OF_MACHINES, watched=180, history=190),
]


@pytest.mark.parametrize("scenario", QUIET, ids=lambda scenario: scenario.name)
def test_nothing_alerts(scenario):
    check_alerts(scenario, list(replay(scenario)))
