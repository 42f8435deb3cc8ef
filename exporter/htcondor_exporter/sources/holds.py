"""Counting one schedd's held jobs by reason, without fetching many of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import classad2
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.held_jobs import (
    ATTRIBUTES,
    BY_POLICY,
    HELD_STATUS,
    ON_PURPOSE,
    REASON_OF,
    REASONS,
    holds_among,
    messages_of,
    reason_of,
    recent_among,
    top_owner,
)
from htcondor_exporter.sources.kinds import HOLDS
from htcondor_exporter.sources.schedd import ScheddQuestion

SAMPLE = 1000  # the most ads that one query fetches

_HELD = f"JobStatus == {HELD_STATUS}"
_REST_FACTOR = 100  # so counting takes about 1% of a schedd's time

Sampler = Callable[[str, Sequence[str]], list[Ad]]  # some attributes of up to SAMPLE jobs that meet a constraint
Counting = Callable[[str], int]  # how many do


@dataclass(frozen=True, kw_only=True)
class HoldsQuestion(ScheddQuestion):
    kind = HOLDS

    window: float
    offset: float  # the schedd's clock, less our timeline
    known: Holds | None = None  # an earlier count that is still good; if given, the schedd is not asked
    reads_messages: bool = True
    poll_interval: float = 0

    def ask(self) -> Holds:
        if self.known:
            return self.known
        began = clock.now()
        with explained(self.location.address, self):
            holds = count_holds(self._sample, self._count, int(began + self.offset - self.window))
        rest = min(_REST_FACTOR * (clock.now() - began), self.window / 3)
        if self.reads_messages:  # they add up to half to the cost, so the next poll does not count again
            rest = max(rest, 1.5 * self.poll_interval)
        return replace(holds, good_until=began + rest)

    def _sample(self, constraint: str, attributes: Sequence[str]) -> list[Ad]:
        wanted = [name for name in attributes if self.reads_messages or name != "HoldReason"]
        return self.jobs(constraint, wanted, SAMPLE)

    def _count(self, constraint: str) -> int:
        summary = self.summary(constraint)
        return summary.integer("Held") + summary.integer("SchedulerHeld")


def may_be_a_surge(last: Holds, held_now: int | None, least: int) -> bool:
    """Whether `least` jobs may have been held lately, by the last count and the growth of the total since."""
    return held_now is None or last.recent + max(0, held_now - sum(last.by_reason.values())) >= least


def count_holds(sample: Sampler, count: Counting, since: int) -> Holds:
    """`since` is on the schedd's clock. If all held jobs fit in one sample, that is the only query.

    No query is made for the sake of the messages: they come with the samples that the counts need.
    """
    ads = sample(_HELD, ATTRIBUTES)
    if len(ads) < SAMPLE:
        return holds_among(ads, since)
    is_recent = f"{_HELD} && EnteredCurrentStatus > {since} && !{_has_code(ON_PURPOSE)}"
    by_reason = _count_by_reason(ads, sample, count)
    if not (recent_jobs := count(is_recent)):
        return Holds(by_reason)
    has_failed = f"{is_recent} && !{_has_code(BY_POLICY)}"
    failures = sample(has_failed, ("Owner", "HoldReason"))
    failed, of_other_users = _count_failed(has_failed, failures, count)
    return Holds(
        by_reason, recent_jobs, failed, of_other_users, messages_of(recent_among(ads, since)), messages_of(failures)
    )


def _count_by_reason(ads: list[Ad], sample: Sampler, count: Counting) -> dict[str, int]:
    """Count held jobs by reason, when there are too many to fetch.

    The schedd counts the commonest reason in the sample, and the next sample leaves that reason out. This repeats until
    a sample holds all the jobs that are left.
    """
    reasons, rest = Counter[str](), _HELD
    while len(ads) >= SAMPLE:
        [(commonest, _)] = Counter(map(reason_of, ads)).most_common(1)
        if commonest in reasons:  # a code that is an expression, which the schedd and we read differently
            break
        reasons[commonest] = count(f"{_HELD} && {_has_reason(commonest)}")
        rest += f" && !{_has_reason(commonest)}"
        ads = sample(rest, ("HoldReasonCode",))
    reasons.update(map(reason_of, ads))
    return {reason: jobs for reason, jobs in reasons.items() if jobs > 0}


def _count_failed(constraint: str, ads: list[Ad], count: Counting) -> tuple[int, int]:
    """How many jobs meet the constraint, and how many are left without those of the commonest owner in `ads`."""
    owner, of_owner = top_owner(ads)
    if len(ads) < SAMPLE:
        return len(ads), len(ads) - of_owner
    return count(constraint), count(f"{constraint} && Owner =!= {classad2.quote(owner)}")


def _has_reason(reason: str) -> str:
    return _has_code(REASONS[reason]) if reason in REASONS else f"(!{_has_code(tuple(REASON_OF))})"


def _has_code(codes: tuple[int, ...]) -> str:
    return "(" + " || ".join(f"HoldReasonCode =?= {code}" for code in codes) + ")"
