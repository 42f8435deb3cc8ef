"""What `check` takes over from the exporter's roster."""

import contextlib
import time
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from htcondor_exporter.commands.check.assumptions import assumed_memory
from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.settings import ANSWER_LIFETIME_POLLS
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.folder import state_folder
from htcondor_exporter.store.location import pool_flags, roster_path
from htcondor_exporter.store.roster import RosterStore
from htcondor_exporter.store.windows import WindowStore


def read_roster(config: Config) -> tuple[Roster, list[Gap]]:
    try:
        store = RosterStore(roster_path(config))
        return store.read_current(), list(_why_no_windows(store) if store.path.exists() else _why_no_roster(config))
    except InputError as error:
        return Roster(), [Gap(f"missing machines cannot be seen without the roster: {error}", could_hide_faults=True)]


def _why_no_windows(store: RosterStore) -> Iterator[Gap]:
    try:
        WindowStore(store.path).read(time.time())
    except InputError as error:
        yield Gap(f"the maintenance windows cannot be read, so they excuse no machine: {error}")


def _why_no_roster(config: Config) -> Iterator[Gap]:
    """A misspelt pool or folder must not pass for a pool with nothing missing."""
    if choices := pool_flags(config):
        text = f"{state_folder(config)} has no roster for a pool of exactly this name; there is one for {choices}"
        yield Gap(text, could_hide_faults=bool(config.state_dir) and not config.inventories)
    elif config.state_dir:
        yield Gap(f"there is no roster in {config.state_dir}; is it the exporter's state folder?")


def with_remembered_inventories(roster: Roster, config: Config) -> tuple[Roster, Config, str]:
    """If `check` is given no inventory, it uses the roster's copies of the exporter's inventories.

    Without them, machines in maintenance would count as missing. The text returned tells the user of this.
    """
    if config.inventories or not roster.inventories:
        return roster, config, ""
    copies = {InventorySettings(f"roster-{number}"): hosts for number, hosts in enumerate(roster.inventories.values())}
    return (
        replace(roster, inventories={settings.name: hosts for settings, hosts in copies.items()}),
        replace(config, inventories=tuple(copies)),
        f"The inventory is the roster's copy of {', '.join(roster.inventories)}.",
    )


def first_memory(roster: Roster, config: Config, now: float) -> Memory:
    """The memory that `check` starts from.

    With no exporter running, `check` assumes that any trouble has outlasted its grace. But if a serving exporter has
    just seen a machine as present, that machine's trouble is new, and gets the full grace. In this way `check` also
    respects a collector's warm-up that the exporter knows of.
    """
    polled = max(roster.collectors.values(), default=0)
    is_served = now - polled <= ANSWER_LIFETIME_POLLS * config.poll.interval
    present = [name for name, record in roster.machines.items() if is_served and record.status == "present"]
    memory = assumed_memory(_with_new_graces(roster, present, polled), config, now)
    return replace(memory, windows=_windows(config))


def _windows(config: Config) -> tuple[Window, ...]:
    with contextlib.suppress(InputError):  # `read_roster` says why
        return WindowStore(roster_path(config)).read(time.time())
    return ()


def between_looks(memory: Memory, now: float) -> Memory:
    """Gives the machines that the first poll found present their full grace, since any later trouble is new."""
    present = [name for name, machine in memory.pool.machines.items() if machine.status == "present"]
    return replace(memory, roster=_with_new_graces(memory.roster, present, now))


def _with_new_graces(roster: Roster, names: Iterable[str], since: float) -> Roster:
    records = {name: roster.machines[name] for name in names if name in roster.machines}
    renewed = {
        name: replace(record, away_since=since, short_since=record.short_since or since)
        for name, record in records.items()
    }
    return replace(roster, machines=roster.machines | renewed)
