"""Whatever is stored says which of its numbers are moments."""

from typing import NamedTuple

import msgspec
import pytest

from htcondor_exporter import signals
from htcondor_exporter.demo import Demo
from htcondor_exporter.findings import judge
from htcondor_exporter.model.moments import Moment, moved
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.advance import Memory
from tests.compatibility.shapes import leaves_of

NOW, DAY = 1_800_000_000.0, 86400
# These are on a daemon's own clock, and only tell its runs apart. So are all whole numbers that look like a time.
ON_A_DAEMONS_CLOCK = {"daemon_starts.started"}


class Pair(NamedTuple):
    at: Moment
    seconds: float


class Other(msgspec.Struct):
    at: Moment | None


@pytest.mark.parametrize(
    ("shape", "before", "after"),
    [
        (Moment, 5.0, 15.0),
        (Moment, 0.0, 0.0),
        (float, 5.0, 5.0),
        (list[Moment | str | None], [5.0, 5, "5", None], [15.0, 15, "5", None]),
        (dict[Moment, tuple[float, Moment]], {1.0: (2.0, 3.0)}, {11.0: (2.0, 13.0)}),
        (frozenset[Pair], frozenset([Pair(1, 2)]), frozenset([Pair(11, 2)])),
        (tuple[Pair | Other | None, ...], (Pair(1, 2), Other(3), None), (Pair(11, 2), Other(13), None)),
    ],
)
def test_only_moments_move(shape, before, after):
    assert moved(before, shape, 10) == after


def test_each_stored_number_that_looks_like_a_moment_is_declared_as_one():
    demo, memory = Demo(NOW, signals.Config()), Memory()
    for moment in demo.past():
        memory = judge(memory, demo.answers(moment, memory.pool.to_probe), demo.config, moment)
    stored = [("roster", memory.roster, Roster)]
    stored += [
        (declared.name, declared(memory.pool), declared.type) for declared in signals.MEMORIES if declared.stored
    ]

    def near_now(step):
        return {
            path
            for name, value, shape in stored
            for path, leaf in leaves_of(moved(value, shape, step), name)
            if isinstance(leaf, float) and abs(leaf - NOW) < 100 * DAY
        }

    assert near_now(step=0) > {"roster.machines.heard", "outages.at"}
    assert near_now(step=1000 * DAY) <= ON_A_DAEMONS_CLOCK, "give these the type Moment"
