"""Look at the pool, or at saved condor_status and condor_q output, and explain what is wrong.

Exits 2 for a critical finding, else 3 if it could not tell, else 1 for a warning, else 0.
"""

import argparse
import io
import logging
import re
import sys
from datetime import datetime

import msgspec

from htcondor_exporter.commands.flags import add_pool_flags, duration, load_config
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.render.own_metrics import DEMO
from htcondor_exporter.render.report import Look, report_on, served_samples
from htcondor_exporter.render.terminal import Screen, show_progress
from htcondor_exporter.runtime.logs import set_up_logging

log = logging.getLogger(__name__)

FAILURE = 3
EXIT_CODES = {"ok": 0, "warning": 1, "critical": 2, "unknown": FAILURE}

_LAST_MOMENT = 2**33  # in the year 2242; more is milliseconds, or a date without its hyphens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pool_flags(parser)
    add = parser.add_argument
    add("--probe.time", type=duration, default="45s", metavar="DURATION", help="the time for all probes (default: 45s)")
    add("--from", dest="dumps", nargs="+", action="extend", metavar="FILE", help="saved ads; - is standard input")
    add("--at", type=_moment, metavar="TIME", help="when they were saved: RFC 3339 or Unix seconds")
    add("--format", choices=("text", "json", "prometheus"), default="text", help="default: text")
    add("--names", action="store_true", help="print whole host lists")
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
    try:
        look = _look(arguments, config)
    finally:
        show_progress("")
    report = report_on(look.pool, look.config, look.gaps, one_look=bool(arguments.dumps))
    if arguments.format == "json":
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    elif arguments.format == "prometheus":
        sys.stdout.buffer.write(expose([DEMO(report.simulated), *served_samples(look.pool, report, look.config)]).text)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        screen = Screen.of_stdout(whole_lists=arguments.names, folding=not arguments.all)
        sys.stdout.write(screen.render(report, look.basis))
    return EXIT_CODES[report.verdict]


def _look(arguments: argparse.Namespace, config: Config) -> Look:
    """Each way is imported when it is taken, so that reading a dump needs no HTCondor configuration."""
    if arguments.dumps:
        if arguments.pool or arguments.demo:
            raise InputError("give --from, --pool or --demo, not two of them")
        from htcondor_exporter.commands.check.saved import look_at_dumps

        return look_at_dumps(arguments.dumps, arguments.at, config, show_progress)
    if arguments.at is not None:
        raise InputError("--at dates a dump, so it needs --from")
    from htcondor_exporter.commands.check.live import look_at_demo, look_at_pool

    return look_at_demo(config) if config.demo else look_at_pool(config, vars(arguments)["probe.time"], show_progress)


def _moment(text: str) -> float:
    try:
        if re.fullmatch(r"@?[0-9]{9,}(\.[0-9]+)?", text.strip()):
            seconds = float(text.strip().removeprefix("@"))
        elif (moment := datetime.fromisoformat(re.sub(" ?UTC$", "Z", text.strip().upper()))).tzinfo:
            seconds = moment.timestamp()
        else:
            raise argparse.ArgumentTypeError(f"{text!r} has no time zone; write it like 2026-03-01T14:30:00+01:00")
    except ValueError:
        seconds = 0
    if not 0 < seconds < _LAST_MOMENT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time; write 2026-03-01T14:30:00Z, or Unix seconds")
    return seconds
