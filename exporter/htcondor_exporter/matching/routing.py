"""Why a job is idle on an HTCondor-CE, where a job router takes the jobs and no machine does."""

from htcondor_exporter.matching.texts import Texts, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

ROUTING_ATTRIBUTES = ("Managed",)  # RoutedToJobId would make each job a group of its own

_ROUTED = WhyIdle(
    "set_aside",
    "The job router has taken it, and it stays idle here until its routed copy runs.",
    "Its RoutedToJobId names the copy. Ask the batch system why that waits.",
)
_NOT_ROUTED = WhyIdle(
    "not_routed",
    "It waits to be routed: this pool has no machines, and its job router has not taken the job.",
    "If it stays so, no route matches it, or its route is at MaxJobs or MaxIdleJobs. Have JobRouterLog read.",
)


def why_idle_at_router(job: Texts) -> WhyIdle:
    return _ROUTED if string_of(job, "managed") == "External" else _NOT_ROUTED
