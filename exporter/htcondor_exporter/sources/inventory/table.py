"""CSV, TSV and other tables with a header row."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.sources.inventory.entries import Entry, check_rows
from htcondor_exporter.sources.inventory.fields import Reading
from htcondor_exporter.sources.inventory.host_list import is_title
from htcondor_exporter.sources.inventory.values import bare

YAML_LINE = re.compile(r"---(?:\s|$)|%YAML|-(?:\s|$)|[^\s,;#][^,;#\t]*?(?<!:):(?:\s|$)")

_DELIMITERS = ",;\t| "
_HEAD_LINES, _HEAD_SIZE = 50, 50_000
_RULE = re.compile(r"[-=+:| \t]+")
_BARE_RANGE = re.compile(r'"[^"]*+"?|(?<![^\s,])(?:[\w.-]*+\[[\w ,:/-]++\])++[\w.:-]*+(?= *+(?:,|$))')
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|\([0-9]+ rows?\)", re.IGNORECASE)


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def find_header(text: str, reading: Reading, *, in_comments: bool = True) -> Header | None:
    """Among the first rows, the one that names a machine column and the most other fields.

    If none names a machine column, it is the widest row that holds only words.
    """
    best, best_score = None, (0, False)
    unknown = None  # the widest row of words, none of which names a machine column
    after_data = False  # an earlier line was neither blank, a comment nor a title
    lines = text[:_HEAD_SIZE].split("\n")
    for number, line in enumerate(lines[:_HEAD_LINES], 1):
        is_comment = line.lstrip().startswith("#")
        if YAML_LINE.match(line.lstrip()) or (is_comment and not in_comments):
            continue
        for delimiter in _DELIMITERS:
            columns = [cell.strip() for cell in next(csv.reader([_tidy(line, delimiter)], **_dialect(delimiter)), [])]
            fields = reading.find(columns)
            # A lone `server` may be a host, and a comment or a title may mention hosts.
            needed = 2 if is_comment or delimiter == " " or (after_data and len(columns) == 1) else 1
            is_prose = (is_comment or delimiter == " ") and 2 * len(fields) <= len(columns) - (not is_comment)
            if "machine" in fields and len(fields) >= needed and not is_prose:
                score = (len(fields), not fields["machine"].lower().endswith("s"))  # `Hosts` may be only a title
                if score > best_score and not (best and after_data and len(fields) == 1):
                    best, best_score = Header(number, delimiter, columns), score
            elif not (after_data or is_comment or delimiter == " ") and delimiter in "".join(lines[number:][:3]):
                words = [cell for cell in columns if cell and not re.search(r"[0-9]{2}|^[0-9]|\.\w", cell)]
                is_words = len(words) == sum(map(bool, columns)) > 1 and not re.search("[0-9]", words[0])
                if is_words and not reading.in_pool(words) and not (unknown and len(words) < len(unknown.columns)):
                    unknown = Header(number, delimiter, columns)
        after_data = after_data or not (is_comment or not line.strip(_DELIMITERS) or is_title(line))
    return best or (None if reading.settings.label else unknown)


def read_table(text: str, header: Header, reading: Reading) -> Iterator[Entry]:
    check_rows(text, headings=header.line)
    columns = header.columns
    fields = reading.find(columns)
    rows = [(line, cells) for line, cells in _rows(text, header) if not _TOTAL.fullmatch(cells[0])]
    records = [dict(zip(columns, cells, strict=False)) for _, cells in rows]
    reading.choose_column([dict.fromkeys(columns), *records] if rows else [], fields.get("machine"), header.line)
    fields = reading.find(columns)
    reading.marks_only = {"machine"} < fields.keys() <= {"machine", "status", "enabled", "maintenance", "retired"}
    if reading.settings.group_label and "group" not in fields:
        raise ContentError(f"has no column {quoted(reading.settings.group_label)}", header.line)
    for column in fields.values():
        if sum(bare(other) == bare(column) for other in columns) > 1:
            raise ContentError(f"has two columns named {quoted(column)}", header.line)
    last_line = None if text.endswith("\n") else text.count("\n") + 1
    for (line, cells), record in zip(rows, records, strict=True):
        name = record.get(fields["machine"], "")
        if name == fields["machine"] or _TOTAL.fullmatch(name):
            continue
        if any(cells[len(columns) :]) or (header.delimiter == " " and len(cells) < len(columns)):
            raise ContentError(f"the row has {len(cells)} cells, but the header has {len(columns)}", line)
        if line == last_line and any(columns[len(cells) :]):
            raise ContentError("the last row is short and has no line end, so the file looks cut off", line)
        if name:
            yield *reading.read(record, line), line
        else:
            reading.note("unnamed", f"rows with nothing in the column {quoted(fields['machine'])} are skipped", line)


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    lines: Iterable[str] = itertools.islice(io.StringIO(text), header.line, None)
    lines = ("" if _is_decoration(line) else _tidy(line, header.delimiter) for line in lines)
    reader = csv.reader(lines, strict=True, **_dialect(header.delimiter))
    start = header.line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield start, cells
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        raise ContentError(f"not valid CSV; look for a stray quotation mark ({error})", start) from None


def _is_decoration(line: str) -> bool:
    line = line.strip()
    return line.startswith("#") or bool(_RULE.fullmatch(line))


def _tidy(line: str, delimiter: str) -> str:
    """Mend what hand-written tables get wrong, so that the csv module can read the line."""
    if delimiter == " ":
        return " ".join(line.lstrip("# ").split())
    if delimiter == "," and "[" in line:  # people leave `node[1,3]` unquoted
        line = _BARE_RANGE.sub(lambda cell: cell[0] if cell[0].startswith('"') else f'"{cell[0]}"', line)
    return re.sub(rf'" +(?=[{delimiter}]|$)', '"', line) if '" ' in line else line


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}
