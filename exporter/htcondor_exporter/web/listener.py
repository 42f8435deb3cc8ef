"""Accepts connections, and sees to it that no client can keep another out.

asyncio's own server has no limit on connections, no deadline for a request, and one TLS context for good.
"""

import asyncio
import contextlib
import errno
import logging
import resource
import socket
import ssl
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 128
FIRST_REQUEST_SECONDS = 10.0  # for the TLS handshake and the first request's headers
NEXT_REQUEST_SECONDS = 120.0  # to read an answer and ask again; outlasts the usual scrape intervals

_OUT_OF_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)
_ACCEPT_RETRY_SECONDS = 0.1
_DISCARD_UNSENT = struct.pack("ii", 1, 0)


@dataclass
class _Connection:
    socket: socket.socket
    client: str
    opening: asyncio.Task[None]
    deadline: asyncio.TimerHandle
    has_asked: bool = False


class Listener:
    def __init__(
        self,
        sockets: list[socket.socket],
        new_protocol: Callable[[], asyncio.Protocol],
        ssl_context: Callable[[], ssl.SSLContext | None],
    ) -> None:
        self._sockets = sockets
        self._new_protocol = new_protocol
        self._ssl_context = ssl_context
        self._connections: dict[asyncio.Protocol, _Connection] = {}  # the longest idle first
        # Most descriptors are left to the rest of the exporter.
        self._limit = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4)
        self._loop = asyncio.get_running_loop()
        self._acceptors = [asyncio.create_task(self._accept_forever(listening)) for listening in sockets]

    def note_request(self, protocol: asyncio.Protocol) -> None:
        if connection := self._connections.pop(protocol, None):
            connection.deadline.cancel()
            connection.deadline = self._loop.call_later(NEXT_REQUEST_SECONDS, self._drop, protocol)
            connection.has_asked = True
            self._connections[protocol] = connection

    async def close(self, timeout: float) -> None:
        tasks = self._acceptors + [connection.opening for connection in self._connections.values()]
        for acceptor in self._acceptors:
            acceptor.cancel()
        for protocol in list(self._connections):
            self._drop(protocol)
        await asyncio.wait(tasks, timeout=timeout)
        for listening in self._sockets:
            listening.close()

    async def _accept_forever(self, listening: socket.socket) -> None:
        listening.setblocking(False)
        while True:
            await self._readable(listening)  # one at a time, so that a burst cannot starve those already in
            try:
                accepted, (client, *_) = listening.accept()
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:
                log.debug("Cannot accept a connection: %s", error)
                if error.errno in _OUT_OF_DESCRIPTORS and self._connections:
                    self._make_room(limit=1)
                else:
                    await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            self._make_room(self._limit)
            protocol = self._new_protocol()
            opening = asyncio.create_task(self._open(protocol, accepted))
            deadline = self._loop.call_later(FIRST_REQUEST_SECONDS, self._drop, protocol)
            self._connections[protocol] = _Connection(accepted, client, opening, deadline)

    async def _readable(self, listening: socket.socket) -> None:
        readable = asyncio.Event()
        self._loop.add_reader(listening, readable.set)
        try:
            await readable.wait()
        finally:
            self._loop.remove_reader(listening)

    async def _open(self, protocol: asyncio.Protocol, accepted: socket.socket) -> None:
        try:
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            await self._loop.connect_accepted_socket(lambda: protocol, accepted, ssl=self._ssl_context())
        except OSError as error:
            error.__traceback__ = None  # its cycle would hold a 256 kB TLS buffer until the next full collection
            log.debug("A connection failed: %s", error)

    def _make_room(self, limit: int) -> None:
        """Drop the longest idle of the biggest crowd, which a scraper is no part of, or only just joined."""
        for protocol in [protocol for protocol, each in self._connections.items() if each.socket.fileno() < 0]:
            self._drop(protocol)
        if len(self._connections) >= limit:
            crowd_of = {protocol: (each.client, each.has_asked) for protocol, each in self._connections.items()}
            sizes = Counter(crowd_of.values())
            self._drop(max(crowd_of, key=lambda protocol: sizes[crowd_of[protocol]]))

    def _drop(self, protocol: asyncio.Protocol) -> None:
        connection = self._connections.pop(protocol)
        connection.deadline.cancel()
        # Whatever stage it is in, TLS or HTTP, its transport sees the end and closes the socket.
        with contextlib.suppress(OSError):
            connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _DISCARD_UNSENT)
            connection.socket.shutdown(socket.SHUT_RDWR)
