"""Names and ranges, on lines of their own or in a row."""

import io
import itertools
import re
from collections.abc import Iterator

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.sources.inventory.entries import NO_DETAILS, Entry, check_rows
from htcondor_exporter.sources.inventory.fields import NUMBERED_NAME, Reading

_COMMENT = re.compile(r"^[#;]|^//|#|\s;")
_WORD = re.compile(r"(?:\[[^\[\]]*+\]|[^\s,;\"'])++")
_TITLE = re.compile(r"[^\W\d_a-z][^\W\d_]*:?(?: [^,;\t]*)?[,;\t]*")
_SERVER_REPLIES = {"ok", "error", "unauthorized", "forbidden", "null", "none", "true", "false"}


def read_host_list(text: str, reading: Reading) -> Iterator[Entry]:
    check_rows(text)
    lines = list(content_lines(text))
    untitled = list(itertools.dropwhile(lambda numbered: " " in numbered[1] and is_title(numbered[1]), lines))
    if untitled and re.search("[0-9.]", untitled[0][1]):  # else it is all prose
        lines = untitled
    if reading.settings.format == "auto" and _has_heading(lines, reading):
        reading.column = lines.pop(0)[1].strip("\"',;")
    widths = {len(_WORD.findall(line)) for _, line in lines}
    for number, line in lines:
        words = _WORD.findall(line)
        # Several words on a line must be host names, and not a message or a table's row. Names have a digit or a dot,
        # and those on one line usually differ only in their numbers.
        if len(words) > 1 or (len(lines) == 1 and line.lower().rstrip(".") in _SERVER_REPLIES):
            alike = len({re.sub(r"\[.*\]|[0-9]", "", word) for word in words}) == 1
            no_table = len(lines) == 1 or alike or ("[" in line and len(widths) > 1)
            if not no_table or not all(map(NUMBERED_NAME.match, words)):
                hint = "a table needs a header row such as machine,slots,cpus"
                raise ContentError(f"expected one host name, not {quoted(line)}; {hint}", number)
        yield from ((word, NO_DETAILS, number) for word in words)


def _has_heading(lines: list[tuple[int, str]], reading: Reading) -> bool:
    """Whether the first line is a heading, such as `Hostname`. If that is unclear, this raises or leaves a note."""
    if len(lines) < 2:
        return False
    number, first = lines[0][0], lines[0][1].strip("\"',;")
    if not re.fullmatch(r"[^\s\d.,;:\[]+", first) or reading.in_pool([first]):
        return False
    if re.search(r".name$|[^\w-]", first, re.IGNORECASE | re.ASCII):
        return True
    if all(re.search("[0-9.]", line) for _, line in lines[1:]):
        doubt = f"{quoted(first)} may be a heading; set `label: {first}` if so, or `format: hosts` if it is a machine"
        if (first != first.lower() and lines[1][1].islower()) or reading.settings.source.lower().endswith(".csv"):
            raise reading.doubt(doubt, number)
        reading.note("heading", doubt, number)
    return False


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
