"""The one set of thresholds: findings use them directly, and the alert rules read them as gauges."""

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


class Thresholds(Settings, frozen=True):
    ad_stale: Annotated[Duration, about("Age at which an ad is stale: two missed updates, and a margin")] = minutes(11)
    collector_warmup: Annotated[Duration, about("Least time that a restarted collector gets to refill")] = minutes(10)
    missing_grace: Annotated[Duration, about("How long a machine may be missing, as for a reboot")] = minutes(12)
    slots_short: Annotated[Duration, about("How long a present machine may lack slots or CPUs")] = minutes(15)
    slots_missing_warning: Annotated[Ratio, about("Lost share of the slots or CPUs that is a warning")] = 0.05
    slots_missing_critical: Annotated[Ratio, about("Lost share of the slots or CPUs that is critical")] = 0.2
    slots_missing_machines: Annotated[Count, about("Fewest lost machines for which those shares count")] = 3
    collectors_disagree: Annotated[Ratio, about("Share of fresh machines that a collector may lack")] = 0.1
    updates_lost: Annotated[Ratio, about("Lost share of a machine's latest updates that is a warning")] = 0.1
    updates_lost_least: Annotated[Count, about("Fewest lost updates for which that share counts")] = 3
    clock_skew: Annotated[Duration, about("How far two clocks may differ")] = minutes(2)
    dwell_report: Annotated[Duration, about("Time in a passing state that gives a slot its own series")] = minutes(1)
    matched: Annotated[Duration, about("Longest time in Matched; a live startd leaves it after 2m")] = minutes(3)
    claimed_idle: Annotated[Duration, about("Longest time in Claimed/Idle")] = minutes(30)
    kept_idle: Annotated[Duration, about("The same after a job has run, as with keep_claim_idle")] = minutes(240)
    preempting: Annotated[Duration, about("Longest time in Preempting")] = minutes(60)
    duplicate_claims_critical: Annotated[Count, about("Jobs on one slot that are critical")] = 3
    recent_window: Annotated[Duration, about("The window of every `recent` metric")] = minutes(15)
    activation_stall: Annotated[Duration, about("How long an activation may take before it is hanging")] = Duration(20)
    machine_activation_failures: Annotated[Count, about("A machine's failed or hanging activations that warn")] = 5
    activation_attempts: Annotated[Count, about("Fewest recent attempts on which a schedd is judged")] = 20
    activation_failures_warning: Annotated[Ratio, about("Failed share of a schedd's attempts that warns")] = 0.05
    activation_failures_critical: Annotated[Ratio, about("Failed share of a schedd's attempts that pages")] = 0.25
    quick_exit: Annotated[Duration, about("A run shorter than this may have been ended by its machine")] = Duration(30)
    black_hole_jobs: Annotated[Count, about("Recently swallowed jobs that make a black hole")] = 10
    black_hole: Annotated[Ratio, about("Share of its attempts that a black hole exceeds")] = 0.5
    black_hole_factor: Annotated[Count, about("How many times the pool's typical share that must be")] = 3
    negotiator_missing: Annotated[Duration, about("How long a negotiator may go unheard")] = minutes(15)
    negotiation_stalled: Annotated[Duration, about("Longest negotiation cycle, or time without one")] = minutes(20)
    duty_cycle: Annotated[Ratio, about("Busy share of its time at which a collector or schedd is saturated")] = 0.95
    dropped_queries: Annotated[Count, about("Recently dropped queries at which a collector is saturated")] = 10
    restart_window: Annotated[Duration, about("The window in which a central daemon's restarts count")] = minutes(60)
    daemon_restarts: Annotated[Count, about("Restarts in that window that make a loop")] = 3
    schedd_limit: Annotated[Ratio, about("Share of MAX_JOBS_RUNNING at which a schedd is at its limit")] = 0.95
    held_jobs_surge: Annotated[Count, about("A schedd's recently held jobs that make a surge")] = 100
    refusing: Annotated[Ratio, about("Share of the present machines that warns when it takes no work")] = 0.2
    refusing_machines: Annotated[Count, about("Fewest such machines for which that share counts")] = 3

    def __post_init__(self) -> None:
        for name in ("ad_stale", "recent_window"):
            if getattr(self, name) <= 0:
                raise ValueError(f"`{name}` must be above zero")

    @property
    def ad_late(self) -> float:
        """The age at which an ad has missed one update."""
        return self.ad_stale / 2
