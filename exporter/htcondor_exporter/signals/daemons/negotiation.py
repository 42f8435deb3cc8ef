"""Whether jobs are being matched to slots."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.daemons import Negotiator
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import COLLECTOR

_NEGOTIATOR = ("negotiator",)

SILENCE = Metric(
    "negotiator_ad_age_seconds",
    "Time since a collector heard from the negotiator, also once its ad is gone.",
    _NEGOTIATOR,
)
AGE = Metric(
    "negotiation_cycle_age_seconds",
    "Time since the negotiator's last known cycle ended, or else since the negotiator started.",
    _NEGOTIATOR,
)
DURATION = Metric(
    "negotiation_cycle_duration_seconds",
    "Length of the last negotiation cycle (LastNegotiationCycleDuration0).",
    _NEGOTIATOR,
)
MATCHES = Metric(
    "negotiation_cycle_matches",
    "Matches made in the last negotiation cycle (LastNegotiationCycleMatches0).",
    _NEGOTIATOR,
)
REJECTIONS = Metric(
    "negotiation_cycle_rejections",
    "Requests that the last negotiation cycle could not match (LastNegotiationCycleRejections0).",
    _NEGOTIATOR,
)

LONGEST_SILENCE = Threshold(
    "negotiator_missing", minutes(15), "Alert when no collector has heard from a negotiator for this long"
)
LONGEST_CYCLE = Threshold(
    "negotiation_stalled", minutes(20), "Warn when a negotiation cycle takes this long, or none ends for this long"
)

MISSING = Alert(
    name="HTCondorNegotiatorMissing",
    summary="The HTCondor negotiator is gone.",
    tile="Negotiator gone",
    when="No collector has heard from a negotiator for `negotiator_missing`",
    rank=86,
    subject=_NEGOTIATOR,
    severities=("critical",),
    unit="seconds",
    dashboard="htcondor-daemons",
    needs_queries=(LesserQuery.NEGOTIATOR_ADS,),
)
STALLED = Alert(
    name="HTCondorNegotiationStalled",
    summary="HTCondor's negotiation is stalled or very slow.",
    tile="Negotiation stalled",
    when="The negotiator runs, but has finished no cycle for `negotiation_stalled`, or its last cycle took that long."
    " It also fires when a running negotiator has sent no ad for `negotiator_missing`, and is probably waiting for"
    " a schedd that does not answer",
    rank=84,
    subject=_NEGOTIATOR,
    unit="seconds",
    dashboard="htcondor-daemons",
    needs_queries=(LesserQuery.NEGOTIATOR_ADS,),
)


class Gone(Facts, frozen=True):
    negotiator: str

    def wording(self) -> Wording:
        return Wording(
            f"The negotiator {self.negotiator} has been gone for {VALUE}, so no new claims are made",
            evidence=["no collector has heard from it in that time"],
            steps=[
                command("condor_status", "-negotiator", "-af:h", "Name", "time() - LastHeardFrom"),
                "Read MasterLog and NegotiatorLog on its host, and start it again."
                " If it is gone for good, give its name to `htcondor-exporter roster forget`.",
            ],
        )


class SlowCycle(Facts, frozen=True):
    negotiator: str
    since_last_cycle: float
    last_cycle: float | None  # how long it took

    def wording(self) -> Wording:
        took = [] if self.last_cycle is None else [f"the last one took {humanize(self.last_cycle)}"]
        return Wording(
            f"The negotiator {self.negotiator} has gone {VALUE} without ending a cycle",
            evidence=[f"no cycle is known to have ended for {humanize(self.since_last_cycle)}", *took],
            steps=[
                command("condor_status", "-negotiator"),
                "Read NegotiatorLog for where the time goes. NEGOTIATOR_MAX_TIME_PER_SCHEDD bounds a slow schedd.",
            ],
        )


class WaitingForSchedds(Facts, frozen=True):
    negotiator: str
    schedds: tuple[str, ...]

    def wording(self) -> Wording:
        return Wording(
            f"The cycle of the negotiator {self.negotiator} has been stalled for {VALUE}",
            key_evidence=[
                "the negotiator is still running, but it sends no update and answers nobody",
                f"it may be waiting for a schedd that does not answer us either: {', '.join(self.schedds[:3])}",
            ],
            steps=[
                "Read the end of NegotiatorLog, which names the schedd that it waits for, and mend that schedd."
                " A lower NEGOTIATOR_TIMEOUT shortens such waits."
            ],
        )


def silences(pool: Pool, config: Config) -> dict[str, float]:
    """How long each negotiator has gone unheard, where a collector can be believed about that."""
    failing = pool.failing(LesserQuery.NEGOTIATOR_ADS)
    asked = max(
        (source.answered for name, source in pool.answered(COLLECTOR).items() if name not in failing), default=None
    )
    if asked is None or not config.overview.daemons:
        return {}
    ages = {name: max(0.0, asked - negotiator.heard) for name, negotiator in pool.negotiators.items()}
    return {name: round(age, 3) for name, age in ages.items() if not pool.warming or age < config.thresholds.ad_late}


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, silence in silences(pool, config).items():
        yield SILENCE(silence, name)
        if silence < LONGEST_SILENCE(config):
            negotiator = pool.negotiators[name]
            if negotiator.resting_since is not None:
                yield AGE(_cycle_age(negotiator, silence), name)
            if cycle := negotiator.cycle:
                yield DURATION(cycle.seconds, name)
                yield MATCHES(cycle.matches, name)
                yield REJECTIONS(cycle.rejections, name)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, silence in silences(pool, config).items():
        negotiator = pool.negotiators[name]
        age, duration = _cycle_age(negotiator, silence), negotiator.cycle.seconds if negotiator.cycle else None
        if silence < LONGEST_SILENCE(config):
            if (longest := max(age, duration or 0)) >= LONGEST_CYCLE(config):
                yield STALLED(longest, SlowCycle(name, age, duration), negotiator=name)
        elif negotiator.waits_for:
            yield STALLED(silence, WaitingForSchedds(name, negotiator.waits_for), negotiator=name)
        else:
            awaits_probe = negotiator.is_probed and negotiator.waits_for is None
            yield MISSING(silence, Gone(name), pending=awaits_probe, negotiator=name)


def _cycle_age(negotiator: Negotiator, silence: float) -> float:
    """The time since the last cycle ended: its age when the ad was sent, plus the age of the ad."""
    if negotiator.resting_since is None:
        return 0
    return round(negotiator.heard - negotiator.resting_since + silence, 3)
