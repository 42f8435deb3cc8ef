"""The server's handle on a process that it has started."""

import asyncio
import os
import pickle
import socket
import sys
from dataclasses import dataclass
from typing import Self

from htcondor_exporter import clock
from htcondor_exporter.runtime.process import LENGTH


@dataclass
class Child:
    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def running(cls, module: str) -> Self:
        """The module's arguments are our process id, and the descriptor of its end of the channel."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", module),
                str(os.getpid()),
                str(theirs.fileno()),
                stdin=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | clock.CHILD_ENVIRONMENT,
            )
        return cls(process, *await asyncio.open_connection(sock=ours))

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        if not self.writer.is_closing():
            self.writer.write(LENGTH.pack(len(data)) + data)

    async def receive(self) -> bytes:
        """Raises EOFError or ConnectionError when the child has gone."""
        (length,) = LENGTH.unpack(await self.reader.readexactly(LENGTH.size))
        return await self.reader.readexactly(length)
