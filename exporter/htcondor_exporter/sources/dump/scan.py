"""Finds the ads among banners, prompts and prose. The format is detected for each ad, so a file may mix them."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.dump import bracket_form, json_form, long_form, xml_form
from htcondor_exporter.sources.dump.document import HOW_TO_DUMP, Document, RawAd
from htcondor_exporter.sources.dump.expressions import NAME

# The kinds of thing that a dump can hold. Where several patterns match, the first one counts.
_PIECES = {
    "command": rf"(?=\S){long_form.COMMAND}.*",
    "long": long_form.ASSIGNMENT,
    "bracket": rf"\[\s*(?:{NAME}|'[^'\n]+')\s*=",
    "python": r"(?:\[\s*)?\{\s*'\w+'\s*:.*",
    "json": r'\{\s*"',
    "xml": r"<c>",
    # Empty lists, commas and XML headers.
    "filler": r"\[\s*\]|\{\s*\}|,|<c/>|<classads/>|<\?xml[^>]*>|<!DOCTYPE[^>\[]*>",
    # The start of a list of ads.
    "opening": r"<classads\b[^>]*>|\[(?=\s*\{)|\{(?=\s*\[)|[\[{](?=[ \t]*$|\s*\w+\s*\Z)|<[?!c][^>\n]*\Z",
    "closing": r"</classads>|[\]}]",
    # A piece of an ad whose beginning is missing.
    "orphan": r'<a n=|</c>|"\w+": ',
    "entity": r"<!DOCTYPE|<!ENTITY",
    "banner": r"-- (?:Schedd|Submitter): (?P<schedd>\S+).*",
    "failure": r"-- Failed to fetch ads.*",
    "table": r"(?:Name +(?:OpSys|Machine|Version)|Machine +Platform|MyType +Target|ID +OWNER|OWNER +BATCH_NAME).*",
    "prose": r"\S.*",
}
_PIECE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PIECES.items()), re.MULTILINE)
_FORMS = {"bracket": bracket_form, "json": json_form, "xml": xml_form}


class Found(NamedTuple):
    ad: RawAd[Any]
    source_of: Callable[[Any], str | None]  # translates one of the ad's values to ClassAd syntax
    schedd: str | None


def scan(document: Document) -> Iterator[Found]:
    position = 0
    schedd = None  # named by the last condor_q banner
    open_list = None  # where the list of ads that we are in starts
    table = None  # where the first summary table starts
    has_ads = False
    while piece := _PIECE.search(document.text, position):
        start, position = piece.span()
        match kind := piece.lastgroup:
            case "long" if open_list is None:
                for ad, end in long_form.read_ads(document, start):
                    yield Found(ad, long_form.source_of, schedd)
                    position = end
                has_ads = True
            case "bracket" | "json" | "xml":
                ad, position = _FORMS[kind].read_ad(document, start)
                yield Found(ad, _FORMS[kind].source_of, schedd)
                has_ads = True
            case "opening" if open_list is not None:
                break
            case "opening":
                open_list = start
            case "closing" if open_list is not None:
                open_list = None
            case "closing" | "orphan":
                raise document.cut_off(start, "what this line belongs to has no beginning")
            case "entity":
                cause = "XML entities are refused; HTCondor never declares any"
                raise InputError(cause, document.where, document.line_at(start))
            case "python" if not has_ads:
                cause = f"Python's dictionaries are not a format that we read. Save the ads with {HOW_TO_DUMP}"
                raise InputError(cause, document.where, document.line_at(start))
            case "banner" | "command":
                schedd = piece["schedd"]
            case "failure":
                document.unread_schedds += 1
                document.warn(start, "condor_q could not read a schedd, so its jobs are missing")
            case "table" if table is None:
                table = start
            case "prose" | "long" | "python" if open_list is not None:
                document.warn(start, "this line is not an ad, and was skipped")
    if open_list is not None:
        raise document.cut_off(open_list, "the list of ads that starts here never ends")
    if table is not None:
        cause = f"this is a summary table, which leaves out what is needed. Save the ads with {HOW_TO_DUMP}"
        if not has_ads:
            raise InputError(cause, document.where, document.line_at(table))
        document.warn(table, cause)
