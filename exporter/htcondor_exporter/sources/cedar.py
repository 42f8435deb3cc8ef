"""Check whether an HTCondor daemon responds, with just enough of its CEDAR protocol to get a reply.

We start a security handshake for DC_NOP, the command that does nothing, and call that a knock. A daemon replies with
its security policy before it authenticates or authorizes anyone, so no credentials are needed. The reply comes from its
only event loop, so it shows that the daemon is not hung.
"""

import asyncio
import errno
import ipaddress
import re
import socket
import struct
import threading
from concurrent.futures import Future
from enum import IntEnum, auto

from htcondor_exporter.sources.sinful import Address

_SHARED_PORT_CONNECT, _DC_AUTHENTICATE, _DC_NOP = 75, 60010, 60011
_HEADER = struct.Struct(">BI")  # Whether the packet ends a message, and its length.
_LONGEST_PACKET = 1 << 20
_MOST_ENDPOINTS = 4
_HOST_NAME = re.compile(r"[\w.-]{1,253}", re.ASCII)
_resolver_threads = threading.BoundedSemaphore(1000)


class Knock(IntEnum):
    """The outcome of a knock. When a daemon is tried at several addresses, the one listed first here counts."""

    REPLIED = auto()
    SILENT = auto()  # Accepted the connection, and said nothing.
    HUNG_UP = auto()  # Accepted it and closed it, as the shared port daemon does for a socket name that is gone.
    REFUSED = auto()
    UNCLEAR = auto()  # Not HTCondor's reply, or the trouble is on our side.
    UNREACHABLE = auto()
    NO_SUCH_HOST = auto()
    UNUSABLE = auto()  # No address that this machine could even try.


async def knock(address: Address, timeout: float) -> Knock:
    """Try each of the daemon's endpoints at once, for `timeout` seconds in all."""
    request = _request(address.socket_name)
    tries = [_knock_at(host, port, request, timeout) for host, port in address.endpoints[:_MOST_ENDPOINTS]]
    return min(await asyncio.gather(*tries))


async def _knock_at(host: str, port: int, request: bytes, timeout: float) -> Knock:
    # Resolving may take a quarter of the time, and connecting must be done by half of it. That way a slow resolver is
    # not taken for a dead host, nor a slow link for a hung daemon.
    deadline = asyncio.get_running_loop().time() + timeout
    try:
        ips = await asyncio.wait_for(_resolve(host), timeout / 4)
    except socket.gaierror as error:
        return Knock.NO_SUCH_HOST if error.errno in (socket.EAI_NONAME, socket.EAI_NODATA) else Knock.UNCLEAR
    except (OSError, UnicodeError):
        return Knock.UNCLEAR
    tries = [_converse(ip, port, request, deadline - timeout / 2, deadline) for ip in ips if _names_one_machine(ip)]
    return min(await asyncio.gather(*tries), default=Knock.UNUSABLE)


async def _converse(ip: str, port: int, request: bytes, connect_by: float, reply_by: float) -> Knock:
    try:
        async with asyncio.timeout_at(connect_by):
            reader, writer = await asyncio.open_connection(ip, port)
    except ConnectionRefusedError:
        return Knock.REFUSED
    except ConnectionResetError:
        return Knock.HUNG_UP
    except OSError as error:
        if ":" in ip and error.errno in (errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            return Knock.UNUSABLE  # We have no IPv6.
        unreachable = isinstance(error, TimeoutError) or error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH)
        return Knock.UNREACHABLE if unreachable else Knock.UNCLEAR
    try:
        async with asyncio.timeout_at(reply_by):
            writer.write(request)
            reply = await reader.readexactly(_HEADER.size)
    except TimeoutError:
        return Knock.SILENT
    except asyncio.IncompleteReadError as error:
        return Knock.UNCLEAR if error.partial else Knock.HUNG_UP
    except OSError:
        return Knock.HUNG_UP
    finally:
        writer.close()
    ends_message, length = _HEADER.unpack(reply)
    return Knock.REPLIED if ends_message <= 1 and 0 < length <= _LONGEST_PACKET else Knock.UNCLEAR


def _request(socket_name: str | None) -> bytes:
    """The bytes to send. Behind shared port, they begin by asking for the daemon's socket."""
    policy = [f'{feature} = "OPTIONAL"' for feature in ("Authentication", "Encryption", "Integrity")]
    ad = [f"Command = {_DC_NOP}", 'Enact = "NO"', *policy]  # Enact = "NO" makes the daemon reply with its policy.
    handshake = _message(_DC_AUTHENTICATE, len(ad), *ad, "", "")  # An ad ends with its two type names.
    if socket_name is None:
        return handshake
    no_deadline, more_arguments = -1, 0
    return _message(_SHARED_PORT_CONNECT, socket_name, "htcondor-exporter", no_deadline, more_arguments) + handshake


def _message(*values: int | str) -> bytes:
    """One CEDAR packet: integers take eight bytes, and strings end with a zero byte."""
    body = b"".join(struct.pack(">q", value) if isinstance(value, int) else value.encode() + b"\0" for value in values)
    return _HEADER.pack(1, len(body)) + body


async def _resolve(host: str) -> list[str]:
    """The host's first address of each IP version."""
    try:
        return [str(ipaddress.ip_address(host))]
    except ValueError:
        if not _HOST_NAME.fullmatch(host):
            return []
    found: Future[list[str]] = Future()
    found.set_running_or_notify_cancel()

    def look_up() -> None:
        try:
            entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            found.set_result(list({family: str(where[0]) for family, *_, where in reversed(entries)}.values()))
        except (OSError, UnicodeError) as error:
            found.set_exception(error)
        finally:
            _resolver_threads.release()

    # A look-up cannot be interrupted, and asyncio waits for its own threads when it ends. So use a daemon thread.
    if not _resolver_threads.acquire(blocking=False):
        raise OSError("too many look-ups hang")
    try:
        threading.Thread(target=look_up, daemon=True).start()
    except RuntimeError as error:
        _resolver_threads.release()
        raise OSError("cannot start a thread") from error
    return await asyncio.wrap_future(found)


def _names_one_machine(text: str) -> bool:
    ip = ipaddress.ip_address(text)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return not (ip.is_unspecified or ip.is_multicast or ip.is_link_local)
