"""Dividing a collector's slots among queries, so that no answer is larger than it need be."""

import math
from collections.abc import Callable, Mapping, Sequence

from htcondor_exporter.matching.closure import Closure
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.changes import Since, changed_slots, roll_call
from htcondor_exporter.sources.machine_rows import RollCallRow
from htcondor_exporter.sources.policies import SlotKey, read_closures
from htcondor_exporter.sources.rows import RowReader, drain
from htcondor_exporter.sources.slot_ads import BUSY_DYNAMIC, BUSY_DYNAMIC_ATTRIBUTES, SlotReader

# All but the busy dynamic slots. The collector shows absent ads only to a constraint that names Absent. Those of
# dynamic slots are left out, since they only tell of jobs that have finished.
OTHER_SLOTS = 'DynamicSlot =!= true || (Activity =!= "Busy" && Absent =!= true)'

# The bindings hold a whole answer in memory: 1.4 kB of a busy dynamic slot, and three times that of any other. So a
# large answer is asked for in parts. There are few, because for each the collector goes through all its ads.
_ADS_IN_A_PART = 30_000
_MOST_PARTS_OF_BUSY_DYNAMIC, _MOST_PARTS_OF_OTHERS = 2, 4

_ROLL_CALL = RowReader(RollCallRow)


class SlotQueries:
    """Each query gives its answer to the reader."""

    def __init__(self, ask: Callable[[str, Sequence[str]], list[Ad]], reader: SlotReader) -> None:
        self._ask, self._reader = ask, reader
        self._now = reader.seen + reader.offset  # on the collector's clock
        self._closures: Mapping[SlotKey, Closure] = {}

    def read_busy_dynamic(self, expected_ads: int) -> None:
        for part in in_parts(BUSY_DYNAMIC, expected_ads, _MOST_PARTS_OF_BUSY_DYNAMIC):
            self._reader.add_busy_dynamic(self._ask(part, BUSY_DYNAMIC_ATTRIBUTES))

    def read_policies(self) -> None:
        """Call it before the methods below.

        START has a query of its own, because ads that hold expressions are several times slower to read.
        """
        self._closures = read_closures(lambda *selection: drain(self._ask(*selection)), self._now)

    def read_others(self, expected_ads: int) -> None:
        self._read(OTHER_SLOTS, expected_ads)

    def read_changes(self, since: Since, expected_ads: int) -> None:
        self._read(changed_slots(since, self._now), expected_ads)

    def read_changes_with_roll_call(self, since: Since, expected_ads: int) -> dict[str, float]:
        """Returns `CollectorAds.roll_call`."""
        # The roll call comes first, so that an ad which arrives between the two queries is in both, and not in neither.
        rows = _ROLL_CALL.read_all(self._ask(roll_call(since), _ROLL_CALL.attributes))
        named = {row.Name: row.LastHeardFrom - self._reader.offset for row in rows}
        self._read(changed_slots(since, self._now, after_roll_call=True), expected_ads - len(named))
        if not self._reader.has_parents_of(named):  # a slot can only be carried over with its parent
            self._read(roll_call(since), len(named))
        return named

    def _read(self, constraint: str, expected_ads: int) -> None:
        for part in in_parts(constraint, expected_ads, _MOST_PARTS_OF_OTHERS):
            self._reader.add(drain(self._ask(part, self._reader.attributes)), self._closures)


def in_parts(constraint: str, expected_ads: int, most_parts: int) -> list[str]:
    """Constraints that together match the same slots, each slot once. A small answer is left whole.

    Slots are divided by their numbers, so every startd's first slot is in the same part.
    """
    parts = min(most_parts, math.ceil(expected_ads / _ADS_IN_A_PART))
    if parts <= 1:
        return [constraint]
    remainder = f"int(DSlotId ?: SlotID) % {parts}"
    first = f"({remainder} > 0) =!= true"  # it also takes the slots that have no number
    return [f"{part} && ({constraint})" for part in (first, *(f"{remainder} =?= {rest}" for rest in range(1, parts)))]
