"""The list of machines, as a page and as data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.model.job_ids import JobId
from htcondor_exporter.render.report import SourceReport
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.text import printable
from htcondor_exporter.web.catalog import FACETS, IN_GRACE
from htcondor_exporter.web.paging import page_asked_for, paged
from htcondor_exporter.web.polled import Polled
from htcondor_exporter.web.search import NAME, Term, name_in
from htcondor_exporter.web.selection import select
from htcondor_exporter.web.snapshot import Snapshot

_ROWS_PER_PAGE = 100
_MOST_DAEMONS = 20
_MOST_FINDINGS = 5  # of one daemon
_PARAMETERS = ("q", *FACETS, "sort")


class Daemon(NamedTuple):
    source: SourceReport
    findings: list[WordedFinding]
    more: int  # findings that are not shown


def as_data(snapshot: Snapshot, query: Mapping[str, str]) -> tuple[bytes, bool]:
    """The answer to /api/machines, as JSON or as one name on each line; and whether it can be relied on."""
    polled = Polled(snapshot)
    selection = select(polled.catalog, query)
    rows, unseen = selection.rows, selection.unseen
    if polled.is_blind:
        is_sound = bool(polled.catalog.rows) and not selection.asks_for_state
    else:
        is_sound = bool(rows) or not unseen
    if query.get("format") == "names":
        return "".join(f"{printable(row.machine)}\n" for row in rows if is_sound).encode(), is_sound
    if query.get("format", "json") not in ("json", ""):
        raise InputError("format is json or names")
    return msgspec.json.encode({"simulated": snapshot.simulated, "machines": rows, "cannot_tell": unseen}), is_sound


def list_page(snapshot: Snapshot, query: Mapping[str, str], root: str) -> bytes:
    polled = Polled(snapshot)
    selection = select(polled.catalog, query, as_last_seen=True)
    terms = selection.terms
    asked = {name: query[name] for name in _PARAMETERS if query.get(name)}
    [listing] = paged(page_asked_for(query), (selection.rows, _ROWS_PER_PAGE))
    named = {term.text: polled.daemons_named(name_in(term.text)) for term in terms if term.facet == NAME}
    daemons = list(dict.fromkeys(source for sources in named.values() for source in sources))
    jobs = _jobs(terms, daemons)

    def link(**changes: object) -> str:
        return "?" + urlencode(asked | changes, errors="replace")

    def reread(meant: Term) -> str:
        return link(q=" ".join(term.otherwise if term is meant else term.text for term in terms))

    return polled.render(
        "machines.html",
        root=root,
        sought=" ".join(term.text for term in (*selection.filters, *terms)),
        selection=selection,
        listing=listing,
        has_machines=bool(polled.catalog.rows),
        in_grace=IN_GRACE,
        named=named,
        daemons=[_daemon(source, polled) for source in daemons[:_MOST_DAEMONS]],
        more_daemons=len(daemons[_MOST_DAEMONS:]),
        jobs=jobs,
        ignored=[quoted(name) for name in query if name not in (*_PARAMETERS, "page")],
        parameters=_PARAMETERS,
        order=query.get("sort", ""),
        link=link,
        reread=reread,
    )


def _daemon(source: SourceReport, polled: Polled) -> Daemon:
    indexes = polled.findings_by_daemon[source.name]
    return Daemon(source, polled.findings(indexes[:_MOST_FINDINGS]), len(indexes[_MOST_FINDINGS:]))


def _jobs(terms: Sequence[Term], daemons: Sequence[SourceReport]) -> dict[str, str]:
    """The `why` command for each word that may be a job. A bare number is one only if it is in no machine's name."""
    schedds = [source.name for source in daemons if source.kind == "schedd"]
    commands = {}
    for term in terms:
        if (found := JobId.read(term.text)) and not (term.text.isdecimal() and term.facet == NAME and term.machines):
            schedd = found.schedd or (schedds[0] if len(schedds) == 1 and len(terms) > 1 else None)
            flags = ["--schedd", schedd] if schedd else []
            commands[term.text] = command("htcondor-exporter", "why", found.job, *flags)
    return commands
