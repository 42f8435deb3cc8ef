"""The answer for one group of idle jobs."""

from typing import NamedTuple

from htcondor_exporter.model.waiting import Shortage, WaitReason


class WhyIdle(NamedTuple):
    reason: WaitReason
    why: str
    advice: str = ""
    fault: bool = False  # there is room for these jobs, and an administrator can cure it
    is_stalled: bool = False  # they match a free slot, and nothing that the site or their user chose can be the cause
    refusing: int = 0  # the slots that refuse their claims
    refusing_by: str = ""  # what is wrong with those slots, if that is known
    shortage: Shortage | None = None
    is_for_slots: bool = True  # False if the negotiator does not offer them to slots, whether or not any would fit


INCOMPLETE = WhyIdle("unknown", "The ads lack attributes that matching needs.", "Save whole ads, with -long.")
