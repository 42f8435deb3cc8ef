"""The flags that commands share, and how they are laid over the config file."""

import argparse
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from htcondor_exporter import signals, strict_yaml
from htcondor_exporter.commands.service import as_the_service, service_file, without_a_file
from htcondor_exporter.config.overview import FAMILIES, Overview
from htcondor_exporter.config.settings import Config
from htcondor_exporter.dates import LAST_MOMENT, Period, read_date
from htcondor_exporter.durations import Duration
from htcondor_exporter.errors import InputError

Section = TypeVar("Section", bound=msgspec.Struct)


def duration(text: str) -> Duration:
    try:
        return Duration.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def period(text: str) -> Period:
    try:
        found = read_date(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not 0 < found.start < LAST_MOMENT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time between 1970 and 2242")
    return found


def moment(text: str) -> float:
    return period(text).start


def add_roster_flags(parser: argparse.ArgumentParser) -> None:
    """What it takes to find a pool's roster."""
    add = parser.add_argument
    add(
        "--pool",
        action="append",
        metavar="HOST[:PORT]",
        help="the pool's collectors, repeated or comma-separated (default: this host's HTCondor configuration)",
    )
    add("--config.file", type=Path, metavar="FILE", help="YAML settings; a flag beats the file")
    add(
        "--state.dir",
        type=Path,
        metavar="DIR",
        help="where the roster is kept (default: the service's, $STATE_DIRECTORY, or ~/.local/state/htcondor-exporter)",
    )


def add_access_flags(parser: argparse.ArgumentParser) -> None:
    """What it takes to ask a pool."""
    add_roster_flags(parser)
    add = parser.add_argument
    add("--demo", action="store_true", default=None, help="use a simulated pool, with every kind of fault")
    add("--token.file", type=Path, metavar="FILE", help="an IDTOKEN with READ access")


def add_dump_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--from", dest="dumps", nargs="+", action="extend", metavar="FILE", help="saved ads; - is standard input")
    add("--at", type=moment, metavar="TIME", help="when they were saved, such as '2026-03-01 14:30' (local time)")


def add_inventory_flag(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--inventory", action="append", metavar="FILE_OR_URL", help="the machines that should be there; repeatable")


def add_judging_flags(parser: argparse.ArgumentParser) -> None:
    """What it takes to tell which machines are missing, and why."""
    add_inventory_flag(parser)
    add = parser.add_argument
    add(
        "--probe", action=argparse.BooleanOptionalAction, help="ask silent startds directly for the cause (default: on)"
    )


def add_probe_time(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--probe.time", type=duration, default="45s", metavar="DURATION", help="the time for all probes (default: 45s)")


def add_pool_flags(parser: argparse.ArgumentParser) -> None:
    """What it takes to watch a pool."""
    add_access_flags(parser)
    add_judging_flags(parser)
    add = parser.add_argument
    add("--poll.interval", type=duration, metavar="DURATION", help="time from one poll to the next (default: 60s)")
    add("--poll.timeout", type=duration, metavar="DURATION", help="a poll's deadline (default: 3/4 of the interval)")
    add("--log.level", choices=("debug", "info", "warn", "error"), help="default: info")
    add("--log.format", choices=("logfmt", "json"), help="default: logfmt")
    add = parser.add_argument_group("families of overview metrics").add_argument
    for family, text in FAMILIES.items():
        add(
            f"--collector.{family.replace('_', '-')}",
            action=argparse.BooleanOptionalAction,
            help=f"{text} (default: {'on' if getattr(Overview(), family) else 'off'})",
        )


def add_web_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--web.listen-address", metavar="[HOST]:PORT", help="default: :19618")
    add("--web.config.file", type=Path, metavar="FILE", help="TLS and basic authentication, as for other exporters")
    add("--web.enable-lifecycle", action="store_true", default=None, help="allow POST /-/reload")


def load_config(arguments: argparse.Namespace, *, serving: bool = False) -> Config:
    flag = vars(arguments).get
    if flag("dumps") and (flag("demo") or flag("pool")):
        raise InputError("give --from, --pool or --demo, not two of them")
    if flag("at") and not flag("dumps"):
        raise InputError("--at dates a dump, so it needs --from")
    if flag("demo") and flag("pool"):
        raise InputError("give --demo or --pool, not both")
    if flag("demo") and flag("inventory"):
        raise InputError("the demo has an inventory of its own; try yours with --config.check, without --demo")
    if flag("pool") and not "".join(arguments.pool).replace(",", "").strip():
        raise InputError("--pool is empty; give a collector as HOST or HOST:PORT")
    follows_service = not (serving or flag("demo") or flag("dumps"))
    path = flag("config.file") or (service_file(flag("pool")) if follows_service else None)
    config: Config = strict_yaml.load(path, signals.Config) if path else signals.Config()
    try:
        if path:
            config = replace(
                config,
                inventories=tuple(inventory.relative_to(path.parent) for inventory in config.inventory_settings),
                liveness=config.liveness and config.liveness.relative_to(path.parent),
            )
        if follows_service:
            config = as_the_service(config, path) if path else without_a_file(config, flag("pool"))
        return _with(
            config,
            pool=flag("pool") and tuple(arguments.pool),
            demo=False if flag("pool") else flag("demo"),
            token_file=flag("token.file"),
            state_dir=flag("state.dir"),
            inventories=flag("inventory") and tuple(arguments.inventory),
            probes=_with(config.probes, enabled=flag("probe")),
            overview=_with(config.overview, **{family: flag(f"collector.{family}") for family in FAMILIES}),
            poll=_with(config.poll, interval=flag("poll.interval"), timeout=flag("poll.timeout")),
            log=_with(config.log, level=flag("log.level"), format=flag("log.format")),
            web=_with(
                config.web,
                listen_address=flag("web.listen_address"),
                config_file=flag("web.config.file"),
                enable_lifecycle=flag("web.enable_lifecycle"),
            ),
        )
    except ValueError as error:
        raise InputError(str(error).replace("`pool`", "--pool").replace("`source`", "--inventory")) from None


def _with(section: Section, **flags: Any) -> Section:
    """The section with the flags that were given. It is built anew, so that its checks run on them."""
    given = {name: value for name, value in flags.items() if value is not None}
    return type(section)(**msgspec.structs.asdict(section) | given)
