"""Serve the pool's health as metrics, a status page and runbooks."""

import argparse
import asyncio
import sys

from htcondor_exporter.commands.flags import add_pool_flags, add_web_flags, load_config
from htcondor_exporter.config import Config
from htcondor_exporter.runtime.supervisor import Supervisor
from htcondor_exporter.text import printable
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
        asyncio.run(Supervisor(lambda: load_config(arguments)).run())
    return 0


def _check(config: Config) -> None:
    # Imported late, to keep the bindings out of the serving process.
    from htcondor_exporter.sources.preflight import check_files, doubts

    check_files(config)
    parse_listen_address(config.web.listen_address)
    if config.web.config_file:
        load_web_config(config.web.config_file)
    for doubt in doubts(config):
        print(f"Warning: {printable(doubt)}", file=sys.stderr)
