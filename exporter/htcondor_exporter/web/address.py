"""The listen address, and the sockets bound to it."""

import errno
import os
import re
import socket
from typing import NamedTuple

from htcondor_exporter.errors import InputError

_FLAG = "--web.listen-address"
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f.]*:[\w:.%-]+)\]|(?P<host>[\w.-]*)):(?P<port>[0-9]{1,5})", re.ASCII)
_BACKLOG = 1024
_NOT_ON_THIS_HOST = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


class ListenAddress(NamedTuple):
    host: str  # empty for every interface
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_listen_address(text: str) -> ListenAddress:
    match = _ADDRESS.fullmatch(text.strip())
    if not match or int(match["port"]) > 65535:
        raise InputError(f"{text!r} is not an address; write it like :19618, 127.0.0.1:19618 or [::1]:19618", _FLAG)
    return ListenAddress(match["ipv6"] or match["host"], int(match["port"]))


def bind(address: ListenAddress) -> list[socket.socket]:
    """Listen on every IP address that the host name resolves to and this machine has, all on one port."""
    sockets: list[socket.socket] = []
    try:
        for family, (host, port, *scope) in _resolve(address):
            # If port 0 was asked for, the later sockets take the port that the first one got.
            port = sockets[0].getsockname()[1] if sockets else port
            dual_stack = host == "::" and socket.has_dualstack_ipv6()
            try:
                sockets.append(
                    socket.create_server(
                        (host, port, *scope), family=family, backlog=_BACKLOG, dualstack_ipv6=dual_stack
                    )
                )
            except OSError as error:
                if error.errno not in _NOT_ON_THIS_HOST:  # `localhost` names ::1 even where IPv6 is off
                    raise
    except (OSError, UnicodeError) as error:
        for opened in sockets:
            opened.close()
        raise InputError(f"cannot listen on {address}: {_reason(error)}", _FLAG) from None
    if not sockets:
        raise InputError(f"cannot listen on {address}: this host has no such address", _FLAG)
    return sockets


def _resolve(address: ListenAddress) -> list[tuple[socket.AddressFamily, tuple[object, ...]]]:
    host = address.host or ("::" if socket.has_dualstack_ipv6() else "0.0.0.0")
    found = socket.getaddrinfo(host, address.port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys((family, address) for family, _, _, _, address in found))


def _reason(error: OSError | UnicodeError) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "the host name is not known"
    return os.strerror(error.errno or 0).lower()
