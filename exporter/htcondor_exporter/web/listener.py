"""Accepts connections, and sees to it that no client can keep another out.

asyncio's own server has no limit on connections, no deadline for a request, and no way to replace its TLS context.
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
NEXT_REQUEST_SECONDS = 120.0  # to read an answer and ask again; longer than the usual scrape intervals

_OUT_OF_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)
_ACCEPT_RETRY_SECONDS = 0.1
_DISCARD_UNSENT = struct.pack("ii", 1, 0)  # SO_LINGER on, for 0 seconds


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
        self._connections: dict[asyncio.Protocol, _Connection] = {}  # in order: the one idle for longest is first
        # Most descriptors are left to the rest of the exporter.
        self._limit = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4)
        self._loop = asyncio.get_running_loop()
        self._acceptors = [asyncio.create_task(self._accept_forever(listening)) for listening in sockets]

    def note_request(self, protocol: asyncio.Protocol) -> None:
        """Give the connection a new deadline, and move it to the end of the order."""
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
            # Accept one connection for each turn of the loop, so that a burst cannot starve the open ones.
            await self._readable(listening)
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
            # The traceback forms a reference cycle, which would hold a 256 kB TLS buffer until garbage is collected.
            error.__traceback__ = None
            log.debug("A connection failed: %s", error)

    def _make_room(self, limit: int) -> None:
        """Forget closed connections. If `limit` is still reached, drop one more.

        Connections are grouped by client address, and by whether they have sent a request. The largest group loses
        the one that has been idle for longest. A scraper is in a small group or has just connected, so it stays.
        """
        for protocol, connection in list(self._connections.items()):
            if connection.socket.fileno() < 0:
                self._drop(protocol)
        if len(self._connections) >= limit:
            group_of = {
                protocol: (connection.client, connection.has_asked)
                for protocol, connection in self._connections.items()
            }
            sizes = Counter(group_of.values())
            self._drop(max(group_of, key=lambda protocol: sizes[group_of[protocol]]))

    def _drop(self, protocol: asyncio.Protocol) -> None:
        connection = self._connections.pop(protocol)
        connection.deadline.cancel()
        # Its transport sees the shutdown and closes the socket, both during the TLS handshake and after it.
        with contextlib.suppress(OSError):
            connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _DISCARD_UNSENT)
            connection.socket.shutdown(socket.SHUT_RDWR)
