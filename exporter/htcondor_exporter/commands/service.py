"""Where a package is installed, the other commands take the config and the state of its service.

Any user may run them. They do without the files that the site keeps private, such as the token.
"""

import contextlib
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from htcondor_exporter import signals, strict_yaml
from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.text import printable

_FOLDER = "HTCONDOR_EXPORTER_SERVICE"  # the package's launcher and the chart set it to their config folder
_STATE = "/var/lib/htcondor-exporter"


def service_file(pool: list[str] | None) -> Path | None:
    """Given no pool, the main service's config; else that of the service that watches this pool."""
    files = [file for file in _files(pool) if os.access(file, os.R_OK)]
    if not pool:
        return next(iter(files), None)
    # Imported late, to keep the bindings out of the serving process.
    from htcondor_exporter.sources.preflight import with_pool
    from htcondor_exporter.store.location import names_of

    for file in files:
        with contextlib.suppress(InputError):  # a mistake in another pool's config is no concern of this command
            theirs = with_pool(strict_yaml.load(file, signals.Config)).collectors
            if names_of(theirs) & names_of(",".join(pool).replace(",", " ").split()):
                return file
    return None


def as_the_service(config: Config, path: Path) -> Config:
    """Without the token, users ask the pool as themselves. Without the inventories, the roster's copies are used."""
    if os.path.realpath(path) not in map(os.path.realpath, _all_files()):
        return config
    return replace(
        config,
        state_dir=config.state_dir or _state_folder(),
        token_file=None if _is_private(config.token_file) else config.token_file,
        inventories=() if any(map(_needs_private_file, config.inventory_settings)) else config.inventories,
        liveness=None if config.liveness and _needs_private_file(config.liveness) else config.liveness,
    )


def without_a_file(config: Config, pool: list[str] | None) -> Config:
    """If this user may not read the service's config, still use its state. With no roster, no machine looks missing."""
    private = next(filter(_is_private, _files(pool)), None)
    if not private:
        return config
    print(printable(f"Warning: you may not read {private}, so its settings are not applied."), file=sys.stderr)
    return replace(config, state_dir=_state_folder())


def finds_by_itself(file: Path | None, state: Path) -> bool:
    """Whether a command that is given no flags takes this config and this state folder."""
    return [file] == _files(None) and state == Path(_STATE)


def _state_folder() -> Path:
    return Path(os.environ.get("STATE_DIRECTORY") or _STATE)


def _needs_private_file(source: InventorySettings) -> bool:
    files = (source.token_file, source.ca_file) if source.is_url else (Path(source.source),)
    return any(map(_is_private, files))


def _is_private(file: Path | None) -> bool:
    """A file that does not exist is not private: that is a mistake, of which every user is told."""
    try:
        if file:
            os.close(os.open(file, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _files(pool: list[str] | None) -> list[Path]:
    """The config files that a command may use: any service's if a pool is named, and else only the main one's."""
    return _all_files() if pool else _all_files()[:1]


def _all_files() -> list[Path]:
    """The config files of all services. The main service's comes first."""
    folder = os.environ.get(_FOLDER)
    return [Path(folder, "config.yml"), *sorted(Path(folder).glob("pools/*.yml"))] if folder else []
