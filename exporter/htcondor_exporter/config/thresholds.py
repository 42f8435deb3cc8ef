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
    ad_stale: Annotated[
        Duration,
        about("An ad is stale at this age. Unless you set it, a startd that updates less often gets more time"),
    ] = Unset(660)
    collector_warmup: Annotated[
        Duration, about("After a collector restarts, no machine counts as newly missing for at least this long")
    ] = minutes(10)
    missing_grace: Annotated[
        Duration, about("Warn when a machine is missing for this long. Make it longer than a reboot takes")
    ] = minutes(12)
    slots_short: Annotated[Duration, about("Warn when a present machine lacks slots or CPUs for this long")] = minutes(
        12
    )
    updates_lost: Annotated[Ratio, about("Warn when this share of a machine's latest updates is lost")] = 0.1
    updates_lost_least: Annotated[Count, about("Warn of a machine's lost updates only if this many are lost")] = 3
    clock_skew: Annotated[Duration, about("Warn when two clocks differ by more than this")] = minutes(2)
    dwell_report: Annotated[
        Duration, about("A slot gets its own series after this long in a state that should be brief")
    ] = minutes(1)
    matched: Annotated[
        Duration, about("Warn when a slot is Matched for this long. A working startd gives up after 2m")
    ] = minutes(3)
    claimed_idle: Annotated[Duration, about("Warn when a slot is Claimed/Idle for this long")] = minutes(30)
    kept_idle: Annotated[
        Duration, about("Used instead of claimed_idle once a claim has run a job, to allow for keep_claim_idle")
    ] = minutes(240)
    preempting: Annotated[Duration, about("Warn when a slot is Preempting for this long")] = minutes(60)
    leaving: Annotated[Duration, about("A removed or completed job may take this long to leave the queue")] = minutes(
        30
    )
    recent_window: Annotated[
        Duration, about("Failures, holds and every `recent` metric are counted over this time")
    ] = minutes(15)
    activation_stall: Annotated[Duration, about("An activation counts as hanging after this long")] = Duration(20)

    def __post_init__(self) -> None:
        for name in ("ad_stale", "recent_window"):
            if getattr(self, name) <= 0:
                raise ValueError(f"`{name}` must be above zero")

    @property
    def ad_late(self) -> float:
        """The age at which an ad has missed one update."""
        return self.ad_stale / 2
