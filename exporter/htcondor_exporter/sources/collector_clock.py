"""Finding a collector's clock. It never sends its time, but it evaluates `time()` in a constraint."""

import math
from collections.abc import Callable

from htcondor_exporter import clock

_FURTHEST_CLOCK = 2**32


def find_offset(holds: Callable[[str], bool], guess: float, now: Callable[[], float] = clock.now) -> float:
    """The collector's clock less our timeline. `holds` asks the collector whether a constraint is true.

    A right guess costs one query. Otherwise a range around it is widened until it holds the offset, and then halved.
    """
    expected = math.floor(now() + guess)
    if holds(f"time() >= {expected - 1} && time() <= {expected + 1}"):
        return guess

    def is_ahead_by(seconds: float) -> bool:
        return holds(f"time() >= {math.floor(now() + seconds)}")

    reach = 4
    while not is_ahead_by(guess - reach) or is_ahead_by(guess + reach):
        reach *= 32
        if reach > _FURTHEST_CLOCK * 32:  # the ads that we ask about have gone
            return guess
    low, high = guess - reach, guess + reach
    while high - low > 1:
        middle = (low + high) / 2
        if is_ahead_by(middle):
            low = middle
        else:
            high = middle
    return low
