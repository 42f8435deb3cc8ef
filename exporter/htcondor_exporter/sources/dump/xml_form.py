"""`-xml`. The XML parser sees one ad at a time and never a DOCTYPE, so there is no entity to expand or fetch."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from htcondor_exporter.sources.dump.bracket_form import warn_of_member
from htcondor_exporter.sources.dump.document import Document, RawAd
from htcondor_exporter.sources.dump.expressions import checked, list_of, quoted, record_of, unwrapped

_AD_TAG = re.compile(r"<(/?)c>")
_ATTRIBUTE_TAG = re.compile(r"<(/?)a\b[^<>]*>")
_ESCAPE = re.compile(r"\\[\\abfnrtv'?]|\\[0-3][0-7][0-7]")
_TIMES = {"at": "absTime", "rt": "relTime"}


def source_of(attribute: Element) -> str | None:
    return _source_of_value(attribute[0]) if len(attribute) == 1 else None


def read_ad(document: Document, start: int) -> tuple[RawAd[Element], int]:
    text = document.text
    _, end = next(_outermost(_AD_TAG, text, start, len(text)), (start, None))
    if end is None:
        raise document.cut_off(start, "the ad that starts here never ends")
    try:
        attributes = list(fromstring(text[start:end]))
    except ParseError:
        attributes = list(_readable_attributes(document, start, end))
    return RawAd(start, {attribute.get("n", ""): attribute for attribute in attributes}), end


def _readable_attributes(document: Document, start: int, end: int) -> Iterator[Element]:
    """For an ad that is not well-formed: parse each attribute alone, and warn of those that fail."""
    done = start + len("<c>")
    for first, after in _outermost(_ATTRIBUTE_TAG, document.text, start, end):
        warn_of_member(document, done, document.text[done:first])
        try:
            yield fromstring(document.text[first:after])
        except ParseError:
            warn_of_member(document, first, document.text[first:after])
        done = after
    if document.text[done : end - len("</c>")].strip():
        document.warn(done + 1, "the rest of this ad cannot be read, and was left out")


def _outermost(tag: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each element with that tag that is not nested in another one."""
    depth = 0
    for found in tag.finditer(text, start, end):
        if not found[1]:
            start = start if depth else found.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, found.end()


def _source_of_value(value: Element) -> str | None:
    text = unwrapped(value.text or "")
    match value.tag:
        case "s" if "\\" in _ESCAPE.sub("", text):  # old versions do not escape backslashes
            return checked(quoted(text))
        case "s":
            return checked('"' + text.replace('"', '\\"') + '"')
        case "r" if text.lstrip("-").upper() in ("INF", "NAN"):
            return f'real("{text}")'
        case "r" if text.isdigit():
            return checked(f"{text}.0")
        case "i" | "r" | "e":
            return checked(text.strip())
        case "b":
            return {"t": "true", "f": "false"}.get(value.get("v", "")[:1])
        case "at" | "rt":
            return checked(f"{_TIMES[value.tag]}({quoted(text)})")
        case "l":
            return list_of([_source_of_value(item) for item in value])
        case "c":
            return record_of({attribute.get("n", ""): source_of(attribute) for attribute in value})
    return {"un": "undefined", "er": "error"}.get(value.tag)
