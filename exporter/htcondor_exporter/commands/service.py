"""Where a package is installed, the other commands take the config and the state of its service."""

import contextlib
import os
from pathlib import Path

from msgspec.structs import replace

from htcondor_exporter import signals, strict_yaml
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError

_FOLDER = "HTCONDOR_EXPORTER_SERVICE"  # the package's launcher and the chart set it to their config folder
_STATE = "/var/lib/htcondor-exporter"


def service_file(pool: list[str] | None) -> Path | None:
    """Given no pool, the main service's; else that of the service that watches this pool."""
    files = _files()
    if not pool:
        return next((file for file in files if file.parent.name != "pools"), None)
    # Imported late, to keep the bindings out of the serving process.
    from htcondor_exporter.sources.preflight import with_pool
    from htcondor_exporter.store.location import names_of

    for file in files:
        with contextlib.suppress(InputError):  # another pool's mistake
            theirs = with_pool(strict_yaml.load(file, signals.Config)).collectors
            if names_of(theirs) & names_of(",".join(pool).replace(",", " ").split()):
                return file
    return None


def as_the_service(config: Config, path: Path) -> Config:
    """Users who may not read the service's token ask the pool as themselves."""
    if path.resolve() not in [file.resolve() for file in _files()]:
        return config
    is_private = config.token_file and os.geteuid() and not os.access(config.token_file, os.R_OK)
    return replace(
        config,
        state_dir=config.state_dir or Path(os.environ.get("STATE_DIRECTORY") or _STATE),
        token_file=None if is_private else config.token_file,
    )


def _files() -> list[Path]:
    folder = os.environ.get(_FOLDER)
    files = [Path(folder, "config.yml"), *sorted(Path(folder).glob("pools/*.yml"))] if folder else []
    return [file for file in files if os.access(file, os.R_OK)]
