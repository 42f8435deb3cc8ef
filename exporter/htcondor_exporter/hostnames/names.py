"""One spelling for each host, and which listed name means which machine of the pool."""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Iterable

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/?#]*@)?([^/?#]*)")
_WITH_PORT = re.compile(r"\[([^\]]*:[^\]]*)\](?::[0-9]+)?|([^:]*):[0-9]+")


def normalize(name: str) -> str:
    """Lower case, without a trailing dot, a port, IPv6 brackets or the rest of a URL."""
    name = name.strip().lower()
    if ":" in name:
        if url := _URL.match(name):
            name = url[1]
        if parts := _WITH_PORT.fullmatch(name):
            name = parts[1] or parts[2]
        if ":" in name:
            try:
                return str(ipaddress.IPv6Address(name))
            except ValueError:
                pass
    return name.rstrip(".")


def is_address(name: str) -> bool:
    """Of a normalised name. No top-level domain is a number."""
    return ":" in name or ("." in name and name.rpartition(".")[2].isdigit())


def match_names(listed: Iterable[str], known: Iterable[str]) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    """Map listed names to the pool's names, and ambiguous ones to their candidates. All names are normalised.

    Two full names match only when equal. A listed name in neither result is unknown to the pool.
    """
    pool = set(known)
    matches: dict[str, str] = {}
    unmatched = []
    for name in dict.fromkeys(listed):
        if name in pool:
            matches[name] = name
        else:
            unmatched.append(name)

    ambiguous: dict[str, tuple[str, ...]] = {}
    full_in_pool = _by_short_name(pool) if unmatched else {}
    for name in unmatched:
        candidates = full_in_pool.get(name, [])
        if len(candidates) == 1:
            matches[name] = candidates[0]
        elif candidates:
            ambiguous[name] = tuple(sorted(candidates))
    for short, rivals in _by_short_name(unmatched).items():
        if short in pool and len(rivals) == 1:
            matches[rivals[0]] = short
        elif short in pool:
            ambiguous.update(dict.fromkeys(rivals, (short,)))
    return matches, ambiguous


def _by_short_name(names: Iterable[str]) -> dict[str, list[str]]:
    full_names = defaultdict(list)
    for name in names:
        short, _, domain = name.partition(".")
        if domain and not is_address(name):
            full_names[short].append(name)
    return full_names
