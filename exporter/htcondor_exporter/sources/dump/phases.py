"""A dump's jobs that transfer files, are suspended, or have ended and not left."""

import classad2

from htcondor_exporter.model.phases import Phases
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.phases import ENDED_STATUSES, in_a_phase, read_phases


def phases_of(jobs: list[Ad], at: float, time_to_leave: float) -> Phases:
    constraint = in_a_phase(at - time_to_leave)
    chosen = (ad for ad in jobs if ad.evaluate(constraint) is True and not _may_have_ended_well(ad))
    return Phases(at, read_phases(chosen, 0))


def _may_have_ended_well(ad: Ad) -> bool:
    """An ad without ServerTime may come from condor_history, and then the job has left.

    An expression in LeaveJobInQueue reads the clock, so it cannot be evaluated for the time of saving.
    """
    if ad.integer("JobStatus") not in ENDED_STATUSES or ad.has("RemoteHost"):
        return False
    return not ad.has("ServerTime") or isinstance(ad.classad.get("LeaveJobInQueue"), classad2.ExprTree)
