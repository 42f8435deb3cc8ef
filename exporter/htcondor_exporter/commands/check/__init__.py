"""Look at the pool, or at saved condor_status and condor_q output, and explain what is wrong.

Exits 2 for a critical finding, else 3 if it could not tell, else 1 for a warning, else 0.
"""

import argparse
import io
import logging
import sys

import msgspec

from htcondor_exporter.commands.flags import add_dump_flags, add_pool_flags, add_probe_time, load_config
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.render.one_screen import on_one_screen
from htcondor_exporter.render.own_metrics import DEMO
from htcondor_exporter.render.report import CheckedPool, report_on, served_samples
from htcondor_exporter.render.terminal import Screen, show_progress
from htcondor_exporter.runtime.logs import set_up_logging

log = logging.getLogger(__name__)

EXIT_CODES = {"ok": 0, "warning": 1, "critical": 2, "unknown": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pool_flags(parser)
    add_probe_time(parser)
    add_dump_flags(parser)
    add = parser.add_argument
    add("--format", choices=("text", "json", "prometheus"), default="text", help="default: text")
    add("--names", action="store_true", help="print whole host lists and every cure, even past one screen")
    add("--all", action="store_true", help="print every finding in full, with nothing folded")


def run(arguments: argparse.Namespace) -> int:
    try:
        return _check(arguments)
    except (InputError, BrokenPipeError):
        raise
    except Exception as error:  # Python's own exit code would read as a mere warning
        log.debug("check has crashed", exc_info=True)
        raise InputError(f"check has crashed: {error!r}; --log.level debug shows where") from None


def _check(arguments: argparse.Namespace) -> int:
    config = load_config(arguments)
    set_up_logging(config.log)
    checked = look_at(arguments, config)
    bugs = list(checked.bugs)
    report = report_on(checked.pool, checked.config, checked.gaps, one_look=bool(arguments.dumps), bugs=bugs)
    if arguments.format == "json":
        sys.stdout.buffer.write(msgspec.json.format(b"".join(report.json_pieces())) + b"\n")
    elif arguments.format == "prometheus":
        samples = served_samples(checked.pool, report, checked.config, bugs=bugs)
        sys.stdout.buffer.write(expose([DEMO(report.simulated), *samples], bugs).text)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        screen = Screen.of_stdout(whole_lists=arguments.names, folding=not arguments.all)
        if arguments.names or arguments.all:
            sys.stdout.write(screen.render(report, checked.basis))
        else:
            sys.stdout.write(on_one_screen(screen, report, checked.basis))
    for bug in bugs:
        log.error("%s", bug.for_the_log)
    return EXIT_CODES[report.verdict]


def look_at(arguments: argparse.Namespace, config: Config, machine: str | None = None) -> CheckedPool:
    """Given a `machine`, no time is spent on the troubles of others."""
    try:
        return _look(arguments, config, machine)
    finally:
        show_progress("")


def _look(arguments: argparse.Namespace, config: Config, machine: str | None) -> CheckedPool:
    """The imports are late, so that reading a dump needs no HTCondor configuration."""
    if arguments.dumps:
        from htcondor_exporter.commands.check.saved import look_at_dumps

        return look_at_dumps(arguments.dumps, arguments.at, config, show_progress)
    from htcondor_exporter.commands.check.live import look_at_demo, look_at_pool

    if config.demo:
        return look_at_demo(config)
    return look_at_pool(config, vars(arguments)["probe.time"], show_progress, machine)
