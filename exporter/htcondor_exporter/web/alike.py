"""Waiting jobs whose reasons differ only by a number, taken together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from htcondor_exporter.render.report import WaitingJobs

_SIZES = ("KB", "MB", "GB", "TB", "PB")
_FIGURE = re.compile(rf"(?<![\w.@-])([0-9]+(?:,[0-9]{{3}})*(?:\.[0-9]+)?)(?: ({'|'.join(_SIZES)}))?(?![\w@-]|\.\w)")
_SINGULARS = {"them": "it", "are": "is", "have": "has", "do": "does"}
_AGREEING = re.compile(rf"\b(?:{'|'.join(_SINGULARS)})\b")


class Alike(NamedTuple):
    pattern: str  # what they share; it stays the same from poll to poll
    rows: list[WaitingJobs]  # most jobs first

    @property
    def jobs(self) -> int:
        return sum(row.jobs for row in self.rows)

    @property
    def why(self) -> str:
        return _with_ranges([row.why for row in self.rows])

    @property
    def advice(self) -> str:
        return _with_ranges([row.advice for row in self.rows])

    @property
    def oldest(self) -> WaitingJobs:
        return max(self.rows, key=lambda row: (bool(row.example), row.seconds))


def together(waiting: Iterable[WaitingJobs]) -> list[Alike]:
    """Most jobs first."""
    rows = defaultdict(list)
    for row in sorted(waiting, key=lambda row: -row.jobs):
        rows[_pattern(f"{row.reason}\n{row.why}\n{row.advice}")].append(row)
    return sorted((Alike(*pair) for pair in rows.items()), key=lambda alike: -alike.jobs)


def _pattern(text: str) -> str:
    """Without its figures, and without the plurals that follow from them."""
    singular = _AGREEING.sub(lambda word: _SINGULARS[word[0]], _FIGURE.sub("\0", text))
    return re.sub(r"(\0 (?:\w+ )?\w+?)s\b", r"\1", singular)


def _with_ranges(sentences: Sequence[str]) -> str:
    """One sentence for all, as `the job asks for 2 GB to 16 GB`."""
    figures = [list(_FIGURE.finditer(sentence)) for sentence in sentences]
    ranges = iter([_range(column) for column in zip(*figures, strict=False)])
    return _FIGURE.sub(lambda figure: next(ranges, figure[0]), max(sentences, key=len))  # the longest has the plurals


def _range(figures: Sequence[re.Match[str]]) -> str:
    texts = list(dict.fromkeys(figure[0] for figure in sorted(figures, key=_amount)))
    return " or ".join(texts) if len(texts) <= 2 else f"{texts[0]} to {texts[-1]}"


def _amount(figure: re.Match[str]) -> float:
    number, size = figure.groups()
    return float(number.replace(",", "")) * (1024.0 ** _SIZES.index(size) if size else 1)
