"""`-json` and `-jsonl`."""

import json
import math

from htcondor_exporter.sources.dump.bracket_form import split_members, warn_of_member
from htcondor_exporter.sources.dump.document import Document, RawAd
from htcondor_exporter.sources.dump.expressions import checked, list_of, quoted, record_of, unwrapped

_WINDOW = 65_536
_decoder = json.JSONDecoder()


def source_of(value: object) -> str | None:
    match value:
        case str() if value.startswith("/Expr(") and value.endswith(")/"):
            return checked(value[6:-2])
        case str():
            return checked(quoted(value))
        case None:
            return "undefined"
        case float() if not math.isfinite(value):
            return f'real("{str(value).upper()}")'
        case list():
            return list_of([source_of(item) for item in value])
        case dict():
            return record_of({name: source_of(item) for name, item in value.items()})
    return checked(str(value).lower())


def read_ad(document: Document, start: int) -> tuple[RawAd[object], int]:
    try:
        # The decoder counts all the lines before an error, which is slow in a large dump, so give it only a slice.
        # An ad that is larger than the slice, or damaged, is read member by member.
        values, length = _decoder.raw_decode(document.text[start : start + _WINDOW])
    except (ValueError, RecursionError):
        return _read_by_member(document, start)
    return RawAd(start, values), start + length


def _read_by_member(document: Document, start: int) -> tuple[RawAd[object], int]:
    members, end = split_members(document, start, ",")
    values: dict[str, object] = {}
    for offset, member in members:
        try:
            values |= json.loads("{" + unwrapped(member) + "}", strict=False)
        except (ValueError, RecursionError):
            warn_of_member(document, offset, member)
    return RawAd(start, values), end
