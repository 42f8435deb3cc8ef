"""What holds for any pool, whatever happens to it."""

import math
import shlex
from collections import Counter

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.demo.world import World
from htcondor_exporter.findings.wording import word_finding
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.signals.shared.commands import quoted, show_slots
from htcondor_exporter.state.advance import Memory, advance
from htcondor_exporter.text import printable
from tests.state.watching import START

DECLARED = signals.METRICS
BUILDS = (Build(), Build(2, Resources(1), partitionable=False), Build(ephemeral=True), Build(backfill=True))
CONFIG = Config(pool="cm1,cm2", inventories=("hosts",), groups=(Group("desks", (Pattern("m1"),), optional=True),))

OF_THE_SOURCES = (
    lambda world, n: setattr(world.collectors[n % 2], "up", n > 1),
    lambda world, n: world.collectors[n % 2].restart(),
    lambda world, n: world.collectors[n % 2].step_clock(3600 if n > 1 else -3600),
    lambda world, n: setattr(world.schedds[n % 2], "up", n > 1),
    lambda world, n: world.schedds[n % 2].restart(),
)
OF_THE_MACHINES = (
    *(lambda world, n, what=what: getattr(world.nodes[n], what)() for what in ("boot", "crash", "hang", "shut_down")),
    lambda world, n: world.nodes[n].hibernate(),
    lambda world, n: setattr(world.collectors[n % 2], "deaf", n < 2),
    lambda world, n: faults.drop_updates(world.nodes[n], one_in=n % 2 + 1),
    lambda world, n: faults.hang_in_matched(world.nodes[n]),
    lambda world, n: faults.pile_up_claims(world, world.nodes[n], 200),
    lambda world, n: faults.swallow_jobs(world, world.nodes[n], "start_failed", 40),
    lambda world, n: faults.time_out_activations(world, world.nodes[n], 5, 5),
    lambda world, n: world.inventories.update(hosts=[Host(f"m{number}", 2) for number in range(n, 6)]),
)


def stories(events):
    """Each step is an event, whom it befalls, and how many polls follow."""
    return st.lists(st.tuples(st.sampled_from(events), st.integers(0, 3), st.integers(0, 9)), min_size=4, max_size=8)


def memories(story, interval):
    world = World(START, CONFIG.collectors, ["s1", "s2"])
    world.inventories["hosts"] = []
    for number, build in enumerate(BUILDS):
        world.keep_busy(world.add(f"m{number}", build), 1, (100, 900))
    memory = advance(Memory(), world.answers(START), CONFIG, START)
    for event, whom, polls in story:
        event(world, whom)
        for _ in range(polls):
            now = world.time.now + interval
            memory = advance(memory, world.answers(now, memory.pool.to_probe), CONFIG, now)
            yield memory


@settings(max_examples=30)
@given(stories(OF_THE_SOURCES + OF_THE_MACHINES), st.sampled_from([60, 170]))
def test_series_are_declared_distinct_and_add_up_and_the_roster_can_be_stored(story, interval):
    for memory in memories(story, interval):
        samples, findings = (
            signals.measure(memory.pool, CONFIG),
            [*map(word_finding, signals.find(memory.pool, CONFIG).findings)],
        )
        assert len({(metric, labels) for metric, labels, _ in samples}) == len(samples)
        totals = Counter()
        for metric, labels, value in samples:
            assert metric in DECLARED
            assert len(labels) == len(metric.labels)
            assert math.isfinite(value)
            assert value >= 0 or "skew" in metric.name
            totals[metric.name] += value
        assert totals["slots_fresh"] <= totals["slots_advertised"]
        assert totals["slots_lost"] <= totals["slots_expected"]
        assert totals["ghost_jobs"] == totals["machine_ghost_jobs"]
        assert totals["recent_activation_failures"] == totals["machine_recent_activation_failures"]
        assert all(finding.evidence and finding.next_steps for finding in findings)
        assert msgspec.json.decode(msgspec.json.encode(memory.roster), type=Roster) == memory.roster


@settings(max_examples=30)
@given(stories(OF_THE_SOURCES))
def test_no_trouble_of_the_sources_accuses_a_healthy_machine(story):
    for memory in memories(story, 60):
        assert {machine.status for machine in memory.pool.machines.values()} <= {"present", None}
        assert not [
            each for each in signals.find(memory.pool, CONFIG).findings if each.machine and not each.unconfirmed
        ]


@settings(max_examples=30)
@given(stories(OF_THE_SOURCES + OF_THE_MACHINES))
def test_advancing_without_news_confirms_and_changes_nothing(story):
    for memory in memories(story, 60):
        again = advance(memory, [], CONFIG, memory.pool.now)
        assert (again.pool.claims, again.pool.machines) == (memory.pool.claims, memory.pool.machines)


def test_each_metric_is_declared_once():
    assert [name for name, times in Counter(metric.name for metric in DECLARED).items() if times > 1] == []


@given(st.text("a \"'\\\n$`;\x1b"))
def test_a_name_in_a_command_is_only_a_name(name):
    line = show_slots(name)
    assert line.isprintable()
    assert shlex.split(line)[1:] == [
        "condor_status",
        "-constraint",
        printable(f"Machine == {quoted(name)}"),
        "-af:h",
        "Name",
    ]
