"""The limits and quotas that a site sets, and that keep jobs from slots which they match."""

import itertools
import math

from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.negotiation import NO_MATCH, Negotiation
from htcondor_exporter.matching.texts import Texts, is_true, number_of, shortened, string_of, value_in
from htcondor_exporter.matching.why_idle import WhyIdle

_ROOT_GROUP = "<none>"  # has the jobs that are in no accounting group


class Limits:
    def __init__(self, ads: PoolAds, negotiation: Negotiation) -> None:
        self._now, self._negotiation = ads.now, negotiation
        self._accounts = {string_of(ad, "name").lower(): ad for ad in sorted(ads.accounting, key=_relevance)}
        self._are_read = ads.are_limits_read
        groups = {name for name, ad in self._accounts.items() if ad.get("isaccountinggroup") == "true"}
        # A negotiator that sees no slot has none to share out, so every quota is 0.
        self._groups = set() if negotiation.sees_no_slot else groups - {_ROOT_GROUP}

    def reached(self, schedd: ScheddAds, group: JobGroup, *, has_room: bool) -> WhyIdle | None:
        return (
            self._of_schedd(schedd.own)
            or self._of_user(schedd, group)
            or _concurrency_limit(group)
            or self._quota(group, has_room=has_room)
        )

    def may_apply_unseen(self, schedd: ScheddAds, group: JobGroup) -> bool:
        """Whether a limit that `reached` cannot be sure of might be what holds these jobs back."""
        if self._negotiation.sees_no_slot or self._negotiation.keeps_rejecting(group):
            return False
        if group.rejection not in ("", NO_MATCH) or not self._are_read:
            return True
        if schedd.users is None and schedd.may_run_jobs_of(group):
            return True
        return any(map(self._has_used_quota, self._groups_of(group) or ([_ROOT_GROUP] if self._groups else [])))

    def _of_schedd(self, own: Texts) -> WhyIdle | None:
        if number_of(own, "shadowsrunning") >= (most := number_of(own, "maxjobsrunning", math.inf)):
            why = f"The schedd runs as many jobs as it may: MAX_JOBS_RUNNING is {most:g}."
            return WhyIdle("schedd_limit", why, "Wait for jobs to end, or have that limit raised.")
        if is_true(value_in("CurbMatchmaking", own, self._now)):
            setting = shortened(own["curbmatchmaking"])
            why = f"The schedd asks for no matches while CURB_MATCHMAKING is true: `{setting}`."
            return WhyIdle("schedd_limit", why, "Wait until the schedd is less busy, or have that setting changed.")
        return None

    def _of_user(self, schedd: ScheddAds, group: JobGroup) -> WhyIdle | None:
        for user in schedd.users or ():
            most = number_of(user, "maxjobsrunning", -1)
            if user.get("user") == group.ad.get("user") and number_of(user, "numrunning") >= most >= 0:
                why = f"Its user runs as many jobs as this schedd allows: MaxJobsRunning is {most:g}."
                return WhyIdle("user_limit", why, "Wait for them to end, or have the limit raised with condor_qusers.")
        account = self._accounts.get(group.submitter.lower(), {})
        if number_of(account, "weightedresourcesused") >= (ceiling := number_of(account, "ceiling", -1)) >= 0:
            why = f"Its user has reached their ceiling of {ceiling:g}."
            return WhyIdle("user_limit", why, "Wait for jobs to end, or have it raised with condor_userprio.")
        return None

    def _quota(self, group: JobGroup, *, has_room: bool) -> WhyIdle | None:
        if not (name := max(self._groups_of(group), key=len, default="")):
            return None
        account, advice = self._accounts[name], "Wait for the group's jobs to end, or have its quota raised."
        is_stamped = group.rejection.endswith(("limit exceeded", "quota exceeded"))
        takes_no_surplus = string_of(account, "surpluspolicy") == "no"
        if self._has_used_quota(name) and number_of(account, "requested") and (is_stamped or takes_no_surplus):
            used, quota = number_of(account, "weightedresourcesused"), number_of(account, "effectivequota")
            return WhyIdle("quota", f"The accounting group {name} uses {used:g} of its quota of {quota:g}.", advice)
        if is_stamped and has_room:  # the negotiator says that of a full pool too
            why = f"Its share of the pool is used up; the negotiator says: {group.rejection}."
            return WhyIdle("quota", why, advice)
        return None

    def _groups_of(self, group: JobGroup) -> list[str]:
        """The jobs' accounting group, and those above it. The last part of a submitter's name is the user."""
        path = group.submitter.lower().rpartition("@")[0].split(".")[:-1]
        return [name for name in itertools.accumulate(path, "{}.{}".format) if name in self._groups]

    def _has_used_quota(self, name: str) -> bool:
        account = self._accounts.get(name, {})
        return number_of(account, "weightedresourcesused") >= number_of(account, "effectivequota", math.inf)


def _relevance(account: Texts) -> tuple[bool, float, float]:
    """Each negotiator sends its own ad of an account. This prefers one at its limit, which explains why jobs wait."""
    used, quota = number_of(account, "weightedresourcesused"), number_of(account, "effectivequota", math.inf)
    return used > 0 and (used >= quota or used >= number_of(account, "ceiling", -1) >= 0), used, quota


def _concurrency_limit(group: JobGroup) -> WhyIdle | None:
    if not group.rejection.startswith("concurrency limit"):
        return None
    why = f"The negotiator says: {shortened(group.rejection)}."
    return WhyIdle("concurrency_limit", why, "Wait for jobs that hold the limit to end, or have it raised.")
