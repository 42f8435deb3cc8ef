"""Asking one collector who uses the pool: the schedds' submitter ads, and the negotiator's accounting ads."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter.model.counts import NO_GROUP, Account, Accounts
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.daemon_statistics import known
from htcondor_exporter.sources.kinds import ACCOUNTING
from htcondor_exporter.sources.question import Question

_JOBS = {"idle": "IdleJobs", "running": "RunningJobs", "held": "HeldJobs"}
_SUBMITTER_ATTRIBUTES = ("Name", "ScheddName", "LastHeardFrom", *_JOBS.values())
_ACCOUNTING_ATTRIBUTES = (
    *("Name", "LastHeardFrom", "IsAccountingGroup"),
    *("Priority", "PriorityFactor", "WeightedResourcesUsed", "EffectiveQuota"),
)


@dataclass(frozen=True, kw_only=True)
class AccountingQuestion(Question):
    kind = ACCOUNTING

    ad_stale: float

    def ask(self) -> Accounts:
        fresh = f"time() - LastHeardFrom < {self.ad_stale:f}"  # a dead schedd's jobs are unknown
        with explained(collector_address(self.name), self):
            submitters = query(self.name, AdType.Submitter, fresh, _SUBMITTER_ATTRIBUTES)
            accounting = query(self.name, AdType.Accounting, "true", _ACCOUNTING_ATTRIBUTES)
        return read_accounts(submitters, accounting)


def read_accounts(submitters: Iterable[Ad], accounting: Iterable[Ad]) -> Accounts:
    ads = {name: ad for (name,), ad in _newest(accounting, "Name").items()}
    groups = {name.lower(): name for name, ad in ads.items() if ad.flag("IsAccountingGroup")}
    of_users: defaultdict[str, Counter[str]] = defaultdict(Counter)
    of_groups = defaultdict(Counter, {name: Counter(dict.fromkeys(_JOBS, 0)) for name in groups.values()})
    for (user, _), ad in _newest(submitters, "Name", "ScheddName").items():
        jobs = {status: ad.integer(attribute) for status, attribute in _JOBS.items()}
        of_users[user].update(jobs)
        if groups:  # only the negotiator knows which prefixes are groups
            of_groups[groups.get(_group_of(user, groups), NO_GROUP)].update(jobs)
    return Accounts(
        tuple(_user(name, jobs, ads.get(name)) for name, jobs in of_users.items()),
        tuple(_group(name, jobs, ads.get(name)) for name, jobs in of_groups.items()),
    )


def _newest(ads: Iterable[Ad], *key: str) -> dict[tuple[str, ...], Ad]:
    """The newest ad for each value of the `key` attributes. After a change of address, an ad is there twice."""
    oldest_first = sorted(ads, key=lambda ad: ad.number("LastHeardFrom"))
    return {tuple(map(ad.text, key)): ad for ad in oldest_first if ad.text("Name")}


def _group_of(user: str, groups: Collection[str]) -> str:
    """The longest group that `group.subgroup.user@domain` begins with; empty if there is none."""
    prefix = (user.rpartition("@")[0] or user).lower()
    while prefix and prefix not in groups:
        prefix = prefix.rpartition(".")[0]
    return prefix


def _user(name: str, jobs: Counter[str], ad: Ad | None) -> Account:
    if ad is None:
        return Account(name, dict(jobs))
    return Account(
        name, dict(jobs), known(ad, "WeightedResourcesUsed"), known(ad, "Priority"), known(ad, "PriorityFactor")
    )


def _group(name: str, jobs: Counter[str], ad: Ad | None) -> Account:
    if ad is None:
        return Account(name, dict(jobs))
    return Account(name, dict(jobs), known(ad, "WeightedResourcesUsed"), quota=known(ad, "EffectiveQuota"))
