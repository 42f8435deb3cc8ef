"""Asking a collector or a schedd only for what has changed since its last answer."""

import math
import re
from typing import NamedTuple

OVERLAP_SECONDS = 5  # stamps and clocks are known to the second, and a collector tree takes a moment
CARRIED_SECONDS = 310  # a static slot that has not been sent for longer is read again, in case it has expired
FIRST_SLOT = "slot1@"  # it is always read, and so shows that its startd is there
ROUNDING_SECONDS = 2  # by how much two readings of the same clock may differ

_LATEST_UPDATE_SECONDS = 120  # a startd reports a slot's new activity within this time

is_plain_name = re.compile(r"[\w@.:-]+", re.ASCII).fullmatch  # a name that needs no escaping in a constraint


class Since(NamedTuple):
    """The last answer, and the slots to read again whether or not they have changed."""

    answered: float
    started: float  # the daemon's start, on its own clock
    offset: float
    slots: frozenset[str]

    @property
    def stamp(self) -> int:
        """What has changed since this moment on the daemon's clock is asked for."""
        return math.floor(self.answered + self.offset - OVERLAP_SECONDS)

    def still_holds(self, started: float | None, offset: float) -> bool:
        """The daemon has not restarted, and its clock has not stepped."""
        return started is not None and max(abs(started - self.started), abs(offset - self.offset)) <= ROUNDING_SECONDS

    def is_named(self, attribute: str) -> str:
        """A constraint that is true if the attribute is one of `slots`.

        The names go into a nested ad, where a look-up is quick. `member` would scan a list for every ad.
        """
        table = "".join([f"'{name}'=1;" for name in self.slots])
        return f"[{table}][{attribute}] =?= 1" if table else "false"


def changed_slots(since: Since, now: float, *, after_roll_call: bool = False) -> str:
    """A constraint for every slot, except busy ones that have not changed since the last poll.

    It is a single constraint, because each query makes the collector go through every ad. `now` is on its clock.
    After a roll call, the slots that it named are left out too.
    """
    is_sent, is_named = f"LastHeardFrom >= {since.stamp}", since.is_named("Name")
    may_be_carried = (
        f'SlotID > 1 && substr(Name, 0, {len(FIRST_SLOT)}) != "{FIRST_SLOT}" && Activity == "Busy"'
        f' && State == "Claimed" && LastHeardFrom > {now - CARRIED_SECONDS:.0f}'
    )
    # A static or partitionable slot is read whenever its startd has sent it again.
    top_slot = f"({may_be_carried}) =!= true || {is_sent} || {is_named}"
    # A busy dynamic slot is read only when it is sent with a job that has just begun.
    has_just_begun = f"(MyCurrentTime - EnteredCurrentActivity > {_LATEST_UPDATE_SECONDS}) =!= true"
    busy_dynamic_slot = f"({is_sent} && {has_just_begun}) || {is_named}"
    other_dynamic_slot = f"Absent =!= true && !({_is_unchanged(since)})" if after_roll_call else "Absent =!= true"
    dynamic_slot = f'Activity =?= "Busy" ? ({busy_dynamic_slot}) : ({other_dynamic_slot})'
    return f"DynamicSlot =!= true ? ({top_slot}) : ({dynamic_slot})"


def roll_call(since: Since) -> str:
    """A constraint for the dynamic slots that are not busy, and whose ads the last poll has already read.

    Their names and dates show that those ads still stand. Where there are many, that is worth one more query.
    """
    return f'DynamicSlot =?= true && Activity =!= "Busy" && Absent =!= true && {_is_unchanged(since)}'


def _is_unchanged(since: Since) -> str:
    """A broken slot never counts, since its parent's losses are worked out from its ad."""
    is_sent, is_named = f"(LastHeardFrom < {since.stamp}) =!= true", since.is_named("Name")
    return f"!({is_sent} || {is_named} || SlotBrokenReason =!= undefined)"
