"""A simulated schedd: its running jobs, its counters and its history."""

import itertools
from collections import deque

from msgspec.structs import replace

from htcondor_exporter.demo.cpu_use import CpuMeter
from htcondor_exporter.demo.node import GIB, Node
from htcondor_exporter.demo.timeline import Timeline
from htcondor_exporter.matching.ads import JobGroup
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.daemons import Load, Transfers
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.schedd import Activations, EndedRuns, Job, Jobs, Method, Outcome, Queue, Reason, Run, Waste

SMALL_JOB = Resources(1, 2 * GIB)

_NEVER_RAN = ("activation_failed", "start_failed")
_RECENT_SECONDS = 1200


class Schedd:
    def __init__(self, name: str, time: Timeline) -> None:
        self.name = name
        self.method: Method = "epoch_history"
        self.jobs: dict[tuple[int, int], Job] = {}
        self.idle: list[JobGroup] = []
        self.own: dict[str, str] = {}  # what its ad says of its limits
        self.denies_negotiator = False
        self.in_phases: list[JobInPhase] = []  # longest in its phase first
        self.transfers: tuple[Transfers, ...] = ()
        self.cpu_meter = CpuMeter()
        self._time = time
        self._procs = itertools.count()
        self._runs: deque[Run] = deque()
        self.restart()

    def restart(self) -> None:
        """Its jobs reconnect, and its counters begin again."""
        self.up = True
        self._run = int(self._time.now)
        self._total = Activations()

    def start(
        self,
        node: Node,
        seconds: float,
        outcome: Outcome = "finished",
        *,
        cluster: int = 1,
        owner: int = 1,
        share: Resources = SMALL_JOB,
        reason: Reason = "unknown",
        waste: Waste | None = None,
    ) -> Job | None:
        """Run a job that ends with `outcome` after `seconds`, unless its startd fails. None if there is no room."""
        if not self.up or (slot := node.claim(share)) is None:
            return None
        job = Job(cluster, next(self._procs), slot.name, node.ip, slot.claim, self._time.now, outcome not in _NEVER_RAN)
        if outcome != "activation_failed":
            node.change(slot.name, activity="Busy", job=f"{self.name}#{cluster}.{job.proc}")
        self.jobs[job.cluster, job.proc] = job
        self.cpu_meter.start(job, node, owner, share.cpus)
        self._total = replace(self._total, attempts=self._total.attempts + 1)

        def on_loss(after: float) -> None:
            lost: Waste = "disconnected" if after else "startd_stopped"
            self._time.after(after, lambda: self._end(job, "evicted", "unknown", owner, lost, share))

        def on_time() -> None:
            if node.process == "running" and node.on_loss.get(job.slot) is on_loss:
                node.release(job.slot)
                self._end(job, outcome, reason, owner, waste, share)

        node.on_loss[job.slot] = on_loss
        self._time.after(seconds, on_time)
        return job

    def kill_shadow(self, node: Node, job: Job) -> None:
        """The shadow dies and leaves no record. The job's next shadow finds the slot still busy, and is refused."""
        now = self._time.now
        del self.jobs[job.cluster, job.proc], node.on_loss[job.slot]
        self.cpu_meter.end(job)
        node.release(job.slot)
        refusal = Run(job.cluster, job.proc, 2, job.slot, now, 0, "activation_failed", "slot_busy")
        self._runs.append(replace(refusal, ran_before=now - job.born))
        self._total = Activations(self._total.attempts + 1, self._total.failures + 1)

    def queue(self) -> Queue:
        runs = self._recent_runs()
        started = sum(job.born > self._time.now - _RECENT_SECONDS for job in self.jobs.values())
        recent = Activations(started + len(runs), sum(run.outcome == "activation_failed" for run in runs))
        return Queue(
            Jobs.of([*self.jobs.values()]), self._run, self._total, recent, load=Load(transfers=self.transfers)
        )

    def phases(self) -> Phases:
        return Phases(self._time.now, tuple(self.in_phases))

    def history(self) -> EndedRuns:
        runs = self._recent_runs()
        if self.method == "queue":
            never_ran = (run for run in runs if run.outcome in _NEVER_RAN)
            runs = tuple(replace(run, outcome="never_ran", reason="unknown") for run in never_ran)
        return EndedRuns(self.method, runs)

    def _end(
        self, job: Job, outcome: Outcome, reason: Reason, owner: int, waste: Waste | None, share: Resources
    ) -> None:
        now = self._time.now
        del self.jobs[job.cluster, job.proc]
        self.cpu_meter.end(job)
        run = Run(job.cluster, job.proc, 1, job.slot, now, now - job.born, outcome, reason, owner)
        self._runs.append(replace(run, waste=waste, cpus=share.cpus) if waste and job.executing else run)
        if outcome == "activation_failed":
            self._total = replace(self._total, failures=self._total.failures + 1)

    def _recent_runs(self) -> tuple[Run, ...]:
        while self._runs and self._runs[0].ended < self._time.now - _RECENT_SECONDS:
            self._runs.popleft()
        return tuple(self._runs)
