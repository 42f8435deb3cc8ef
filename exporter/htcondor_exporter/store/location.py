"""Which roster is meant."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.preflight import with_pool
from htcondor_exporter.store.roster import RosterStore


def state_folder(config: Config) -> Path:
    default = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()) / "htcondor-exporter"
    return config.state_dir or Path(os.environ.get("STATE_DIRECTORY", "").partition(":")[0] or default)


def roster_path(config: Config) -> Path:
    """Each pool has its own roster. One whose collectors have partly changed is still the same pool."""
    folder = state_folder(config)
    collectors = sorted(map(_canonical, config.collectors))
    digest = hashlib.sha256(",".join(collectors).encode()).hexdigest()[:8]
    path = folder / f"roster-{re.sub(r'[^a-z0-9.-]', '_', collectors[0])[:64]}-{digest}.sqlite"
    with contextlib.suppress(OSError):
        for other in [] if path.exists() else sorted(folder.glob("roster-*.sqlite")):
            with contextlib.suppress(InputError):
                if not set(collectors).isdisjoint(map(_canonical, RosterStore(other).read().collectors)):
                    return other
    return path


def find_store(config: Config) -> RosterStore:
    """That of the named pool, else the folder's only one, else that of this host's pool."""
    folder, paths = state_folder(config), _roster_paths(config)
    if not paths:
        raise InputError("there is no roster here; give the exporter's state folder as --state.dir", folder)
    if len(paths) == 1 and not config.collectors:
        return RosterStore(paths[0])
    if (pool := _with_pool(config)) and (path := roster_path(pool)) in paths:
        return RosterStore(path)
    problem = "there is no roster of that pool" if config.collectors else "there are several rosters"
    raise InputError(f"{problem}; choose with {pool_flags(config)}", folder)


def pool_flags(config: Config) -> str:
    """How to name each roster in the state folder."""
    return " or ".join(_flag_for(RosterStore(path)) for path in _roster_paths(config))


def _roster_paths(config: Config) -> list[Path]:
    folder = state_folder(config)
    try:
        return sorted(path for path in folder.iterdir() if path.match("roster-*.sqlite"))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"the state folder cannot be read: {error.strerror}", folder) from None


def _with_pool(config: Config) -> Config | None:
    try:
        return with_pool(config) if not config.demo else None
    except InputError:
        return None


def _flag_for(store: RosterStore) -> str:
    try:
        collectors = ",".join(store.read().collectors)
    except InputError:
        collectors = ""
    return f"--pool {collectors}" if collectors else f"the --pool of {store.path.name}"


def _canonical(collector: str) -> str:
    return collector.lower().removesuffix(":9618").rstrip(".")
