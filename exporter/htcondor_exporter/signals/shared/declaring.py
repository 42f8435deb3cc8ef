"""What a signal's file may declare, besides metrics and alerts."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Pool

Number = TypeVar("Number", bound=float)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Threshold(Generic[Number]):
    """A key under `thresholds`, and its gauge. By its default's type, it is a duration, a ratio or a count."""

    name: str
    default: Number
    help: str

    def __call__(self, config: Config) -> Number:
        return getattr(config.thresholds, self.name, self.default)


@dataclass(frozen=True, eq=False)
class Remembered(Generic[Value]):
    """A signal's own memory. It outlasts a restart, unless its type has changed.

    Give each moment in it the type `Moment`, which keeps it true when the host's clock is corrected.
    """

    name: str
    type: type[Value]  # anything that msgspec can store; called with no arguments, it gives the empty memory
    step: Callable[[Value, Pool, Config], Value]  # pure, and run whenever answers come
    stored: bool = True  # False for what is worked out anew each time, and kept only so that it is not done twice
    order: int = field(default_factory=itertools.count().__next__)

    def __call__(self, pool: Pool) -> Value:
        return cast(Value, pool.remembered[self.name]) if self.name in pool.remembered else self.type()
