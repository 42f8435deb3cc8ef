"""CSV, TSV and other tables with a header row."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.sources.inventory.entries import ContentError, Entry, check_rows, quoted
from htcondor_exporter.sources.inventory.fields import Vocabulary, bare
from htcondor_exporter.sources.inventory.host_list import is_title
from htcondor_exporter.sources.inventory.trees import YAML_LINE

_DELIMITERS = ",;\t| "
_HEAD_LINES, _HEAD_SIZE = 50, 50_000
_RULE = re.compile(r"[-=+:| \t]+")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|\([0-9]+ rows?\)", re.IGNORECASE)


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def find_header(text: str, settings: InventorySettings, *, in_comments: bool = True) -> Header | None:
    """Of the first rows, the one that names a machine column and the most other fields."""
    vocabulary = Vocabulary(settings)
    best, best_score, after_data = None, (0, False), False
    for number, line in enumerate(text[:_HEAD_SIZE].split("\n")[:_HEAD_LINES], 1):
        is_comment = line.lstrip().startswith("#")
        if YAML_LINE.match(line.lstrip()) or (is_comment and not in_comments):
            continue
        for delimiter in _DELIMITERS:
            columns = [cell.strip() for cell in next(csv.reader([_tidy(line, delimiter)], **_dialect(delimiter)), [])]
            fields = vocabulary.find(columns)
            # A lone `server` may be a host, and a comment or a title may mention hosts.
            needed = 2 if is_comment or delimiter == " " or (after_data and len(columns) == 1) else 1
            is_prose = (is_comment or delimiter == " ") and 2 * len(fields) <= len(columns) - (not is_comment)
            if "machine" in fields and len(fields) >= needed and not is_prose:
                score = (len(fields), not fields["machine"].lower().endswith("s"))  # `Hosts` may be only a title
                if score > best_score and not (best and after_data and len(fields) == 1):
                    best, best_score = Header(number, delimiter, columns), score
        after_data = after_data or not (is_comment or not line.strip(_DELIMITERS) or is_title(line))
    return best


def read_table(text: str, header: Header, settings: InventorySettings) -> Iterator[Entry]:
    check_rows(text, headings=header.line)
    vocabulary = Vocabulary(settings)
    columns = header.columns
    fields = vocabulary.find(columns)
    _check_columns(header, fields, settings)
    position = columns.index(fields["machine"])
    last_line = None if text.endswith("\n") else text.count("\n") + 1
    for line, cells in _rows(text, header):
        if header.delimiter == ",":
            _rejoin_range(cells, position)
        name = cells[position] if position < len(cells) else ""
        if name == columns[position] or _TOTAL.fullmatch(cells[0]) or _TOTAL.fullmatch(name):
            continue
        if any(cells[len(columns) :]) or (header.delimiter == " " and len(cells) < len(columns)):
            raise ContentError(f"the row has {len(cells)} cells, but the header has {len(columns)}", line)
        if line == last_line and any(columns[len(cells) :]):
            raise ContentError("the last row is short and has no line end, so the file looks cut off", line)
        if not name:
            raise ContentError(f"the row has nothing in the column {quoted(columns[position])}", line)
        yield *vocabulary.read(dict(zip(columns, cells, strict=False)), line), line


def _check_columns(header: Header, fields: dict[str, str], settings: InventorySettings) -> None:
    if settings.group_label and "group" not in fields:
        raise ContentError(f"has no column {quoted(settings.group_label)}", header.line)
    names = [bare(column) for column in header.columns]
    for column in fields.values():
        if names.count(bare(column)) > 1:
            raise ContentError(f"has two columns named {quoted(column)}", header.line)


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
    if delimiter == " ":
        return " ".join(line.lstrip("# ").split())
    return re.sub(rf'" +(?=[{delimiter}]|$)', '"', line) if '" ' in line else line


def _dialect(delimiter: str) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True}


def _rejoin_range(cells: list[str], position: int) -> None:
    """People leave `node[1,3]` unquoted."""
    if position < len(cells) and cells[position].rfind("[") > cells[position].rfind("]"):
        for end in range(position + 1, len(cells)):
            if cells[end].rfind("]") > cells[end].rfind("["):
                cells[position : end + 1] = [",".join(cells[position : end + 1])]
                return
