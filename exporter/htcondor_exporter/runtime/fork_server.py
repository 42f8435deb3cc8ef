"""Forks workers from a process that stays small, so that they start at once and hold no old state of the pool."""

import contextlib
import errno
import gc
import logging
import os
import select
import signal
import socket
from collections.abc import Callable
from typing import NoReturn

from htcondor_exporter.runtime.process import become_child

log = logging.getLogger(__name__)

_REPLY_SECONDS = 10
_REAP_SECONDS = 0.1


class ForkServer:
    """The handle on the process that forks workers.

    That process reaps a worker only after `end`. Until then the worker's id cannot be reused, so it is safe to signal.
    """

    def __init__(self, work: Callable[[socket.socket], None]) -> None:
        self._work = work
        self._start()

    def spawn(self) -> tuple[int, socket.socket]:
        """A new worker's process id, and the channel to it. Raises OSError when the system has none to give."""
        ours, theirs = socket.socketpair()
        with theirs, contextlib.ExitStack() as on_failure:
            on_failure.enter_context(ours)
            try:
                reply = self._request(theirs)
            except OSError:
                self._replace()
                reply = self._request(theirs)
            if reply < 0:
                raise OSError(-reply, os.strerror(-reply))
            on_failure.pop_all()
        return reply, ours

    def end(self, pid: int) -> None:
        with contextlib.suppress(OSError):  # if the fork server is gone, its workers have died with it
            self._channel.send(str(pid).encode())

    def close(self) -> None:
        self._channel.close()
        os.waitpid(self._pid, 0)

    def _request(self, channel: socket.socket) -> int:
        """The new worker's process id, or the errno with a minus sign."""
        socket.send_fds(self._channel, [b"new"], [channel.fileno()])
        if not (reply := self._channel.recv(32)):
            raise ConnectionResetError("the process that starts workers has ended")
        return int(reply)

    def _replace(self) -> None:
        failed, channel = self._pid, self._channel
        os.kill(failed, signal.SIGKILL)
        self._start()
        channel.close()
        os.waitpid(failed, 0)
        log.warning("the process that starts workers had failed, and is replaced")

    def _start(self) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        ours.settimeout(_REPLY_SECONDS)
        gc.freeze()  # so that collections do not copy the pages that all these processes share
        with theirs:
            self._pid, self._channel = _fork("forkserver", theirs, self._serve), ours

    def _serve(self, channel: socket.socket) -> None:
        """The fork server's loop. A message with a descriptor asks for a new worker; any other names one to kill."""
        living: set[int] = set()
        dying: set[int] = set()
        with contextlib.suppress(ConnectionError):
            while True:
                dying = {pid for pid in dying if os.waitpid(pid, os.WNOHANG)[0] == 0}
                if not select.select([channel], [], [], _REAP_SECONDS if dying else None)[0]:
                    continue
                message, descriptors, _, _ = socket.recv_fds(channel, 32, 1)
                if not message:
                    break
                if descriptors:
                    with socket.socket(fileno=descriptors[0]) as theirs:
                        try:
                            reply = _fork("worker", theirs, self._work)
                            living.add(reply)
                        except OSError as error:
                            reply = -(error.errno or errno.EAGAIN)
                    channel.send(str(reply).encode())
                elif (pid := int(message)) in living:
                    os.kill(pid, signal.SIGKILL)
                    living.remove(pid)
                    dying.add(pid)
        for pid in living:
            os.kill(pid, signal.SIGKILL)
        for pid in living | dying:
            os.waitpid(pid, 0)


def _fork(name: str, channel: socket.socket, run: Callable[[socket.socket], None]) -> int:
    parent = os.getpid()
    pid = os.fork()
    if pid == 0:
        _run_child(parent, name, channel, run)
    return pid


def _run_child(parent: int, name: str, channel: socket.socket, run: Callable[[socket.socket], None]) -> NoReturn:
    try:
        become_child(parent, f"htcx-{name}")
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor > 2 and descriptor != channel.fileno():
                with contextlib.suppress(OSError):
                    os.close(descriptor)
        run(channel)
    except Exception:
        log.exception("a %s process failed", name)
    finally:
        os._exit(0)
