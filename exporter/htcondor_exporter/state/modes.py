"""Splitting each machine's CPUs and GPUs into the modes, for one moment."""

from collections import defaultdict
from collections.abc import Sequence

from htcondor_exporter.model.collector import NOTHING, Startd, TopSlot
from htcondor_exporter.model.modes import CLAIMED_MODES, GpuLoad, Mode, Share
from htcondor_exporter.model.phases import Phase
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.model.waiting import Waiting
from htcondor_exporter.sources.kinds import ANALYSIS, GPU_USE, IDLE_JOBS, PHASES

_CLAIMED_STATES = ("Claimed", "Matched", "Preempting")
_MODE_OF_PHASE: dict[Phase, Mode] = {"upload": "transferring", "download": "transferring", "suspended": "suspended"}
_ROUNDING = 0.001  # a machine's CPUs are rounded to this, and those of its slots are not


def split_into_modes(pool: Pool) -> dict[str, list[Share]]:
    """By the machine's name. Its shares add up to its size, and several may have the same mode."""
    splitter = _Splitter(pool)
    return {name: splitter.shares_of(machine) for name, machine in pool.machines.items()}


class _Splitter:
    """Holds what the schedds and the analysis of idle jobs say of each machine."""

    def __init__(self, pool: Pool) -> None:
        waiting = pool.answers(ANALYSIS).get(IDLE_JOBS)
        self._useless = pool.useless
        self._paused = _paused_jobs(pool)
        self._gpu_loads = {load.machine: load for use in pool.answers(GPU_USE).values() for load in use.loads}
        self._wanted = _wanted_by_idle_jobs(waiting or Waiting())
        self._free_cause = "" if waiting else "not_analysed"

    def shares_of(self, machine: Machine) -> list[Share]:
        cpus = max(machine.expected.cpus, machine.advertised.cpus)
        gpus = max(machine.equipment.gpus_expected, machine.equipment.gpus)
        if machine.status is None:
            return [Share("unknown", "", cpus, gpus)]
        if machine.status == "offline":
            return [Share("maintenance", "switched_off", cpus, gpus)]
        shares = self._advertised_shares(machine)
        for share in shares:
            cpus -= share.cpus
            gpus -= share.gpus
        if cpus > _ROUNDING or gpus > 0:
            cause = "short" if machine.status == "present" else machine.cause or "unknown"
            shares.append(Share("lost", cause, max(0, cpus), max(0, gpus)))
        if machine.status == "maintenance":
            return [
                share if share.mode in CLAIMED_MODES else Share("maintenance", "", share.cpus, share.gpus)
                for share in shares
            ]
        if machine.status == "present" and machine.cause == "startd_hung":
            return [Share("lost", machine.cause, share.cpus, share.gpus) for share in shares]
        if useless := self._useless.get(machine.name):
            return [Share("lost", useless.cause, share.cpus, share.gpus) for share in shares]
        return shares

    def _advertised_shares(self, machine: Machine) -> list[Share]:
        """Of its slots whose ads are fresh."""
        shares = []
        claimed_cpus = claimed_gpus = free_cpus = free_gpus = backfilled_cpus = 0.0
        for startd in machine.startds:
            for slot in startd.slots:
                if startd.seen - slot.heard >= machine.stale_after:
                    continue
                cpus, gpus = slot.total.cpus - slot.lost.cpus, slot.total.gpus - slot.lost.gpus
                if slot.partitionable:
                    unclaimed_cpus, unclaimed_gpus = min(slot.free.cpus, cpus), min(slot.free.gpus, gpus)
                else:
                    unclaimed_cpus, unclaimed_gpus = (0, 0) if slot.state in _CLAIMED_STATES else (cpus, gpus)
                if slot.backfill:
                    backfilled_cpus += cpus - unclaimed_cpus
                    continue
                claimed_cpus += cpus - unclaimed_cpus
                claimed_gpus += gpus - unclaimed_gpus
                if slot.lost != NOTHING:
                    shares.append(Share("lost", "broken", slot.lost.cpus, slot.lost.gpus))
                if not (slot.refusal or slot.state == "Owner"):
                    free_cpus += unclaimed_cpus
                    free_gpus += unclaimed_gpus
                elif unclaimed_cpus or unclaimed_gpus:
                    shares.append(Share(*_why_closed(slot, machine), unclaimed_cpus, unclaimed_gpus))
        if backfilled_cpus:  # backfill jobs run on the CPUs that the other slots have free
            backfilled_cpus = min(backfilled_cpus, free_cpus)
            claimed_cpus, free_cpus = claimed_cpus + backfilled_cpus, free_cpus - backfilled_cpus
        if free_cpus or free_gpus:
            free = Share("free", self._free_cause, free_cpus, free_gpus)
            free = _carve(free, self._wanted.get(machine.name, ()), shares)
            if free.cpus or free.gpus:
                shares.append(free)
        if claimed_cpus or claimed_gpus:
            running = Share("claimed_unknown", "not_advertised", claimed_cpus, claimed_gpus)
            running = _carve(running, self._paused.get(machine.name, ()), shares)
            if running.cpus:
                shares += _use_of_cpus(running.cpus, machine.startds)
            if running.gpus:
                shares += _use_of_gpus(running.gpus, self._gpu_loads.get(machine.name))
        return shares


def _carve(whole: Share, parts: Sequence[Share], shares: list[Share]) -> Share:
    """Adds as much of each part to `shares` as the whole still has, and returns the rest of the whole.

    The parts were read at another moment than the slots, so they may be too large.
    """
    for part in parts:
        cpus, gpus = min(part.cpus, whole.cpus), min(part.gpus, whole.gpus)
        if cpus or gpus:
            shares.append(Share(part.mode, part.cause, cpus, gpus))
            whole = Share(whole.mode, whole.cause, whole.cpus - cpus, whole.gpus - gpus)
    return whole


def _why_closed(slot: TopSlot, machine: Machine) -> tuple[Mode, str]:
    """One slot that refuses every job, beside others that do not, is the site's choice."""
    if slot.refusal == "broken" or (slot.refusal == "unhealthy" and machine.refusal):
        return "lost", slot.refusal
    if slot.refusal == "out_of_service":
        return "maintenance", ""
    return "draining" if slot.refusal == "draining" else "owner", ""


def _use_of_cpus(cpus: float, startds: Sequence[Startd]) -> list[Share]:
    """HTCondor misses the load of a forking script or a Docker job, so CPUs are unused only if the host's is low."""
    condor_load = host_load = 0.0
    for startd in startds:
        if startd.condor_load is None or startd.host_load is None:
            return [Share("claimed_unknown", "not_advertised", cpus, 0)]
        condor_load += startd.condor_load
        host_load = max(host_load, startd.host_load)
    computing = min(cpus, condor_load)
    hidden = min(cpus, max(computing, host_load)) - computing
    shares = (
        Share("computing", "", computing, 0),
        Share("claimed_unknown", "host_busy", hidden, 0),
        Share("claimed_unused", "", cpus - computing - hidden, 0),
    )
    return [share for share in shares if share.cpus > 0]


def _use_of_gpus(gpus: float, load: GpuLoad | None) -> list[Share]:
    monitored = min(gpus, load.gpus) if load else 0
    computing = min(monitored, load.in_use) if load else 0
    shares = (
        Share("computing", "", 0, computing),
        Share("claimed_unused", "", 0, monitored - computing),
        Share("claimed_unknown", "not_advertised", 0, gpus - monitored),
    )
    return [share for share in shares if share.gpus > 0]


def _paused_jobs(pool: Pool) -> dict[str, list[Share]]:
    """By machine, what is claimed by jobs that transfer files or are suspended."""
    jobs = (job for phases in pool.answers(PHASES).values() for job in phases.jobs)
    paused = defaultdict(list)
    for job in jobs:
        if job.slot and job.phase in _MODE_OF_PHASE:
            paused[pool.machine_of(job.slot)].append(Share(_MODE_OF_PHASE[job.phase], "", job.cpus, job.gpus))
    return paused


def _wanted_by_idle_jobs(waiting: Waiting) -> dict[str, list[Share]]:
    """By machine, the free CPUs and GPUs that waiting jobs fit, or would fit if it were drained."""
    wanted = defaultdict(list)
    for withheld in waiting.withheld:
        wanted[withheld.machine].append(Share("withheld", withheld.reason, withheld.cpus, withheld.gpus))
    short_of = {leftover.machine: leftover.resource for leftover in waiting.leftovers}
    for leftover in waiting.leftovers:
        wanted[leftover.machine].append(Share("leftover", leftover.resource, leftover.cpus, 0))
    for machine, gpus in waiting.leftover_gpus:
        wanted[machine].append(Share("leftover", short_of.get(machine, "cpus"), 0, gpus))
    return wanted
