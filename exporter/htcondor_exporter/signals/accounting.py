"""Jobs, priorities and quotas by user and by accounting group. Off by default."""

from htcondor_exporter.metrics import Metric

_USER, _GROUP = ("user",), ("accounting_group",)

UP = Metric("collector_accounting_up", "1 if the collector gave its submitter and accounting ads.", ("collector",))
USER_JOBS = Metric("user_jobs", "Idle, running and held jobs, over all schedds (submitter ads).", (*_USER, "status"))
USER_USAGE = Metric("user_usage", "Slot weight in use, by default CPUs (WeightedResourcesUsed).", _USER)
PRIORITY = Metric("user_priority", "Effective priority; lower is served first (Priority).", _USER)
FACTOR = Metric("user_priority_factor", "The factor in that priority (PriorityFactor).", _USER)
USERS_FOLDED = Metric("users_folded", "Users beyond the cap, who are summed as other.")
GROUP_JOBS = Metric("accounting_group_jobs", "Idle, running and held jobs of its own users.", (*_GROUP, "status"))
GROUP_USAGE = Metric("accounting_group_usage", "Slot weight that they use (WeightedResourcesUsed).", _GROUP)
QUOTA = Metric("accounting_group_quota", "Slot weight that it is entitled to (EffectiveQuota).", _GROUP)
GROUPS_FOLDED = Metric("accounting_groups_folded", "Accounting groups beyond the cap, which are summed as other.")
