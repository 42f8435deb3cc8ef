"""What Prometheus would have scraped from the demo pool, replayed through the exporter's own code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.demo import Demo
from htcondor_exporter.demo.world import World
from htcondor_exporter.findings import judge
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.state.advance import Memory

END = 1_800_025_200  # a whole hour, and fixed, so that pictures can be compared
STEP = 60


def _nothing(world):
    pass


@dataclass(frozen=True)
class Story:
    """One course of events for the demo pool and its exporter."""

    healthy: bool = True
    event: Callable[[World], None] = _nothing
    minutes_ago: int = 8  # when the event happens, or the exporter's trouble begins
    exporter: str = "works"  # or "dead", "stale" or "starting"
    exporters: int = 1
    clock_offset: int = 0  # how far the exporter's clock is ahead of Prometheus's


def _collectors_die(world):
    for collector in world.collectors:
        collector.up = False


def _collectors_restart(world):
    for collector in world.collectors:
        collector.restart()


def _schedd_dies(world):
    world.schedds[0].up = False


def _machine_reboots(world):
    world.nodes[0].shut_down()


def _machine_dies(world):
    world.nodes[0].lose_power()


STORIES = {
    "sick": Story(healthy=False),
    "healthy": Story(),
    "two-exporters": Story(healthy=False, exporters=2),
    "dead-exporter": Story(exporter="dead"),
    "stale-data": Story(exporter="stale"),
    "starting": Story(exporter="starting", minutes_ago=0),
    "dead-collector": Story(event=_collectors_die),
    "collector-just-died": Story(event=_collectors_die, minutes_ago=1),
    "warming-collector": Story(event=_collectors_restart, minutes_ago=2),
    "dead-schedd": Story(event=_schedd_dies, minutes_ago=11),
    "schedd-just-died": Story(event=_schedd_dies, minutes_ago=1),
    "reboot": Story(event=_machine_reboots, minutes_ago=3),
    "dead-machine": Story(event=_machine_dies, minutes_ago=14),
    "wrong-clock": Story(clock_offset=-7200),
}


def pool_label(name):
    """All stories share one Prometheus, each as a pool. "sick" has no label, to show that none is needed."""
    return "" if name == "sick" else name


class Scrape(NamedTuple):
    moment: float  # on Prometheus's clock
    text: str | None  # None when the exporter does not answer
    findings: list[WordedFinding]


def replay(story, minutes):
    """A scrape for each of the last `minutes`, just after a poll."""
    end = END + story.clock_offset
    first = end - STEP * minutes
    event_at = end - STEP * story.minutes_ago
    demo = Demo(end, Config(), story.healthy)
    if first < demo.past()[0]:  # start the demo earlier, so that it covers the first scrape
        demo = Demo(end - (demo.past()[0] - first), Config(), story.healthy)
    memory, health, scrapes = Memory(), OwnHealth(reloaded_at=demo.past()[0]), []
    for moment in [*(moment for moment in demo.past() if moment < first), *range(first, end + 1, STEP)]:
        if moment == event_at:
            story.event(demo.world)
        exporter = story.exporter if moment >= event_at else "works"
        if exporter == "works":
            memory = judge(memory, demo.answers(moment, memory.pool.to_probe), demo.config, moment)
            health.polls += 1
            health.poll_seconds = max(source.seconds for source in memory.pool.sources.values())
        if moment >= first:
            health.stale = exporter == "stale"
            report = report_on(memory.pool, demo.config, tracked=memory.tracked)
            samples = served_samples(memory.pool, report, demo.config, memory.tracked) if exporter == "works" else []
            text = expose(
                [*measure_own(health, demo.config, memory.pool if samples else Memory().pool), *samples]
            ).text.decode()
            findings = [*report.findings, *(finding.worded() for finding, _ in memory.tracked.lingering)]
            scrapes.append(Scrape(moment - story.clock_offset, None if exporter == "dead" else text, findings))
    return scrapes
