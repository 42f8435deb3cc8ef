"""What a simulated schedd says of its jobs' use of CPU."""

from htcondor_exporter.demo.node import Node
from htcondor_exporter.model.cpu_use import CpuUse, JobCpu
from htcondor_exporter.model.schedd import Job

_READING_SECONDS = 1800  # a real schedd is not asked more often than this, by default


class CpuMeter:
    def __init__(self) -> None:
        self._running: dict[Job, tuple[Node, int, float]] = {}  # each job's machine, owner and CPUs
        self._last = CpuUse()

    def start(self, job: Job, node: Node, owner: int, cpus: float) -> None:
        if job.executing:
            self._running[job] = node, owner, cpus

    def end(self, job: Job) -> None:
        self._running.pop(job, None)

    def read(self, now: float) -> CpuUse:
        if now >= self._last.read + _READING_SECONDS:
            on_stalled = (job for job, (node, _, _) in self._running.items() if node.is_stalled)
            jobs = tuple(self._use_of(job, now) for job in on_stalled if job.born <= now - _READING_SECONDS)
            self._last = CpuUse(now, jobs, tuple(self._use_of(job, now) for job in self._running)) if jobs else CpuUse()
        return self._last

    def _use_of(self, job: Job, now: float) -> JobCpu:
        node, owner, cpus = self._running[job]
        cpu_seconds = cpus * node.cpu_use * max(0, min(now, node.stalled_since) - job.born)
        cores = 0 if node.is_stalled else cpus * node.cpu_use
        return JobCpu(job.cluster, job.proc, job.slot, owner, cpus, now - job.born, cpu_seconds, cores)
