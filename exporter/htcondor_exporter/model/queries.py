"""The queries that an answer can do without. When one fails, only what rests on it is unknown."""

from enum import StrEnum, auto
from typing import NamedTuple


class LesserQuery(StrEnum):
    # Asked of a collector, beside its slots:
    COLLECTOR_AD = auto()
    NEGOTIATOR_ADS = auto()
    SCHEDD_ADS = auto()
    MASTER_ADS = auto()
    START_POLICIES = auto()
    BROKEN_REASONS = auto()
    JOB_ROUTER_ADS = auto()
    # Asked of a schedd, beside its running jobs:
    SCHEDD_STATISTICS = auto()
    JOB_TOTALS = auto()


class Loss(NamedTuple):
    text: str  # what the exporter cannot do while the query fails
    could_hide_faults: bool = False


LOSSES = {
    LesserQuery.COLLECTOR_AD: Loss("cannot read a collector's own ad, so it may miss a restart or an overload"),
    LesserQuery.NEGOTIATOR_ADS: Loss("cannot read the negotiators' ads, so it may miss one that has gone", True),
    LesserQuery.SCHEDD_ADS: Loss("cannot read the schedds' ads, so it asks only the schedds that it knows", True),
    LesserQuery.MASTER_ADS: Loss("cannot read the masters' ads, so it knows less of missing machines"),
    LesserQuery.START_POLICIES: Loss("cannot read the slots' START, so it may miss machines that refuse work", True),
    LesserQuery.BROKEN_REASONS: Loss("cannot read the startds' daemon ads, so it may miss slots that were never made"),
    LesserQuery.JOB_ROUTER_ADS: Loss("cannot read the job routers' ads, so it cannot tell an HTCondor-CE"),
    LesserQuery.SCHEDD_STATISTICS: Loss("cannot read a schedd's statistics, so it may miss failed activations", True),
    LesserQuery.JOB_TOTALS: Loss("cannot count a schedd's jobs by status"),
}
