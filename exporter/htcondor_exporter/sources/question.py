"""Something to ask of one source. It is made in the polling process, and asked in a worker."""

from dataclasses import dataclass
from typing import Any, ClassVar

from htcondor_exporter.model.answers import Kind, SourceId
from htcondor_exporter.sources.kinds import declaration_of


class SourceError(Exception):
    """The source gave no answer; the message says why, and what to do."""


class Denied(SourceError):
    """The daemon is up, and does not let us read."""


@dataclass(frozen=True, kw_only=True)
class Question:
    kind: ClassVar[Kind[Any]]
    daemon_kind: ClassVar[str] = ""  # the kind of daemon that is asked, if the declaration of `kind` names none

    name: str
    deadline: float
    expected_ads: int = 0
    failed_before: bool = False
    background: bool = False  # no poll waits for it

    @property
    def source(self) -> SourceId:
        return SourceId(self.kind, self.name)

    @property
    def daemon(self) -> SourceId:
        """The daemon that is asked. It gets one question at a time."""
        return SourceId(self.daemon_kind or declaration_of(self.kind).daemon or self.kind, self.name)

    @property
    def body_type(self) -> type:
        """The type that `ask` returns."""
        return declaration_of(self.kind).body_type

    def ask(self) -> object:
        raise NotImplementedError
