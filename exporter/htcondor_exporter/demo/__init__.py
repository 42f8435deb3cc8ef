"""A simulated pool. It stands in for the sources, so everything after them is the real code."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict, replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Poll, Schedds
from htcondor_exporter.demo.ads import pool_ads
from htcondor_exporter.demo.campus import COLLECTORS, INVENTORY, build_campus
from htcondor_exporter.demo.earlier_days import earlier_days
from htcondor_exporter.demo.overview import CUSTOM_METRIC, Overview
from htcondor_exporter.matching.analysis import analyse
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.history import Past
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS

# When the past polls took place. A few come before the faults begin (45 minutes ago), and one just after. The rest
# fill the recent window, and give the probes time to run.
_MINUTES_AGO = (75, 67, 59, 50, 46, 44, 36, 28, 20, 15, 12, 9, 6, 3, 1)


class _PollWithLongGaps(Poll, frozen=True):
    """The polls of the demo's past are minutes apart, and that time must count as watched."""

    @property
    def longest_gap(self) -> float:
        return max(super().longest_gap, 15 * 60)


class Demo:
    def __init__(self, now: float, config: Config, healthy: bool = False) -> None:
        overview = replace(config.overview, users=True, accounting_groups=True)
        poll = _PollWithLongGaps(**asdict(config.poll))
        config = replace(config, poll=poll, overview=overview, custom_metrics=(CUSTOM_METRIC,))
        self.config = replace(
            config, demo=True, pool=COLLECTORS, inventories=(INVENTORY,), liveness=None, schedds=Schedds()
        )
        self.now = float(math.ceil(now))  # ads tell time in whole seconds, so a fraction would make each run differ
        self._past = [self.now - 60 * minutes for minutes in _MINUTES_AGO]
        self.world = build_campus(self._past[0], healthy)
        self._overview = Overview(self.world, healthy)

    def past(self) -> list[float]:
        """The times of the polls to replay at the start, so that the demo has findings at once."""
        return self._past

    def earlier_days(self) -> Past:
        """The history from before the first of those polls."""
        return earlier_days(self.world.inventories[INVENTORY], self._past[0])

    def answers(self, now: float, to_probe: Sequence[ProbeTarget] = ()) -> list[Answer[Any]]:
        answers = list(self._overview.add_to(self.world.answers(now, to_probe)))
        if self.config.overview.waiting:
            answers.append(
                Answer(SourceId(ANALYSIS, IDLE_JOBS), now, analyse(pool_ads(self.world), self.config, safe=True))
            )
        return answers
