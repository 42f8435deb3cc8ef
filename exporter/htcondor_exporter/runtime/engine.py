"""The process that polls, remembers and renders. It is apart from the server so that no scrape waits for its GIL."""

import contextlib
import gc
import logging
import pickle
import select
import signal
import socket
import sys

import msgspec
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.bugs import Bug, Part, contained
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.heap import prepare_for_large_answers, release_memory
from htcondor_exporter.render.own_metrics import HISTORY_PART, ROSTER_PART, OwnHealth
from htcondor_exporter.runtime.changes import log_changes
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.runtime.live_watcher import LiveWatcher
from htcondor_exporter.runtime.logs import set_up_logging
from htcondor_exporter.runtime.messages import FromEngine, PageFailed, Polled, Reload, Start, Started, StartFailed
from htcondor_exporter.runtime.poller import Batch
from htcondor_exporter.runtime.process import become_child, receive, send
from htcondor_exporter.runtime.roster_log import log_roster_changes
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.runtime.watcher import Watcher
from htcondor_exporter.sources.kinds import PROBES
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.text import printable

log = logging.getLogger("htcondor_exporter.engine")

_LOG = Part("log", "cannot log what has changed")
_FAILED_PAGE_SECONDS = 3600  # nobody may ask for that page again, so it counts as failing for this long


class Engine:
    def __init__(self, channel: socket.socket, watcher: Watcher, start: Start) -> None:
        self._channel, self._watcher = channel, watcher
        self._health = OwnHealth(reloaded_at=clock.now())
        self._verdict = ""
        self._failed_pages: dict[Part, tuple[Bug, float]] = {}  # with the moment of its last failure
        self._logged_bugs: set[tuple[Part, str]] = set()
        bugs: list[Bug] = []
        self._config, self._memory = watcher.begin(start.config, start.first, bugs)
        self._log_once(bugs)

    def run(self) -> None:
        bugs: list[Bug] = []
        before_first_poll = render(Memory(), self._config, OwnHealth(), bugs=bugs)
        when_stale = render(Memory(), self._config, OwnHealth(stale=True), bugs=bugs)
        self._log_once(bugs)
        self._send(Started(before_first_poll, when_stale))
        receive(self._channel)  # the server's first Reload, which says that it is listening
        self._watcher.announce()
        gc.collect()
        gc.freeze()  # so that no later collection goes through the modules again
        while True:
            started = clock.now()
            for batch, ended in self._watcher.poll(self._memory, self._config):
                self._publish(batch, started if ended else None)
            self._watcher.probe(self._memory.pool.to_probe, self._config, self._config.poll.deadline)
            self._watcher.analyse(self._memory, self._config)
            self._rest(started + self._config.poll.interval)

    def _rest(self, until: float) -> None:
        """Wait for the next poll. A new config brings it forward."""
        while True:
            if batch := self._watcher.rest(until, self._channel):
                self._publish(batch, None)
            match self._message():
                case PageFailed(bug):
                    self._failed_pages[bug.part] = bug, clock.now()
                    self._log_once([bug])
                case Reload(None):
                    self._health.reloaded = False
                    self._publish([], None)
                case Reload(Config() as config):
                    self._config = self._watcher.adopt(config)
                    self._health.reloaded, self._health.reloaded_at = True, clock.now()
                    set_up_logging(config.log)
                    return
            if clock.now() >= until:
                return

    def _message(self) -> object:
        """The server's next message, or None."""
        return pickle.loads(receive(self._channel)) if select.select([self._channel], [], [], 0)[0] else None

    def _publish(self, batch: Batch, poll_started: float | None) -> None:
        """`poll_started` is given when this batch ends a poll."""
        bugs = [bug for bug, failed in self._failed_pages.values() if clock.now() - failed < _FAILED_PAGE_SECONDS]
        health = self._health
        self._take_in(batch, bugs)
        if poll_started is not None:
            health.polls += 1
        health.probes += sum(len(answer.body or ()) for answer in batch if answer.source.kind == PROBES)
        health.probes_waiting = len(self._memory.pool.to_probe)
        health.clock_step = self._memory.pool.clock_step
        snapshot = render(self._memory, self._config, health, poll_started, self._watcher.history, bugs)
        self._log_once(bugs)
        self._send(Polled(snapshot))
        if snapshot.ready and snapshot.verdict[0] != self._verdict:
            self._verdict = snapshot.verdict[0]
            log.info("the verdict is %s: %s", *snapshot.verdict)
        # Each step works them out anew. A sick pool has one for each slot, too many to hold beside the next ones.
        self._memory = replace(self._memory, pool=replace(self._memory.pool, dwells=()))
        gc.collect()
        release_memory()

    def _take_in(self, batch: Batch, bugs: list[Bug]) -> None:
        """Judge the answers, and log and store what has changed."""
        before, health = self._memory, self._health
        memory = self._memory = self._watcher.judge(before, batch, self._config, bugs)
        with contained(_LOG, bugs):
            log_changes(before.pool, memory.pool)
            log_roster_changes(before, memory)
        health.roster_up = health.history_saved = False  # they stay False if saving raises
        with contained(ROSTER_PART, bugs):
            health.roster_up = self._watcher.save_roster(memory)
        with contained(HISTORY_PART, bugs):
            health.history_saved = self._watcher.save_history(before.pool, memory, self._config)

    def _log_once(self, bugs: list[Bug]) -> None:
        for bug in bugs:
            if (bug.part, bug.error) not in self._logged_bugs:
                self._logged_bugs.add((bug.part, bug.error))
                log.error("%s", bug.for_the_log)

    def _send(self, message: FromEngine) -> None:
        send(self._channel, msgspec.msgpack.encode(message))


def main(parent: int, descriptor: int) -> None:
    become_child(parent, "htcx-engine")
    prepare_for_large_answers()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with socket.socket(fileno=descriptor) as channel:
        try:
            _run(channel, pickle.loads(receive(channel)))
        except (EOFError, ConnectionError):
            pass  # the server has gone
        except Exception:  # logged here, since the server ends us as soon as the channel closes
            log.exception("the polling process has crashed; please report this")


def _run(channel: socket.socket, start: Start) -> None:
    set_up_logging(start.config.log)
    watcher: Watcher = DemoPoller(start.config) if start.config.demo else LiveWatcher()
    with contextlib.closing(watcher):
        try:
            engine = Engine(channel, watcher, start)
        except InputError as error:
            send(channel, msgspec.msgpack.encode(StartFailed(printable(str(error)))))
            return
        engine.run()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
