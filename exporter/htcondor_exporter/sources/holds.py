"""Counting one schedd's held jobs by reason, without fetching many of them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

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
_HELD = "JobStatus == 5"
_REST_FACTOR = 100  # so counting takes about 1% of a schedd's time


@dataclass(frozen=True, kw_only=True)
class HoldsQuestion(ScheddQuestion):
    kind = HOLDS

    window: float
    offset: float  # the schedd's clock, less our timeline
    known: Holds | None = None  # with it, the schedd is left in peace

    def ask(self) -> Holds:
        if self.known:
            return self.known
        began = clock.now()
        with explained(self.location.address, self):
            by_reason, recent = count_holds(self._sample, self._count, int(began + self.offset - self.window))
        rest = min(_REST_FACTOR * (clock.now() - began), self.window / 3)
        return Holds(by_reason, recent, began + rest)

    def _sample(self, constraint: str) -> list[Ad]:
        return self.jobs(constraint, ["HoldReasonCode", "EnteredCurrentStatus"], SAMPLE)

    def _count(self, constraint: str) -> int:
        summary = self.summary(constraint)
        return summary.integer("Held") + summary.integer("SchedulerHeld")


def count_holds(
    sample: Callable[[str], list[Ad]], count: Callable[[str], int], since: int
) -> tuple[dict[str, int], int]:
    """Held jobs by reason, and those held since then against their owners' will.

    While the sample is full, the schedd counts its commonest reason, and that is left out of the next one.
    """
    reasons, rest = Counter[str](), _HELD
    while len(ads := sample(rest)) >= SAMPLE:
        [(commonest, _)] = Counter(map(_reason, ads)).most_common(1)
        if commonest in reasons:  # a code that is an expression, which the schedd and we read differently
            break
        reasons[commonest] = count(f"{_HELD} && {_has_reason(commonest)}")
        rest += f" && !{_has_reason(commonest)}"
    if reasons:
        recent = count(f"{_HELD} && EnteredCurrentStatus > {since} && !{_has_code(_ON_PURPOSE)}")
    else:
        recent = sum(ad.number("EnteredCurrentStatus") > since for ad in ads if _code(ad) not in _ON_PURPOSE)
    reasons.update(map(_reason, ads))
    return dict(+reasons), recent


def _code(ad: Ad) -> int:
    code = ad.value("HoldReasonCode")
    return code if type(code) is int else 0


def _reason(ad: Ad) -> str:
    return _REASON_OF.get(_code(ad), "other")


def _has_reason(reason: str) -> str:
    return _has_code(REASONS[reason]) if reason in REASONS else f"(!{_has_code(tuple(_REASON_OF))})"


def _has_code(codes: tuple[int, ...]) -> str:
    return "(" + " || ".join(f"HoldReasonCode =?= {code}" for code in codes) + ")"
