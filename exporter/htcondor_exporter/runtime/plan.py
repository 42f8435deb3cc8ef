"""What to ask, given what is remembered and what has just been answered. Pure."""

from collections.abc import Iterator
from typing import Any, cast

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.overview import CustomMetric
from htcondor_exporter.model.answers import Answer, Body, Kind, SourceId
from htcondor_exporter.model.collector import CollectorAds, ScheddLocation
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.pool import Source
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.runtime.cpu_use_plan import plan_cpu_use
from htcondor_exporter.runtime.phases_plan import known_phases, polls_to_skip
from htcondor_exporter.runtime.rereading import further_slots, may_skip_refusals, needs_roll_call, plan_changes
from htcondor_exporter.signals.jobs import holds
from htcondor_exporter.signals.machines.stalled import LONGEST_REST
from htcondor_exporter.sources.accounting import AccountingQuestion
from htcondor_exporter.sources.collector import CollectorQuestion
from htcondor_exporter.sources.cpu_use_question import CpuUseQuestion
from htcondor_exporter.sources.custom import CustomAdsQuestion, CustomJobsQuestion
from htcondor_exporter.sources.gpu_use import has_gpus
from htcondor_exporter.sources.gpu_use_question import GpuUseQuestion
from htcondor_exporter.sources.holds import HoldsQuestion, may_be_a_surge
from htcondor_exporter.sources.hosts import InventoryQuestion, LivenessQuestion, ProbeQuestion
from htcondor_exporter.sources.kinds import (
    ACCOUNTING,
    COLLECTOR,
    CPU_USE,
    GPU_USE,
    HISTORY,
    HOLDS,
    INVENTORY,
    LIVENESS,
    PHASES,
    SCHEDD,
    is_configured,
)
from htcondor_exporter.sources.phases_question import PhasesQuestion
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.schedd import HistoryQuestion, QueueQuestion
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.state.listing import pool_names

# Epoch records are stamped in whole seconds, and many processes write them, so they can be slightly out of order.
HISTORY_OVERLAP_SECONDS = 10
_START_UP_SECONDS = 5
_UNKNOWN_SIZE = 100_000


class Plan:
    """One poll's questions. It outlives the memory that it is made from, so it keeps none of the large answers."""

    def __init__(self, memory: Memory, config: Config, started: float, poll: int = 0) -> None:
        self.config, self.started = config, started
        pool = memory.pool
        locations = (schedd.location for schedd in memory.roster.schedds.values())
        self._schedds = {location.name: location for location in locations if config.schedds.wants(location.name)}
        self._collector_offsets = {name: state.offset for name, state in pool.collectors.items()}
        self._schedd_offsets = {name: queue.offset for name, queue in pool.answers(SCHEDD).items()}
        self._clock_step = pool.clock_step
        self._changes = plan_changes(pool, config, poll, started)
        self._without_refusals = may_skip_refusals(pool, poll)
        self._cpu_use = plan_cpu_use(pool, config, started) if config.overview.jobs else {}
        self._sizes = {SourceId(SCHEDD, name): len(queue.jobs) for name, queue in pool.answers(SCHEDD).items()}
        self._further_slots, self._with_roll_call = {}, {}
        for name, ads in pool.answers(COLLECTOR).items():
            self._further_slots[name] = further_slots(ads, self._changes.get(SourceId(COLLECTOR, name)))
            self._with_roll_call[name] = needs_roll_call(ads, config)
            self._sizes[SourceId(COLLECTOR, name)] = ads.slot_count
        self._sources = {
            key: replace(source, body=None) if key in self._sizes else source for key, source in pool.sources.items()
        }
        self._known = pool_names(memory.roster, pool.answers(COLLECTOR).values()) if config.inventories else set()
        # The pool's machine names show which column of an inventory holds the machines. So at a first start,
        # inventories are read only after a collector has answered.
        self._inventories_wait = not self._known and all(self._last(COLLECTOR, name).up for name in config.collectors)

    def opening(self) -> list[Question]:
        """The questions that start a poll. Known schedds are asked at once, the one that has waited longest first."""
        schedds = sorted(self._schedds.values(), key=lambda location: self._last(SCHEDD, location.name).asked)
        lists = [*(() if self._inventories_wait else self._inventories(self.started)), *self._liveness()]
        return [*map(self._collector, self.config.collectors), *lists, *map(self._queue, schedds)]

    def following(self, answer: Answer[Any]) -> Iterator[Question]:
        """The questions that this answer makes possible, such as for the history of a schedd that has just answered."""
        kind, name = answer.source
        if answer.body is None:
            return
        if kind == COLLECTOR:
            if self._inventories_wait:
                self._known, self._inventories_wait = pool_names(Roster(), [answer.body]), False
                yield from self._inventories(answer.at + answer.seconds)
            for location in answer.body.schedds:
                if self._is_new_or_moved(location):
                    self._schedds[location.name] = location
                    yield self._queue(location)
            yield from self._collector_extras(name, answer.body)
        elif kind == SCHEDD and name in self._schedds:
            yield self._history(self._schedds[name], answer.body)
            yield from self._schedd_extras(self._schedds[name], answer.body)

    def _is_new_or_moved(self, location: ScheddLocation) -> bool:
        known = self._schedds.get(location.name)
        if known is None:
            return self.config.schedds.wants(location.name)
        return location.address != known.address and location.heard >= known.heard

    def _last(self, kind: Kind[Body], name: str) -> Source[Body]:
        return cast("Source[Body]", self._sources.get(SourceId(kind, name)) or Source(up=True))

    def _common(self, kind: Kind[Body], name: str) -> dict[str, Any]:
        """The arguments that every question takes. No poll waits for a source that failed last time."""
        failed = not self._last(kind, name).up
        deadline = self.started + self.config.poll.deadline
        return {"name": name, "deadline": deadline, "failed_before": failed, "background": failed}

    def _collector(self, name: str) -> CollectorQuestion:
        return CollectorQuestion(
            **self._common(COLLECTOR, name),
            expected_ads=self._sizes.get(SourceId(COLLECTOR, name), _UNKNOWN_SIZE),
            expressions=self.config.expressions,
            offset=self._collector_offsets.get(name, self._clock_step),
            traits=self.config.traits,
            negotiators=self.config.overview.daemons,
            since=self._changes.get(SourceId(COLLECTOR, name)),
            further_slots=self._further_slots.get(name),
            with_refusals=name not in self._without_refusals,
            with_roll_call=self._with_roll_call.get(name, False),
        )

    def _queue(self, location: ScheddLocation) -> QueueQuestion:
        size = max(location.running_jobs, self._sizes.get(SourceId(SCHEDD, location.name), 0))
        count_jobs = self.config.overview.jobs or self.config.overview.holds
        return QueueQuestion(
            **self._common(SCHEDD, location.name),
            expected_ads=size,
            location=location,
            offset=self._schedd_offsets.get(location.name, self._clock_step),
            count_jobs=count_jobs,
            since=self._changes.get(SourceId(SCHEDD, location.name)),
        )

    def _history(self, location: ScheddLocation, queue: Queue) -> Question:
        last, since = self._last(HISTORY, location.name), self.started - self.config.thresholds.recent_window
        if last.body and last.body.method == "epoch_history":
            since = max(since, last.answered - HISTORY_OVERLAP_SECONDS)
        return HistoryQuestion(
            **self._common(HISTORY, location.name),
            location=location,
            since=since,
            offset=queue.offset,
            newest=last.body.newest if last.body else 0.0,
            exits=queue.exits,
        )

    def _collector_extras(self, name: str, ads: CollectorAds) -> Iterator[Question]:
        if is_configured(SourceId(ACCOUNTING, name), self.config):
            yield AccountingQuestion(**self._common(ACCOUNTING, name), ad_stale=self.config.thresholds.ad_stale)
        gpu_use = self._last(GPU_USE, name)
        # Go on asking for GPU use after the last GPU has left, or that source would seem to have failed.
        if is_configured(SourceId(GPU_USE, name), self.config) and (gpu_use.asked or has_gpus(ads)):
            known = gpu_use.body if gpu_use.body and self.started < gpu_use.body.good_until else None
            yield GpuUseQuestion(**self._common(GPU_USE, name), poll_interval=self.config.poll.interval, known=known)
        for metric in self._custom_metrics(name, of_jobs=False):
            yield CustomAdsQuestion(**self._common(metric.source_kind, name), expected_ads=_UNKNOWN_SIZE, metric=metric)

    def _schedd_extras(self, location: ScheddLocation, queue: Queue) -> Iterator[Question]:
        name = location.name
        if is_configured(SourceId(HOLDS, name), self.config):
            last = self._last(HOLDS, name).body
            still_good = last if last and self.started < last.good_until else None
            yield HoldsQuestion(
                **self._common(HOLDS, name),
                location=location,
                window=self.config.thresholds.recent_window,
                offset=queue.offset,
                known=Holds() if queue.load.jobs.get("held") == 0 else still_good,
                reads_messages=may_be_a_surge(last or Holds(), queue.load.jobs.get("held"), holds.LEAST(self.config)),
                poll_interval=self.config.poll.interval,
            )
        if is_configured(SourceId(PHASES, name), self.config):
            yield PhasesQuestion(
                **self._common(PHASES, name),
                location=location,
                offset=queue.offset,
                time_to_leave=self.config.thresholds.leaving,
                polls_to_skip=polls_to_skip(queue.load),
                known=known_phases(self._last(PHASES, name).body, queue.load, self.started),
            )
        if reading := self._cpu_use.get(name):
            yield CpuUseQuestion(
                **self._common(CPU_USE, name),
                location=location,
                offset=queue.offset,
                least_seconds=LONGEST_REST(self.config),
                suspects=reading.suspects,
                known=reading.known,
            )
        for metric in self._custom_metrics(name, of_jobs=True):
            common, size = self._common(metric.source_kind, name), sum(queue.load.jobs.values())
            yield CustomJobsQuestion(**common, expected_ads=size, location=location, metric=metric)

    def _custom_metrics(self, daemon: str, of_jobs: bool) -> list[CustomMetric]:
        """Quickest first, so that a metric that runs into the deadline does not keep the others from being asked."""
        metrics = [metric for metric in self.config.custom_metrics_on if metric.of_jobs == of_jobs]
        return sorted(metrics, key=lambda metric: self._last(metric.source_kind, daemon).seconds)

    def _inventories(self, now: float) -> Iterator[Question]:
        """A file is read at each poll, and a URL at its own pace."""
        for settings in self.config.inventory_settings:
            last = self._last(INVENTORY, settings.name)
            if not (settings.is_url and last.up and self.started - last.asked < settings.refresh):
                common = self._host_list_arguments(INVENTORY, settings, now)
                yield InventoryQuestion(**common, traits=self.config.traits, known=self._known)

    def _liveness(self) -> Iterator[Question]:
        if self.config.liveness:
            yield LivenessQuestion(**self._host_list_arguments(LIVENESS, self.config.liveness, self.started))

    def _host_list_arguments(self, kind: Kind[Body], settings: InventorySettings, now: float) -> dict[str, Any]:
        """For an inventory or the liveness list. A URL has its own timeout, and only the first poll waits for it."""
        of_a_url = {"background": bool(self._last(kind, settings.name).asked), "deadline": now + settings.timeout + 1}
        return self._common(kind, settings.name) | (of_a_url if settings.is_url else {}) | {"settings": settings}


def probe_question(targets: tuple[ProbeTarget, ...], config: Config, now: float, seconds: float) -> ProbeQuestion:
    """Probes only as many of the targets as fit into about `seconds`, even if every probe times out."""
    settings = config.probes
    rounds = max(1, int(seconds // settings.timeout))
    return ProbeQuestion(
        name="startds",
        deadline=now + rounds * settings.timeout + _START_UP_SECONDS,
        background=True,
        targets=targets[: rounds * settings.at_once],
        settings=settings,
    )
