"""The base classes of the values that the sources give."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

import msgspec

Item = TypeVar("Item")


class Value(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """Frozen, small and quick to pass between processes; there may be millions.

    Every moment in a value is in seconds on the exporter's own timeline (see `clock`). Sources convert from each
    daemon's clock, so that nothing downstream meets a skew.
    """


class Packed(Value, Generic[Item], frozen=True):
    """A list of values, kept encoded as bytes. It is for lists that are huge and seldom read, and saves memory."""

    decoder: ClassVar[msgspec.msgpack.Decoder[Any]]

    count: int = 0
    packed: bytes = msgspec.msgpack.encode([])

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        return cls(len(items), msgspec.msgpack.encode(items))

    def __iter__(self) -> Iterator[Item]:
        items: list[Item] = self.decoder.decode(self.packed)
        return iter(items)

    def __len__(self) -> int:
        return self.count
