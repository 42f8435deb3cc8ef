"""Ads as the source text of their attributes: small to keep, quick to compare, and never costly to look into."""

import functools
import importlib
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import classad2

Texts = dict[str, str]  # by the attribute's name in lower case

STRING = r'"(?:[^"\\]|\\.)*"'
QUOTED_NAME = r"'(?:[^'\\]|\\.)*'"

_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?(?:E[+-][01][0-9])?")
_LITERAL = re.compile(rf"{STRING}|-?[0-9.]+(?:E[+-][0-9]+)?|true|false|undefined|error", re.IGNORECASE)
_WORD = re.compile(
    rf"{STRING}|(?<![\w.])(?:(?P<scope>my|target)\.)?(?P<name>[a-z_]\w*|{QUOTED_NAME})(?P<call>\s*\()?", re.IGNORECASE
)
_CLOCK = re.compile(rf"({STRING})|(?<![\w.'])(?:time\s*\(\s*\)|CurrentTime\b)", re.IGNORECASE)
_LONGEST_SHOWN = 160
_KEYWORDS = frozenset(("true", "false", "undefined", "error", "is", "isnt"))

# The functions that we can evaluate as the negotiator does. They read no attribute that the text does not name.
_PLAIN_FUNCTION = re.compile(
    "is(undefined|error|string|integer|real|list|classad|boolean|abstime|reltime)|ifthenelse|(identical)?member|size"
    "|sum|avg|min|max|(any|all)compare|(abs|rel|split|format)?time|interval|strcat|join|to(upper|lower)|substr|stri?cmp"
    "|version(cmp|_?(gt|ge|lt|le|eq)|_in_range)|regexps?|regexpmember|replace(all)?|int|real|string|bool|floor|ceil(ing)?"
    "|round|pow|quantize|debug|split(username|slotname)?|countmatches|evalineachcontext|stringlist_regexpmember"
    "|stringlist(size|sum|avg|min|max|i?member|sintersect|i?subsetmatch)"
)
_NEGOTIATORS_OWN = re.compile(
    r"(slot[0-9]+_)?(submitter|remote)(userprio|userresourcesinuse|group\w*|negotiatinggroup|autoregroup)|submittorprio"
)


class Reference(NamedTuple):
    name: str  # in lower case
    scope: str  # "my", "target" or ""
    spelling: str


def texts_of(ad: classad2.ClassAd) -> Texts:
    """One call prints the whole ad in the old syntax, which is much quicker than printing each attribute.

    That syntax escapes strings differently, so an attribute with a backslash is printed again by itself.
    """
    lines = _printed(ad.printOld).split("\n")[:-1]
    pairs = [line.split(" = ", 1) for line in lines]
    if len(pairs) != len(ad) or any(len(pair) != 2 for pair in pairs):
        # The lines do not match the attributes, as when a string holds a line break.
        return {sys.intern(name.lower()): sys.intern(_text_of(ad, name)) for name in ad}
    return {sys.intern(name.lower()): sys.intern(_text_of(ad, name) if "\\" in text else text) for name, text in pairs}


def literal(value: object) -> str:
    return repr(classad2.ClassAd({"value": value}).lookup("value"))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 3]}..."


def is_literal(text: str) -> bool:
    return _LITERAL.fullmatch(text) is not None


def number_in(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def number_of(ad: Texts, name: str, default: float = 0) -> float:
    """Only a literal counts, as in `string_of`, since evaluating a user's expression could take any time."""
    number = number_in(ad.get(name, ""))
    return default if number is None else number


def string_of(ad: Texts, name: str) -> str:
    text = ad.get(name, "")
    return text[1:-1] if text.startswith('"') and is_literal(text) else ""


@functools.lru_cache(maxsize=8192)
def references(text: str) -> tuple[Reference, ...]:
    words = (word for word in _WORD.finditer(text) if word["name"] and not word["call"])
    found = (Reference(word["name"].strip("'").lower(), (word["scope"] or "").lower(), word["name"]) for word in words)
    return tuple(dict.fromkeys(reference for reference in found if reference.name not in (*_KEYWORDS, "currenttime")))


def reach(text: str, ad: Texts) -> tuple[dict[str, Reference], dict[str, Reference]]:
    """The attributes that the text refers to at any depth: first the ad's own, then those sought in the other ad."""
    own: dict[str, Reference] = {}
    other: dict[str, Reference] = {}
    texts = [text]
    for reached in texts:
        for reference in references(reached):
            if reference.scope == "target" or (not reference.scope and reference.name not in ad):
                other.setdefault(reference.name, reference)
            elif reference.name not in own:
                own[reference.name] = reference
                texts.append(ad.get(reference.name, ""))
    return own, other


@functools.lru_cache(maxsize=8192)
def opaque_part(text: str) -> str:
    """The first function or attribute in this text that only the negotiator can evaluate, or "" if there is none."""
    for word in _WORD.finditer(text):
        name = (word["name"] or "").lower()
        if word["call"] and name not in _KEYWORDS and not _PLAIN_FUNCTION.fullmatch(name):
            return f"{word['name']}()"
        # A bare MY or TARGET, as in TARGET["x"], can read any attribute without naming it.
        if name in ("my", "target") or is_added_by_negotiator(name):
            return word["name"]
    return ""


def is_added_by_negotiator(attribute: str) -> bool:
    return _NEGOTIATORS_OWN.fullmatch(attribute.lower()) is not None


@functools.lru_cache(maxsize=8192)
def reads_clock(text: str) -> bool:
    return any(not found[1] for found in _CLOCK.finditer(text))


def with_prefix(text: str, names: Collection[str], prefix: str) -> str:
    """Each reference to one of the names, which are in lower case, gets the prefix."""

    def renamed(word: re.Match[str]) -> str:
        if word["call"] or (word["name"] or "").lower() not in names:
            return word[0]
        return word[0].removesuffix(word["name"]) + prefix + word["name"]

    return _WORD.sub(renamed, text)


def source_of(ad: Texts, names: Iterable[str]) -> str:
    """An ad of just these attributes. Equal sources evaluate alike."""
    return ";".join([f"'{name}'={ad[name]}" for name in names if name in ad])


def evaluate(text: str, own: str, other: str, now: float) -> Any:
    """`own` and `other` are ads as `source_of` gives them. Undefined and error become None, and `time()` is `now`."""
    _evaluate_as_daemons_do()
    try:
        # Ads are cached by their source. The space makes them two objects even if the sources are equal, since the
        # bindings cannot match an ad against itself.
        value = _expression(text, int(now)).eval(_ad(own, int(now)), _ad(f"{other} ", int(now)))
    except (classad2.ClassAdException, ValueError, SystemError, OverflowError):
        return None
    return None if type(value) is classad2.Value else value


def value_in(text: str, ad: Texts, now: float) -> Any:
    """The value of the text in this ad alone, with no TARGET."""
    return evaluate(text, source_of(ad, reach(text, ad)[0]), "", now)


def is_true(value: object) -> bool:
    return isinstance(value, int | float) and value != 0


@functools.cache
def _evaluate_as_daemons_do() -> None:
    """Loads htcondor2. Without it, a name that one ad lacks is not looked up in the other.

    If it is not loaded yet, as when a dump is read, it must not read this host's HTCondor configuration or ask DNS.
    """
    settings = dict(os.environ)
    os.environ.update(CONDOR_CONFIG="ONLY_ENV", _CONDOR_NETWORK_HOSTNAME="localhost", _CONDOR_NO_DNS="true")
    try:
        importlib.import_module("htcondor2")
    finally:
        os.environ.clear()
        os.environ.update(settings)


@functools.lru_cache(maxsize=2048)
def _ad(source: str, now: int) -> classad2.ClassAd:
    return classad2.ClassAd(f"[{_with_fixed_clock(source, now)}]")


@functools.lru_cache(maxsize=2048)
def _expression(text: str, now: int) -> classad2.ExprTree:
    return classad2.ExprTree(f"({_with_fixed_clock(text, now)}\n)")


def _with_fixed_clock(text: str, now: int) -> str:
    return _CLOCK.sub(lambda found: found[1] or str(now), text) if "time" in text.lower() else text


def _text_of(ad: classad2.ClassAd, name: str) -> str:
    return _printed(ad.lookup(name).__repr__)


def _printed(print_it: Callable[[], str]) -> str:
    try:
        return print_it()
    except UnicodeDecodeError as error:  # the bindings refuse text that is not UTF-8, but the error holds its bytes
        return error.object.decode(errors="replace")
