"""What a request for /history asks for."""

from collections.abc import Mapping
from typing import NamedTuple

from htcondor_exporter.dates import Period
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.render.history.ranges import read_when
from htcondor_exporter.store.history import History
from htcondor_exporter.web.paging import page_asked_for
from htcondor_exporter.web.search import full_name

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
    try:
        page = page_asked_for(query)
    except InputError as error:
        raise BadQuery(str(error)) from None
    group = _group(query["group"], history.groups(since, until)) if query.get("group") else ""
    machine = query.get("machine", "")
    known_as = machine and full_name(machine, history.machines())
    if known_as is None:
        raise BadQuery(f"the history has nothing of a machine named {quoted(machine)}; give one full or short name")
    return Asked(since, until, group, known_as, name, page, query.get("incident", ""))


class BadQuery(InputError):
    """Unlike a history that cannot be read, the reader can mend this."""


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
