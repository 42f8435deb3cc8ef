"""Made-up ads, and an exporter's memory to feed them to, one poll at a time."""

import msgspec

from htcondor_exporter import signals
from htcondor_exporter.commands.check.assumptions import assumed_memory
from htcondor_exporter.config import Config
from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import (
    Children,
    CollectorAds,
    Resources,
    ScheddLocation,
    Slot,
    Slots,
    Startd,
    TopSlot,
)
from htcondor_exporter.model.inventory import Inventory
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.model.schedd import Job
from htcondor_exporter.sources.kinds import COLLECTOR
from htcondor_exporter.state.advance import Memory

START = 1_800_000_000.0
LONG_AGO = START - 86400
DOWN = None


def startd(name, age=0, slots=1, cpus=8, run=1, **fields):
    """Static slots. Its moments count from the poll that it is given to."""
    tops = (TopSlot(f"slot{n + 1}@{name}", "Unclaimed", "Idle", -age, total=Resources(cpus)) for n in range(slots))
    return Startd(name, name.rpartition("@")[2], run, 0.0, tuple(tops), **{"address": "<192.0.2.1:9618>"} | fields)


def with_slot(ad, **changes):
    return msgspec.structs.replace(ad, slots=(msgspec.structs.replace(ad.slots[0], **changes), *ad.slots[1:]))


def partitioned(name, claims=(), listed=None, age=0, **fields):
    """One partitionable slot, with a busy child for each claim. It lists `listed` children, by default those."""
    children = tuple(Slot(f"slot1_{n + 1}@{name}", "Claimed", "Busy", -age, claim) for n, claim in enumerate(claims))
    names = Children.of([(f"slot1_{n + 1}@{name}", 0) for n in range(len(claims) if listed is None else listed)])
    return with_slot(startd(name, age, dynamic=Slots.of(children), **fields), partitionable=True, children=names)


def job(number, slot, claim, born=LONG_AGO, **fields):
    return Job(number, 0, slot, "192.0.2.1", claim, born, **fields)


class Watch:
    def __init__(self, serving=True, **settings):
        self.config = Config(**{"pool": "cm"} | settings)
        self.memory = Memory(pool=Pool(0, watched_since=LONG_AGO))
        if not serving:
            self.memory = assumed_memory(Roster(), self.config, START)
        self.now = START
        self.started = dict.fromkeys(self.config.collectors, LONG_AGO)  # of each collector

    def poll(self, *ads, after=60, masters=(), schedds=(), offset=0, of=None, **others):
        """Every collector holds `ads`, unless `of` says otherwise. `others` is by kind: {name: body, or DOWN}."""
        self.now += after
        answers = [self._answer(kind, *each) for kind, bodies in others.items() for each in bodies.items()]
        locations = tuple(ScheddLocation(name, "<192.0.2.2:9618>", "", self.now) for name in schedds)
        for name, started in self.started.items():
            held = (of or {}).get(name, ads)
            body = CollectorAds(tuple(map(self._stamped, held or ())), tuple(masters), locations, offset, started)
            answers.append(self._answer(COLLECTOR, name, DOWN if held is DOWN else body))
        self.memory = judge(self.memory, answers, self.config, self.now)
        return self.pool

    def wait(self, minutes, *ads, **sources):
        for _ in range(minutes):
            self.poll(*ads, **sources)
        return self.pool

    def restart(self, **settings):
        roster = msgspec.json.decode(msgspec.json.encode(self.memory.roster), type=Roster)
        self.memory = Memory(roster, Pool(0, watched_since=LONG_AGO))
        self.config = msgspec.structs.replace(self.config, **settings)

    @property
    def pool(self):
        return self.memory.pool

    @property
    def statuses(self):
        return {name: machine.status for name, machine in self.pool.machines.items()}

    @property
    def findings(self):
        return [finding.worded() for finding in signals.find(self.pool, self.config).findings]

    @property
    def notes(self):
        return [note.worded() for note in signals.find(self.pool, self.config).notes]

    def found(self, alert):
        return [each for each in self.findings if each.alert == f"HTCondor{alert}" and not each.unconfirmed]

    def series(self, name):
        """Values by their labels, joined with spaces."""
        samples = signals.measure(self.pool, self.config)
        assert any(metric.name == name for metric in signals.METRICS), name
        return {" ".join(labels): value for metric, labels, value in samples if metric.name == name}

    def _answer(self, kind, name, body):
        body = Inventory(body) if kind == "inventory" and isinstance(body, tuple) else body
        return Answer(SourceId(kind, name), self.now, body, error="" if body is not DOWN else "down")

    def _stamped(self, ad):
        def stamped(slot):
            return msgspec.structs.replace(
                slot, heard=self.now + slot.heard, since=slot.since and self.now + slot.since
            )

        slots, dynamic = tuple(map(stamped, ad.slots)), Slots.of([*map(stamped, ad.dynamic)])
        return msgspec.structs.replace(ad, seen=self.now, slots=slots, dynamic=dynamic)
