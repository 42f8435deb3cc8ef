"""Saved output of condor_status, condor_q and condor_history, in any of their formats, also out of an e-mail."""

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
    """Not one ad. That is also what condor_q prints for an empty queue."""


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
    """Kept, since idle jobs call for a second reading."""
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
    """An attribute that cannot be read is left out, with a warning, and costs the ad nothing else."""
    start, values = found.ad.start, found.ad.values
    attributes, unreadable = [], 0
    kept = list(filter(is_kept, values))
    others: dict[str, str] | None = None
    for name in kept:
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
                    others = {each.lower(): each for each in values if not is_kept(each)}
                referred = (others.pop(reference.name, "") for reference in references(source))
                kept += [each for each in referred if each and not SECRET.fullmatch(each)]
            continue
        unreadable += 1
    if unreadable == len(values):
        return None
    try:
        return DumpedAd(classad2.ClassAd(f"[{';'.join(attributes)}]"), document.line_at(start), found.schedd)
    except classad2.ClassAdException:
        document.warn(start, "this ad is nested too deeply, and was left out")
        return None
