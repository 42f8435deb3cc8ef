"""What each path answers."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib import resources

from aiohttp.web import BaseRequest

from htcondor_exporter import clock
from htcondor_exporter.bugs import Part
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.text import printable
from htcondor_exporter.web.negotiation import prefers_openmetrics
from htcondor_exporter.web.snapshot import AGE_MARK, Body, Snapshot

_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_OPENMETRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"
_HTML = "text/html; charset=utf-8"

Reload = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Reply:
    body: Body | bytes  # bare bytes are never compressed
    content_type: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def message(status: int, text: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(f"{printable(text)}\n".encode(), "text/plain; charset=utf-8", status, headers or {})


BROKEN = message(
    500, "A bug in the exporter keeps it from showing this; its log has the details. /metrics still works."
)


def part_for(path: str) -> Part:
    """The part of the exporter to report as failing if a bug keeps this path from being answered."""
    pages = "runbook" if path.startswith("/runbooks") else "machine"
    return Part(f"{pages}_pages", f"cannot draw some of its {pages} pages")


async def route(request: BaseRequest, snapshot: Snapshot, reload: Reload | None) -> Reply:
    if request.path == "/-/reload":
        return await _reload(request, reload)
    reply = await _read(request, snapshot)
    if reply is None:
        return message(404, "Not found. The metrics are at /metrics.")
    if request.method not in ("GET", "HEAD"):
        return message(405, "Use GET.", {"Allow": "GET, HEAD"})
    return reply


async def _read(request: BaseRequest, snapshot: Snapshot) -> Reply | None:
    match request.url.parts[1:] or ("",):
        case ["metrics"]:
            if prefers_openmetrics(",".join(request.headers.getall("Accept", ()))):
                return Reply(snapshot.openmetrics, _OPENMETRICS)
            return Reply(snapshot.text, _TEXT)
        case [""] if not request.query.get("q", "").strip():
            if snapshot.page is None:
                return BROKEN
            return Reply(_with_age(snapshot.page.plain, snapshot) if snapshot.moment else snapshot.page, _HTML)
        case [""] | ["machines", _] | ["api", "machines"]:
            if snapshot.machines is None or snapshot.findings is None:
                return BROKEN
            return await asyncio.to_thread(_about_machines, request, snapshot)
        case ["refresh.js"]:
            return Reply(resources.files(__package__).joinpath("refresh.js").read_bytes(), "text/javascript")
        case ["api", "findings"]:
            if snapshot.findings is None:
                return BROKEN
            return Reply(snapshot.findings, "application/json", 200 if snapshot.ready else 503)
        case ["-", "healthy"]:
            return message(200, "Healthy.")
        case ["-", "ready"]:
            return message(200, "Ready.") if snapshot.ready else message(503, "The first poll has not ended yet.")
        case ["runbooks" | "machines" as folder]:
            return message(
                301, f"See {folder}/", {"Location": f"{folder}/?{request.rel_url.raw_query_string}".rstrip("?")}
            )
        case ["runbooks", name]:
            page = await asyncio.to_thread(_runbook_page, name)
            return Reply(page, _HTML) if page else message(404, "No such runbook. The list is at /runbooks/.")
    return None


def _with_age(page: bytes, snapshot: Snapshot) -> Body:
    """Fill in how old the page's data is at the time of the request."""
    return Body.of(page.replace(AGE_MARK, humanize(clock.now() - snapshot.moment).encode()))


def _about_machines(request: BaseRequest, snapshot: Snapshot) -> Reply:
    from htcondor_exporter.web import machines  # imported here, so that Jinja loads only when it is needed

    name = request.url.parts[-1]
    try:
        if request.path == "/api/machines":
            kind = "text/plain; charset=utf-8" if request.query.get("format") == "names" else "application/json"
            return Reply(Body.of(machines.as_data(snapshot, request.query)), kind, 200 if snapshot.ready else 503)
        root = "./" if request.path == "/" else "../"
        if name in ("", "/"):
            return Reply(_with_age(machines.list_page(snapshot, request.query, root), snapshot), _HTML)
    except InputError as error:
        return message(400, f"{error}.")
    page = machines.machine_page(snapshot, name)
    return Reply(
        _with_age(page or machines.list_page(snapshot, {"q": name}, root), snapshot), _HTML, 200 if page else 404
    )


def _runbook_page(name: str) -> Body | None:
    from htcondor_exporter.web.runbooks import runbook_page  # Jinja and Markdown load only once somebody reads one

    return runbook_page(name)


async def _reload(request: BaseRequest, reload: Reload | None) -> Reply:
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
