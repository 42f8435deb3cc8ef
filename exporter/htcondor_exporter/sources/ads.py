"""Typed reading of ClassAds, in which any attribute may be missing, undefined, of the wrong type or not UTF-8."""

from typing import Any

import classad2

from htcondor_exporter.expressions import parsed

_NO_TARGET = classad2.ClassAd()  # `MY.` needs a target ad to resolve, unless htcondor2 has been imported
LONGEST_TEXT = 1000
LARGEST_NUMBER = 2.0**62


class UnusableAd(Exception):
    """The ad lacks something without which it means nothing."""


class Ad:
    """A ClassAd whose readers return a default when an attribute is missing or has the wrong type.

    They test types with `type(...) is`, because the bindings' `Undefined` is an int, and a true one.
    """

    __slots__ = ("classad",)

    def __init__(self, classad: classad2.ClassAd) -> None:
        self.classad = classad

    def value(self, attribute: str) -> Any:
        try:
            value = self.classad[attribute]
            return value.eval(self.classad, _NO_TARGET) if type(value) is classad2.ExprTree else value
        except KeyError:
            return None
        except (ValueError, SystemError, OverflowError) as error:
            return _salvage(error)

    def text(self, attribute: str) -> str:
        value = self.value(attribute)
        return value[:LONGEST_TEXT] if type(value) is str else ""

    def required_text(self, attribute: str) -> str:
        if text := self.text(attribute):
            return text
        raise UnusableAd(attribute)

    def number(self, attribute: str, default: float = 0) -> float:
        """Negative numbers and NaN give the default too: we read only counts, sizes and moments."""
        value = self.value(attribute)
        return value if type(value) in (int, float) and 0 <= value < LARGEST_NUMBER else default

    def optional_number(self, attribute: str) -> float | None:
        """For a measurement of which 0 is a real value."""
        value = self.number(attribute, -1)
        return None if value < 0 else value

    def integer(self, attribute: str, default: int = 0) -> int:
        return int(self.number(attribute, default))

    def flag(self, attribute: str) -> bool:
        return self.value(attribute) is True

    def has(self, attribute: str) -> bool:
        value = self.value(attribute)
        return value is not None and type(value) is not classad2.Value

    def evaluate(self, expression: str | None) -> bool | float | str | None:
        """None for no expression, and for a result that is undefined, an error, a list or an ad."""
        if not expression:
            return None
        try:
            value = parsed(expression).eval(self.classad, _NO_TARGET)
        except (ValueError, SystemError, OverflowError) as error:
            value = _salvage(error)
        return value if type(value) in (bool, int, float, str) else None


def list_of(kind: type, value: object) -> tuple[Any, ...] | None:
    """The items of a list of one type; None if the value is anything else."""
    return tuple(value) if type(value) is list and {kind}.issuperset(map(type, value)) else None


def _salvage(error: Exception) -> str | None:
    """The bindings refuse text that is not UTF-8, but the error holds its bytes."""
    return error.object.decode(errors="backslashreplace") if isinstance(error, UnicodeDecodeError) else None
