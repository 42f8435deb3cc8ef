"""The one reason for which a group of idle jobs waits: the first that fits, and only on evidence."""

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.blame import blame, wishes
from htcondor_exporter.matching.claims import FailingClaims
from htcondor_exporter.matching.limits import Limits
from htcondor_exporter.matching.negotiation import Negotiation
from htcondor_exporter.matching.protocols import Protocols
from htcondor_exporter.matching.routing import why_idle_at_router
from htcondor_exporter.matching.shortage import Shortages
from htcondor_exporter.matching.slots import Fit, PoolSlots
from htcondor_exporter.matching.table import in_all, in_any
from htcondor_exporter.matching.texts import Texts, number_of, shortened, string_of, value_in
from htcondor_exporter.matching.universes import (
    as_dedicated_request,
    refused_by_schedd,
    runs_on_its_schedd,
    too_few_dedicated,
    unmatched_universe,
)
from htcondor_exporter.matching.why_idle import INCOMPLETE, WhyIdle


class Matchmaker:
    def __init__(self, ads: PoolAds, config: Config) -> None:
        self.slots, self.negotiation = PoolSlots(ads, config), Negotiation(ads, config)
        self.shortages, self.protocols = Shortages(self.slots), Protocols(self.slots)
        self._limits = Limits(ads, self.negotiation)
        self._only_routes = ads.only_routes
        self._claims = FailingClaims(self.slots, self.negotiation, config)

    def fit(self, job: Texts) -> Fit:
        slots, checks = self.slots, self.slots.check(job)
        empty = in_all([check.empty for check in checks], slots.all & ~(slots.away | slots.draining | slots.broken))
        now = in_all([check.now for check in checks], slots.free)
        return Fit(checks, in_all([wish.empty for wish in wishes(checks, slots)], slots.all), empty | now, now)

    def fit_at(self, schedd: ScheddAds, group: JobGroup) -> Fit:
        is_parallel = unmatched_universe(group.ad) == "parallel"
        return self.fit(as_dedicated_request(schedd, group.ad) if is_parallel else group.ad)

    def why_idle(self, schedd: ScheddAds, group: JobGroup, fit: Fit) -> WhyIdle:
        if set_aside := _not_yet(group.ad, self.slots.now) or self._by_its_universe(schedd, group.ad, fit):
            return set_aside._replace(is_for_slots=False)
        if self._only_routes:
            return why_idle_at_router(group.ad)
        if "requirements" not in group.ad or any("requirements" not in slot for slot in self.slots.ads[:1]):
            return INCOMPLETE
        if not fit.empty:
            blamed = blame(group.ad, fit.checks, self.slots)
            if string_of(schedd.own, "effectiveflocklist") or string_of(group.ad, "flockto"):
                return blamed._replace(why=f"{blamed.why} It may flock to another pool.", fault=False)
            return blamed
        claims = self._claims.of(schedd, group, fit)
        is_seen_matched = claims and claims.refusing & self.slots.refusing_claims
        if not is_seen_matched and (unknown := _unknown(fit)):
            return unknown._replace(is_stalled=self.negotiation.sees_no_slot)
        limit = self._limits.reached(schedd, group, has_room=bool(fit.now))
        return (
            self.negotiation.why_left_out(schedd, group, could_start=bool(fit.now) and not limit)
            or limit
            or self.protocols.none_in_common(schedd.own, fit)
            or (None if fit.now else self.shortages.why_busy(group.ad, fit))
            or claims
            or self._unexplained(schedd, group)
        )

    def _by_its_universe(self, schedd: ScheddAds, job: Texts, fit: Fit) -> WhyIdle | None:
        if not (universe := unmatched_universe(job)):
            return None
        obstacle = None
        if universe == "parallel":
            obstacle = too_few_dedicated(schedd, job, fit, self.slots)
        elif runs_on_its_schedd(job):
            obstacle = refused_by_schedd(schedd, job, self.slots.now)
        why = f"A job of the {universe} universe does not go through ordinary matching."
        return obstacle or WhyIdle("set_aside", why)

    def _unexplained(self, schedd: ScheddAds, group: JobGroup) -> WhyIdle:
        said = f"says: {shortened(group.rejection)}" if group.rejection else "has said nothing"
        advice = "A new job may be waiting for the next negotiation cycle. If it stays idle, have NegotiatorLog read."
        if self.negotiation.sees_no_slot:
            said, advice = "saw no slot in its last cycle", "An administrator must check NEGOTIATOR_SLOT_CONSTRAINT."
        may_be_limited = self._limits.may_apply_unseen(schedd, group)
        if may_be_limited and schedd.users is None:
            advice += " Its user may be at their MaxJobsRunning, which only an authenticated client can read."
        why = f"It matches a free slot, and the negotiator {said}."
        return WhyIdle("unexplained", why, advice, is_stalled=not may_be_limited)


def _not_yet(job: Texts, now: float) -> WhyIdle | None:
    start = value_in("DeferralTime - (DeferralPrepTime ?: 0) - (ScheddInterval ?: 0)", job, now)
    if type(start) in (int, float) and start > now:
        return WhyIdle("set_aside", "It is deferred to a later time.", "Wait, or change deferral_time.")
    if number_of(job, "jobcooldownexpiration") > now:
        return WhyIdle("set_aside", "It is cooling down after a failed run.", "Wait; the schedd will try again.")
    return None


def _unknown(fit: Fit) -> WhyIdle | None:
    """A reason, if each slot that seems to fit has a clause which only the negotiator can evaluate."""
    opaque = [check for check in fit.checks if check.doubtful & fit.empty]
    if (fit.now or fit.empty) & ~in_any([check.doubtful for check in opaque]):
        return None
    why = f"`{shortened(opaque[0].clause)}` rests on {opaque[0].inputs.opaque}, which cannot be evaluated here."
    return WhyIdle("unknown", why, "Ask an administrator what NegotiatorLog says of the job.")
