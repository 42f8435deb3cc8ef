"""Clocks that disagree. The metrics of skew are in daemons/reachability.py and machines/freshness.py."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.machines.freshness import skewed_machines
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import command, show_slots
from htcondor_exporter.sources.kinds import COLLECTOR

SKEW = Alert(
    name="HTCondorClockSkew",
    summary="A clock in the HTCondor pool is off.",
    tile="Clock is off",
    when="A machine's clock differs from the collector's by over `clock_skew`, or the collector's clock from the"
    " exporter's",
    rank=10,
    subject=("collector", *MACHINE),
    unit="seconds",
    wait=5 * MINUTE,
    rests_on=(COLLECTOR,),
)


class CollectorClock(Facts, frozen=True):
    collector: str
    ahead: float

    def wording(self) -> Wording:
        return Wording(
            f"The clock of the collector {self.collector} is {_in_words(self.ahead)} the exporter's",
            key_evidence=["either of the two may be the wrong one; ages are still worked out rightly"],
            steps=[command("date", "-u"), "Run that on both hosts, and mend the time service of the one that is off."],
        )


class MachineClock(Facts, frozen=True):
    machine: str
    ahead: float

    def wording(self) -> Wording:
        return Wording(
            f"The clock of {self.machine} is {_in_words(self.ahead)} the collector's",
            evidence=["by the time in its ads, and the time at which they arrived"],
            steps=[show_slots(self.machine, "MyCurrentTime - LastHeardFrom"), "Mend the time service on the machine."],
        )


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    offsets = {name: round(pool.collectors[name].offset - pool.clock_step) for name in pool.answers(COLLECTOR)}
    skewed = {name: ahead for name, ahead in offsets.items() if abs(ahead) > config.thresholds.clock_skew}
    for name, ahead in skewed.items():
        yield SKEW(abs(ahead), CollectorClock(name, ahead), collector=name)
    if skewed:  # beside a collector's wrong clock, every machine's would look wrong
        return
    for name, skew in skewed_machines(pool, config).items():
        yield SKEW(abs(skew), MachineClock(name, skew), **on(pool, name))


def _in_words(skew: float) -> str:
    return f"{VALUE} {'ahead of' if skew > 0 else 'behind'}"
