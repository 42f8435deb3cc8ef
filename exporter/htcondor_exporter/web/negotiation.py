"""Which format and encoding a client asked for."""

import re
from collections.abc import Iterator

_OPENMETRICS_VERSIONS = ("1.0.0", "0.0.1")  # Prometheus names the same format both ways


def prefers_openmetrics(accept: str) -> bool:
    """OpenMetrics must be asked for by name, and outweigh the text format."""
    weights: dict[str, float] = {}
    for name, parameters, weight in _choices(accept):
        if name != "application/openmetrics-text" or parameters.get("version", "1.0.0") in _OPENMETRICS_VERSIONS:
            weights[name] = max(weight, weights.get(name, 0))
    openmetrics = weights.get("application/openmetrics-text", 0)
    if "text/plain" in weights:
        return openmetrics > weights["text/plain"]
    return openmetrics > 0 and openmetrics >= weights.get("text/*", weights.get("*/*", 0))


def accepts_gzip(accept_encoding: str) -> bool:
    weights = {name: weight for name, _, weight in _choices(accept_encoding)}
    gzip = weights.get("gzip", weights.get("*", 0))
    return gzip > 0 and gzip >= weights.get("identity", 0)


def _choices(header: str) -> Iterator[tuple[str, dict[str, str], float]]:
    """Each entry of an Accept header: its name, its parameters and its weight. One with a bad weight is skipped."""
    for choice in header.lower().split(","):
        name, *pairs = choice.split(";")
        parameters = {key.strip(): value.strip(' \t"') for key, _, value in (pair.partition("=") for pair in pairs)}
        weight = parameters.get("q", "1")
        if re.fullmatch(r"[01]\.?|[01]?\.[0-9]+", weight):
            yield name.strip(), parameters, float(weight)
