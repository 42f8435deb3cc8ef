"""What must be right before any polling, and cannot be told from the config alone."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.inventory import load_hosts
from htcondor_exporter.sources.token import read_token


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


def check_files(config: Config, in_use: Sequence[InventorySettings] = ()) -> None:
    """A URL may be down for now; a file that is wrong when first named is a mistake."""
    if config.token_file:
        read_token(config.token_file)
    for settings in config.inventory_settings:
        if not settings.is_url and settings not in in_use:
            load_hosts(settings)


def doubts(config: Config) -> Iterator[str]:
    """What would keep it from working here and now, though it might on another host, or with a renewed token."""
    try:
        with_pool(config)
    except InputError as error:
        yield str(error)
    if config.token_file and (trouble := read_token(config.token_file).trouble()):
        yield trouble
