"""Whether jobs are being matched to slots."""

from htcondor_exporter.metrics import Metric

_NEGOTIATOR = ("negotiator",)

SILENCE = Metric(
    "negotiator_ad_age_seconds", "Time since a collector heard from it, also once its ad is gone.", _NEGOTIATOR
)
AGE = Metric("negotiation_cycle_age_seconds", "Time since its last known cycle ended, or it started.", _NEGOTIATOR)
DURATION = Metric(
    "negotiation_cycle_duration_seconds", "Length of that cycle (LastNegotiationCycleDuration0).", _NEGOTIATOR
)
MATCHES = Metric("negotiation_cycle_matches", "Matches that it made (LastNegotiationCycleMatches0).", _NEGOTIATOR)
REJECTIONS = Metric(
    "negotiation_cycle_rejections", "Requests that it could not match (LastNegotiationCycleRejections0).", _NEGOTIATOR
)
