"""Reads dumps: saved output of condor_status, condor_q and condor_history, also when pasted from an e-mail.

`scan` finds the ads in the text, and a `*_form` module reads each format. `sorting` groups the ads by kind, `dating`
works out when they were saved, and `answers` and `idle_jobs` turn them into what live daemons would have answered.
"""

import functools
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass

import classad2

from htcondor_exporter.config.values import SECRET
from htcondor_exporter.errors import InputError
from htcondor_exporter.matching.texts import is_literal, references
from htcondor_exporter.sources.dump.document import HOW_TO_DUMP, Document
from htcondor_exporter.sources.dump.scan import Found, scan
from htcondor_exporter.text import MEGABYTE, read_text

SIZE_LIMIT = 1000 * MEGABYTE  # unpacked; the whole ads of about 150,000 slots

_USABLE_NAME = re.compile(r"[A-Za-z0-9_. -]{1,200}")


class EmptyDump(InputError):
    """The dump holds no ads. This is also what condor_q prints for an empty queue."""


@dataclass(frozen=True, slots=True)
class DumpedAd:
    ad: classad2.ClassAd
    line: int
    schedd: str | None  # from the condor_q banner above it; recent versions print none


@dataclass(frozen=True)
class Dump:
    ads: list[DumpedAd]
    warnings: list[str]  # one line each, starting with the file and line
    unread_schedds: int = 0


def read_dump(path: str, wanted: Collection[str] | None = None) -> Dump:
    """Read a file, or standard input for `-`.

    Ads hold the `wanted` attributes, in any case, and what those refer to, as a daemon's answer would.
    They never hold secrets.
    """
    if path == "-":
        return parse_dump(_text_of(sys.stdin), "standard input", wanted)
    return parse_dump(read_text(path, SIZE_LIMIT), path, wanted)


@functools.lru_cache(maxsize=1)
def _text_of(standard_input: object) -> str:
    """Cached, because standard input can be read only once, and explaining idle jobs parses the dump again."""
    return read_text("-", SIZE_LIMIT)


def parse_dump(text: str, where: str, wanted: Collection[str] | None = None) -> Dump:
    document = Document(text, where)
    wanted_names = None if wanted is None else {name.lower() for name in wanted}

    @functools.cache
    def is_kept(name: str) -> bool:
        return (wanted_names is None or name.lower() in wanted_names) and not SECRET.fullmatch(name)

    ads = [ad for found in scan(document) if (ad := _build(document, found, is_kept))]
    if not ads and document.unread_schedds:
        raise InputError(f"condor_q could not read a schedd, and saved no jobs. Try again with {HOW_TO_DUMP}", where)
    if not ads:
        state = "holds no ads" if text.strip() else "is empty"
        raise EmptyDump(f"the dump {state}. Save one with {HOW_TO_DUMP}", where)
    return Dump(ads, document.warnings(), document.unread_schedds)


def _build(document: Document, found: Found, is_kept: Callable[[str], bool]) -> DumpedAd | None:
    """Make a ClassAd of the kept attributes and those that they refer to. None if the ad cannot be read at all.

    An attribute that cannot be read is left out with a warning, and the rest of the ad is kept.
    """
    start, values = found.ad.start, found.ad.values
    attributes, unreadable = [], 0
    kept = list(filter(is_kept, values))
    others: dict[str, str] | None = None  # the attributes that are not kept, by their names in lower case
    for name in kept:  # which grows, as references are found
        try:
            source = found.source_of(values[name])
        except RecursionError:
            source = None
        if not _USABLE_NAME.fullmatch(name):
            document.warn(start, "this ad has an attribute with no usable name, which was left out")
        elif source is None:
            document.warn(start, f"the value of {name} cannot be read, and was left out", at_name=name)
        else:
            attributes.append(f"'{name}'={source}")
            if len(kept) < len(values) and not is_literal(source):
                if others is None:
                    others = {other.lower(): other for other in values if not is_kept(other)}
                referred = (others.pop(reference.name, "") for reference in references(source))
                kept += [other for other in referred if other and not SECRET.fullmatch(other)]
            continue
        unreadable += 1
    if unreadable == len(values):
        return None
    try:
        return DumpedAd(classad2.ClassAd(f"[{';'.join(attributes)}]"), document.line_at(start), found.schedd)
    except classad2.ClassAdException:
        document.warn(start, "this ad is nested too deeply, and was left out")
        return None
