"""Builds and checks values in the new ClassAd syntax, to which every format is translated."""

import functools
import re
from decimal import Decimal

import classad2

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
PLAIN_LITERAL = re.compile(r'"[^"\\\0\n\ud800-\udfff]*"|-?[0-9]{1,18}(?:\.[0-9]+)?|true|false|undefined')

_OCTAL_BYTES = re.compile(r"\\\\|((?:\\[23][0-7][0-7])+)")


def checked(source: str) -> str | None:
    """The text if it is exactly one expression, and otherwise None.

    Anything else could spill into the next attribute when the ad is put together.
    """
    return source if PLAIN_LITERAL.fullmatch(source) else _checked_by_parser(source)


def quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def unwrapped(source: str) -> str:
    """Undo a mail program's line breaks."""
    return " ".join(line.strip() for line in source.split("\n")).strip() if "\n" in source else source


def list_of(items: list[str | None]) -> str | None:
    return None if None in items else "{" + ",".join(map(str, items)) + "}"


def record_of(values: dict[str, str | None]) -> str | None:
    if None in values.values():
        return None
    return checked("[" + ";".join(quoted(name, "'") + f"={value}" for name, value in values.items()) + "]")


@functools.lru_cache(maxsize=4096)  # policy expressions repeat from ad to ad
def _checked_by_parser(source: str) -> str | None:
    if re.fullmatch("-?[0-9]+", source) and not -(2**63) <= Decimal(source) < 2**63:
        return None  # the parser would read 0
    source = _OCTAL_BYTES.sub(_decoded, source)
    try:
        # The parser ignores what follows the first `]`, so one parse could accept too much.
        # Only a single whole expression parses both bare and in parentheses.
        classad2.ClassAd(f"[v={source}]")
        classad2.ClassAd(f"[v=({source})]")
    except (classad2.ClassAdException, ValueError):
        return None
    return source


def _decoded(escapes: re.Match[str]) -> str:
    """Replace octal escapes by valid text. The bindings raise an exception on a string that is not UTF-8."""
    if not escapes[1]:
        return escapes[0]
    return bytes(int(octal, 8) for octal in escapes[1].split("\\")[1:]).decode(errors="replace")
