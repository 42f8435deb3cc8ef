"""Entries become hosts: counted, expanded, checked and merged."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.hostnames import MACHINE_LIMIT, count, expand, normalize
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.inventory.entries import Details, Entry, too_many_machines

_NAME = re.compile(r"(?=.{1,253}$)(?![0-9-]+$)\w[\w-]*(?:\.[\w-]+)*", re.ASCII)
_PATTERN_LENGTH = 500_000


def merge(entries: Iterable[Entry], default_group: str | None) -> list[Host]:
    """Of two entries for a machine, the narrower range wins, then the later one. A blank overrides nothing."""
    machines: dict[str, Details] = {}
    for pattern, (size, details, line) in sorted(_counted(entries).items(), key=lambda item: -item[1][0]):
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


def _counted(entries: Iterable[Entry]) -> dict[str, tuple[int, Details, int | None]]:
    """Each distinct name or range, with its size. Counting first refuses a huge list before any range is expanded."""
    patterns: dict[str, tuple[int, Details, int | None]] = {}
    total = 0
    for pattern, details, line in entries:
        if earlier := patterns.pop(pattern, None):
            patterns[pattern] = (earlier[0], details.over(earlier[1]), earlier[2])
            continue
        size = _size(pattern, line) if "[" in pattern else 1
        total += size
        if total > MACHINE_LIMIT:
            raise too_many_machines(line)
        patterns[pattern] = (size, details, line)
    return patterns


def _spellings(groups: Iterable[str | None]) -> dict[str, str]:
    """`GPU` and `gpu` are one group, spelled as most of its machines have it."""
    usual: dict[str, str] = {}
    counts = Counter(filter(None, groups))
    return {group: usual.setdefault(group.casefold(), group) for group, _ in counts.most_common()}


def _size(pattern: str, line: int | None) -> int:
    try:
        if len(pattern) > _PATTERN_LENGTH:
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
