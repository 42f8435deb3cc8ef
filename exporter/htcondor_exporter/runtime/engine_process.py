"""The server's handle on the engine."""

import asyncio
import contextlib
import os
import pickle
import socket
import sys
from dataclasses import dataclass

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.errors import InputError
from htcondor_exporter.runtime.messages import FromEngine, Polled, Start, Started, StartFailed, ToEngine
from htcondor_exporter.runtime.process import LENGTH, release_memory
from htcondor_exporter.web.snapshot import Snapshot

_STOP_SECONDS = 2
_PEEK = os.WEXITED | os.WNOHANG | os.WNOWAIT


@dataclass
class EngineProcess:
    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def spawn(cls) -> "EngineProcess":
        ours, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", "htcondor_exporter.runtime.engine"]
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *command,
                str(os.getpid()),
                str(theirs.fileno()),
                stdin=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | clock.CHILD_ENVIRONMENT,
            )
        return cls(process, *await asyncio.open_connection(sock=ours))

    async def start(self, start: Start) -> Started:
        self.send(start)
        reply = await self._receive()
        if isinstance(reply, Started):
            return reply
        raise InputError(reply.error if isinstance(reply, StartFailed) else "the polling process ended as it started")

    async def next_snapshot(self) -> Snapshot | None:
        """None once the engine has ended."""
        reply = await self._receive()
        self._reap_orphans()
        release_memory()
        return reply.snapshot if isinstance(reply, Polled) else None

    def send(self, message: ToEngine) -> None:
        data = pickle.dumps(message)
        if not self.writer.is_closing():
            self.writer.write(LENGTH.pack(len(data)) + data)

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.terminate()
            try:
                async with asyncio.timeout(_STOP_SECONDS):
                    await self.process.wait()
            except TimeoutError:
                self.process.kill()
                await asyncio.wait([asyncio.create_task(self.process.wait())], timeout=1)
        self.writer.close()

    def _reap_orphans(self) -> None:
        """In a container we are process 1, and so must reap the workers that a killed engine leaves behind."""
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitid(os.P_ALL, 0, _PEEK)) and ended.si_pid != self.process.pid:
                os.waitpid(ended.si_pid, 0)

    async def _receive(self) -> FromEngine | None:
        try:
            (length,) = LENGTH.unpack(await self.reader.readexactly(LENGTH.size))
            reply: FromEngine = msgspec.msgpack.decode(await self.reader.readexactly(length), type=FromEngine)
        except (EOFError, ConnectionError):
            return None
        return reply
