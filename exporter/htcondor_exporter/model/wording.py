"""How a finding or a note is put into words, which happens only when it is shown."""

import functools
import re
from collections.abc import Sequence

import msgspec

from htcondor_exporter.amounts import plural
from htcondor_exporter.text import printable

# Stands for a finding's figure in its headline. The notification is a label, so a figure written into it would start
# a new series at every change. The alert rule puts the sample's value in its place.
VALUE = "{value}"
PROMPT = "$ "  # marks a step that is a command to run

_BULLET = "- "
# Cached, because thousands of findings may have the same cure.
_sentences = functools.lru_cache(maxsize=256)(re.compile(r"(?<=\.) (?=[A-Z])").split)
_LONGEST_LINE, _LONGEST_NOTIFICATION = 300, 950  # Mimir and its kin limit the length of a label


class Facts(msgspec.Struct, frozen=True, gc=False):
    """What a signal saw, as values. Each signal has subclasses of its own, with the fields that its words need."""

    def wording(self) -> "Wording":
        raise NotImplementedError


class Wording(Facts, frozen=True):
    """What people read.

    Each new text of a notification is a new series. So where an alert can be about thousands of machines, its
    headline, key evidence and steps must hold nothing that changes from poll to poll, except for VALUE.
    """

    headline: str
    steps: Sequence[str] = ()  # commands to run, and then the cure in words
    evidence: Sequence[str] = ()  # shown by `check`, the JSON and the pages
    key_evidence: Sequence[str] = ()  # shown there, and in the notification too
    shared: Sequence[str] = ()  # what sets the sick machines apart from the healthy ones; also in the key evidence
    notification: Sequence[str] = ()  # the `lines` of another wording, where the notification must differ

    def wording(self) -> "Wording":
        """A finding that is read back from disk has only its words left."""
        return self

    @property
    def lines(self) -> list[str]:
        """The notification: the headline, the key evidence, and the steps with one sentence on each line."""
        if self.notification:
            return list(self.notification)
        steps = (line for step in self.steps for line in ([step] if is_command(step) else _sentences(step)))
        return [self.headline, *(_BULLET + line for line in self.key_evidence), *steps]

    def with_first_evidence(self, line: str) -> "Wording":
        """The same, with that line ahead of all other evidence, in the notification too."""
        headline, *rest = self.lines
        return msgspec.structs.replace(
            self, evidence=(line, *self.evidence), notification=(headline, _BULLET + line, *rest)
        )


def counted(figure: float, noun: str) -> str:
    """Like `count`, for a finding's headline: `{value} slots`, with a placeholder for the finding's figure."""
    return f"{VALUE} {plural(figure, noun)}"


def is_command(step: str) -> bool:
    return step.startswith(PROMPT)


def as_label(lines: Sequence[str]) -> str:
    """Fit a notification into a label. Evidence and commands are dropped before the cure, and no command is cut."""
    safe = map(printable, lines)
    kept = [line[:_LONGEST_LINE] for line in safe if len(line) <= _LONGEST_LINE or not is_command(line)]
    while len(text := "\n".join(kept)) > _LONGEST_NOTIFICATION:
        dispensable = [line for line in kept[1:] if line.startswith((_BULLET, PROMPT))]
        kept.remove((dispensable or kept)[-1])
    return text
