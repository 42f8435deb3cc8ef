"""The command line."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from htcondor_exporter import __version__
from htcondor_exporter.bindings import check_host
from htcondor_exporter.errors import InputError
from htcondor_exporter.revision import revision
from htcondor_exporter.text import printable

PROGRAM = "htcondor-exporter"

# Each is a module in commands/, imported only when it is run.
COMMANDS = {
    "serve": "serve metrics, a status page and runbooks (the default)",
    "check": "look at the pool or a saved dump, and explain what is wrong",
    "why": "say why a job waits, or what is wrong with a machine",
    "usage": "show what the CPUs and GPUs are doing, and who holds them unused",
    "roster": "list or forget the machines that are expected",
    "maintenance": "excuse machines or daemons for a time, or acknowledge a broken one",
    "report": "list outages, and the CPU and GPU time that they cost",
    "rules": "print the Prometheus alert rules",
    "dashboards": "write the Grafana dashboards",
}
_USAGE_ERROR, _FAILURE, _UNKNOWN, _INTERRUPTED = 2, 1, 3, 130


class _UsageError(InputError):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if (word := message.removeprefix("unrecognized arguments: ").partition(" ")[0]) in COMMANDS:
            message = f"the command comes before the flags, as in `{PROGRAM} {word} ...`"
        raise _UsageError(f"{message}; see {self.prog} --help")


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    failure = None
    try:
        name = words.pop(0) if words and not words[0].startswith("-") else None
        if name is not None and name not in COMMANDS:
            raise _UsageError(f"{name!r} is not a command; there are {', '.join(COMMANDS)}")
        failure = _UNKNOWN if name == "check" else None  # for `check`, exit codes 1 and 2 are verdicts
        if name in (None, "serve", "check", "why", "usage") and not {"-h", "--help", "--version"} & set(words):
            check_host()  # before the command's module, which may load the bindings
        command = importlib.import_module(f"htcondor_exporter.commands.{name or 'serve'}")
        parser = _parser(name, command.__doc__)
        command.add_arguments(parser)
        code: int = command.run(parser.parse_args(words))
        sys.stdout.flush()
        return code
    except InputError as error:
        print(f"{PROGRAM}: {printable(str(error))}", file=sys.stderr)
        return failure or (_USAGE_ERROR if isinstance(error, _UsageError) else _FAILURE)
    except KeyboardInterrupt:
        return failure or _INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return failure or _FAILURE


def _parser(name: str | None, description: str | None) -> argparse.ArgumentParser:
    listing = "commands:\n" + "\n".join(f"  {command:<13}{text}" for command, text in COMMANDS.items())
    parser = _Parser(
        f"{PROGRAM} {name}" if name else PROGRAM,
        usage=None if name else f"{PROGRAM} [COMMAND] [FLAGS]",
        description=description if name else f"Health monitoring for HTCondor pools.\n\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__} ({revision()})")
    return parser
