"""Which of the rosters in the state folder belongs to this pool."""

import contextlib
import hashlib
import os
import re
import socket
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.preflight import with_pool
from htcondor_exporter.store.folder import state_folder
from htcondor_exporter.store.roster import RosterStore

_DEFAULT_PORT = 9618


def roster_path(config: Config) -> Path:
    """Each pool has its own roster, and keeps it when its collectors partly change or are spelt anew."""
    folder = state_folder(config)
    collectors = sorted(map(_canonical, config.collectors))
    digest = hashlib.sha256(",".join(collectors).encode()).hexdigest()[:8]
    path = folder / f"roster-{re.sub(r'[^a-z0-9.-]', '_', collectors[0])[:64]}-{digest}.sqlite"
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises in a folder that cannot be read)
        return path
    others = _readable_rosters(config)
    for spellings in (names_of, _addresses):
        ours = spellings(collectors) if others else set()
        for other, roster in others.items():
            if ours & spellings(roster.collectors):
                return other
    return path


def roster_of_same_startds(config: Config, besides: Path, learned: Roster) -> Path | None:
    """Another roster that has most of the same startds. This recognises a pool whose collectors were all replaced."""
    ours = _startds(learned)
    for path, roster in _readable_rosters(config).items():
        if path != besides and 2 * len(ours & _startds(roster)) > len(ours):
            return path
    return None


def find_store(config: Config) -> RosterStore:
    """The roster of the named pool; else the only one in the folder; else that of this host's pool."""
    folder, paths = state_folder(config), _roster_paths(config)
    if not paths:
        raise InputError("there is no roster here; give the exporter's state folder as --state.dir", folder)
    if len(paths) == 1 and not config.collectors:
        return RosterStore(paths[0])
    if (pool := _with_pool(config)) and (path := roster_path(pool)) in paths:
        return RosterStore(path)
    problem = "there is no roster of that pool" if config.collectors else "there are several rosters"
    raise InputError(f"{problem}; choose with {pool_flags(config)}", folder)


def pool_flags(config: Config, besides: Path | None = None) -> str:
    """How to name each roster in the state folder."""
    return " or ".join(_flag_for(RosterStore(path)) for path in _roster_paths(config) if path != besides)


def _readable_rosters(config: Config) -> dict[Path, Roster]:
    """The one that was last served comes first."""
    rosters = {}
    with contextlib.suppress(InputError):
        for path in _roster_paths(config):
            with contextlib.suppress(InputError):
                rosters[path] = RosterStore(path).read()
    return dict(sorted(rosters.items(), key=lambda item: -max(item[1].collectors.values(), default=0)))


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


def _startds(roster: Roster) -> set[tuple[str, str]]:
    return {(name, record.address) for name, record in roster.machines.items() if record.address}


def names_of(collectors: Iterable[str]) -> set[str]:
    return set(map(_canonical, collectors))


def _addresses(collectors: Iterable[str]) -> set[str]:
    found = set()
    for collector in collectors:
        with contextlib.suppress(OSError, ValueError):
            url = urlsplit(f"//{collector}")
            endpoints = socket.getaddrinfo(url.hostname, url.port or _DEFAULT_PORT, type=socket.SOCK_STREAM)
            found |= {f"{address[:2]} {url.query.removeprefix('sock=') or 'collector'}" for *_, address in endpoints}
    return found


def _canonical(collector: str) -> str:
    return collector.lower().removesuffix(f":{_DEFAULT_PORT}").rstrip(".")
