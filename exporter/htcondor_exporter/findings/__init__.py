"""From what the signals find to what alerts: waiting, lingering, keeping what cannot be seen, and folding."""

from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.findings.tracking import track
from htcondor_exporter.state.advance import Memory, advance
from htcondor_exporter.state.sources import Answers


def judge(memory: Memory, answers: Answers, config: Config, now: float, clock_step: float = 0.0) -> Memory:
    """The whole pure step from answers to findings. `check` cannot sit out a wait, so it tracks none."""
    memory = advance(memory, answers, config, now)
    pool = signals.remember(replace(memory.pool, clock_step=clock_step), config)
    tracked = track(memory.tracked, signals.find(pool, config), pool, config) if memory.serving else memory.tracked
    return replace(memory, pool=pool, tracked=tracked)
