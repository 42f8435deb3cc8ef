"""The flags with which another command sees what a serving exporter sees, from any folder and any account."""

import argparse
from pathlib import Path

from htcondor_exporter.commands.service import finds_by_itself
from htcondor_exporter.config import Config
from htcondor_exporter.store.folder import state_folder
from htcondor_exporter.text import printable
from htcondor_exporter.web.own_flags import OwnFlags


def own_flags(arguments: argparse.Namespace, config: Config) -> OwnFlags:
    given = vars(arguments).get
    file = given("config.file")
    flags: list[tuple[str, ...]] = [("--demo",)] if config.demo else []
    if given("pool"):
        flags.append(("--pool", ",".join(config.collectors)))
    if given("pool") or not finds_by_itself(file, state_folder(config)):
        if file:
            flags.append(_with_path("--config.file", file))
        if not config.demo:
            flags.append(_with_path("--state.dir", state_folder(config)))
    if token := given("token.file"):
        flags.append(_with_path("--token.file", token))
    # A URL may hold a password. Without the inventories, a command uses the roster's copies of them.
    if given("inventory") and not any(inventory.is_url for inventory in config.inventory_settings):
        flags += [_with_path("--inventory", Path(inventory.source)) for inventory in config.inventory_settings]
    if given("probe") is False:
        flags.append(("--no-probe",))
    return OwnFlags(flags, "" if config.demo else next(iter(config.collectors), ""))


def _with_path(flag: str, path: Path) -> tuple[str, str]:
    return flag, printable(str(path.absolute()))
