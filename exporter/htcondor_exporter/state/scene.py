"""All that is known at one poll, from which each machine is judged."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import Master, Startd
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.state.listing import Listing


@dataclass(frozen=True, slots=True)
class Scene:
    config: Config
    at: float  # the newest collector answer, so that ages freeze while it merely stands
    patient: bool
    standing: Set[str]  # the collectors whose answers stand
    settled: Set[str]  # those of them that are not warming up
    startds: Mapping[str, list[Startd]]  # by machine, as are the rest
    witnesses: Mapping[str, tuple[str, ...]]
    masters: Mapping[str, Master]  # those that are up to date
    listing: Listing
    live: Set[str] | None  # None without a liveness answer
    probes: Mapping[str, tuple[ProbeResult, float]]
    stuck: Set[str]
    wary: Set[str]  # not stuck yet, but worth a probe ahead of time

    @property
    def first_noticed(self) -> float:
        """The start of a trouble that was already there. `check` cannot sit out a grace, so there it has passed."""
        thresholds = self.config.thresholds
        return self.at if self.patient else self.at - max(thresholds.missing_grace, thresholds.slots_short) - 1
