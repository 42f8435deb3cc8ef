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

# Those that give here what they give in the negotiator, from attributes that can be seen in the text.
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
    """The old syntax is printed at one go, and differs from today's only where a string has an escape."""
    lines = _printed(ad.printOld).split("\n")[:-1]
    pairs = [line.split(" = ", 1) for line in lines]
    if len(pairs) != len(ad) or any(len(pair) != 2 for pair in pairs):
        pairs = [[name, "\\"] for name in ad]
    return {
        sys.intern(name.lower()): sys.intern(_printed(ad.lookup(name).__repr__) if "\\" in text else text)
        for name, text in pairs
    }


def literal(value: object) -> str:
    return repr(classad2.ClassAd({"value": value}).lookup("value"))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 3]}..."


def is_literal(text: str) -> bool:
    return _LITERAL.fullmatch(text) is not None


def number_in(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def number_of(ad: Texts, name: str, default: float = 0) -> float:
    """Only a literal counts, as in `string_of`: an expression may cost without bound."""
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
    """What it refers to at any depth: the ad's own attributes, and those that the other ad would have to give."""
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
    """The function or attribute, if any, for whose sake only the negotiator can evaluate this text."""
    for word in _WORD.finditer(text):
        name = (word["name"] or "").lower()
        if word["call"] and name not in _KEYWORDS and not _PLAIN_FUNCTION.fullmatch(name):
            return f"{word['name']}()"
        if name in ("my", "target") or is_added_by_negotiator(name):  # the first as in TARGET["x"]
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
    """`own` and `other` come from `source_of`. Undefined and error are None, and `time()` is `now`."""
    _evaluate_as_daemons_do()
    try:
        value = _expression(text, int(now)).eval(_ad(own, int(now)), _ad(f"{other} ", int(now)))  # never one ad twice
    except (classad2.ClassAdException, ValueError, SystemError, OverflowError):
        return None
    return None if type(value) is classad2.Value else value


def value_in(text: str, ad: Texts, now: float) -> Any:
    """With no other ad."""
    return evaluate(text, source_of(ad, reach(text, ad)[0]), "", now)


def is_true(value: object) -> bool:
    return isinstance(value, int | float) and value != 0


@functools.cache
def _evaluate_as_daemons_do() -> None:
    """Names resolve in the other ad only once htcondor2 is loaded. For a dump, it gets none of this host's settings."""
    settings = dict(os.environ)
    os.environ.update(CONDOR_CONFIG="ONLY_ENV", _CONDOR_NETWORK_HOSTNAME="localhost", _CONDOR_NO_DNS="true")
    try:
        importlib.import_module("htcondor2")
    finally:
        os.environ.clear()
        os.environ.update(settings)


@functools.lru_cache(maxsize=2048)
def _ad(source: str, now: int) -> classad2.ClassAd:
    return classad2.ClassAd(f"[{_at(source, now)}]")


@functools.lru_cache(maxsize=2048)
def _expression(text: str, now: int) -> classad2.ExprTree:
    return classad2.ExprTree(f"({_at(text, now)}\n)")


def _at(text: str, now: int) -> str:
    return _CLOCK.sub(lambda found: found[1] or str(now), text) if "time" in text.lower() else text


def _printed(print_it: Callable[[], str]) -> str:
    try:
        return print_it()
    except UnicodeDecodeError as error:  # the bindings refuse text that is not UTF-8, but the error holds its bytes
        return error.object.decode(errors="replace")
