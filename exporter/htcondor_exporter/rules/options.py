"""A site's wishes as they are typed, checked so that Prometheus will load the result."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from htcondor_exporter import signals
from htcondor_exporter.errors import InputError
from htcondor_exporter.rules.pack import SEVERITIES

_LABEL = r"[A-Za-z_][A-Za-z0-9_]*"
_ESCAPE = r"\\(?:[abfnrtv\\]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})"
_STRING = rf"""(?:"(?:[^"\\]|\\"|{_ESCAPE})*"|'(?:[^'\\]|\\'|{_ESCAPE})*'|`[^`]*`)"""
_MATCHER = re.compile(rf"\s*({_LABEL})\s*(=~|!~|!=|=)\s*({_STRING})\s*(?:,|$)")
_NOT_IN_RE2 = re.compile(r"(?<!\\)(?:\(\?<?[=!]|\\[1-9])")
_LONGEST = 2000

_PACKS_OWN = {"alertname", "alertstate", "severity", "pool", "instance", "cause", "part"}
_RESERVED = _PACKS_OWN | {label for alert in signals.ALERTS for label in alert.subject}


def parse_selector(text: str) -> str:
    rest = _one_line(text, "--selector").strip()
    if rest.startswith("{") and rest.endswith("}"):
        rest = rest[1:-1].strip()
    matchers = []
    while match := _MATCHER.match(rest):
        if match[1] == "__name__":
            raise InputError("the metric's name cannot be selected", "--selector")
        if "~" in match[2]:
            _check_pattern(match[3])
        matchers.append("".join(match.groups()))
        rest = rest[match.end() :]
    if rest or not matchers:
        raise InputError(f"{text!r} is not a list of label matchers; write it like 'job=\"htcondor\"'", "--selector")
    return ", ".join(matchers)


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    labels = parse_pairs(pairs, "--label")
    for name in labels:
        _check_label(name, "--label", _RESERVED)
    return labels


def parse_kept_labels(names: Iterable[str], labels: Mapping[str, str]) -> tuple[str, ...]:
    """`pool` is always kept."""
    kept = tuple(dict.fromkeys(name for name in names if name != "pool"))
    for name in kept:
        _check_label(_one_line(name, "--keep-label"), "--keep-label", _RESERVED | {"alert", "text"})
        if name in labels:
            raise InputError(f"--label would overwrite {name!r}; give it to one of the two", "--keep-label")
    return kept


def parse_severities(pairs: Iterable[str]) -> dict[str, str]:
    """Letter case and the `HTCondor` of an alert's name do not matter."""
    keys = ["critical", "warning", *SEVERITIES]
    keys += [f"{alert}:{level}" for alert, levels in SEVERITIES.items() for level in levels]
    known = {key.lower().removeprefix("htcondor"): key for key in keys}
    severities = {}
    for key, severity in parse_pairs(pairs, "--severity").items():
        if (plain := key.lower().removeprefix("htcondor")) not in known:
            raise InputError(f"{key!r} is not critical, warning, an alert, or ALERT:LEVEL of the pack", "--severity")
        severities[known[plain]] = severity
    return severities


def parse_pairs(pairs: Iterable[str], flag: str) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in _one_line(pair, flag).partition("="))
        if not name or not value:
            raise InputError(f"{pair!r} is not NAME=VALUE", flag)
        if parsed.setdefault(name, value) != value:
            raise InputError(f"{name!r} is given twice", flag)
    return parsed


def parse_url(text: str, flag: str) -> str:
    try:
        parts = urlsplit(_one_line(text, flag))
    except ValueError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.netloc or " " in text:
        raise InputError(f"{text!r} is not an http or https address", flag)
    return text.rstrip("/")


def _check_label(name: str, flag: str, reserved: set[str]) -> None:
    if not re.fullmatch(_LABEL, name) or name.startswith("__"):
        raise InputError(f"{name!r} is not a label name; use letters, digits and underscores", flag)
    if name in reserved:
        hint = {"severity": "; use --severity", "pool": "; set it in the scrape config"}.get(name, "")
        raise InputError(f"the pack needs the label {name!r} for itself{hint}", flag)


def _check_pattern(string: str) -> None:
    pattern = string[1:-1] if string.startswith("`") else string[1:-1].replace("\\\\", "\\")
    try:
        re.compile(pattern)
        if _NOT_IN_RE2.search(pattern):
            raise re.error("Prometheus has no look-arounds or back-references")
    except re.error as error:
        raise InputError(f"{string} is not a regular expression: {error.msg}", "--selector") from None


def _one_line(text: str, flag: str) -> str:
    if len(text) > _LONGEST or not text.isprintable():
        raise InputError(f"must be one line of at most {_LONGEST:,} printable characters", flag)
    return text
