"""Scenarios: a simulated pool, what happens to it, and what the real signals then serve at each poll.

All times in a scenario are minutes from its fault, which is at `FAULT`.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from typing import NamedTuple

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.demo.ads import pool_ads
from htcondor_exporter.demo.node import Build
from htcondor_exporter.demo.world import World
from htcondor_exporter.findings import judge
from htcondor_exporter.matching.analysis import analyse
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.metrics import Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS, SCHEDD
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.memory import encode, restore

FAULT = 1_800_000_000.0
VICTIM = "victim.test"
INVENTORY = "hosts.txt"
ANALYSIS_MINUTES = 5
WORST_PHASE = -1  # polls fall a second before each whole minute, so every threshold is just missed


class Expect(NamedTuple):
    """An alert that must fire `within` so many minutes, and go on firing `until` then, or to the end."""

    alert: str
    within: float
    machine: str | None = VICTIM
    severity: str = "warning"
    cause: str | None = None
    until: float = math.inf
    folded: bool = False  # another alert stands for it, so it must raise none

    def matches(self, finding):
        return (finding.alert, finding.machine, finding.severity) == (self.alert, self.machine, self.severity)


@dataclass(frozen=True)
class Scenario:
    name: str
    script: Callable[["Stage"], None]
    minutes: float
    expected: tuple[Expect, ...] = ()
    allowed: tuple[str, ...] = ()  # other warnings that are right: "Alert" or "Alert machine", with wildcards
    passing: tuple[str, ...] = ()  # findings too brief for their alert's wait; no such alert may fire
    blind: tuple[float, float] = (0, 0)  # expected findings may lapse then; their alerts must go on firing
    cleared: float = math.inf  # from then on nothing is wrong
    config: Config = Config()  # noqa: RUF009
    collectors: int = 1
    watched: float = 6  # minutes that the exporter runs before the fault
    history: float = 30  # minutes that the pool does

    def allows(self, alert, machine, severity):
        """Whether such an alert may fire at all."""
        if any((expect.alert, expect.machine) == (alert, machine) for expect in self.expected):
            return severity == "warning" or any(
                expect.alert == alert and expect.severity == severity for expect in self.expected
            )
        names = (alert, f"{alert} {machine}")
        return severity == "warning" and any(fnmatch(name, pattern) for name in names for pattern in self.allowed)


class Poll(NamedTuple):
    moment: float
    samples: list[Sample]  # as served, with the exporter's own
    findings: list[Finding]
    pool: Pool
    config: Config
    memory: Memory

    @property
    def minute(self):
        return (self.moment - FAULT) / 60

    @property
    def confirmed(self):
        return [finding for finding in self.findings if not finding.unconfirmed]


class Stage(World):
    """Twelve healthy, busy machines and three schedds, for a script to add to."""

    def __init__(self, scenario):
        collectors = [f"cm{number + 1}.test" for number in range(scenario.collectors)]
        super().__init__(FAULT - 60 * scenario.history, collectors, [f"submit{number}.test" for number in (1, 2, 3)])
        self.collector, self.schedd = self.collectors[-1], self.schedds[0]
        self.exporter_down = (math.inf, math.inf)  # from when to when; it comes back with what it has stored
        self.schedd_lag = 0  # seconds from each source's answer to the next schedd's
        self.bystanders = self.rack("node", 12, jobs=2)

    def at(self, minute, action, *args, **kwargs):
        self.time.after(FAULT + 60 * minute - self.time.now, partial(action, *args, **kwargs))

    def between(self, start, end, thing, **changes):
        """Set some attributes of `thing` for that time."""
        for name, value in changes.items():
            self.at(start, setattr, thing, name, value)
            self.at(end, setattr, thing, name, getattr(thing, name))

    def victim(self, build=None, jobs=0):
        """It updates just before the fault, so its ads are as young as can be."""
        build = build or Build()
        node = self.add(VICTIM, build, next_update=(FAULT - 0.1 - self.time.now) % build.interval)
        self.keep_busy(node, jobs, (7200, 9000))
        return node

    def rack(self, prefix, machines, build=None, jobs=0):
        nodes = [self.add(f"{prefix}{number}.test", build or Build()) for number in range(machines)]
        for node in nodes:
            self.keep_busy(node, jobs, (300, 3000))
        return nodes

    def list_all(self, *, but=(), **statuses):
        """Make the inventory list the pool, with a status for the machines whose names start so."""

        def status_of(node):
            return next((status for prefix, status in statuses.items() if node.name.startswith(prefix)), "active")

        self.inventories[INVENTORY] = [
            Host(node.machine, status=status_of(node)) for node in self.nodes if node not in but
        ]

    def answers(self, now, to_probe=()):
        answers = {answer.source: answer for answer in super().answers(now, to_probe)}
        if any(schedd.idle for schedd in self.schedds) and round((now - FAULT) / 60) % ANALYSIS_MINUTES == 0:
            source = SourceId(ANALYSIS, IDLE_JOBS)
            answers[source] = Answer(source, now, analyse(pool_ads(self), Config(), safe=True))
        for schedd in self.schedds if self.schedd_lag else ():
            later = super().answers(self.time.now + self.schedd_lag)
            answers |= {answer.source: answer for answer in later if answer.source == (SCHEDD, schedd.name)}
        return list(answers.values())


def replay(scenario, phase=WORST_PHASE, *, with_samples=True) -> Iterator[Poll]:
    """One `Poll` a minute, at default settings but for the scenario's; none while the exporter is down.

    The samples take a third of the time, so a test that reads only findings can do without them.
    """
    stage = Stage(scenario)
    scenario.script(stage)
    config = msgspec.structs.replace(
        scenario.config,
        pool=tuple(collector.name for collector in stage.collectors),
        inventories=tuple(stage.inventories),
    )
    probes_a_poll = int(config.probes.at_once * config.poll.interval / config.probes.timeout)
    memory, health = Memory(), OwnHealth()
    for minute in range(-int(scenario.watched), int(scenario.minutes) + 1):
        if stage.exporter_down[0] <= minute + phase / 60 < stage.exporter_down[1]:
            roster = msgspec.json.decode(msgspec.json.encode(memory.roster), type=Roster)
            memory = restore(Memory(roster), encode(memory), FAULT + 60 * minute + phase)
            health = OwnHealth()
            continue
        answers = stage.answers(FAULT + 60 * minute + phase, memory.pool.to_probe[:probes_a_poll])
        memory = judge(memory, answers, config, stage.time.now)
        report = report_on(memory.pool, config, tracked=memory.tracked)
        health.polls += 1
        samples = []
        if with_samples:
            samples += served_samples(memory.pool, report, config, memory.tracked)
            samples += measure_own(health, config, memory.pool)
        yield Poll(stage.time.now, samples, report.findings, memory.pool, config, memory)
