"""A simulated pool's life, for the tests of the pages about machines. Its times are minutes from `FAULT`."""

import functools
from datetime import datetime

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.demo import faults
from htcondor_exporter.demo.node import Build
from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import FORGET
from htcondor_exporter.store.recorder import Recorder, news_of
from tests.scenarios.replay import FAULT, Scenario, replay

HEALTHY, SICK, BLIND, LONG_BLIND = -1, 40, 42, 50
CONFIG = Config(groups=(Group("Rack A", (Pattern("node[001-008]"),)), Group("Rack B", (Pattern("node[009-024]"),))))


def script(stage):
    nodes = {number: stage.add(f"node{number:03}.test", Build(version="23.0.3")) for number in range(1, 25)}
    stage.add("twin.east.test", Build())
    stage.add("twin.west.test", Build())
    stage.at(0, nodes[2].lose_power)
    stage.at(0, nodes[3].shut_down)
    stage.at(0, faults.swallow_jobs, stage, nodes[16], "errored", 15)
    stage.at(0, nodes[8].change, "slot1@node008.test", state="Matched")
    stage.at(15, nodes[8].change, "slot1@node008.test", state="Unclaimed")
    stage.at(10, nodes[4].change, "slot1@node004.test", state="Drained", activity="Retiring", refusal="draining")
    stage.at(20, nodes[5].hibernate)
    stage.at(30, nodes[6].boot)
    stage.at(SICK + 0.5, setattr, stage.collector, "up", False)


@functools.cache
def life():
    polls = replay(Scenario("", script, LONG_BLIND, config=CONFIG), 0, with_samples=False)
    return {round(poll.minute): poll for poll in polls}


def snapshot_at(minute, folder=None, forgetting=()):
    """With a folder, it has a history."""
    memory, config = life()[minute].memory, life()[minute].config
    if forgetting:
        answer = Answer(SourceId(FORGET, ""), memory.pool.now, tuple(forgetting))
        memory = judge(memory, [answer], config, memory.pool.now)
    recorder = folder and Recorder(folder / f"{minute}.history")
    for earlier in [earlier for earlier in life() if earlier - 1 in life() and earlier <= minute and recorder]:
        recorder.record(news_of(life()[earlier - 1].pool, life()[earlier].memory), config)
    return render(memory, config, OwnHealth(polls=1), history=recorder and recorder.path)


def stop_the_clock_at(minute, monkeypatch):
    """A history that is read at another time than the simulated one is taken for that of a stepped clock."""
    monkeypatch.setattr(clock, "now", lambda: FAULT + 60 * minute)
    monkeypatch.setattr(clock, "step", lambda: 0.0)


def written(minute):
    return f"{datetime.fromtimestamp(FAULT + 60 * minute).astimezone():%a %-d %b %Y, %H:%M %Z}"
