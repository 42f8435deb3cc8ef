"""The HTTP server. It checks a client's credentials, and sends the reply that routes.py chooses."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError, RawRequestMessage

from htcondor_exporter.bugs import Bug, contained
from htcondor_exporter.errors import InputError
from htcondor_exporter.web.address import ListenAddress, bind, parse_listen_address
from htcondor_exporter.web.auth import BasicAuth
from htcondor_exporter.web.config import WatchedWebConfig, WebConfig, load_web_config
from htcondor_exporter.web.listener import Listener
from htcondor_exporter.web.negotiation import accepts_gzip
from htcondor_exporter.web.replies import Reply, bug_reply, message
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.routes import Draw, Reload, part_for, route
from htcondor_exporter.web.snapshot import Body, Snapshot

__all__ = ["WebServer", "load_web_config", "parse_listen_address"]

log = logging.getLogger(__name__)

_CHUNK_BYTES = 256 * 1024  # so a client that stops reading holds only this much memory, and not a whole body
_STOP_SECONDS = 0.2
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Server": "htcondor-exporter",
    "Vary": "Accept, Accept-Encoding",
    "X-Content-Type-Options": "nosniff",
}


def _is_our_fault(record: logging.LogRecord) -> bool:
    """False for aiohttp's log records about malformed requests and lost connections."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))


_aiohttp_log = log.getChild("aiohttp")
_aiohttp_log.addFilter(_is_our_fault)


class WebServer:
    """`snapshot` and `reload_enabled` may be swapped at any time. `url` is set by `start`."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        listen_address: str,
        web_config_file: Path | None,
        draw: Draw,
        reload: Reload,
        reload_enabled: bool,
        on_web_config: Callable[[bool], None] = lambda rejected: None,
        on_bug: Callable[[Bug], None] = lambda bug: None,
    ) -> None:
        self.snapshot = snapshot
        self.reload_enabled = reload_enabled
        self.url = ""
        self._listen_address = listen_address
        self._web_config_file = web_config_file
        self._draw = draw
        self._reload = reload
        self._on_web_config = on_web_config
        self._on_bug = on_bug
        self._running = contextlib.AsyncExitStack()

    async def start(self) -> None:
        address = parse_listen_address(self._listen_address)
        self._config = WatchedWebConfig(self._web_config_file, self._on_web_config)
        sockets = bind(address)
        self._auth = BasicAuth()
        http = web.Server(
            self._handle,
            request_factory=_new_request,
            handler_cancellation=True,
            logger=_aiohttp_log,
            access_log=None,
            auto_decompress=False,
        )
        self._listener = Listener(sockets, http, lambda: self._config.current().ssl_context)
        self._running.callback(self._auth.close)
        self._running.push_async_callback(http.shutdown, _STOP_SECONDS)
        self._running.push_async_callback(self._listener.close, _STOP_SECONDS)

        scheme = "https" if self._config.current().tls else "http"
        self.url = f"{scheme}://{ListenAddress(address.host or 'localhost', sockets[0].getsockname()[1])}/"
        log.info("Listening on %s%s", self.url, "" if address.host else " (all interfaces)")

    def check_web_config(self) -> None:
        """Raises InputError while the file on disk is rejected."""
        self._config.current()
        if self._config.problem:
            raise InputError(f"the previous web config stays: {self._config.problem}")

    async def stop(self) -> None:
        await self._running.aclose()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._listener.note_request(request.protocol)
        config = self._config.current()
        reply = await self._refusal(request, config) or await self._reply(_what_is_asked(request))
        return await _send(request, reply, config)

    async def _reply(self, request: Request) -> Reply:
        bugs: list[Bug] = []
        with contained(part_for(request.path), bugs):
            return await route(request, self.snapshot, self._reload if self.reload_enabled else None, self._draw)
        self._on_bug(bugs[0])
        return bug_reply(request)

    async def _refusal(self, request: web.BaseRequest, config: WebConfig) -> Reply | None:
        """The reply for a client that is not let in, or None if it is."""
        if config.tls and not request.get_extra_info("ssl_object"):  # connected before TLS was turned on
            return message(400, "Use HTTPS.")
        if config.tls and not config.tls.allows(request.get_extra_info("peercert")):
            return message(403, "The client certificate has none of the allowed names.")
        authorization = request.headers.get("Authorization", "")
        if config.users and not await self._auth.allows(config.users, authorization, request.remote or ""):
            challenge = 'Basic realm="htcondor-exporter", charset="UTF-8"'
            return message(401, "A user name and password are needed.", {"WWW-Authenticate": challenge})
        return None


def _new_request(head: RawRequestMessage, *rest: Any) -> web.BaseRequest:
    """Drop the host from `GET http://host/path`: aiohttp fails on a malformed one, with a traceback."""
    head = head._replace(url=head.url.relative()) if head.url.absolute else head
    return web.BaseRequest(head, *rest, loop=asyncio.get_running_loop())  # type: ignore[misc]


def _what_is_asked(request: web.BaseRequest) -> Request:
    return Request(request.method, request.rel_url, ",".join(request.headers.getall("Accept", ())))


async def _send(request: web.BaseRequest, reply: Reply, config: WebConfig) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers=_HEADERS | reply.headers)
    response.headers.update(config.headers)
    response.headers["Content-Type"] = reply.content_type
    if not isinstance(reply.body, Body):
        data = reply.body
    elif accepts_gzip(",".join(request.headers.getall("Accept-Encoding", ()))):
        data = reply.body.gzipped
        response.headers["Content-Encoding"] = "gzip"
    else:
        data = await asyncio.to_thread(getattr, reply.body, "plain")
    response.content_length = len(data)
    if reply.status in (400, 403):  # a new connection can use TLS, or another certificate
        response.force_close()
    with contextlib.suppress(ConnectionError):
        await response.prepare(request)
        if request.method != "HEAD":
            for start in range(0, len(data), _CHUNK_BYTES):
                await response.write(memoryview(data)[start : start + _CHUNK_BYTES])
    return response
