"""A name or range on each line, or all of them on one line."""

import io
import itertools
import re
from collections.abc import Iterator

from htcondor_exporter.sources.inventory.entries import NO_FACTS, ContentError, Entry, check_rows, quoted

_COMMENT = re.compile(r"^[#;]|^//|#|\s;")
_WORD = re.compile(r"(?:\[[^\[\]]*+\]|[^\s,;\"'])++")
_TITLE = re.compile(r"[^\W\d_a-z][^\W\d_]*:?(?: [^,;\t]*)?[,;\t]*")
_NUMBERED_NAME = re.compile(r"(?=.*[a-z])(?=.*[0-9.])", re.IGNORECASE)
_SERVER_REPLIES = {"ok", "error", "unauthorized", "forbidden", "null", "none", "true", "false"}


def read_host_list(text: str) -> Iterator[Entry]:
    check_rows(text)
    lines = content_lines(text)
    head = list(itertools.islice(lines, 10))
    untitled = list(itertools.dropwhile(lambda numbered: " " in numbered[1] and is_title(numbered[1]), head))
    if untitled and _NUMBERED_NAME.match(untitled[0][1]):  # else it is all prose
        head = untitled
    if len(head) == 1 and (following := next(lines, None)):
        head.append(following)
    if len(head) == 1:
        yield from _single_line(*head[0])
        return
    for number, line in itertools.chain(head, lines):
        if _WORD.fullmatch(line):
            yield line, NO_FACTS, number
        elif len(words := _WORD.findall(line)) > 1:
            raise _not_a_name(line, number)
        elif words:
            yield words[0], NO_FACTS, number


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without comments and blank lines."""
    for number, line in enumerate(io.StringIO(text), 1):
        line = line.strip()
        if ("#" in line or ";" in line or "//" in line) and (comment := _COMMENT.search(line)):
            line = line[: comment.start()].rstrip()
        if line:
            yield number, line


def is_title(line: str) -> bool:
    """Whether a line starts like a sentence: with a capitalised word that has no digit or dot."""
    return bool(_TITLE.fullmatch(line.strip('"')))


def _single_line(number: int, line: str) -> Iterator[Entry]:
    """Names in a row need a digit or a dot each, which tells them from a message such as `Access denied`."""
    if line.lower().rstrip(".") in _SERVER_REPLIES:
        raise _not_a_name(line, number)
    for word in _WORD.finditer(line):
        if word[0] != line.strip("\"',;") and not _NUMBERED_NAME.match(word[0]):
            raise _not_a_name(line, number)
        yield word[0], NO_FACTS, number


def _not_a_name(line: str, number: int) -> ContentError:
    return ContentError(
        f"expected one host name, not {quoted(line)}; a table needs a header row such as machine,slots,cpus "
        "(the setting `label` names another machine column)",
        number,
    )
