"""The one reason for which a group of idle jobs waits: the first that fits, and only on evidence."""

import math
from collections import defaultdict
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import CYCLES, JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.blame import INCOMPLETE, WhyIdle, blame, wishes
from htcondor_exporter.matching.closure import resources_of
from htcondor_exporter.matching.slots import Check, PoolSlots
from htcondor_exporter.matching.table import in_all, in_any, rows_in
from htcondor_exporter.matching.texts import Texts, is_true, number_of, shortened, string_of, value_in

_UNMATCHED_UNIVERSES = {7: "scheduler", 9: "grid", 11: "parallel", 12: "local"}
_NO_MATCH = "no match found"
_AD_SECONDS = 10  # from a submit until the negotiator can know of it
_SMALLEST = {"cpus": 1, "memory": 128, "disk": 1024}  # a dynamic slot gets a multiple of these, by default


class Fit(NamedTuple):
    checks: list[Check]
    wanted: int  # the slots that the job would take
    empty: int  # the slots that would take the job if they were empty
    now: int  # those that have room for it


class Matchmaker:
    def __init__(self, ads: PoolAds, config: Config) -> None:
        self.slots, self._now, self._config = PoolSlots(ads, config), ads.now, config
        fresh = ads.now - config.thresholds.ad_stale
        negotiators = [ad for ad in ads.negotiators or () if number_of(ad, "lastheardfrom", ads.now) >= fresh]
        self.no_negotiator = ads.negotiators is not None and not negotiators
        failed = (string_of(ad, "lastnegotiationcyclesubmittersfailed0") for ad in negotiators)
        self._failed = {name.lower() for names in failed for name in names.replace(",", " ").split()}
        self._keeps_matching = any(
            all(number_of(ad, f"lastnegotiationcyclematches{cycle}") for cycle in CYCLES) for ad in negotiators
        )
        self._schedds_of = defaultdict(set)
        for ad in ads.submitters:
            self._schedds_of[string_of(ad, "name").lower()].add(string_of(ad, "scheddname"))
        self._accounts = {string_of(ad, "name").lower(): ad for ad in ads.accounting}
        self._quotas = [name for name, ad in self._accounts.items() if ad.get("isaccountinggroup") == "true"]
        self._cycle_began = max((number_of(ad, "lastnegotiationcycletime0") for ad in negotiators), default=0)

    def fit(self, job: Texts) -> Fit:
        slots, checks = self.slots, self.slots.check(job)
        empty = in_all([each.empty for each in checks], slots.all & ~(slots.away | slots.draining | slots.broken))
        now = in_all([each.now for each in checks], slots.free)
        return Fit(checks, in_all([each.empty for each in wishes(checks, slots)], slots.all), empty | now, now)

    def verdict(self, schedd: ScheddAds, group: JobGroup, fit: Fit) -> WhyIdle:
        if aside := self._set_aside(group.ad):
            return aside
        if "requirements" not in group.ad or any("requirements" not in slot for slot in self.slots.ads[:1]):
            return INCOMPLETE
        flocks = bool(string_of(schedd.own, "effectiveflocklist") or string_of(group.ad, "flockto"))
        if not fit.empty:
            verdict = blame(group.ad, fit.checks, self.slots)
            return (
                verdict._replace(why=f"{verdict.why} It may flock to another pool.", fault=False) if flocks else verdict
            )
        opaque = [each for each in fit.checks if each.inputs.opaque and each.holders & fit.empty]
        sure = ~in_any([each.holders for each in opaque])
        claims = self._claims_failing(schedd, group, fit)
        if not (fit.now or fit.empty) & sure and not (claims and claims.slots & self.slots.refusing_claims):
            why = f"`{shortened(opaque[0].clause)}` rests on {opaque[0].inputs.opaque}, which cannot be evaluated here."
            return WhyIdle("unknown", why, "Ask an administrator what NegotiatorLog says of the job.")
        limit = self._schedd_limit(schedd.own) or self._user_limit(schedd, group) or self._limit_or_quota(group, fit)
        return (
            self._not_negotiated(schedd, group, fit, is_due=bool(fit.now) and not limit)
            or limit
            or (None if fit.now else _BUSY)
            or claims
            or _unexplained(group)
        )

    def _set_aside(self, job: Texts) -> WhyIdle | None:
        if universe := _UNMATCHED_UNIVERSES.get(int(number_of(job, "jobuniverse"))):
            return WhyIdle("set_aside", f"A job of the {universe} universe does not go through ordinary matching.")
        start = value_in("DeferralTime - (DeferralPrepTime ?: 0) - (ScheddInterval ?: 0)", job, self._now)
        if type(start) in (int, float) and start > self._now:
            return WhyIdle("set_aside", "It is deferred to a later time.", "Wait, or change deferral_time.")
        if number_of(job, "jobcooldownexpiration") > self._now:
            return WhyIdle("set_aside", "It is cooling down after a failed run.", "Wait; the schedd will try again.")
        return None

    def _not_negotiated(self, schedd: ScheddAds, group: JobGroup, fit: Fit, is_due: bool) -> WhyIdle | None:
        """The failed list names submitters, and one may have jobs on several schedds, of which only one is cut off."""
        if self.no_negotiator:
            return WhyIdle("not_negotiated", "The pool has no negotiator.", "An administrator must start it.", is_due)
        submitter = group.submitter.lower()
        if submitter not in self._failed or schedd.stamped >= self._cycle_began > 0:
            return None
        if self._schedds_of[submitter] - {schedd.name} and not (
            is_due and group.since < self._cycle_began - _AD_SECONDS
        ):
            return None
        advice = "An administrator must check ALLOW_NEGOTIATOR on the schedd, and any firewall between the two."
        return WhyIdle("not_negotiated", "The negotiator does not get through to the schedd.", advice, is_due)

    def _schedd_limit(self, own: Texts) -> WhyIdle | None:
        if number_of(own, "shadowsrunning") >= (most := number_of(own, "maxjobsrunning", math.inf)):
            why = f"The schedd runs as many jobs as it may: MAX_JOBS_RUNNING is {most:g}."
            return WhyIdle("schedd_limit", why, "Wait for jobs to end, or have that limit raised.")
        if is_true(value_in("CurbMatchmaking", own, self._now)):
            why = (
                f"The schedd asks for no matches while CURB_MATCHMAKING is true: `{shortened(own['curbmatchmaking'])}`."
            )
            return WhyIdle("schedd_limit", why, "Wait until the schedd is less busy, or have that setting changed.")
        return None

    def _user_limit(self, schedd: ScheddAds, group: JobGroup) -> WhyIdle | None:
        for user in schedd.users:
            most = number_of(user, "maxjobsrunning", -1)
            if user.get("user") == group.ad.get("user") and number_of(user, "numrunning") >= most >= 0:
                why = f"Its user runs as many jobs as this schedd allows: MaxJobsRunning is {most:g}."
                return WhyIdle("user_limit", why, "Wait for them to end, or have the limit raised with condor_qusers.")
        account = self._accounts.get(group.submitter.lower(), {})
        if number_of(account, "weightedresourcesused") >= (ceiling := number_of(account, "ceiling", -1)) >= 0:
            why = f"Its user has reached their ceiling of {ceiling:g}."
            return WhyIdle("user_limit", why, "Wait for jobs to end, or have it raised with condor_userprio.")
        return None

    def _limit_or_quota(self, group: JobGroup, fit: Fit) -> WhyIdle | None:
        if group.rejection.startswith("concurrency limit"):
            why = f"The negotiator says: {shortened(group.rejection)}."
            return WhyIdle("concurrency_limit", why, "Wait for jobs that hold the limit to end, or have it raised.")
        advice = "Wait for the group's jobs to end, or have its quota raised."
        name = max(
            (each for each in self._quotas if group.submitter.lower().startswith(f"{each}.")), key=len, default=""
        )
        account = self._accounts[name] if name else {}
        used, quota = number_of(account, "weightedresourcesused"), number_of(account, "effectivequota", math.inf)
        stamped = group.rejection.endswith(("limit exceeded", "quota exceeded"))
        if (
            used >= quota
            and number_of(account, "requested")
            and (stamped or string_of(account, "surpluspolicy") == "no")
        ):
            return WhyIdle("quota", f"The accounting group {name} uses {used:g} of its quota of {quota:g}.", advice)
        if stamped and name and fit.now:  # the negotiator says that of a full pool too, and after refused claims
            return WhyIdle(
                "quota", f"Its share of the pool is used up; the negotiator says: {group.rejection}.", advice
            )
        return None

    def _claims_failing(self, schedd: ScheddAds, group: JobGroup, fit: Fit) -> WhyIdle | None:
        slots = self.slots
        advice = "An administrator should read StartLog on the machine, and SchedLog."
        refusing = fit.now & (slots.refusing_claims | slots.refusing_carved)
        if refusing and (refusing == fit.now or group.rejection == _NO_MATCH):
            at_fault = refusing & slots.refusing_claims
            if failed := self.fails_when_carved(group.ad, next(rows_in(refusing))):
                clause = shortened(failed.clause)
                why = f"It is matched, and the slot that is then carved for it fails `{clause}`."
                if failed.side == "job":
                    return WhyIdle("claims_failing", why, "Request all that its requirements ask for.")
                told = f"{clause} is false on the dynamic slot that it carves"
                return WhyIdle(
                    "claims_failing", why, "An administrator must mend START.", bool(at_fault), at_fault, told
                )
            if at_fault:
                return WhyIdle(
                    "claims_failing", "It is matched, and the machine refuses the claim.", advice, True, at_fault
                )
        if not fit.now:
            return None
        if group.rejection == _NO_MATCH and self._keeps_matching and not (slots.has_starts or slots.refusing_claims):
            why = "The negotiator makes matches in every cycle, and no machine starts a job."
            return WhyIdle("claims_failing", why, f"{advice} Check ALLOW_DAEMON on the machines.", True, fit.now)
        if number_of(schedd.own, "numpendingclaims") and not number_of(schedd.own, "recentshadowsstarted", 1):
            why = "The schedd's requests for claims get no answer."
            return WhyIdle(
                "claims_failing", why, "An administrator must check the network from the schedd to machines."
            )
        return None

    def fails_when_carved(self, job: Texts, row: int) -> Check | None:
        """The clause that is false on the dynamic slot which this partitionable one would make for the job."""
        slot = dict(self.slots.ads[row])
        if slot.pop("partitionableslot", "") != "true":
            return None
        for name in resources_of(slot):
            asked, step = value_in(f"Request{name}", job, self._now), _SMALLEST.get(name, 1)
            if type(asked) in (int, float) and 0 < asked < math.inf:
                slot[name] = slot[f"totalslot{name}"] = str(math.ceil(asked / step) * step)
        slot |= {"dynamicslot": "true", "slottype": '"Dynamic"'}
        checks = PoolSlots(PoolAds(self._now, [slot]), self._config).check(job)
        return next((each for each in checks if not each.empty and each.side != "size"), None)


_BUSY = WhyIdle("busy", "Every machine that would take it is busy.", "Wait; a smaller request may start sooner.")


def _unexplained(group: JobGroup) -> WhyIdle:
    said = (
        f"the negotiator says: {shortened(group.rejection)}" if group.rejection else "the negotiator has said nothing"
    )
    advice = "A new job may just be waiting for the next negotiation cycle. If it stays idle, have NegotiatorLog read."
    return WhyIdle("unexplained", f"It matches a free slot, and {said}.", advice)
