"""A simulated pool, which answers as the real sources do."""

import ipaddress
import random
from collections.abc import Iterable, Sequence
from typing import Any

from htcondor_exporter.demo.collector import Collector
from htcondor_exporter.demo.node import Build, Node
from htcondor_exporter.demo.schedd import SMALL_JOB, Schedd
from htcondor_exporter.demo.timeline import Timeline
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import Resources, ScheddLocation
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources.kinds import COLLECTOR, CPU_USE, HISTORY, INVENTORY, PHASES, PROBES, SCHEDD

_FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")  # of a range that is reserved for tests
_OWNERS = 6
_NO_ANSWER = "did not answer in time (simulated)"


class World:
    """Its collectors, schedds and machines. They behave the same on every run, however often they are polled."""

    def __init__(self, now: float, collectors: Iterable[str], schedds: Iterable[str]) -> None:
        self.time = Timeline(now)
        self.random = random.Random(0)
        self.collectors = [Collector(name, self.time) for name in collectors]
        self.schedds = [Schedd(name, self.time) for name in schedds]
        self.nodes: list[Node] = []
        self.inventories: dict[str, list[Host]] = {}
        self.time.every(300, self._advertise_schedds)

    def add(self, name: str, build: Build, next_update: float | None = None) -> Node:
        """Boot a new machine. Its next update comes at a random time, unless `next_update` gives the seconds."""
        node = Node(name, str(_FIRST_ADDRESS + len(self.nodes)), build, self.time, self.collectors)
        node.boot(self.random.uniform(0, build.interval) if next_update is None else next_update)
        self.nodes.append(node)
        return node

    def keep_busy(self, node: Node, jobs: int, seconds: tuple[float, float], share: Resources = SMALL_JOB) -> None:
        """Keep `jobs` healthy jobs running on a machine. Each runs for a random time in the range `seconds`."""

        def run_next() -> None:
            owner, length = self.random.randint(1, _OWNERS), self.random.uniform(*seconds)
            schedd = self.schedds[owner % len(self.schedds)]
            started = schedd.start(node, length, cluster=1000 + owner, owner=owner, share=share)
            self.time.after((length if started else 120) + self.random.uniform(0, seconds[0] / 4), run_next)

        for _ in range(jobs):
            self.time.after(0, run_next)

    def answers(self, now: float, to_probe: Sequence[ProbeTarget] = ()) -> list[Answer[Any]]:
        self.time.run_until(now)
        answers = [
            self._answer(COLLECTOR, collector.name, collector.ads() if collector.up else None)
            for collector in self.collectors
        ]
        for schedd in self.schedds:
            answers.append(self._answer(SCHEDD, schedd.name, schedd.queue() if schedd.up else None))
            answers.append(self._answer(HISTORY, schedd.name, schedd.history() if schedd.up else None))
            answers.append(self._answer(PHASES, schedd.name, schedd.phases() if schedd.up else None))
            answers.append(self._answer(CPU_USE, schedd.name, schedd.cpu_meter.read(now) if schedd.up else None))
        answers += [self._answer(INVENTORY, name, Inventory(tuple(hosts))) for name, hosts in self.inventories.items()]
        if to_probe:
            nodes = {node.machine: node for node in self.nodes}
            names = (target.machine for target in to_probe)
            results = {name: nodes[name].probe() if name in nodes else ProbeResult.UNREACHABLE for name in names}
            answers.append(self._answer(PROBES, "", results))
        return answers

    def _answer(self, kind: str, name: str, body: object) -> Answer[Any]:
        if body is None:
            return Answer(SourceId(kind, name), self.time.now, error=_NO_ANSWER, seconds=20)
        return Answer(SourceId(kind, name), self.time.now, body, seconds=0.05)

    def _advertise_schedds(self) -> None:
        for number, schedd in enumerate(self.schedds):
            location = ScheddLocation(schedd.name, f"<198.19.0.{number + 1}:9618>", "25.0.3", self.time.now)
            for collector in self.collectors if schedd.up else ():
                collector.take_schedd(location)
