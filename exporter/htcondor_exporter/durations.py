"""Durations as Prometheus writes them, and as people read them."""

import re

_UNITS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile("".join(rf"(?:([0-9]{{1,9}}){unit})?" for unit in _UNITS))


class Duration(float):
    """Seconds, written in a flag or a config file as `90s` or `1h30m`."""

    @classmethod
    def parse(cls, text: str) -> "Duration":
        if text == "0":
            return cls(0)
        match = _DURATION.fullmatch(text)
        if not text or not match:
            raise ValueError(f"{text!r} is not a duration; write it like 90s, 11m or 1h30m")
        return cls(sum(int(count or 0) * size for count, size in zip(match.groups(), _UNITS.values(), strict=True)))


def humanize(seconds: float) -> str:
    """The two largest units: `5h 37m`."""
    whole = max(0, round(seconds))
    for large, small in (("d", "h"), ("h", "m"), ("m", "s")):
        count, rest = divmod(whole, int(_UNITS[large]))
        if count:
            rest //= int(_UNITS[small])
            return f"{count}{large} {rest}{small}" if rest else f"{count}{large}"
    return f"{whole}s"
