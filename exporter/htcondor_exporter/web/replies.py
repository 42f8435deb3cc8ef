"""What a route answers with: data, a page, or an error."""

import contextlib
from dataclasses import dataclass, field
from http import HTTPStatus

from htcondor_exporter import clock
from htcondor_exporter.durations import humanize
from htcondor_exporter.text import printable
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.snapshot import AGE_MARK, Body, Snapshot

HTML = "text/html; charset=utf-8"
JSON = "application/json"

_NO_ALARM = b'<p id="alarm" role="alert"></p>'  # as live.html has it
_FOR_PROGRAMS = ("/api/", "/-/", "/metrics")
_BUG = "A bug in the exporter keeps it from showing this; its log has the details. /metrics still works."


@dataclass(frozen=True)
class Reply:
    body: Body | bytes  # bare bytes are never compressed
    content_type: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def message(status: int, text: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(f"{printable(text)}\n".encode(), "text/plain; charset=utf-8", status, headers or {})


def page_reply(page: bytes, snapshot: Snapshot, status: int = 200) -> Reply:
    """A page about the pool, with the age that its data has at this moment, and a banner if it is not current."""
    page = page.replace(AGE_MARK, humanize(clock.now() - snapshot.moment).encode())
    if snapshot.doubt:
        kind = "blind" if snapshot.has_data else "no-data"
        page = page.replace(_NO_ALARM, f'<p id="alarm" role="alert" class="{kind}">{snapshot.doubt}</p>'.encode())
    return Reply(Body.of(page), HTML, status)


def error_reply(request: Request, status: int, text: str) -> Reply:
    """A page with the navigation, or one line on the paths that programs read."""
    if request.path.startswith(_FOR_PROGRAMS):
        return message(status, text)
    from htcondor_exporter.web.pages import render_page  # Jinja loads only once somebody reads a page

    title = "This request cannot be answered" if status == 400 else HTTPStatus(status).phrase.capitalize()
    return Reply(render_page("error.html", root=root_of(request), title=title, text=text), HTML, status)


def bug_reply(request: Request) -> Reply:
    with contextlib.suppress(Exception):  # the bug may lie in what all pages share
        return error_reply(request, 500, _BUG)
    return message(500, _BUG)


def root_of(request: Request) -> str:
    """The relative link from this request's page to `/`."""
    return "../" * (request.url.raw_path.count("/") - 1) or "./"
