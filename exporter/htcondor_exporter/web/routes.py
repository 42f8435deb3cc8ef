"""What each path answers."""

import asyncio
from collections.abc import Awaitable, Callable

from htcondor_exporter.bugs import Part
from htcondor_exporter.errors import InputError
from htcondor_exporter.web.negotiation import prefers_openmetrics
from htcondor_exporter.web.replies import HTML, JSON, Reply, bug_reply, error_reply, message, page_reply, root_of
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.scripts import script
from htcondor_exporter.web.snapshot import Body, Snapshot

_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_OPENMETRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"

Reload = Callable[[], Awaitable[None]]
Page = Callable[[Request, Snapshot], Reply]  # a module-level function, since another process runs it
Draw = Callable[[Page, Request, Snapshot], Awaitable[Reply]]


def part_for(path: str) -> Part:
    """The part of the exporter to report as failing if a bug keeps this path from being answered."""
    pages = {"runbooks": "runbook", "jobs": "job", "history": "history"}.get(path.strip("/").split("/")[0], "machine")
    return Part(f"{pages}_pages", f"cannot draw some of its {pages} pages")


async def route(request: Request, snapshot: Snapshot, reload: Reload | None, draw: Draw) -> Reply:
    if request.path == "/-/reload":
        return await _reload(request, reload)
    try:
        reply = await _read(request, snapshot, draw)
    except InputError as error:
        reply = error_reply(request, 400, f"{error}.")
    if reply is None:
        return error_reply(request, 404, "Nothing is at this address. The metrics are at /metrics.")
    if request.method not in ("GET", "HEAD"):
        return message(405, "Use GET.", {"Allow": "GET, HEAD"})
    return reply


async def _read(request: Request, snapshot: Snapshot, draw: Draw) -> Reply | None:
    match request.url.parts[1:] or ("",):
        case ["metrics"]:
            if prefers_openmetrics(request.accept):
                return Reply(snapshot.openmetrics, _OPENMETRICS)
            return Reply(snapshot.text, _TEXT)
        case [""] if not request.query.get("q", "").strip():
            if snapshot.page is None:
                return bug_reply(request)
            return page_reply(snapshot.page.plain, snapshot)
        case [""] | ["machines", _] | ["api", "machines"]:
            if snapshot.machines is None or snapshot.report is None:
                return bug_reply(request)
            return await draw(_about_machines, request, snapshot)
        case ["jobs"]:
            return bug_reply(request) if snapshot.jobs is None else await draw(_jobs_page, request, snapshot)
        case ["history"]:
            return await draw(_history_page, request, snapshot)
        case ["refresh.js"]:
            return Reply(script(), "text/javascript")
        case ["api", "findings"]:
            if snapshot.report is None:
                return bug_reply(request)
            if snapshot.report_json is None:
                return await draw(_large_report, request, snapshot)
            return Reply(snapshot.report_json, JSON, 200 if snapshot.ready else 503)
        case ["-", "healthy"]:
            return message(200, "Healthy.")
        case ["-", "ready"]:
            return message(200, "Ready.") if snapshot.ready else message(503, "The first poll has not ended yet.")
        case ["runbooks" | "machines" as folder]:
            return message(301, f"See {folder}/", {"Location": f"{folder}/?{request.url.raw_query_string}".rstrip("?")})
        case ["runbooks", _]:
            return await draw(_runbook_page, request, snapshot)
    return None


def _about_machines(request: Request, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web import machine, machines  # imported here, so that Jinja loads only when it is needed

    name = request.url.parts[-1]
    if request.path == "/api/machines":
        kind = "text/plain; charset=utf-8" if request.query.get("format") == "names" else "application/json"
        data, is_sound = machines.as_data(snapshot, request.query)
        return Reply(Body.of(data), kind, 200 if snapshot.ready and is_sound else 503)
    if name in ("", "/"):
        return page_reply(machines.list_page(snapshot, request.query, root_of(request)), snapshot)
    page = machine.machine_page(snapshot, name)
    return page_reply(page or machine.unknown_page(snapshot, name), snapshot, 200 if page else 404)


def _jobs_page(request: Request, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web.jobs import jobs_page

    return page_reply(jobs_page(snapshot, request.query), snapshot)


def _history_page(request: Request, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web.history.page import history_page

    page, status = history_page(snapshot, request.query)
    return page_reply(page, snapshot, status)


def _large_report(request: Request, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web.report import report_as_json

    return report_as_json(request, snapshot)


def _runbook_page(request: Request, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web.runbooks import runbook_page  # Jinja and Markdown load only once somebody reads one

    page = runbook_page(request.url.parts[-1], request.query)
    return Reply(page, HTML) if page else error_reply(request, 404, "No runbook has this name.")


async def _reload(request: Request, reload: Reload | None) -> Reply:
    if request.method != "POST":
        return message(405, "Use POST.", {"Allow": "POST"})
    if reload is None:
        return message(403, "Reloading over HTTP is off. Start with --web.enable-lifecycle, or send SIGHUP.")
    return await asyncio.shield(_outcome_of(reload))  # a client that hangs up must not cancel the reload


async def _outcome_of(reload: Reload) -> Reply:
    try:
        await reload()
    except InputError as error:
        return message(500, f"The previous config stays: {error}")
    return message(200, "Reloaded.")
