"""The main process: serves the engine's snapshots, withdraws them when they stop coming, and restarts the engine."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec.structs import replace

from htcondor_exporter import __version__, clock
from htcondor_exporter.bugs import Bug, Part
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import ANSWER_LIFETIME_POLLS
from htcondor_exporter.errors import InputError
from htcondor_exporter.runtime.engine_process import EngineProcess
from htcondor_exporter.runtime.logs import set_up_logging
from htcondor_exporter.runtime.messages import PageFailed, Reload, Start
from htcondor_exporter.runtime.page_process import PageProcess
from htcondor_exporter.web.server import WebServer
from htcondor_exporter.web.snapshot import Snapshot

log = logging.getLogger(__name__)

Reply = TypeVar("Reply")

_LEAST_PATIENCE_SECONDS = 15  # so that with a very short poll interval, a busy host does not count as stuck
_RESTART_PAUSE_SECONDS = 2


class Supervisor:
    def __init__(self, config: Config, load_config: Callable[[], Config]) -> None:
        self._load_config = load_config
        self._config = config
        self._hangups = asyncio.Event()
        self._spawned = clock.now()
        self._reload_failed = self._web_config_rejected = False
        self._failed_pages: set[Part] = set()  # since the last snapshot
        self._withdrawal: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Until SIGTERM or SIGINT."""
        set_up_logging(self._config.log)
        loop, serving = asyncio.get_running_loop(), asyncio.create_task(self._serve())
        loop.add_signal_handler(signal.SIGHUP, self._hangups.set)
        ending = asyncio.Event()
        serving.add_done_callback(lambda _: ending.set())
        for stop in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(stop, ending.set)
        await ending.wait()
        serving.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await serving
        log.info("stopped")

    async def _serve(self) -> None:
        async with contextlib.AsyncExitStack() as cleanup:
            self._engine = await EngineProcess.spawn()
            cleanup.push_async_callback(lambda: self._engine.stop())
            started = await self._engine.start(Start(self._config, first=True))
            web, pages = self._config.web, PageProcess()
            cleanup.push_async_callback(pages.close)
            self._server = WebServer(
                started.before_first_poll,
                listen_address=web.listen_address,
                web_config_file=web.config_file,
                draw=pages.draw,
                reload=self._reload,
                reload_enabled=web.enable_lifecycle,
                on_web_config=self._note_web_config,
                on_bug=self._note_failed_page,
            )
            await self._server.start()
            cleanup.push_async_callback(self._server.stop)
            cleanup.callback(asyncio.create_task(self._reload_on_hangups()).cancel)
            log.info("htcondor-exporter %s has started", __version__)
            self._stale = started.when_stale
            self._show(started.before_first_poll)
            while True:
                await self._follow_engine()
                await self._restart_engine()

    async def _follow_engine(self) -> None:
        self._engine.send(Reload(self._config))
        self._report_rejection()
        try:
            while snapshot := await self._in_time(self._engine.next_snapshot()):
                self._show(snapshot)
            log.error("the polling process has ended; starting a new one")
        except TimeoutError:
            log.error("the polling process is stuck; starting a new one")

    async def _restart_engine(self) -> None:
        """At most once an interval, so that a crash at every poll puts no more load on the pool."""
        while True:
            await self._engine.stop()
            await asyncio.sleep(max(_RESTART_PAUSE_SECONDS, self._spawned + self._config.poll.interval - clock.now()))
            self._spawned = clock.now()
            try:
                self._engine = await EngineProcess.spawn()
                await self._in_time(self._engine.start(Start(self._config, first=False)))
                return
            except (InputError, OSError) as error:
                log.error("polling cannot be restarted: %s", str(error) or "timed out")

    async def _in_time(self, reply: Awaitable[Reply]) -> Reply:
        """Not `asyncio.wait_for`: it loses a cancellation that comes together with the reply."""
        async with asyncio.timeout(2 * self._patience):
            return await reply

    @property
    def _patience(self) -> float:
        return max(_LEAST_PATIENCE_SECONDS, ANSWER_LIFETIME_POLLS * self._config.poll.interval)

    def _show(self, snapshot: Snapshot) -> None:
        self._serve_snapshot(snapshot)
        self._failed_pages.clear()
        if self._withdrawal:
            self._withdrawal.cancel()
        self._withdrawal = asyncio.get_running_loop().call_later(self._patience, self._withdraw)

    def _withdraw(self) -> None:
        log.error("no poll has ended for too long, so the pool's figures are withdrawn")
        self._serve_snapshot(self._stale)

    def _serve_snapshot(self, snapshot: Snapshot) -> None:
        """Once ready, it stays ready. Otherwise Kubernetes would take it out of service, and hide its trouble."""
        self._server.snapshot = replace(snapshot, ready=snapshot.ready or self._server.snapshot.ready)

    async def _reload_on_hangups(self) -> None:
        while await self._hangups.wait():
            self._hangups.clear()
            with contextlib.suppress(InputError):
                await self._reload()

    def _note_web_config(self, rejected: bool) -> None:
        self._web_config_rejected = rejected
        self._engine.send(Reload(None if rejected or self._reload_failed else self._config))

    def _note_failed_page(self, bug: Bug) -> None:
        """Once a poll for each page, however often it is asked for."""
        if bug.part not in self._failed_pages:
            self._failed_pages.add(bug.part)
            self._engine.send(PageFailed(bug))

    def _report_rejection(self) -> None:
        if self._reload_failed or self._web_config_rejected:
            self._engine.send(Reload(None))

    async def _reload(self) -> None:
        try:
            self._config = await asyncio.to_thread(self._new_config)
        except InputError as error:
            log.error("the config was not reloaded, and the old one stays: %s", error)
            self._reload_failed = True
            self._engine.send(Reload(None))
            raise
        self._reload_failed = False
        set_up_logging(self._config.log)
        self._server.reload_enabled = self._config.web.enable_lifecycle
        self._engine.send(Reload(self._config))
        self._report_rejection()
        log.info("the config was reloaded")
        self._server.check_web_config()

    def _new_config(self) -> Config:
        config = self._load_config()
        old, new = _fixed_at_start(self._config), _fixed_at_start(config)
        if changed := [key for key in old if old[key] != new[key]]:
            raise InputError(f"a change of `{changed[0]}` needs a restart")
        # Imported late, so that a server that is never reloaded stays small.
        from htcondor_exporter.sources.preflight import check_files

        check_files(config, in_use=self._config.inventory_settings)  # a mistyped name would retire all its machines
        return config


def _fixed_at_start(config: Config) -> dict[str, object]:
    return {
        "pool": config.collectors,
        "demo": config.demo,
        "state_dir": config.state_dir,
        "web.listen_address": config.web.listen_address,
        "web.config_file": config.web.config_file,
    }
