"""What to ask for instead. Jobs of one user with the same requests are one kind, and the advice must suit them all."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from htcondor_exporter.commands.usage.judging import JudgedJob, can_be_judged
from htcondor_exporter.model.collector import Resources

Resource = Literal["cpus", "memory", "gpus"]

_MEMORY_HEADROOM = 1.25
_MEMORY_STEP_BYTES = 128 * 2**20  # a startd rounds requests up to this by default
_GIBIBYTE = 2**30
_LEAST_MEMORY_SAVED_BYTES = _GIBIBYTE
_NOISE = 0.1  # of a CPU or a GPU: one thread at work can read as a little more than 1


class Advice(msgspec.Struct, frozen=True):
    """The amounts are for each job, and memory is in bytes."""

    user: str
    resource: Resource
    jobs: int
    asked: float
    used: float  # by the job that uses most
    ask_instead: float  # 0 if the jobs use none at all, which no smaller request cures

    @property
    def saved(self) -> float:
        return self.jobs * (self.asked - self.ask_instead)


def advise(jobs: Iterable[JudgedJob]) -> Iterator[Advice]:
    """Advice is given only where at least half of a request could be saved."""
    kinds: defaultdict[tuple[str, Resources], list[JudgedJob]] = defaultdict(list)
    for judged in jobs:
        if not judged.job.interactive:
            kinds[judged.job.user, judged.job.asked].append(judged)
    for (user, asked), alike in kinds.items():
        for advice in (_on_cpus(user, asked, alike), _on_memory(user, asked, alike), _on_gpus(user, asked, alike)):
            if advice and advice.ask_instead <= advice.asked / 2:
                yield advice


def _on_cpus(user: str, asked: Resources, alike: list[JudgedJob]) -> Advice | None:
    """A GPU job's CPUs rightly wait for its GPU."""
    measured = [judged for judged in alike if can_be_judged(judged.job) and judged.job.cpus_used is not None]
    if not measured or asked.gpus or not asked.cpus:
        return None
    used = max(judged.job.cpus_used or 0 for judged in alike)
    # If these jobs hid their load, it would show on most of their machines.
    needed = max(used, statistics.median_high(judged.most_cpus for judged in measured))
    return Advice(user, "cpus", len(measured), asked.cpus, used, _whole(needed))


def _on_memory(user: str, asked: Resources, alike: list[JudgedJob]) -> Advice | None:
    measured = sum(can_be_judged(judged.job) and judged.job.peak_memory_bytes is not None for judged in alike)
    peak = max(judged.job.peak_memory_bytes or 0 for judged in alike)
    step = _GIBIBYTE if peak > 4 * _GIBIBYTE else _MEMORY_STEP_BYTES
    needed = math.ceil(peak * _MEMORY_HEADROOM / step) * step
    if not measured or asked.memory_bytes - needed < _LEAST_MEMORY_SAVED_BYTES:
        return None
    return Advice(user, "memory", measured, asked.memory_bytes, peak, needed)


def _on_gpus(user: str, asked: Resources, alike: list[JudgedJob]) -> Advice | None:
    measured = sum(can_be_judged(judged.job) and judged.job.gpus_used is not None for judged in alike)
    if not measured or not asked.gpus:
        return None
    used = max(judged.job.gpus_used or 0 for judged in alike)
    return Advice(user, "gpus", measured, asked.gpus, used, _whole(used))


def _whole(amount: float) -> int:
    return max(0, math.ceil(amount - _NOISE))
