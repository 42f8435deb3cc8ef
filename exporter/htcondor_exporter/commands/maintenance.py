"""Excuse machines or central daemons for a time: planned work, or a known fault. Safe while the exporter is serving.

They then raise no alert, and machines count as neither expected nor lost. A host's name excuses all on that host.
A window ends by itself.
"""

import argparse
import os
import pwd
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from htcondor_exporter.commands.flags import add_roster_flags, duration, load_config, moment
from htcondor_exporter.commands.roster.excusable import Excusable
from htcondor_exporter.commands.roster.selection import add_selection_flags, filters_of
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import fold, match_names
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.render.columns import columns, date_of, written
from htcondor_exporter.signals.machines.maintenance import WORKING_NAMES
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.state.maintenance import maintenance_of, mark_in_config
from htcondor_exporter.store.location import find_store
from htcondor_exporter.store.memory import read_memory
from htcondor_exporter.store.windows import WindowStore
from htcondor_exporter.text import printable

_LONGEST_SECONDS = 365 * 86400
_LONGEST_TEXT = 200


class Entry(msgspec.Struct, frozen=True):
    machine: str  # or a central daemon, or its host
    start: datetime | None
    until: datetime | None
    reason: str
    who: str | None
    working: bool  # it was in the pool and took jobs at the exporter's last poll
    daemons: list[str]  # the kinds of central daemon that it excuses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="add|list|end", prog=parser.prog)
    adding = actions.add_parser("add", help="open a window", allow_abbrev=False)
    listing = actions.add_parser("list", help="show the windows, and the other marks", allow_abbrev=False)
    ending = actions.add_parser("end", help="end windows early, also those yet to begin", allow_abbrev=False)
    for action in (adding, listing, ending):
        add_selection_flags(action, "a machine, a central daemon or its host")
        add_roster_flags(action)
    add = adding.add_argument
    add("--for", dest="length", required=True, type=duration, metavar="DURATION", help="such as 4h or 7d; 1y at most")
    add("--reason", required=True, type=_text, metavar="TEXT", help="why, for whoever looks next")
    add("--start", type=moment, metavar="TIME", help="such as '2026-03-01 14:30', in local time (default: now)")
    add("--who", type=_text, metavar="NAME", help="default: your login name")
    listing.add_argument("--format", choices=("table", "json", "names"), default="table", help="default: table")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action != "list" and not arguments.names and not any(filters_of(arguments).values()):
        raise InputError("name the machines or daemons, or give --group, --status or --cause")
    config, now = load_config(arguments), time.time()
    roster_store = find_store(config)
    roster, store = roster_store.read_current(), WindowStore(roster_store.path)
    excusable = Excusable(roster)
    names = excusable.select(arguments.names, **filters_of(arguments))
    if arguments.action == "add":
        _add(store, names, excusable, arguments, now)
        return 0
    chosen = {*names, *(daemon.name for daemon in excusable.daemons_under(set(names)))}
    hosts = excusable.hosts_of(chosen) - chosen
    stored = store.read(now)
    windows = [window for window in stored if window.machine in chosen]
    of_hosts = [window for window in stored if window.machine in hosts]
    marks = [mark for mark in _marks(roster, excusable, config, now) if mark.machine in chosen or mark.machine in hosts]
    if arguments.action == "list":
        working = set(WORKING_NAMES(read_memory(roster_store.path, Memory(), now).pool))
        entries = [_entry(window, window.machine in working, excusable) for window in (*windows, *of_hosts, *marks)]
        _list(entries, arguments.format, now)
    else:
        _end(store, windows, of_hosts, marks, excusable)
    return 0


def _text(text: str) -> str:
    if not 0 < len(text.strip()) <= _LONGEST_TEXT:
        raise argparse.ArgumentTypeError(f"give 1 to {_LONGEST_TEXT} characters")
    return printable(text.strip())


def _add(
    store: WindowStore, names: Sequence[str], excusable: Excusable, arguments: argparse.Namespace, now: float
) -> None:
    start = arguments.start or now
    until = start + arguments.length
    if not names:
        raise InputError("no machine matches; nothing is changed")
    if not 0 < arguments.length <= _LONGEST_SECONDS:
        raise InputError("--for must be above zero and 1y at most; to stop expecting a machine, use `roster forget`")
    if until <= now:
        raise InputError(f"that window ended at {written(date_of(until))}; nothing is changed")
    who = arguments.who or printable(os.environ.get("SUDO_USER") or _login_name())
    store.add((Window(name, start, until, arguments.reason, who) for name in names), now)
    begins = f" from {written(date_of(start))}" if start > now else ""
    span = f"{begins} until {written(date_of(until))}"
    print(printable(f"In maintenance{span}: {excusable.in_words(set(names))}. It applies from the next poll."))


def _login_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # as in a container
        return f"uid {os.getuid()}"


def _end(
    store: WindowStore,
    windows: Sequence[Window],
    of_hosts: Sequence[Window],
    marks: Sequence[Window],
    excusable: Excusable,
) -> None:
    """`of_hosts` are the windows of hosts that were not named, although a daemon on them was."""
    remaining = []
    if marks:
        marked = excusable.in_words({mark.machine for mark in marks})
        remaining.append(f"the config or an inventory marks {marked}; end that there")
    for host in sorted({window.machine for window in of_hosts}):
        remaining.append(f"the whole host {host} has a window; end that by the host's name")
    if not windows:
        raise InputError(remaining[0] if remaining else "none of those has a window; see `maintenance list`")
    names = {window.machine for window in windows}
    store.end(names)
    print(printable(f"Ended the maintenance of {excusable.in_words(names)}. It applies from the next poll."))
    for warning in remaining:
        print(printable(f"Warning: {warning}."), file=sys.stderr)


def _marks(roster: Roster, excusable: Excusable, config: Config, now: float) -> Iterator[Window]:
    """The maintenance that the config or an inventory declares, and that this command cannot end."""
    listed = {host.name: host for hosts in roster.inventories.values() for host in hosts if host.status != "active"}
    hosts = {machine: listed[name] for name, machine in match_names(listed, roster.machines)[0].items()}
    yield from filter(
        None, (maintenance_of(name, {}, hosts.get(name), config, now) for name in sorted(roster.machines))
    )
    daemons = {daemon.name for daemon in roster.daemons}
    others = (daemons | excusable.hosts_of(daemons)) - roster.machines.keys()
    yield from filter(None, (mark_in_config(name, config) for name in sorted(others)))


def _entry(window: Window, working: bool, excusable: Excusable) -> Entry:
    dates = date_of(window.start), date_of(window.until or 0)
    kinds = sorted({daemon.kind for daemon in excusable.daemons_under([window.machine])})
    return Entry(window.machine, *dates, window.reason, window.who or None, working, kinds)


def _list(entries: Sequence[Entry], form: str, now: float) -> None:
    if form == "json":
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(entries)) + b"\n")
    elif form == "names":
        sys.stdout.writelines(f"{printable(name)}\n" for name in sorted({entry.machine for entry in entries}))
    else:
        sys.stdout.writelines(f"{line}\n" for line in _table(entries, now))


def _table(entries: Sequence[Entry], now: float) -> Iterator[str]:
    alike = defaultdict(list)
    for entry in entries:
        left = humanize(entry.until.timestamp() - now) if entry.until else ""
        state = "planned" if entry.start and entry.start.timestamp() > now + 1 else "open"
        cells = (state, written(entry.start), written(entry.until), left, "yes" if entry.working else "")
        alike[*cells, ",".join(entry.daemons), entry.who or "", entry.reason].append(entry.machine)
    header = ("MACHINES", "STATE", "FROM", "UNTIL", "ENDS IN", "WORKING", "DAEMONS", "WHO", "REASON")
    rows = [(pattern, *cells) for cells, names in alike.items() for pattern in fold(names)]
    yield from columns([header, *rows]) if rows else ["No machine is in maintenance, and none is planned."]
