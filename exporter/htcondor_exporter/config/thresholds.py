"""The thresholds by which the state of the pool is worked out. Those of one signal are declared in its file."""

from typing import Annotated

from msgspec import Meta

from htcondor_exporter.durations import Duration
from htcondor_exporter.strict_yaml import Settings

Ratio = Annotated[float, Meta(gt=0, le=1)]
Count = Annotated[int, Meta(ge=1)]


def about(text: str) -> Meta:
    return Meta(description=text)


def minutes(count: float) -> Duration:
    return Duration(count * 60)


class Unset(Duration):
    """A threshold that the config does not set. The exporter may replace it by what it learns of the pool."""


class Thresholds(Settings, frozen=True):
    ad_stale: Annotated[Duration, about("Age at which an ad is stale; unless set, more for slow startds")] = Unset(660)
    collector_warmup: Annotated[Duration, about("Least time that a restarted collector gets to refill")] = minutes(10)
    missing_grace: Annotated[Duration, about("How long a machine may be missing, as for a reboot")] = minutes(12)
    slots_short: Annotated[Duration, about("How long a present machine may lack slots or CPUs")] = minutes(12)
    updates_lost: Annotated[Ratio, about("Lost share of a machine's latest updates that is a warning")] = 0.1
    updates_lost_least: Annotated[Count, about("Fewest lost updates for which that share counts")] = 3
    clock_skew: Annotated[Duration, about("How far two clocks may differ")] = minutes(2)
    dwell_report: Annotated[Duration, about("Time in a passing state that gives a slot its own series")] = minutes(1)
    matched: Annotated[Duration, about("Longest time in Matched; a live startd leaves it after 2m")] = minutes(3)
    claimed_idle: Annotated[Duration, about("Longest time in Claimed/Idle")] = minutes(30)
    kept_idle: Annotated[Duration, about("The same after a job has run, as with keep_claim_idle")] = minutes(240)
    preempting: Annotated[Duration, about("Longest time in Preempting")] = minutes(60)
    leaving: Annotated[Duration, about("How long a removed or completed job may take to leave")] = minutes(30)
    recent_window: Annotated[Duration, about("The window of every `recent` metric")] = minutes(15)
    activation_stall: Annotated[Duration, about("How long an activation may take before it is hanging")] = Duration(20)

    def __post_init__(self) -> None:
        for name in ("ad_stale", "recent_window"):
            if getattr(self, name) <= 0:
                raise ValueError(f"`{name}` must be above zero")

    @property
    def ad_late(self) -> float:
        """The age at which an ad has missed one update."""
        return self.ad_stale / 2
