"""ClassAd expressions as text. Import it late where the bindings, which are large, may not be needed."""

import functools
import re

import classad2

_OUTERMOST = re.compile(r"(?<![\w.])(?:(?:my|target)\.)?([a-z_]\w*)", re.IGNORECASE)  # finds Stats in MY.Stats.Count


def check_expression(text: str) -> None:
    try:
        parsed(text)
    except (classad2.ClassAdException, ValueError, KeyError):
        raise ValueError(f"{text!r} is not a ClassAd expression") from None


def attributes_in(*expressions: str | None) -> list[str]:
    """What a query must project for these expressions to be evaluated on its ads."""
    references = (name for text in expressions if text for name in classad2.ClassAd().externalRefs(parsed(text)))
    return sorted({name for reference in references for name in _OUTERMOST.findall(reference)})


@functools.lru_cache(maxsize=512)
def parsed(expression: str) -> classad2.ExprTree:
    return classad2.ExprTree(f"({expression}\n)")  # in brackets, so that `a; b = c` is an error
