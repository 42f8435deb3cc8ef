"""The server's handle on the engine."""

import asyncio
import contextlib
import os

import msgspec

from htcondor_exporter.errors import InputError
from htcondor_exporter.heap import release_memory
from htcondor_exporter.runtime.child import Child
from htcondor_exporter.runtime.messages import FromEngine, Polled, Start, Started, StartFailed
from htcondor_exporter.web.snapshot import Snapshot

_STOP_SECONDS = 2
_PEEK = os.WEXITED | os.WNOHANG | os.WNOWAIT


class EngineProcess(Child):
    @classmethod
    async def spawn(cls) -> "EngineProcess":
        return await cls.running("htcondor_exporter.runtime.engine")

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
            reply: FromEngine = msgspec.msgpack.decode(await self.receive(), type=FromEngine)
        except (EOFError, ConnectionError):
            return None
        return reply
