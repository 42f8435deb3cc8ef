"""Simulated time: actions that wait for their moment."""

import heapq
import itertools
from collections.abc import Callable

Action = Callable[[], object]


class Timeline:
    def __init__(self, now: float) -> None:
        self.now = now
        self._waiting: list[tuple[float, int, Action]] = []
        self._order = itertools.count()

    def after(self, seconds: float, action: Action) -> None:
        heapq.heappush(self._waiting, (self.now + seconds, next(self._order), action))

    def every(self, seconds: float, action: Action, first: float = 0) -> None:
        def repeat() -> None:
            action()
            self.after(seconds, repeat)

        self.after(first, repeat)

    def run_until(self, moment: float) -> None:
        while self._waiting and self._waiting[0][0] <= moment:
            self.now, _, action = heapq.heappop(self._waiting)
            action()
        self.now = max(self.now, moment)
