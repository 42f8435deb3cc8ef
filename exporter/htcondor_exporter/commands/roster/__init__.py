"""List the machines and daemons that the exporter expects, forget some, or accept an inventory. Safe while serving."""

import argparse
import re
import sys

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.commands.flags import add_roster_flags, load_config
from htcondor_exporter.commands.roster.listing import entries_of, table
from htcondor_exporter.commands.roster.selection import add_selection_flags, filters_of, select
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.listing import ACCEPT
from htcondor_exporter.store.location import find_store
from htcondor_exporter.store.roster import RosterStore
from htcondor_exporter.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="list|forget|accept", prog=parser.prog)
    listing = actions.add_parser("list", help="show the roster", allow_abbrev=False)
    forgetting = actions.add_parser("forget", help="stop expecting machines or schedds", allow_abbrev=False)
    for action in (listing, forgetting):
        add_selection_flags(action, "a machine or daemon")
        add_roster_flags(action)
    listing.add_argument("--format", choices=("table", "json", "names"), default="table", help="default: table")
    accepting = actions.add_parser(
        "accept", help="let the exporter use a changed inventory that it holds back as suspect", allow_abbrev=False
    )
    accepting.add_argument("code", type=_code, metavar="CODE", help="as the exporter's log and alert give it")
    add_roster_flags(accepting)


def _code(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{6}", text.lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a code of six hexadecimal digits")
    return text.lower()


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "accept":
        _request_acceptance(find_store(load_config(arguments)), arguments.code)
        print(f"If the list that is held back has the code {arguments.code}, the exporter takes it at its next poll.")
        return 0
    filters = filters_of(arguments)
    if arguments.action == "forget" and not arguments.names and not any(filters.values()):
        raise InputError("name the machines or schedds to forget, or give --group, --status or --cause")
    store = find_store(load_config(arguments))
    chosen = select(store.read_current(), arguments.names, **filters)
    if arguments.action == "list":
        _list(chosen, arguments.format)
        return 0
    kinds = {"machine": [*chosen.machines], "schedd": [*chosen.schedds], "negotiator": [*chosen.negotiators]}
    if not any(kinds.values()):
        why = "a collector comes from --pool, and cannot be forgotten" if chosen.collectors else "nothing matches"
        raise InputError(f"{why}; the roster is unchanged")
    store.request_forgetting(name for names in kinds.values() for name in names)
    forgotten = " and ".join(naming(names, kind) for kind, names in kinds.items() if names)
    print(printable(f"Forgot {forgotten}. This takes effect at the exporter's next poll or start."))
    _warn_of_returns(chosen)
    return 0


def _request_acceptance(store: RosterStore, code: str) -> None:
    """The store has one table of requests, made for names to forget. The prefix marks this one as an acceptance."""
    store.request_forgetting([ACCEPT + code])


def _list(roster: Roster, form: str) -> None:
    entries = entries_of(roster)
    if form == "json":
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(entries)) + b"\n")
    else:
        lines = table(entries, clock.now()) if form == "table" else roster.machines
        sys.stdout.writelines(f"{printable(line)}\n" for line in lines)


def _warn_of_returns(roster: Roster) -> None:
    listed = [name for name, record in roster.machines.items() if record.listed]
    present = [name for name, record in roster.machines.items() if record.status == "present" and not record.listed]
    if listed:
        _warn(f"the inventory will bring back {naming(listed, 'machine')}; remove or retire them there")
    if present:
        _warn(f"{naming(present, 'machine')} will be learned again from the next ad, unless HTCondor is stopped there")


def _warn(text: str) -> None:
    print(printable(f"Warning: {text}."), file=sys.stderr)
