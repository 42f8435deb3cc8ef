"""The questions about hosts rather than to daemons: inventories, liveness and probes."""

from collections.abc import Collection
from dataclasses import dataclass

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.settings import Probes
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources.inventory import load_inventory
from htcondor_exporter.sources.kinds import INVENTORY, LIVENESS, PROBES
from htcondor_exporter.sources.probe import probe_all
from htcondor_exporter.sources.question import Question


@dataclass(frozen=True, kw_only=True)
class InventoryQuestion(Question):
    kind = INVENTORY

    settings: InventorySettings
    traits: tuple[str, ...] = ()
    known: Collection[str] = ()  # the pool's names

    def ask(self) -> Inventory:
        return load_inventory(self.settings, self.traits, self.known)


@dataclass(frozen=True, kw_only=True)
class LivenessQuestion(Question):
    kind = LIVENESS

    settings: InventorySettings

    def ask(self) -> tuple[Host, ...]:
        return load_inventory(self.settings).hosts


@dataclass(frozen=True, kw_only=True)
class ProbeQuestion(Question):
    kind = PROBES

    targets: tuple[ProbeTarget, ...]
    settings: Probes

    def ask(self) -> dict[str, ProbeResult]:
        results = probe_all(self.targets, timeout=self.settings.timeout, concurrency=self.settings.at_once)
        return {target.machine: result for target, result in zip(self.targets, results, strict=True)}
