"""Jobs that the negotiator matches, and whose claims then fail."""

import math
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.closure import resources_of
from htcondor_exporter.matching.negotiation import NO_MATCH, Negotiation
from htcondor_exporter.matching.resources import requested
from htcondor_exporter.matching.slots import Check, Fit, PoolSlots
from htcondor_exporter.matching.table import rows_in
from htcondor_exporter.matching.texts import Texts, is_added_by_negotiator, number_of, shortened
from htcondor_exporter.matching.why_idle import WhyIdle

_SMALLEST = {"cpus": 1, "memory": 128, "disk": 1024}  # a dynamic slot gets a multiple of these, by default
_READ_THE_LOGS = "An administrator should read StartLog on the machine, and SchedLog."


class FailingClaims:
    def __init__(self, slots: PoolSlots, negotiation: Negotiation, config: Config) -> None:
        self._slots, self._negotiation, self._config = slots, negotiation, config

    def of(self, schedd: ScheddAds, group: JobGroup, fit: Fit) -> WhyIdle | None:
        if not fit.now:
            return None
        return self._odd_request(group, fit) or self._refused(group, fit) or self._unanswered(schedd, group, fit)

    def _odd_request(self, group: JobGroup, fit: Fit) -> WhyIdle | None:
        """Some releases round a request down when they carve the slot, which is then too small for the job."""
        if carving := fit.now & self._slots.refusing_carved:
            for resource, asked in self._requests(group.ad, self._slots.ads[next(rows_in(carving))]):
                if asked % 1 and resource != "disk":  # disk is rounded up in steps so large that a fraction is lost
                    name = "RequestGPUs" if resource == "gpus" else f"Request{resource.title()}"
                    why = f"It is matched, and its claim fails: {name} is {asked:.10g}, which is not a whole number."
                    return WhyIdle("claims_failing", why, f"Give request_{resource} a whole number.")
        return None

    def _refused(self, group: JobGroup, fit: Fit) -> WhyIdle | None:
        """A reason, if the startds' own counters show that they refuse the claims."""
        refusing = fit.now & (self._slots.refusing_claims | self._slots.refusing_carved)
        if not refusing or not (refusing == fit.now or group.rejection == NO_MATCH):
            return None
        starting_none = refusing & self._slots.refusing_claims
        if failed := self._fails_when_carved(group.ad, next(rows_in(refusing))):
            clause = shortened(failed.clause)
            why = f"It is matched, and the slot that is then carved for it fails `{clause}`."
            if failed.side == "job":
                return WhyIdle("claims_failing", why, "Request all that its requirements ask for.")
            cause = f"{clause} is false on the dynamic slot that it carves"
            return _by_machines(why, "An administrator must mend START.", starting_none, cause)
        if not starting_none:
            return None
        doubtful = (check.inputs.opaque for check in fit.checks if check.side == "slot" and check.doubtful & refusing)
        attribute = next(filter(is_added_by_negotiator, doubtful), "")
        cause = f"START reads {attribute}, which only the negotiator has" if attribute else ""
        return _by_machines("It is matched, and the machine refuses the claim.", _READ_THE_LOGS, starting_none, cause)

    def _unanswered(self, schedd: ScheddAds, group: JobGroup, fit: Fit) -> WhyIdle | None:
        """A claim that is denied or lost leaves no trace in the slot's ad."""
        slots = self._slots
        is_matched = group.rejection == NO_MATCH and self._negotiation.keeps_matching
        if is_matched and not (slots.has_starts or slots.refusing_claims):
            why = "The negotiator makes matches in every cycle, and no machine starts a job."
            advice = f"{_READ_THE_LOGS} Check ALLOW_DAEMON on the machines."
            only_suspect = fit.now if slots.machine_count(fit.now) == 1 else 0
            return WhyIdle("claims_failing", why, advice, fault=True, is_stalled=True, refusing=only_suspect)
        if number_of(schedd.own, "numpendingclaims") and not number_of(schedd.own, "recentshadowsstarted", 1):
            advice = "An administrator must check the network from the schedd to machines."
            return WhyIdle("claims_failing", "The schedd's requests for claims get no answer.", advice, is_stalled=True)
        return None

    def _fails_when_carved(self, job: Texts, row: int) -> Check | None:
        """The clause that is false on the dynamic slot which this partitionable one would make for the job."""
        slot = dict(self._slots.ads[row])
        if slot.pop("partitionableslot", "") != "true":
            return None
        for resource, asked in self._requests(job, slot):
            step = _SMALLEST.get(resource, 1)
            slot[resource] = slot[f"totalslot{resource}"] = str(math.ceil(asked / step) * step)
        slot |= {"dynamicslot": "true", "slottype": '"Dynamic"'}
        checks = PoolSlots(PoolAds(self._slots.now, [slot]), self._config).check(job)
        return next((check for check in checks if not check.empty and check.side != "size"), None)

    def _requests(self, job: Texts, slot: Texts) -> Iterator[tuple[str, float]]:
        for resource in resources_of(slot):
            if asked := requested(job, resource, self._slots.now):
                yield resource, asked


def _by_machines(why: str, advice: str, refusing: int, cause: str) -> WhyIdle:
    """Machines that still start other jobs are not accused, and then the wait counts as a stall of the pool."""
    return WhyIdle(
        "claims_failing", why, advice, bool(refusing), is_stalled=not refusing, refusing=refusing, refusing_by=cause
    )
