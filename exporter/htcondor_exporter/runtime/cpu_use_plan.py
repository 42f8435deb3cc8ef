"""Which jobs each schedd is asked about, for their use of CPU. Pure."""

from collections import defaultdict
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.model.cpu_use import CpuUse
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.signals.machines.stalled import LONGEST_REST
from htcondor_exporter.sources.cpu_use import JobId
from htcondor_exporter.sources.kinds import CPU_USE, SCHEDD
from htcondor_exporter.state.resting import resting_machines

MOST_SUSPECTS = 2000  # of one schedd
_TRIES_AFTER_A_FAILURE = 3  # in the time between two readings


class NextReading(NamedTuple):
    known: CpuUse = CpuUse()
    suspects: tuple[JobId, ...] = ()


def plan_cpu_use(pool: Pool, config: Config, now: float) -> dict[str, NextReading]:
    """By schedd. One that is left out gets no question, so that what rests on its last reading is held."""
    if not pool.settled:
        return {}
    interval, sources = LONGEST_REST(config), pool.sources_of(CPU_USE)
    planned, due = {}, {}
    for name in pool.answers(SCHEDD):
        last = sources.get(name) or Source[CpuUse](up=True)
        if last.body and now < last.body.read + interval:
            planned[name] = NextReading(known=last.body)
        else:
            due[name] = last
    on_resting_machines = _jobs_on_resting_machines(pool) if due else {}
    for name, last in due.items():
        numbers = on_resting_machines.get(name, [])
        suspects = _born_before(now - interval, numbers, name, pool) if numbers else ()
        has_just_failed = not last.up and now < last.asked + interval / _TRIES_AFTER_A_FAILURE
        # A question without suspects never reaches the schedd, so it need not wait after a failure.
        if not (suspects and has_just_failed):
            planned[name] = NextReading(suspects=suspects)
    return planned


def _jobs_on_resting_machines(pool: Pool) -> dict[str, list[str]]:
    """By schedd, as `12.0`. Machines under load come first: Linux counts a process that waits for a disk as load."""
    measured = [machine for machine in resting_machines(pool) if machine.is_measured]
    numbers = defaultdict(list)
    for machine in sorted(measured, key=lambda machine: -machine.host_load / machine.claimed_cpus):
        for job in sorted(machine.jobs):
            schedd, _, number = job.rpartition("#")
            numbers[schedd].append(number)
    return numbers


def _born_before(moment: float, numbers: list[str], schedd: str, pool: Pool) -> tuple[JobId, ...]:
    running = pool.answers(SCHEDD)[schedd].jobs
    old = {f"{job.cluster}.{job.proc}": (job.cluster, job.proc) for job in running if 0 < job.born <= moment}
    return tuple(old[number] for number in numbers if number in old)[:MOST_SUSPECTS]
