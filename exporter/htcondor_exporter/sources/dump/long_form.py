"""`-long`: one attribute on each line, in the old ClassAd syntax, and a blank line after each ad."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from htcondor_exporter.sources.dump.document import Document, RawAd
from htcondor_exporter.sources.dump.expressions import NAME, PLAIN_LITERAL, checked, unwrapped

ASSIGNMENT = rf"{NAME}[ \t]*=(?![=?!])"
COMMAND = r"(?:[^\n=\"]{0,200}[$#%>] ?)?(?:sudo )?condor_(?:status|q|history)\b"

# Lines that end a block of attributes: a banner, a rule, a code fence, another format or a shell prompt.
_OTHER_MATTER = rf"--|\*\*\*|```|<\?xml|<classads|[\[\]{{][ \t]*$|{COMMAND}"
_BLOCK_END = re.compile(rf"\n(?!{NAME} = )[ \t]*(?:$|{_OTHER_MATTER})", re.MULTILINE)
_ATTRIBUTE = re.compile(rf"\n[ \t]*({NAME})[ \t]*=(?![=?!])[ \t]*(.*)")
_NEXT_BLOCK = re.compile(rf"\s*(?={ASSIGNMENT})")
_SPACE_TO_END = re.compile(r"\s*(\w+[ \t]*)?\Z")

# These match backslashes that stand for themselves. The old syntax has only one escape, \". Even there the backslash
# stands for itself if the quote ends the string, as in "C:\".
_BACKSLASH = re.compile(r'\\(?!"(?!$))')
_BACKSLASH_IN_LIST = re.compile(r'\\(?!"(?! *(?:$|[,;)}\]&|])))')
_CURLY_QUOTES = str.maketrans("\u201c\u201d", '""')

_IDENTIFYING = {"name", "mytype", "globaljobid", "clusterid", "procid"}
_ONLY_IN_JOBS = {"clusterid", "procid", "jobstatus"}
_WHOLE_VALUE_ENDINGS = ('"', ")", "}", "]", " ", "true", "false", "undefined")
_ADS_COMPARED = 10
_MISSING_WHEN_CUT = 3


def source_of(value: str) -> str | None:
    value = value.rstrip()
    if "\\" not in value and (source := checked(value)):
        return source
    return (
        checked(_BACKSLASH.sub(r"\\\\", value))
        or checked(_BACKSLASH_IN_LIST.sub(r"\\\\", value))
        or checked(_BACKSLASH.sub(r"\\\\", value.translate(_CURLY_QUOTES)))
    )


def read_ads(document: Document, start: int) -> Iterator[tuple[RawAd[str], int]]:
    """Read up to the next thing that is neither an attribute nor a blank line. Yields each ad and where it ends."""
    text = document.text
    earlier: deque[RawAd[str]] = deque(maxlen=_ADS_COMPARED)
    ad = RawAd[str](start, {})
    gap = 0  # the line breaks before the next part
    inner_gap = 0  # the line breaks before the last part that was joined to `ad`
    while True:
        found = _BLOCK_END.search(text, start)
        end = found.start() if found else len(text)
        for part in _ads_in_block(document, start, end):
            # A mail program may add blank lines, even after every line. The gap between ads is then the wider one.
            if not ad.values or (gap and not 0 < inner_gap < gap and _are_one_ad(ad, part)):
                ad.values.update(part.values)
                inner_gap = gap
            else:
                earlier.append(ad)
                yield ad, part.start
                ad, inner_gap = part, 0
            gap = 0
        if not (following := _NEXT_BLOCK.match(text, end)):
            break
        start, gap = following.end(), following[0].count("\n")
    _check_ending(document, end, ad, earlier)
    yield ad, end


def _ads_in_block(document: Document, start: int, end: int) -> Iterator[RawAd[str]]:
    """The ads in lines that have no blank line among them. Usually that is one ad."""
    block = "\n" + document.text[start:end]
    values = dict(_ATTRIBUTE.findall(block))
    if len(values) == block.count("\n"):  # each line is a different attribute
        yield RawAd(start, values)
        return
    attributes = list(_with_continuations(document, start, block))
    identities = {(name.lower(), value.rstrip()) for _, name, value in attributes if name.lower() in _IDENTIFYING}
    # Old versions repeat attributes within an ad, so a repeat alone does not start a new one.
    is_several = len(identities) > len(dict(identities))
    cuts = _ad_starts([name.lower() for _, name, _ in attributes]) if is_several else [0]
    for first, after in pairwise([*cuts, len(attributes)]):
        yield RawAd(attributes[first][0], {name: value for _, name, value in attributes[first:after]})


def _with_continuations(document: Document, start: int, block: str) -> Iterator[tuple[int, str, str]]:
    """Each attribute's offset, name and value. A value that a mail program has wrapped is joined again."""
    lines = list(_ATTRIBUTE.finditer(block))
    for line, stop in zip(lines, [*(line.start() for line in lines[1:]), len(block)], strict=True):
        name, value = line.groups()
        if rest := block[line.end() : stop].rstrip():
            whole = unwrapped(value + rest)
            if not PLAIN_LITERAL.fullmatch(value.rstrip()) and (source_of(whole) or not source_of(value)):
                value = whole
            else:
                document.warn(start + line.end(), "this line is not an attribute, and was skipped")
        yield start + line.start(), name, value


def _ad_starts(names: list[str]) -> list[int]:
    """The indexes at which ads begin, given the attribute names of ads with no blank line between them.

    A repeated name shows that a new ad has begun. If the names are sorted, it began where the alphabet started again.
    Otherwise it is taken to begin at the repeated name.
    """
    starts, seen = [0], set[str]()
    for index, name in enumerate(names):
        if name in seen:
            descents = [later for later in range(starts[-1] + 1, index + 1) if names[later] <= names[later - 1]]
            is_sorted = len(descents) == 1 and descents[0] - starts[-1] > index - descents[0]
            starts.append(descents[0] if is_sorted else index)
            seen = set(names[starts[-1] : index])
        seen.add(name)
    return starts


def _are_one_ad(first: RawAd[str], second: RawAd[str]) -> bool:
    """Whether two blocks with blank lines between them are parts of one ad.

    Two different ads have an attribute in common, unless one is a slot and one a job, and both were saved with only a
    few attributes. Then the slot has a Name, and the job has attributes that only jobs have.
    """
    if not first.values.keys().isdisjoint(second.values):
        return False
    added = set(map(str.lower, second.values))
    if "name" in added:
        conflicting = _ONLY_IN_JOBS | {"name"}
    elif added & _ONLY_IN_JOBS:
        conflicting = {"name"}
    else:
        return True
    return conflicting.isdisjoint(map(str.lower, first.values))


def _check_ending(document: Document, end: int, last: RawAd[str], earlier: deque[RawAd[str]]) -> None:
    """Raise an error, or warn, if the dump seems to stop in the middle of its last ad.

    The tools end each ad with a blank line, but that line is often lost in copying, so its absence proves nothing. The
    signs are half a name, half a value, or the lack of attributes with which the earlier ads end.
    """
    text = document.text
    if not (rest := _SPACE_TO_END.match(text, end)):
        return
    fragment = text[text.rfind("\n") + 1 :].strip()
    starts_a_name = any(name.startswith(fragment) for ad in (last, *earlier) for name in ad.values)
    if fragment.isidentifier() and (end == len(text) or starts_a_name):
        raise document.cut_off(len(text), "it ends in the middle of a line")
    if rest[0].count("\n") > 1 or rest[1]:
        return
    name, value = next(reversed(last.values.items()))
    if not source_of(value):
        raise document.cut_off(end, "it ends in the middle of a value")
    order = list(earlier[-1].values) if earlier else []
    usual_tail = order[order.index(name) + 1 :] if name in order else []
    expected = [attribute for attribute in usual_tail if all(attribute in ad.values for ad in earlier)]
    missing = [attribute for attribute in expected if attribute not in last.values]
    if len(missing) >= _MISSING_WHEN_CUT:
        raise document.cut_off(end, f"the last ad lacks the last {len(missing)} attributes of those before it")
    if missing or (end == len(text) and not value.endswith(_WHOLE_VALUE_ENDINGS)):
        document.warn(end, "the last ad may be cut off")
