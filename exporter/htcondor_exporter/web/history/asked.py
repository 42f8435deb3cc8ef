"""What a request for /history asks for."""

from collections.abc import Mapping
from typing import NamedTuple

from htcondor_exporter.dates import Period
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.hostnames import match_names, normalize
from htcondor_exporter.render.history.ranges import read_when
from htcondor_exporter.store.history import History

FILTERS = ("since", "until", "group", "machine")
LISTS = (
    "incidents",
    "findings",
    "outages",
    "events",
    "offenders",
    "groups",
    "availability",
    "causes",
    "wasted",
    "unknown",
)
DEFAULT_SINCE = "7d"

_PARAMETERS = (*FILTERS, "list", "page", "incident")


class Asked(NamedTuple):
    since: float
    until: float
    group: str
    machine: str
    list: str  # if it is given, the page shows only this list, and all of it
    page: int
    incident: str  # the key of the incident whose outages or findings are listed


def read_query(query: Mapping[str, str], history: History, now: float) -> Asked:
    """Raises BadQuery with what is wrong."""
    if unknown := [name for name in query if name not in _PARAMETERS]:
        raise BadQuery(f"{quoted(unknown[0])} is not known here; use `since`, `until`, `group` or `machine`")
    since = _when("since", query.get("since") or DEFAULT_SINCE, now).start
    until = _when("until", query.get("until") or "0", now).end
    if since >= now:
        raise BadQuery("`since` must be in the past")
    if since >= until:
        raise BadQuery("`since` must be before `until`")
    until = min(until, now)
    if (name := query.get("list", "")) not in ("", *LISTS):
        raise BadQuery(f"`list` is one of {', '.join(LISTS)}")
    page = query.get("page") or "1"
    if not (page.isdecimal() and len(page) < 9 and int(page)):
        raise BadQuery("`page` is a number from 1")
    group = _group(query["group"], history.groups(since, until)) if query.get("group") else ""
    machine = query.get("machine", "")
    full_name = machine and name_in(history, machine)
    if full_name is None:
        raise BadQuery(f"the history has nothing of a machine named {quoted(machine)}; give one full or short name")
    return Asked(since, until, group, full_name, name, int(page), query.get("incident", ""))


class BadQuery(InputError):
    """Unlike a history that cannot be read, the reader can mend this."""


def name_in(history: History, name: str) -> str | None:
    """The full name of the one machine of the history that has this full or short name."""
    known = history.machines()
    return name if name in known else match_names([normalize(name)], known)[0].get(normalize(name))


def _when(name: str, text: str, now: float) -> Period:
    try:
        return read_when(text, now)
    except ValueError as error:
        raise BadQuery(f"in the field “{name.capitalize()}”, {error}") from None


def _group(name: str, known: set[str]) -> str:
    for group in sorted(known, key=lambda group: group != name):
        if group.casefold() == name.casefold():
            return group
    raise BadQuery(f"the history has no group {quoted(name)}")
