"""Jobs, priorities and quotas by user and by accounting group. Off by default."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.counts import Account
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.answers import best_answer
from htcondor_exporter.sources.kinds import ACCOUNTING

_USER, _GROUP = ("user",), ("accounting_group",)

USER_JOBS = Metric(
    "user_jobs", "The user's idle, running and held jobs, over all schedds (submitter ads).", (*_USER, "status")
)
USER_USAGE = Metric("user_usage", "Slot weight that the user holds, by default CPUs (WeightedResourcesUsed).", _USER)
PRIORITY = Metric("user_priority", "The user's effective priority; lower is served first (Priority).", _USER)
FACTOR = Metric("user_priority_factor", "The factor in the user's effective priority (PriorityFactor).", _USER)
USERS_FOLDED = Metric("users_folded", "Users beyond max_users, who are summed under the name other.")
GROUP_JOBS = Metric(
    "accounting_group_jobs", "Idle, running and held jobs of the accounting group's own users.", (*_GROUP, "status")
)
GROUP_USAGE = Metric(
    "accounting_group_usage", "Slot weight that the accounting group's own users hold (WeightedResourcesUsed).", _GROUP
)
QUOTA = Metric(
    "accounting_group_quota", "Slot weight that the accounting group is entitled to (EffectiveQuota).", _GROUP
)
GROUPS_FOLDED = Metric(
    "accounting_groups_folded", "Accounting groups beyond max_accounting_groups, which are summed under the name other."
)

_OTHER = "other"


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    settings, accounts = config.overview, best_answer(pool, ACCOUNTING)
    if accounts and settings.users:
        users, folded = _capped(accounts.users, settings.max_users)
        yield USERS_FOLDED(folded)
        for user in users:
            yield from (USER_JOBS(number, user.name, status) for status, number in user.jobs.items())
            yield from _known(
                user.name, {USER_USAGE: user.usage, PRIORITY: user.priority, FACTOR: user.priority_factor}
            )
    if accounts and settings.accounting_groups:
        groups, folded = _capped(accounts.groups, settings.max_accounting_groups)
        yield GROUPS_FOLDED(folded)
        for group in groups:
            yield from (GROUP_JOBS(number, group.name, status) for status, number in group.jobs.items())
            yield from _known(group.name, {GROUP_USAGE: group.usage, QUOTA: group.quota})


def _known(name: str, values: dict[Metric, float | None]) -> Iterator[Sample]:
    return (metric(value, name) for metric, value in values.items() if value is not None)


def _capped(accounts: tuple[Account, ...], most: int) -> tuple[list[Account], int]:
    """The `most` busiest accounts and one that sums up the rest; and how many accounts that one stands for."""
    ranked = sorted(accounts, key=_busiest_first)
    named = [account for account in ranked if account.name != _OTHER]
    kept, rest = named[:most], named[most:] + [account for account in ranked if account.name == _OTHER]
    if not rest:
        return kept, 0
    jobs = Counter[str]()
    for account in rest:
        jobs.update(account.jobs)
    other = Account(
        _OTHER, jobs, _sum([account.usage for account in rest]), quota=_sum([account.quota for account in rest])
    )
    return [*kept, other], len(rest)


def _busiest_first(account: Account) -> tuple[int, int, str]:
    return -account.jobs.get("running", 0), -sum(account.jobs.values()), account.name


def _sum(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
