"""Findings and notes in words. A bug in a signal's wording must not cost its alert."""

from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from msgspec.structs import replace

from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.model.findings import Finding, Note, WordedFinding, WordedNote
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals import ALERT_NAMED

_WORDING = Part("wording", "cannot put some findings or notes into words")


class WordedWhenRead(Sequence[WordedFinding]):
    """Findings that are put into words each time one is read.

    A sick pool has a finding for each slot, and few are ever shown. So count, sort and search them in `unworded`.
    """

    def __init__(self, unworded: Sequence[Finding], bugs: Bugs = None) -> None:
        self.unworded, self._bugs = unworded, bugs

    def word(self, finding: Finding) -> WordedFinding:
        return word_finding(finding, self._bugs)

    def shared(self) -> list[str]:
        """What sets the sick machines apart. Only a finding that is not about one machine says so."""
        return [line for finding in self.unworded if not finding.machine for line in self.word(finding).shared]

    @overload
    def __getitem__(self, index: int) -> WordedFinding: ...
    @overload
    def __getitem__(self, index: slice) -> list[WordedFinding]: ...
    def __getitem__(self, index: int | slice) -> WordedFinding | list[WordedFinding]:
        return [*map(self.word, self.unworded[index])] if isinstance(index, slice) else self.word(self.unworded[index])

    def __iter__(self) -> Iterator[WordedFinding]:
        return map(self.word, self.unworded)

    def __len__(self) -> int:
        return len(self.unworded)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]


def word_finding(finding: Finding, bugs: Bugs = None) -> WordedFinding:
    with contained(_WORDING, bugs):
        return finding.worded()
    bare = Wording(ALERT_NAMED[finding.alert].summary, ["A bug in the exporter hides the details. Follow the runbook."])
    return replace(finding, facts=bare).worded()


def word_notes(notes: Iterable[Note], bugs: Bugs = None) -> list[WordedNote]:
    worded = []
    for note in notes:
        with contained(_WORDING, bugs):
            worded.append(note.worded())
    return worded
