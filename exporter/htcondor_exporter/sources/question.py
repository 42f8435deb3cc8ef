"""Something to ask of one source. It is made in the polling process, and asked in a worker."""

from dataclasses import dataclass
from typing import Any, ClassVar

from htcondor_exporter.model.answers import SourceId


class SourceError(Exception):
    """The source gave no answer; the message says why, and what to do."""


@dataclass(frozen=True, kw_only=True)
class Question:
    kind: ClassVar[str]
    body_type: ClassVar[Any]  # what `ask` returns
    daemon_kind: ClassVar[str] = ""  # questions to one daemon are put one at a time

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
        return SourceId(self.daemon_kind or self.kind, self.name)

    def ask(self) -> Any:
        raise NotImplementedError
