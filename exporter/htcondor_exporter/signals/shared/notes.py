"""A kind of note, as a signal declares it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from htcondor_exporter.model.findings import Note, Subject
from htcondor_exporter.model.wording import Facts


@dataclass(frozen=True, eq=False, kw_only=True)
class Topic:
    """Calling it makes a note. A note has no figure, so its headline gives its numbers in full."""

    name: str  # as the JSON gives it, such as `one_job_fails`
    when: str  # the condition, for the docs; a threshold's key in backticks gets its default there
    runbook: str | None = None  # the name of the alert that it would be with more evidence

    def __call__(self, facts: Facts, *, machines: Sequence[str] = (), **subject: Unpack[Subject]) -> Note:
        return Note(topic=self.name, facts=facts, runbook=self.runbook, machines=tuple(machines), **subject)
