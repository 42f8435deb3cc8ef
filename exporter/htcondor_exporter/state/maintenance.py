"""Which machines are in maintenance, by a window, an inventory or the config. These times are the wall clock's."""

from collections.abc import Iterable, Mapping

from htcondor_exporter.config import Config
from htcondor_exporter.config.values import any_matches
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.maintenance import Window


def open_windows(windows: Iterable[Window], moment: float) -> dict[str, Window]:
    """By machine. Of several, the one that lasts longest."""
    by_end = sorted(windows, key=lambda window: window.until or 0)
    return {window.machine: window for window in by_end if window.covers(moment)}


def maintenance_of(
    name: str, windows: Mapping[str, Window], host: Host | None, config: Config, moment: float
) -> Window | None:
    if name in windows:
        return windows[name]
    if host and host.status == "maintenance" and (host.until is None or moment < host.until):
        return Window(name, until=host.until, reason="marked in the inventory")
    return Window(name, reason="marked in the config") if any_matches(config.maintenance, name) else None
