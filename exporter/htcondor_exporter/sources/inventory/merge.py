"""Turns an inventory's entries into hosts: expands ranges, checks names, and merges the entries for one machine."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.hostnames import MACHINE_LIMIT, count, expand, normalize
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.inventory.entries import Details, Entry, too_many_machines

_NAME = re.compile(r"(?=.{1,253}$)(?![0-9-]+$)\w[\w-]*(?:\.[\w-]+)*", re.ASCII)
_LONGEST_PATTERN = 500_000


class _Counted(NamedTuple):
    size: int  # how many machines the name or range stands for
    details: Details
    line: int | None


def merge(entries: Iterable[Entry], default_group: str | None) -> list[Host]:
    """Of two entries for a machine, the narrower range wins, then the later one. A blank overrides nothing."""
    machines: dict[str, Details] = {}
    widest_first = sorted(_counted(entries).items(), key=lambda item: -item[1].size)
    for pattern, (size, details, line) in widest_first:
        for spelling in expand(pattern) if size > 1 or "[" in pattern else (pattern,):
            name = normalize(spelling)
            if not _NAME.fullmatch(name) and not _is_ipv6(name):
                hint = "; list machines, as `condor_status -af Machine` does" if name.startswith("slot") else ""
                raise ContentError(f"{quoted(_without_password(spelling))} is not a host name{hint}", line)
            machines[name] = details.over(machines[name]) if name in machines else details
    groups = _spellings(details.group for details in machines.values())
    return [
        Host(name, slots, cpus, groups.get(group or "", default_group), status or "active", gpus, memory, until, traits)
        for name, (slots, cpus, group, status, gpus, memory, until, traits) in machines.items()
    ]


def _counted(entries: Iterable[Entry]) -> dict[str, _Counted]:
    """Each distinct name or range, with its size. Counting first refuses a huge list before any range is expanded."""
    patterns: dict[str, _Counted] = {}
    total = 0
    for pattern, details, line in entries:
        if earlier := patterns.pop(pattern, None):
            patterns[pattern] = earlier._replace(details=details.over(earlier.details))
            continue
        size = _size(pattern, line) if "[" in pattern else 1
        total += size
        if total > MACHINE_LIMIT:
            raise too_many_machines(line)
        patterns[pattern] = _Counted(size, details, line)
    return patterns


def _spellings(groups: Iterable[str | None]) -> dict[str, str]:
    """`GPU` and `gpu` are one group, spelled as most of its machines have it."""
    usual: dict[str, str] = {}
    counts = Counter(filter(None, groups))
    return {group: usual.setdefault(group.casefold(), group) for group, _ in counts.most_common()}


def _size(pattern: str, line: int | None) -> int:
    try:
        if len(pattern) > _LONGEST_PATTERN:
            raise ValueError("the range is too long")
        return count(pattern)
    except ValueError as error:
        raise ContentError(f"{quoted(_without_password(pattern))}: {error}", line) from None


def _is_ipv6(name: str) -> bool:
    try:
        return ipaddress.IPv6Address(name).scope_id is None
    except ValueError:
        return False


def _without_password(target: str) -> str:
    scheme, is_url, rest = target.partition("://")
    return scheme + is_url + rest.rpartition("@")[2].partition("?")[0]
