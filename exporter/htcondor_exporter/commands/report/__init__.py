"""Where the hours went, and the outages, from the exporter's history. Safe while it is serving."""

import argparse
import contextlib
import gc
import sys
import time
from collections.abc import Collection

import msgspec

from htcondor_exporter.commands.flags import add_roster_flags, load_config
from htcondor_exporter.commands.report.formats import as_text, write_csv
from htcondor_exporter.commands.report.modes import without_modes_as_text, write_modes_csv
from htcondor_exporter.commands.roster.selection import groups_named, names_matching
from htcondor_exporter.config import Config
from htcondor_exporter.dates import Period
from htcondor_exporter.errors import InputError
from htcondor_exporter.render.history.ranges import read_when
from htcondor_exporter.render.history.summary import Summary, summarize
from htcondor_exporter.store.history import History, history_path
from htcondor_exporter.store.location import find_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "names", nargs="*", metavar="MACHINE", help="only these, with their findings too; such as node[01-16] or 'gpu*'"
    )
    add("--group", action="append", default=[], help="only this group")
    add("--since", type=_when, default="7d", metavar="WHEN", help="3d for so long ago, or a local date (default: 7d)")
    add(
        "--until",
        type=_when,
        default="0",
        metavar="WHEN",
        help="as for --since; a date includes its day (default: now)",
    )
    add("--format", choices=("text", "json", "csv"), default="text", help="default: text; csv has the outages")
    add("--modes", action="store_true", help="only where the hours went; csv then has each group's hours by mode")
    add("--all", action="store_true", help="print every row of the text's tables")
    add("--demo", action="store_true", default=None, help="report on the simulated pool")
    add_roster_flags(parser)


def _when(text: str) -> Period:
    try:
        return read_when(text, time.time())
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def run(arguments: argparse.Namespace) -> int:
    if arguments.since.start >= min(arguments.until.end, time.time()):
        raise InputError("--since must be in the past, and before --until")
    if arguments.modes and arguments.names:
        raise InputError("the modes are kept by group, not by machine; give --group, or leave out --modes")
    config = load_config(arguments)
    summary = _of_the_demo(config, arguments) if config.demo else _of_the_pool(config, arguments)
    if arguments.format == "json":
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    elif arguments.format == "csv" and arguments.modes and summary.modes:
        write_modes_csv(summary.modes, sys.stdout)
        sys.stderr.writelines(f"{line}\n" for line in without_modes_as_text(summary.modes))
    elif arguments.format == "csv":
        write_csv(summary, sys.stdout)
    else:
        sys.stdout.writelines(f"{line}\n" for line in as_text(summary, arguments.all, arguments.modes))
    return 0


def _of_the_pool(config: Config, arguments: argparse.Namespace) -> Summary:
    store = find_store(config)
    if not (path := history_path(store.path)).exists():
        raise InputError("there is no history yet; a serving exporter writes it", path)
    return _summary(History(path), store.read().machines if arguments.names else (), arguments, simulated=False)


def _of_the_demo(config: Config, arguments: argparse.Namespace) -> Summary:
    # Imported late, so that a real report starts sooner.
    from htcondor_exporter.runtime.demo_poller import DemoPoller

    with contextlib.closing(DemoPoller(config)) as demo:
        demo.keep_history()
        machines = demo.play_until_now().pool.machines
        if not demo.recorder:
            raise InputError("the demo's history needs a temporary folder that can be written")
        return _summary(History(demo.recorder.path), machines, arguments, simulated=True)


def _summary(history: History, expected: Collection[str], arguments: argparse.Namespace, simulated: bool) -> Summary:
    machines = names_matching(arguments.names, {*history.machines(), *expected}) if arguments.names else None
    since, until = arguments.since.start, min(arguments.until.end, time.time())
    groups = groups_named(arguments.group, history.groups(since, until)) if arguments.group else set()
    gc.disable()  # a year is a million small objects without cycles
    try:
        return summarize(history, since, until, machines, groups, simulated)
    finally:
        gc.enable()
