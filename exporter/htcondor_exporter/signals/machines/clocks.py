"""Clocks that disagree. Their metrics are with the collectors' and the machines' other ones."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import VALUE, Wording
from htcondor_exporter.signals.machines.freshness import clock_skew
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import command, show_slots
from htcondor_exporter.sources.kinds import COLLECTOR

SKEW = Alert(
    name="HTCondorClockSkew",
    summary="A clock in the HTCondor pool is off.",
    tile="Clock is off",
    when="A machine's clock is over `clock_skew` from the collector's, or the collector's from the exporter's",
    rank=10,
    subject=("collector", *MACHINE),
    unit="seconds",
    wait=5 * MINUTE,
    rests_on=(COLLECTOR,),
)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    offsets = {name: round(pool.collectors[name].offset - pool.clock_step) for name in pool.answers(COLLECTOR)}
    skewed = {name: skew for name, skew in offsets.items() if abs(skew) > config.thresholds.clock_skew}
    for name, skew in skewed.items():
        yield SKEW(
            abs(skew),
            Wording(
                f"The clock of the collector {name} is {_in_words(skew)} the exporter's",
                key_evidence=["either of the two may be the wrong one; ages are still worked out rightly"],
                steps=[
                    command("date", "-u"),
                    "Run that on both hosts, and mend the time service of the one that is off.",
                ],
            ),
            collector=name,
        )
    if skewed:  # by a wrong clock, every machine's looks wrong
        return
    for name, machine in pool.machines.items():
        if machine.status in ("present", "stale") and (ahead := clock_skew(machine, config)):
            yield SKEW(
                abs(ahead),
                Wording(
                    f"The clock of {name} is {_in_words(ahead)} the collector's",
                    evidence=["by the time in its ads, and the time at which they arrived"],
                    steps=[show_slots(name, "MyCurrentTime - LastHeardFrom"), "Mend the time service on the machine."],
                ),
                **on(pool, name),
            )


def _in_words(skew: float) -> str:
    return f"{VALUE} {'ahead of' if skew > 0 else 'behind'}"
