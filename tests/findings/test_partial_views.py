"""The sources' answers come in any order, and some never come. Nothing raises, and no alert resolves for that."""

import functools

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from htcondor_exporter.config import Config
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.demo.world import World
from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.render.report import report_on
from htcondor_exporter.render.terminal import Screen
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.memory import encode, restore
from htcondor_exporter.store.recorder import news_of
from htcondor_exporter.web import machine, machines
from tests.state.watching import START

CONFIG = Config(pool="cm1,cm2", inventories=("hosts",))
WATCHED, PARTIAL = 30, 12  # polls; the second is longer than any alert lingers
SOURCES = 15  # two collectors, the inventory, and four questions to each of three schedds


@functools.cache
def sick_pool():
    """The memory after half an hour of faults that go on, and the answers of the polls that follow."""
    world = World(START, CONFIG.collectors, ["s1", "s2", "s3"])
    nodes = [world.add(f"node{number}", Build()) for number in range(12)]
    world.inventories["hosts"] = [Host(node.machine) for node in nodes]
    for node in nodes[6:]:
        world.keep_busy(node, 2, (300, 900))
    memory = judge(Memory(), world.answers(START), CONFIG, START)
    for node in nodes[:3]:
        node.lose_power()
    faults.hang_in_matched(nodes[3])
    faults.pile_up_claims(world, nodes[4], 200)
    faults.swallow_jobs(world, nodes[5], "start_failed", 20)
    for poll in range(1, WATCHED + 1):
        now = START + 60 * poll
        memory = judge(memory, world.answers(now, memory.pool.to_probe), CONFIG, now)
    later = [world.answers(now + 60 * poll) for poll in range(1, PARTIAL + 1)]
    assert {len(answers) for answers in later} == {SOURCES}
    return memory, later


def restarted(memory):
    roster = msgspec.json.decode(msgspec.json.encode(memory.roster), type=Roster)
    return restore(Memory(roster), encode(memory), memory.pool.now)


def alerts(memory):
    """A finding that is folded into one that alerts has not resolved for anybody."""
    findings = [*memory.tracked.findings, *(finding for finding, _ in memory.tracked.lingering)]
    return {(finding.alert, finding.machine) for finding in findings if finding.alerts}


def render_everything(before, memory):
    snapshot = render(memory, CONFIG, OwnHealth(polls=1))
    Screen().render(report_on(memory.pool, CONFIG, tracked=memory.tracked))
    machines.list_page(snapshot, {}, "../")
    machine.machine_page(snapshot, "node3")
    news_of(before.pool, memory)
    encode(memory)


@settings(max_examples=40)
@given(
    state=st.sampled_from(["empty", "stored", "running"]),
    order=st.permutations(range(SOURCES)),
    fates=st.lists(st.sampled_from(["answers", "fails", "never heard"]), min_size=SOURCES, max_size=SOURCES),
)
def test_any_subset_of_the_answers_in_any_order(state, order, fates):
    whole, later = sick_pool()
    memory = {"empty": Memory(), "stored": restarted(whole), "running": whole}[state]
    firing = alerts(memory)
    assert (
        state == "empty"
        or {"HTCondorSlotsMissing", "HTCondorDuplicateClaims", "HTCondorBlackHole"} <= dict(firing).keys()
    )

    for poll, answers in enumerate(later):
        heard = [
            answers[place]
            if fates[place] == "answers"
            else Answer(answers[place].source, answers[place].at, error="no")
            for place in order
            if fates[place] != "never heard"
        ]
        for batch in [[answer] for answer in heard] if poll == 0 else [heard]:
            before, memory = memory, judge(memory, batch, CONFIG, answers[0].at)
            assert firing <= alerts(memory)
            if poll in (0, PARTIAL - 1):
                render_everything(before, memory)
