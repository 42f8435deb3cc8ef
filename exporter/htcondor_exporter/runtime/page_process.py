"""The process that draws pages when they are asked for, so that no scrape waits for its GIL.

The first request starts it, and it ends when nobody has asked for a while. So it costs no memory at rest.
"""

import asyncio
import contextlib
import gc
import os
import pickle
import socket
import sys
import traceback

from msgspec.structs import replace

from htcondor_exporter.errors import InputError
from htcondor_exporter.heap import prepare_for_large_answers, release_memory
from htcondor_exporter.runtime.child import Child
from htcondor_exporter.runtime.process import become_child, receive, send
from htcondor_exporter.web.replies import Reply, message
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.routes import Page
from htcondor_exporter.web.snapshot import Body, Snapshot

MOST_WAITING = 32
DEADLINE_SECONDS = 60
IDLE_SECONDS = 60
_NICENESS = 5
_NOTHING = Body(b"")


class PageProcess:
    """It draws one page at a time."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._has: Snapshot | None = None  # the snapshot that the child was last sent
        self._turn = asyncio.Lock()
        self._waiting = 0
        self._idle: asyncio.TimerHandle | None = None

    async def draw(self, page: Page, request: Request, snapshot: Snapshot) -> Reply:
        if self._waiting >= MOST_WAITING:
            return _not_now("Too many pages are being asked for.")
        self._waiting += 1
        try:
            await self._turn.acquire()
        finally:
            self._waiting -= 1
        # If the client hangs up, the answer must still be read, or the next client would get it.
        outcome = await asyncio.shield(self._take_turn(page, request, snapshot))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def stop(self) -> None:
        if self._child:
            with contextlib.suppress(ProcessLookupError):
                self._child.process.kill()
            self._child.writer.close()
        self._child = self._has = None

    async def close(self) -> None:
        child = self._child
        self.stop()
        if child:
            await child.process.wait()

    async def _take_turn(self, page: Page, request: Request, snapshot: Snapshot) -> Reply | Exception:
        if self._idle:
            self._idle.cancel()
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                return await self._ask(page, request, snapshot)
        except (EOFError, OSError) as error:
            self.stop()
            what = "took too long" if isinstance(error, TimeoutError) else "has ended, or cannot start"
            return _not_now(f"The process that draws the pages {what}.")
        finally:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.stop)
            self._turn.release()

    async def _ask(self, page: Page, request: Request, snapshot: Snapshot) -> Reply | Exception:
        if not self._child or self._child.reader.at_eof():
            self.stop()
            self._child = await Child.running(__name__)
        child = self._child
        news = None if snapshot is self._has else replace(snapshot, text=_NOTHING, openmetrics=_NOTHING)
        self._has = snapshot
        child.send((page, request, news))
        outcome: Reply | Exception = pickle.loads(await child.receive())
        return outcome


def _not_now(why: str) -> Reply:
    return message(503, f"{why} Try again; /metrics still works.", {"Retry-After": "5"})


def _outcome(page: Page, request: Request, snapshot: Snapshot) -> Reply | Exception:
    try:
        return page(request, snapshot)
    except InputError as error:
        return InputError(str(error))
    except Exception:
        return RuntimeError(f"in the process that draws the pages: {traceback.format_exc()}")


def main(parent: int, descriptor: int) -> None:
    become_child(parent, "htcx-pages")
    os.nice(_NICENESS)
    prepare_for_large_answers()
    with socket.socket(fileno=descriptor) as channel, contextlib.suppress(EOFError, ConnectionError):
        while True:
            page, request, news = pickle.loads(receive(channel))
            if news:
                snapshot = news
            send(channel, pickle.dumps(_outcome(page, request, snapshot)))
            gc.collect()
            release_memory()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
