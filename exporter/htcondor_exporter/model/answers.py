"""What comes back from asking a source."""

from typing import Generic, NamedTuple, TypeVar

import msgspec

Body = TypeVar("Body")
_Body_co = TypeVar("_Body_co", covariant=True)


class Kind(str, Generic[Body]):
    """The name of a kind of source, which carries the type of its answers."""

    __slots__ = ()


class SourceId(NamedTuple):
    kind: str
    name: str


class Answer(msgspec.Struct, Generic[_Body_co], frozen=True):
    """A failure has no body, and an error that says what to do."""

    source: SourceId
    at: float  # when the question was put
    body: _Body_co | None = None
    error: str = ""
    seconds: float = 0.0
    denied: bool = False  # the daemon is up, and does not let us read
