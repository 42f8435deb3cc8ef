"""What must be right before any polling, and cannot be told from the config alone."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.inventory import Inventory
from htcondor_exporter.sources.inventory import load_inventory
from htcondor_exporter.sources.inventory.fields import NeedsPool
from htcondor_exporter.sources.token import read_token

# The only errors kept are those that may go once the pool's machine names are known.
Readings = dict[InventorySettings, Inventory | InputError]


def with_pool(config: Config) -> Config:
    """Without `--pool`, the collectors are those of this host's HTCondor configuration."""
    if config.collectors or config.demo:
        return config
    # Imported late, to keep the bindings out of the serving process.
    from htcondor_exporter.sources.condor import configured_collectors

    if not (collectors := configured_collectors()):
        raise InputError("this host's HTCondor configuration names no collector; give --pool HOST, or try --demo")
    try:
        return replace(config, pool=collectors.replace("<", "").replace(">", ""))
    except ValueError:
        raise InputError(f"COLLECTOR_HOST is {collectors!r}, which cannot be used; give --pool HOST") from None


def check_files(
    config: Config,
    in_use: Sequence[InventorySettings] = (),
    known: Collection[str] = (),
    may_be_empty: Collection[str] = (),
) -> Readings:
    """Read the token and the new inventory files, and raise if one is wrong. Skip URLs, which may just be down."""
    if config.token_file:
        read_token(config.token_file)
    readings: Readings = {}
    for settings in config.inventory_settings:
        if not settings.is_url and settings not in in_use:
            try:
                readings[settings] = inventory = load_inventory(settings, config.traits, known)
                if not inventory.hosts and not inventory.marks_only and settings.name not in may_be_empty:
                    raise InputError("lists no machines", settings.name)
            except InputError as error:
                if not isinstance(error.__cause__, NeedsPool):
                    raise
                readings[settings] = error
    return readings


def doubts(config: Config, token_expiry: float) -> Iterator[str]:
    """Warnings about a valid config: this host names no collector, or the token has expired or soon will."""
    try:
        with_pool(config)
    except InputError as error:
        yield str(error)
    if config.token_file and (trouble := read_token(config.token_file).trouble(within=token_expiry)):
        yield trouble
