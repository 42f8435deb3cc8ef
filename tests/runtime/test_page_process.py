"""The real process that draws pages, with small functions in place of the pages."""

import asyncio
import os
import signal
from pathlib import Path

import psutil
import pytest
from yarl import URL

from htcondor_exporter.errors import InputError
from htcondor_exporter.runtime import page_process
from htcondor_exporter.runtime.page_process import PageProcess
from htcondor_exporter.web.replies import Reply
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.snapshot import Body, Snapshot


def snapshot(history=""):
    empty = Body.of(b"")
    return Snapshot(text=empty, openmetrics=empty, report=b"", page=empty, history=history, ready=True)


def echo(request, snapshot):
    return Reply(f"{request.url.name} {snapshot.history}".encode(), "text/plain", headers={"pid": os.getpid()})


def buggy(request, snapshot):
    return 1 / 0


def refusing(request, snapshot):
    raise InputError("no such range")


def dying(request, snapshot):
    os._exit(1)


def stuck(request, snapshot):
    signal.pause()


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    pages, usual = PageProcess(), snapshot()

    def draw(page=echo, path="/", shown=usual):
        return pages.draw(page, Request("GET", URL(path)), shown)

    async def closing(test):
        try:
            await test(draw)
        finally:
            await pages.close()

    return lambda test: asyncio.run(closing(test))


def test_one_other_process_draws_each_page_from_its_own_snapshot_and_outlives_a_bug(run):
    async def test(draw):
        old, new = snapshot("old"), snapshot("new")
        replies = await asyncio.gather(*(draw(echo, f"/{n}", shown) for n, shown in enumerate((old, old, new, old))))
        assert [reply.body for reply in replies] == [b"0 old", b"1 old", b"2 new", b"3 old"]
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await draw(buggy)
        with pytest.raises(InputError, match="no such range"):
            await draw(refusing)
        [pid] = {reply.headers["pid"] for reply in (*replies, await draw())}
        assert pid != os.getpid()

    run(test)


def test_the_answer_for_a_client_that_hung_up_goes_to_no_other_and_the_queue_is_bounded(run, monkeypatch):
    monkeypatch.setattr(page_process, "MOST_WAITING", 2)

    async def test(draw):
        first, *others = (asyncio.create_task(draw(echo, f"/{number}")) for number in range(4))
        await asyncio.sleep(0)
        first.cancel()
        second, third, refused = await asyncio.gather(*others)
        assert (second.body, third.body, refused.status) == (b"1 ", b"2 ", 503)

    run(test)


def test_it_is_replaced_when_it_dies_or_is_stuck_and_ends_when_idle(run, monkeypatch):
    async def test(draw):
        assert b"has ended" in (await draw(dying)).body
        first = (await draw()).headers["pid"]
        with monkeypatch.context() as patch:
            patch.setattr(page_process, "DEADLINE_SECONDS", 0.05)
            assert b"took too long" in (await draw(stuck)).body
        monkeypatch.setattr(page_process, "IDLE_SECONDS", 0)
        second = (await draw()).headers["pid"]
        assert second != first
        async with asyncio.timeout(60):
            while psutil.pid_exists(first) or psutil.pid_exists(second):
                await asyncio.sleep(0.01)

    run(test)
