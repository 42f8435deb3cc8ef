"""Clocks that disagree. Their metrics are with the collectors' and the machines' other ones."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.advice import about_machine, command, show_slots
from htcondor_exporter.signals.freshness import clock_skew
from htcondor_exporter.sources.kinds import COLLECTOR

_ALERT = "HTCondorClockSkew"


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    return iter(())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    offsets = {name: round(pool.collectors[name].offset - pool.clock_step) for name in pool.answers(COLLECTOR)}
    skewed = {name: skew for name, skew in offsets.items() if abs(skew) > config.thresholds.clock_skew}
    for name, skew in skewed.items():
        yield Finding(
            _ALERT,
            "warning",
            f"The clock of the collector {name} is {_in_words(skew)} the exporter's",
            ("either of the two may be the wrong one; ages are still worked out rightly",),
            (command("date", "-u"), "Run that on both hosts, and mend the time service of the one that is off."),
            collector=name,
        )
    if skewed:  # by a wrong clock, every machine's looks wrong
        return
    for machine in pool.machines.values():
        if machine.status in ("present", "stale") and (ahead := clock_skew(machine, config)):
            yield about_machine(
                pool,
                machine.name,
                _ALERT,
                f"The clock of {machine.name} is {_in_words(ahead)} the collector's",
                ["by the time in its ads, and the time at which they arrived"],
                [show_slots(machine.name, "MyCurrentTime - LastHeardFrom"), "Mend the time service on the machine."],
            )


def _in_words(skew: float) -> str:
    return f"{humanize(abs(skew))} {'ahead of' if skew > 0 else 'behind'}"
