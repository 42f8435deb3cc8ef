"""From the ads of held jobs to their counts, whether a schedd or a dump gave them."""

from collections import Counter
from collections.abc import Sequence

from htcondor_exporter.model.counts import HoldMessages, Holds
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.hold_messages import kind_of

HELD_STATUS = 5
ATTRIBUTES = ("HoldReasonCode", "EnteredCurrentStatus", "Owner", "HoldReason")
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
REASON_OF = {code: reason for reason, codes in REASONS.items() for code in codes}
ON_PURPOSE = (1, 15, 16)
BY_POLICY = (3, 5, 21, 26, 34, 46, 47)  # the job's own policy or limits, or the site's

_MOST_KINDS = 3


def holds_among(held: Sequence[Ad], since: float) -> Holds:
    """`since` is on the schedd's clock."""
    recent = recent_among(held, since)
    failures = messages_of([ad for ad in recent if _code(ad) not in BY_POLICY])
    return Holds(
        by_reason=dict(Counter(map(reason_of, held))),
        recent=len(recent),
        failed=failures.jobs,
        failed_of_other_users=failures.jobs - failures.of_top_user,
        recent_messages=failures if failures.jobs == len(recent) else messages_of(recent),
        failure_messages=failures,
    )


def recent_among(held: Sequence[Ad], since: float) -> list[Ad]:
    return [ad for ad in held if ad.number("EnteredCurrentStatus") > since and _code(ad) not in ON_PURPOSE]


def messages_of(held: Sequence[Ad]) -> HoldMessages:
    kinds = Counter(kind_of(ad.text("HoldReason"), ad.text("Owner")) for ad in held)
    del kinds[""]
    return HoldMessages(len(held), top_owner(held)[1], tuple(kinds.most_common(_MOST_KINDS)))


def top_owner(ads: Sequence[Ad]) -> tuple[str, int]:
    """The owner of the most jobs, and their number."""
    owners = Counter(ad.text("Owner") for ad in ads)
    return owners.most_common(1)[0] if owners else ("", 0)


def reason_of(ad: Ad) -> str:
    return REASON_OF.get(_code(ad), "other")


def _code(ad: Ad) -> int:
    code = ad.value("HoldReasonCode")
    return code if type(code) is int else 0
