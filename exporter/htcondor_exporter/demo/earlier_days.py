"""The demo's history from before its first poll. Simulating days would be slow, so their totals are made up."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from htcondor_exporter.demo.campus import DOMAIN, SCHEDDS
from htcondor_exporter.model.history import CpuTimeKey, Episode, Past
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.modes import THROWN_AWAY, ModeKey, ModePeriod

_HOUR, _DAY = 3600, 86400
_HOURS = 7 * 24 + 1  # so that the default report is full

# Each row: machine, how many hours ago it began, for how many hours, and its cause.
_OUTAGES = (
    ("node017", 150, 9.5, "host_unreachable"),
    ("lab052", 110, 61, "shut_down"),
    ("gpu09", 64, 7.25, "host_unreachable"),
    ("node017", 52, 3.5, "host_unreachable"),
    ("node044", 40, 14, "unhealthy"),
    ("win18", 27, 5, "startd_down"),
    ("node017", 11, 1.75, "host_unreachable"),
)
# The usual shares of a group's working time, by resource and by mode and cause. The rest is free.
_CLUSTER = {
    ("computing", ""): 0.68,
    ("claimed_unused", ""): 0.08,
    ("transferring", ""): 0.02,
    ("claimed_unknown", "host_busy"): 0.01,
    ("leftover", "memory"): 0.05,
    ("withheld", "concurrency_limit"): 0.02,
    ("draining", ""): 0.015,
}
_SMALL_MACHINES = {("computing", ""): 0.42, ("claimed_unused", ""): 0.05, ("suspended", ""): 0.02, ("owner", ""): 0.2}
_GPUS = {("computing", ""): 0.42, ("claimed_unused", ""): 0.28, ("leftover", "cpus"): 0.1}
_GROUPS_OF_SMALL_MACHINES = ("desktops", "servers")
_EVICTED = 0.01  # of the working CPU time


def earlier_days(hosts: Iterable[Host], end: float) -> Past:
    by_name = {host.name: host for host in hosts}
    sizes = Counter[tuple[str, str]]()
    for host in by_name.values():
        sizes.update({(host.group or "", "cpu"): host.cpus or 0, (host.group or "", "gpu"): host.gpus or 0})
    outages = []
    for name, hours_ago, hours, cause in _OUTAGES:
        host, start = by_name[f"{name}.{DOMAIN}"], end - hours_ago * _HOUR
        size = host.cpus or 0, host.gpus or 0
        outages.append(Episode("outage", host.name, host.group or "", start, start + hours * _HOUR, cause, *size))
    starts = [end - hours_ago * _HOUR for hours_ago in range(_HOURS, 0, -1)]
    periods = [ModePeriod(start, start + _HOUR, dict(_seconds(sizes, outages, start, end))) for start in starts]
    return Past(outages, periods, [_totals(period) for period in periods], list(by_name))


def _seconds(
    sizes: Counter[tuple[str, str]], outages: list[Episode], start: float, end: float
) -> Iterator[tuple[ModeKey, float]]:
    """Those of the hour from `start`."""
    busyness = 1 + 0.1 * math.sin(2 * math.pi * (start - end) / _DAY)
    for (group, resource), size in (+sizes).items():
        working: float = size * _HOUR
        for outage in outages:
            seconds = min(outage.end or end, start + _HOUR) - max(outage.start, start)
            amount = outage.cpus if resource == "cpu" else outage.gpus
            if outage.group == group and seconds > 0 and amount:
                yield ModeKey(group, resource, "lost", outage.cause), amount * seconds
                working -= amount * seconds
        shares = _GPUS if resource == "gpu" else _SMALL_MACHINES if group in _GROUPS_OF_SMALL_MACHINES else _CLUSTER
        for (mode, cause), share in shares.items():
            yield ModeKey(group, resource, mode, cause), working * share * busyness
        yield ModeKey(group, resource, "free"), working * (1 - sum(shares.values()) * busyness)
        if resource == "cpu":
            yield ModeKey(group, resource, THROWN_AWAY, "evicted"), working * _EVICTED


def _totals(period: ModePeriod) -> dict[CpuTimeKey, float]:
    totals: dict[CpuTimeKey, float] = {}
    for key, seconds in period.seconds.items():
        if key.resource == "cpu":
            is_waste = key.mode == THROWN_AWAY
            total = CpuTimeKey("wasted", SCHEDDS[0], key.cause) if is_waste else CpuTimeKey("expected", key.group)
            totals[total] = totals.get(total, 0) + seconds
    return totals
