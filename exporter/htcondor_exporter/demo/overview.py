"""Made-up figures for the demo's overview: the daemons' statistics, and the users and accounting groups."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from htcondor_exporter.config.overview import CustomMetric
from htcondor_exporter.config.values import Expression
from htcondor_exporter.demo.campus import COLLECTORS, DOMAIN, SCHEDDS
from htcondor_exporter.demo.world import World
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.counts import Account, Accounts, HoldMessages, Holds, Readings, largest_first
from htcondor_exporter.model.daemons import Cycle, DaemonStats, Direction, DroppedQueries, Load, Negotiator, Transfers
from htcondor_exporter.model.modes import GpuLoad, GpuUse
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.sources.kinds import ACCOUNTING, COLLECTOR, GPU_USE, HOLDS, SCHEDD

CUSTOM_METRIC = CustomMetric(
    "partitionable_slots",
    "slot",
    "An example of a site's own metric: partitionable slots by operating system.",
    constraint=Expression("PartitionableSlot"),
    labels={"os": Expression("OpSysAndVer")},
    aggregate="count",
)

_DAY = 86400
_HOLD_MESSAGE = (
    "Transfer input files failure at access point <name>: reading from file <path>: (errno N) Stale file handle"
)
_QUOTAS = {"group_physics": 2800, "group_biology": 1900, "group_chemistry": 1300}
_USERS = 6  # user N submits to the schedd N % 3, in the group N % 3
_CPUS_PER_JOB = 11
_TRANSFER_RATE = 40e6  # bytes a second
USE_OF_A_GPU = 0.6  # once it is claimed
_HELD = {"transfer_input": 14, "out_of_resources": 9, "user_request": 6, "transfer_output": 3}


class Overview:
    """Adds those figures to the answers. In the sick pool, one schedd has many held jobs and one is at its limit."""

    def __init__(self, world: World, healthy: bool) -> None:
        self._world, self._healthy, self._began = world, healthy, world.time.now

    def add_to(self, answers: list[Answer[Any]]) -> Iterator[Answer[Any]]:
        for answer in answers:
            kind, name = answer.source
            if answer.body is not None and kind == COLLECTOR:
                yield replace(answer, body=self._collector(COLLECTORS.index(name), answer.body))
                yield replace(answer, source=SourceId(ACCOUNTING, name), body=self._accounts())
                yield replace(answer, source=SourceId(GPU_USE, name), body=_gpu_use(answer.body))
                yield replace(answer, source=SourceId(CUSTOM_METRIC.source_kind, name), body=_readings(answer.body))
            elif answer.body is not None and kind == SCHEDD:
                yield replace(answer, body=self._queue(SCHEDDS.index(name), answer.body))
                yield replace(answer, source=SourceId(HOLDS, name), body=self._holds(SCHEDDS.index(name)))
            else:
                yield answer

    @property
    def _elapsed(self) -> float:
        return self._world.time.now - self._began

    def _wave(self, low: float, high: float, phase: int) -> float:
        """A value that drifts between `low` and `high` over time. Each `phase` gives a different curve."""
        slow, quick = math.sin(self._elapsed / (900 + 70 * phase) + phase), math.sin(self._elapsed / 130 + 2 * phase)
        return low + (high - low) * (0.5 + 0.38 * slow + 0.12 * quick)

    def _stats(self, started: float, duty_cycle: float) -> DaemonStats:
        return DaemonStats(int(started), self._world.time.now - started, round(duty_cycle, 3))

    def _collector(self, number: int, ads: CollectorAds) -> CollectorAds:
        now = self._world.time.now
        cycle = Cycle(round(self._wave(4, 19, 1)), round(self._wave(2, 26, 2)), round(self._wave(8, 30, 3)))
        heard, stats = now - self._elapsed % 120, self._stats(self._began - 12 * _DAY, self._wave(0.1, 0.35, 1))
        dropped = 0 if self._healthy or number else int(self._elapsed // 700)
        return replace(
            ads,
            stats=self._stats(ads.started or self._began, self._wave(0.08, 0.3 - 0.1 * number, 4 + number)),
            dropped=DroppedQueries(dropped, min(dropped, 2)),
            negotiators=(Negotiator(COLLECTORS[0], heard, stats, cycle, heard - 10),),
        )

    def _queue(self, number: int, queue: Queue) -> Queue:
        users = [self._user_jobs(user) for user in range(1, _USERS + 1) if user % 3 == number]
        for group, user in zip(self._world.schedds[number].idle, users, strict=True):
            group.jobs = user["idle"]
        running, full = len(queue.jobs), not self._healthy and number == 2
        jobs = {"idle": sum(user["idle"] for user in users), "running": running}
        jobs |= {"held": sum(self._holds(number).by_reason.values()), "suspended": 0, "removed": 0}
        jobs |= {"completed": round(self._wave(0, 6, number))}
        usual = (self._transfers("upload", number), self._transfers("download", number + 3))
        by_direction = {transfers.direction: transfers for transfers in (*usual, *queue.load.transfers)}
        return replace(
            queue,
            stats=self._stats(self._began - (3 + 8 * number) * _DAY, self._wave(0.1, 0.6 - 0.15 * number, 6 + number)),
            load=Load(jobs, running, running if full else 400, tuple(by_direction.values())),
        )

    def _transfers(self, direction: Direction, phase: int) -> Transfers:
        wanted = round(self._wave(0, 14, phase))
        waiting = max(0, wanted - 10)
        moved = round(_TRANSFER_RATE * self._elapsed)
        return Transfers(direction, wanted - waiting, waiting, 10, 9 * waiting, moved, _TRANSFER_RATE)

    def _holds(self, number: int) -> Holds:
        held = {reason: round(usual * self._wave(0.5, 1.5, number + usual)) for reason, usual in _HELD.items()}
        recent = round(self._wave(0, 8, number))
        if not self._healthy and number == 1:
            recent = round(self._wave(130, 220, 9))
            held["transfer_input"] += 2 * recent
        messages = HoldMessages(recent, recent - recent // 2, ((_HOLD_MESSAGE, recent),))
        return Holds(held, recent, recent, recent // 2, messages, messages)

    def _user_jobs(self, user: int) -> dict[str, int]:
        """A user's jobs by status. The two users of a schedd split its running and held jobs between them."""
        number, first = user % 3, user <= 3
        clusters = Counter(job.cluster for job in self._world.schedds[number].jobs.values())
        running = clusters.total() - clusters[1003 + user] if first else clusters[1000 + user]
        held = sum(self._holds(number).by_reason.values())
        idle = round(self._wave(10, 900 / user, user))
        return {"idle": idle, "running": running, "held": held - held // 5 if first else held // 5}

    def _accounts(self) -> Accounts:
        users, groups = [], []
        for number, (group, quota) in enumerate(_QUOTAS.items()):
            jobs = Counter[str]()
            for user in (number or 3, (number or 3) + 3):
                user_jobs = self._user_jobs(user)
                jobs.update(user_jobs)
                usage = user_jobs["running"] * _CPUS_PER_JOB
                priority = round(1000 * max(0.5, usage * self._wave(0.8, 1.1, user)))
                users.append(Account(f"{group}.user{user:02}@{DOMAIN}", user_jobs, usage, priority, 1000))
            groups.append(Account(group, dict(jobs), jobs["running"] * _CPUS_PER_JOB, quota=quota))
        return Accounts(tuple(users), tuple(groups))


def _gpu_use(ads: CollectorAds) -> GpuUse:
    slots = ((startd.machine, slot) for startd in ads.startds for slot in startd.slots if slot.total.gpus)
    claimed = ((machine, slot.total.gpus - slot.free.gpus) for machine, slot in slots)
    return GpuUse(tuple(GpuLoad(machine, gpus, USE_OF_A_GPU * gpus) for machine, gpus in claimed))


def _readings(ads: CollectorAds) -> Readings:
    slots = Counter((startd.os,) for startd in ads.startds for slot in startd.slots if slot.partitionable)
    return Readings(CUSTOM_METRIC.label_names, tuple(largest_first(slots.items())))
