"""Decides which of the signals' findings raise alerts, and gives the verdict on the whole pool."""

from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config import Config
from htcondor_exporter.findings.cost import useless_machines
from htcondor_exporter.findings.tracking import track
from htcondor_exporter.state.advance import Memory, advance
from htcondor_exporter.state.sources import Answers


def judge(
    memory: Memory, answers: Answers, config: Config, now: float, clock_step: float = 0.0, bugs: Bugs = None
) -> Memory:
    """The whole pure step from answers to findings."""
    # `advance` needs the clock's step, because maintenance windows end by the wall clock.
    memory = replace(memory, pool=replace(memory.pool, clock_step=clock_step))
    memory = advance(memory, answers, config, now)
    # Outages depend on findings, and signals read the outages. So the outages use the findings of the previous step.
    pool = replace(memory.pool, clock_step=clock_step, useless=useless_machines(memory.tracked))
    pool = signals.remember(pool, config, bugs)
    tracked = track(memory.tracked, signals.find(pool, config, bugs), pool, config)
    return replace(memory, pool=pool, tracked=tracked)
