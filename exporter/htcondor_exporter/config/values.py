"""Values that are checked as the config is read."""

import fnmatch
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from htcondor_exporter.hostnames import expand

# The attributes that are never read: of any ad, and of jobs.
SECRET = re.compile(r"(Child|Paired)?ClaimId(s|List)?|Capability|TransferKey|_condor_priv.*", re.IGNORECASE)
JOB_SECRET = re.compile(r"Env|Environment|Args|Arguments|.*(Password|Secret).*", re.IGNORECASE)

_LONGEST_RANGE = 100_000
LONGEST_WILD_RANGE = 1_000  # a range with a wildcard becomes one regular expression
_ONE_PATTERN = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")


class Pattern(str):
    """Names with wildcards and ranges, such as `gpu-*` or `node[001-128]`. Case and the domain do not matter."""

    @classmethod
    def parse(cls, text: str) -> Self:
        pattern = cls(text)
        pattern.matches("")  # raises ValueError for a faulty range
        return pattern

    def matches(self, name: str) -> bool:
        names, wild = self._compiled
        name = name.lower()
        short = name.partition(".")[0]
        return name in names or short in names or bool(wild and (wild.match(name) or wild.match(short)))

    @cached_property
    def _compiled(self) -> tuple[frozenset[str], re.Pattern[str] | None]:
        text = self.lower().rstrip(".")
        if not has_wildcard(text):
            return frozenset(expand(text, _LONGEST_RANGE)), None
        return frozenset(), re.compile("|".join(map(fnmatch.translate, expand(text, LONGEST_WILD_RANGE))))


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def split_patterns(text: str) -> list[str]:
    """Commas and spaces separate patterns, except within brackets."""
    return _ONE_PATTERN.findall(text)


def any_matches(patterns: Sequence[Pattern], name: str) -> bool:
    # The first test saves time: this is called several times for each machine, and nearly always with no pattern.
    return bool(patterns) and any(pattern.matches(name) for pattern in patterns)


class Expression(str):
    """A ClassAd expression."""

    @classmethod
    def parse(cls, text: str) -> Self:
        # Imported late: the bindings are large, and most configs hold no expression.
        from htcondor_exporter.expressions import check_expression

        check_expression(text)
        return cls(text)
