"""Counting one schedd's held jobs by reason, without fetching many of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import classad2
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.kinds import HOLDS
from htcondor_exporter.sources.schedd import ScheddQuestion

REASONS = {
    "user_request": (1,),
    "submitted_on_hold": (15,),
    "spooling": (16,),
    "job_policy": (3, 5),
    "system_policy": (26, 27),
    "machine_policy": (21,),
    "out_of_resources": (34,),
    "ran_too_long": (46, 47),
    "transfer_input": (13, 32),
    "transfer_output": (12, 33, 36),
    "file_access": (7, 8, 9, 10, 14, 22),
    "cannot_start": (6, 19, 23, 43, 48),
    "container": (35, 45),
    "credentials": (4,),
}
SAMPLE = 1000  # the most ads that one query fetches

_REASON_OF = {code: reason for reason, codes in REASONS.items() for code in codes}
_ON_PURPOSE = (1, 15, 16)
_BY_POLICY = (3, 5, 21, 26, 34, 46, 47)  # the job's own policy or limits, or the site's
_HELD = "JobStatus == 5"
_REST_FACTOR = 100  # so counting takes about 1% of a schedd's time

Sampler = Callable[[str], list[Ad]]  # up to SAMPLE jobs that meet a constraint
Counting = Callable[[str], int]  # how many do


@dataclass(frozen=True, kw_only=True)
class HoldsQuestion(ScheddQuestion):
    kind = HOLDS

    window: float
    offset: float  # the schedd's clock, less our timeline
    known: Holds | None = None  # an earlier count that is still good; if given, the schedd is not asked

    def ask(self) -> Holds:
        if self.known:
            return self.known
        began = clock.now()
        with explained(self.location.address, self):
            holds = count_holds(self._sample, self._count, int(began + self.offset - self.window))
        rest = min(_REST_FACTOR * (clock.now() - began), self.window / 3)
        return replace(holds, good_until=began + rest)

    def _sample(self, constraint: str) -> list[Ad]:
        return self.jobs(constraint, ["HoldReasonCode", "EnteredCurrentStatus", "Owner"], SAMPLE)

    def _count(self, constraint: str) -> int:
        summary = self.summary(constraint)
        return summary.integer("Held") + summary.integer("SchedulerHeld")


def count_holds(sample: Sampler, count: Counting, since: int) -> Holds:
    """`since` is on the schedd's clock. If all held jobs fit in one sample, that is the only query."""
    ads = sample(_HELD)
    if len(ads) < SAMPLE:
        recent = [ad for ad in ads if ad.number("EnteredCurrentStatus") > since and _code(ad) not in _ON_PURPOSE]
        failed = [ad for ad in recent if _code(ad) not in _BY_POLICY]
        return Holds(dict(Counter(map(_reason, ads))), len(recent), len(failed), len(failed) - _top_owner(failed)[1])
    is_recent = f"{_HELD} && EnteredCurrentStatus > {since} && !{_has_code(_ON_PURPOSE)}"
    by_reason = _count_by_reason(ads, sample, count)
    if not (recent_jobs := count(is_recent)):
        return Holds(by_reason)
    return Holds(by_reason, recent_jobs, *_count_failed(f"{is_recent} && !{_has_code(_BY_POLICY)}", sample, count))


def _count_by_reason(ads: list[Ad], sample: Sampler, count: Counting) -> dict[str, int]:
    """Count held jobs by reason, when there are too many to fetch.

    The schedd counts the commonest reason in the sample, and the next sample leaves that reason out. This repeats until
    a sample holds all the jobs that are left.
    """
    reasons, rest = Counter[str](), _HELD
    while len(ads) >= SAMPLE:
        [(commonest, _)] = Counter(map(_reason, ads)).most_common(1)
        if commonest in reasons:  # a code that is an expression, which the schedd and we read differently
            break
        reasons[commonest] = count(f"{_HELD} && {_has_reason(commonest)}")
        rest += f" && !{_has_reason(commonest)}"
        ads = sample(rest)
    reasons.update(map(_reason, ads))
    return {reason: jobs for reason, jobs in reasons.items() if jobs > 0}


def _count_failed(constraint: str, sample: Sampler, count: Counting) -> tuple[int, int]:
    """How many jobs meet the constraint, and how many are left without those of the sample's commonest owner."""
    ads = sample(constraint)
    owner, of_owner = _top_owner(ads)
    if len(ads) < SAMPLE:
        return len(ads), len(ads) - of_owner
    return count(constraint), count(f"{constraint} && Owner =!= {classad2.quote(owner)}")


def _top_owner(ads: list[Ad]) -> tuple[str, int]:
    """The owner of the most jobs, and their number."""
    owners = Counter(ad.text("Owner") for ad in ads)
    return owners.most_common(1)[0] if owners else ("", 0)


def _code(ad: Ad) -> int:
    code = ad.value("HoldReasonCode")
    return code if type(code) is int else 0


def _reason(ad: Ad) -> str:
    return _REASON_OF.get(_code(ad), "other")


def _has_reason(reason: str) -> str:
    return _has_code(REASONS[reason]) if reason in REASONS else f"(!{_has_code(tuple(_REASON_OF))})"


def _has_code(codes: tuple[int, ...]) -> str:
    return "(" + " || ".join(f"HoldReasonCode =?= {code}" for code in codes) + ")"
