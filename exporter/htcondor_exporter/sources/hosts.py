"""The questions about hosts rather than to daemons: inventories, liveness and probes."""

from dataclasses import dataclass

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.settings import Probes
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources.inventory import load_hosts
from htcondor_exporter.sources.kinds import INVENTORY, LIVENESS, PROBES
from htcondor_exporter.sources.probe import probe_all
from htcondor_exporter.sources.question import Question


@dataclass(frozen=True, kw_only=True)
class InventoryQuestion(Question):
    kind = INVENTORY

    settings: InventorySettings

    def ask(self) -> list[Host]:
        return load_hosts(self.settings, allow_empty=self.kind == LIVENESS)


@dataclass(frozen=True, kw_only=True)
class LivenessQuestion(InventoryQuestion):
    kind = LIVENESS


@dataclass(frozen=True, kw_only=True)
class ProbeQuestion(Question):
    kind = PROBES

    targets: tuple[ProbeTarget, ...]
    settings: Probes

    def ask(self) -> dict[str, ProbeResult]:
        results = probe_all(self.targets, timeout=self.settings.timeout, concurrency=self.settings.at_once)
        return {target.machine: result for target, result in zip(self.targets, results, strict=True)}
