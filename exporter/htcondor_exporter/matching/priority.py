"""Where a submitter stands among those who wait, in the order in which the negotiator serves them."""

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.texts import number_of, string_of


class Standing(msgspec.Struct, frozen=True):
    submitter: str
    priority: float  # the effective one; lower is better
    ahead: int  # submitters with idle jobs and a better priority
    among: int  # submitters with idle jobs, this one included
    accounting_group: str = ""  # `ahead` and `among` count only this group, since priority holds within a group

    @property
    def sentence(self) -> str:
        where = f" in the group {self.accounting_group}" if self.accounting_group else ""
        position = f"is number {self.ahead + 1:,} of {count(self.among, 'user')} with idle jobs{where}"
        if self.among == 1:
            position = f"is the only user with idle jobs{where}"
        return f"{self.submitter} {position}, with a priority of {self.priority:,.2f} (lower is better)."


def standing_of(submitter: str, ads: PoolAds) -> Standing | None:
    """None if the negotiator has advertised no priority for the submitter."""
    accounts = {string_of(ad, "name").lower(): ad for ad in ads.accounting if number_of(ad, "priority")}
    if not (own := accounts.get(submitter.lower())):
        return None
    waiting = {string_of(ad, "name").lower() for ad in ads.submitters if number_of(ad, "idlejobs")}
    waiting |= {group.submitter.lower() for schedd in ads.schedds for group in schedd.groups}
    rivals = [
        number_of(accounts[name], "priority")
        for name in (waiting & accounts.keys()) - {submitter.lower()}
        if accounts[name].get("accountinggroup") == own.get("accountinggroup")
    ]
    priority, group = number_of(own, "priority"), string_of(own, "accountinggroup")
    ahead = sum(rival < priority for rival in rivals)
    return Standing(submitter, priority, ahead, len(rivals) + 1, "" if group == "<none>" else group)
