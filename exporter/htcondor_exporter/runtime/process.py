"""What every child process needs: to end with its parent, and to exchange messages."""

import ctypes
import gc
import os
import signal
import socket
import struct

LENGTH = struct.Struct("!Q")  # comes before each message

_PR_SET_PDEATHSIG, _PR_SET_NAME = 1, 15
_M_MXFAST = 1
_libc = ctypes.CDLL(None)


def become_child(parent: int, name: str) -> None:
    """Be killed with the parent, even while blocked in the bindings, and leave a terminal's signals to it."""
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)
    _libc.prctl(_PR_SET_NAME, name.encode(), 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def prepare_for_large_answers() -> None:
    """Each is millions of small objects with no cycles, which garbage collection and glibc's fast bins slow down."""
    gc.disable()
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_MXFAST, 0)


def release_memory() -> None:
    """glibc keeps what has been freed, unless asked."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def send(channel: socket.socket, message: bytes) -> None:
    channel.sendall(LENGTH.pack(len(message)))
    channel.sendall(message)


def receive(channel: socket.socket) -> bytearray:
    """Raises EOFError when the other end has gone."""
    (length,) = LENGTH.unpack(_exactly(channel, LENGTH.size))
    return _exactly(channel, length)


def _exactly(channel: socket.socket, length: int) -> bytearray:
    data = bytearray(length)
    rest = memoryview(data)
    while rest:
        if not (count := channel.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
