"""The one way to tell a real mismatch from two daemons read at different moments."""

from collections.abc import Hashable, Mapping

FirstSeen = Mapping[Hashable, tuple[float, ...]]

# A shadow that was refused, since its claim had just ended, stays "running" for over 10 seconds while it tries to
# deactivate that claim. By then the slot's name may be the next job's.
CONFIRMING_SECONDS = 15


class Confirmations:
    """A mismatch is confirmed once every source that it rests on has shown it in all answers for CONFIRMING_SECONDS."""

    def __init__(self, before: FirstSeen) -> None:
        self._before = before
        self.first_seen: dict[Hashable, tuple[float, ...]] = {}  # a mismatch that is not seen again is dropped

    def saw(self, mismatch: Hashable) -> bool:
        return mismatch in self._before

    def see(self, mismatch: Hashable, *answered: float) -> bool:
        """Note a mismatch, and say whether it is confirmed.

        `answered` holds the time of each answer that shows it, so looking at the same answers again confirms nothing.
        """
        first = self.first_seen[mismatch] = self._before.get(mismatch, answered)
        return all(latest - earliest >= CONFIRMING_SECONDS for latest, earliest in zip(answered, first, strict=True))
