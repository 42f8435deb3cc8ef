"""Serve the pool's health as metrics, a status page and runbooks."""

import argparse
import asyncio
import contextlib
import sys

from htcondor_exporter.commands.flags import add_pool_flags, add_web_flags, load_config
from htcondor_exporter.commands.own_flags import own_flags
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.runtime.supervisor import Supervisor
from htcondor_exporter.signals.daemons.token import TOKEN_EXPIRY
from htcondor_exporter.text import printable
from htcondor_exporter.web.own_flags import suggesting
from htcondor_exporter.web.server import load_web_config, parse_listen_address


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pool_flags(parser)
    add_web_flags(parser)
    parser.add_argument("--config.check", action="store_true", help="check the settings and their files, then exit")


def run(arguments: argparse.Namespace) -> int:
    if vars(arguments)["config.check"]:
        _check(load_config(arguments))
        print("The configuration is valid.")
    else:
        config = load_config(arguments, serving=True)
        with suggesting(own_flags(arguments, config)):
            asyncio.run(Supervisor(config, lambda: load_config(arguments, serving=True)).run())
    return 0


def _check(config: Config) -> None:
    # Imported late, to keep the bindings out of the serving process.
    from htcondor_exporter.sources.preflight import doubts

    _check_files(config)
    parse_listen_address(config.web.listen_address)
    if config.web.config_file:
        load_web_config(config.web.config_file)
    for doubt in doubts(config, TOKEN_EXPIRY(config)):
        _warn(doubt)


def _check_files(config: Config) -> None:
    """Says what each inventory file gives, with the names that the roster knows of the pool, if there is one."""
    from htcondor_exporter.commands.check.past import read_roster
    from htcondor_exporter.sources.preflight import check_files, with_pool
    from htcondor_exporter.state.listing import pool_names, why_held_back

    roster = Roster()
    with contextlib.suppress(InputError):  # `doubts` tells of a pool that is not named
        roster = read_roster(with_pool(config))[0] if config.inventories else roster
    readings = check_files(config, known=pool_names(roster), may_be_empty=roster.inventories)
    lists = {settings.name: roster.inventories.get(settings.name, ()) for settings in config.inventory_settings}
    lists |= {settings.name: read.hosts for settings, read in readings.items() if not isinstance(read, InputError)}
    for settings, read in readings.items():
        if isinstance(read, InputError):
            _warn(f"{read}; the pool's names may settle this at the first poll")
            continue
        print(f"{settings.name}: {read.summary}")
        for note in filter(None, (*read.notes, why_held_back(read, settings, roster, lists))):
            _warn(f"{settings.name}: {note}")


def _warn(text: str) -> None:
    print(f"Warning: {printable(text)}", file=sys.stderr)
