"""Show what the CPUs and GPUs are doing now, and who holds most without using it. It needs READ access only."""

import argparse
import io
import sys
from typing import get_args

import msgspec

from htcondor_exporter.commands.flags import add_access_flags, add_dump_flags, add_inventory_flag, load_config
from htcondor_exporter.commands.usage.formats import text_lines, write_csv
from htcondor_exporter.commands.usage.reading import read
from htcondor_exporter.commands.usage.summary import By, summarise
from htcondor_exporter.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", choices=get_args(By), default="user", help="a group is a machine group (default: user)")
    add_access_flags(parser)
    add_inventory_flag(parser)
    add_dump_flags(parser)
    add("--format", choices=("text", "json", "csv"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    usage = summarise(read(arguments, load_config(arguments)), arguments.by)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments.format == "json":
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(usage)) + b"\n")
    elif arguments.format == "csv":
        write_csv(usage, sys.stdout)
        sys.stderr.writelines(f"Warning: {printable(gap)}.\n" for gap in usage.gaps)
    else:
        sys.stdout.writelines(f"{printable(line)}\n" for line in text_lines(usage))
    return 0
