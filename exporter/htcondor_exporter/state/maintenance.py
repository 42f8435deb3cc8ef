"""What is in maintenance, by a window, an inventory or the config. These times are the wall clock's."""

from collections.abc import Collection, Iterable, Mapping

from htcondor_exporter.config import Config
from htcondor_exporter.config.values import any_matches
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.daemons import DaemonId
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.maintenance import Window


def open_windows(windows: Iterable[Window], moment: float) -> dict[str, Window]:
    """By name. Of several, the one that lasts longest."""
    by_end = sorted(windows, key=lambda window: window.until or 0)
    return {window.machine: window for window in by_end if window.covers(moment)}


def maintenance_of(
    name: str, windows: Mapping[str, Window], host: Host | None, config: Config, moment: float
) -> Window | None:
    if name in windows:
        return windows[name]
    if host and host.status == "maintenance" and (host.until is None or moment < host.until):
        return Window(name, until=host.until, reason="marked in the inventory")
    return mark_in_config(name, config)


def mark_in_config(name: str, config: Config) -> Window | None:
    return Window(name, reason="marked in the config") if any_matches(config.maintenance, name) else None


def excused_daemons(
    daemons: Collection[DaemonId], windows: Mapping[str, Window], config: Config
) -> dict[DaemonId, Window]:
    """Each is excused by its own name or its host's. An inventory speaks of startds only, so it excuses none."""
    windows_of_hosts, _ = match_names((daemon.host for daemon in daemons), windows)
    excused = {}
    for daemon in daemons:
        names = daemon.name, windows_of_hosts.get(daemon.host, "")
        opened = [windows[name] for name in names if name in windows]
        longest = max(opened, key=lambda window: window.until or 0, default=None)
        if window := longest or mark_in_config(daemon.host, config) or mark_in_config(daemon.name, config):
            excused[daemon] = window
    return excused
