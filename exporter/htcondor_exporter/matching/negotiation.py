"""What the negotiators' own ads say of their last cycles."""

from collections import defaultdict

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import CYCLES, JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.texts import number_of, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

NO_MATCH = "no match found"

_AD_SECONDS = 10  # from a submit, or a startd's start, until the negotiator can know of it


class Negotiation:
    def __init__(self, ads: PoolAds, config: Config) -> None:
        fresh = ads.now - config.thresholds.ad_stale
        negotiators = [ad for ad in ads.negotiators or () if number_of(ad, "lastheardfrom", ads.now) >= fresh]
        self.is_missing = ads.negotiators is not None and not negotiators
        self.keeps_matching = any(
            all(number_of(ad, f"lastnegotiationcyclematches{cycle}") for cycle in CYCLES) for ad in negotiators
        )
        self._cycle_began = max((number_of(ad, "lastnegotiationcycletime0") for ad in negotiators), default=0)
        # Its ad is sent only every few minutes, so it may tell of a cycle from before the first machine came.
        first_machine = min((number_of(slot, "daemonstarttime") for slot in ads.slots), default=ads.now)
        self.sees_no_slot = self._cycle_began > first_machine + _AD_SECONDS and not any(
            number_of(ad, "lastnegotiationcycletotalslots0", 1) for ad in negotiators
        )
        failed = (string_of(ad, "lastnegotiationcyclesubmittersfailed0") for ad in negotiators)
        self._failed = {name.lower() for names in failed for name in names.replace(",", " ").split()}
        self._schedds_of = defaultdict(set)
        for ad in ads.submitters:
            self._schedds_of[string_of(ad, "name").lower()].add(string_of(ad, "scheddname"))
        self._lately = 2 * config.waiting.interval

    def keeps_rejecting(self, group: JobGroup) -> bool:
        """Whether the negotiator has just found no match for these jobs. An older rejection may predate a limit."""
        return group.rejection == NO_MATCH and group.rejection_age <= self._lately

    def why_left_out(self, schedd: ScheddAds, group: JobGroup, *, could_start: bool) -> WhyIdle | None:
        if self.is_missing:
            advice = "An administrator must start it."
            return WhyIdle("not_negotiated", "The pool has no negotiator.", advice, could_start)
        submitter = group.submitter.lower()
        if submitter not in self._failed or schedd.stamped >= self._cycle_began > 0:
            return None
        # The failed list names submitters, and one may have jobs on several schedds, of which only one is cut off.
        missed_a_cycle = could_start and group.since < self._cycle_began - _AD_SECONDS
        if self._schedds_of[submitter] - {schedd.name} and not missed_a_cycle:
            return None
        advice = "An administrator must check ALLOW_NEGOTIATOR on the schedd, and any firewall between the two."
        return WhyIdle("not_negotiated", "The negotiator does not get through to the schedd.", advice, could_start)
