"""Why a job is idle on an HTCondor-CE, where a job router takes the jobs and no machine does."""

from htcondor_exporter.matching.texts import Texts, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

# Idle jobs are grouped by the attributes that are read. RoutedToJobId is left out, since it differs for every job.
ROUTING_ATTRIBUTES = ("Managed",)

_ROUTED = WhyIdle(
    "set_aside",
    "The job router has taken it, and it stays idle here until its routed copy runs.",
    "Its RoutedToJobId names the copy. Ask the batch system why the copy waits.",
)
_NOT_ROUTED = WhyIdle(
    "not_routed",
    "It waits to be routed: this pool has no machines, and its job router has not taken the job.",
    "If this lasts, either no route matches it, or its route is at MaxJobs or MaxIdleJobs. "
    "Ask an administrator to read JobRouterLog.",
)


def why_idle_at_router(job: Texts) -> WhyIdle:
    return _ROUTED if string_of(job, "managed") == "External" else _NOT_ROUTED
