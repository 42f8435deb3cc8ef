"""What comes back from asking a source."""

from typing import Generic, NamedTuple, TypeVar

import msgspec

from htcondor_exporter.model.base import Value

Body = TypeVar("Body")
_Body_co = TypeVar("_Body_co", covariant=True)


class Kind(str, Generic[Body]):
    """The name of a kind of source, which carries the type of its answers."""

    __slots__ = ()


class SourceId(NamedTuple):
    kind: str
    name: str


class Answer(msgspec.Struct, Generic[_Body_co], frozen=True):
    """The result of one question. If it failed, there is no body, and `error` says what to do."""

    source: SourceId
    at: float  # when the question was put
    body: _Body_co | None = None
    error: str = ""
    seconds: float = 0.0
    denied: bool = False  # the daemon is up, and does not let us read


class TokenExpiry(Value, frozen=True):
    """The answer about the exporter's token. It is all that other code may know of the token."""

    expires: float | None = None  # in Unix seconds, as the token has it; None if it never expires
