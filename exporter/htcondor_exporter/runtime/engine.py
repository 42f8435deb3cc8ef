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
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.changes import log_changes
from htcondor_exporter.runtime.demo_poller import DemoPoller
from htcondor_exporter.runtime.logs import set_up_logging
from htcondor_exporter.runtime.messages import FromEngine, Polled, Refused, Reload, Start, Started
from htcondor_exporter.runtime.poller import Batch, Poller
from htcondor_exporter.runtime.process import become_child, prepare_for_large_answers, receive, release_memory, send
from htcondor_exporter.runtime.roster_log import log_roster_changes
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import FORGET, PROBES
from htcondor_exporter.sources.preflight import check_files, with_pool
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.serving import ServedRoster
from htcondor_exporter.text import printable

log = logging.getLogger("htcondor_exporter.engine")


class Engine:
    def __init__(self, channel: socket.socket, poller: Poller | DemoPoller, start: Start) -> None:
        self._channel, self._poller = channel, poller
        self._health = OwnHealth(reloaded_at=clock.now())
        self._store: ServedRoster | None = None
        self._verdict = ""
        if isinstance(poller, DemoPoller):
            poller.keep_history()
            self._config, self._memory = poller.config, poller.catch_up()
            return
        self._config = with_pool(start.config)
        self._store = ServedRoster(self._config, start.first)
        self._memory = self._store.memory
        if start.first:  # a broken inventory is no reason to stay blind, if its last good list is known
            known = self._memory.roster.inventories
            check_files(self._config, in_use=[each for each in self._config.inventory_settings if each.name in known])

    def run(self) -> None:
        first, stale = (render(Memory(), self._config, OwnHealth(stale=flag)) for flag in (False, True))
        self._send(Started(first, stale))
        receive(self._channel)
        if self._store:
            log.info("polling %s; the roster is %s", ", ".join(self._config.collectors), self._store.path)
        else:
            log.warning("serving the demo pool: every machine, job and fault is simulated")
        while True:
            started = clock.now()
            for batch, ended in self._poller.poll(self._memory, self._config):
                self._publish(batch, started if ended else None)
            self._poller.probe(self._memory.pool.to_probe, self._config, self._config.poll.deadline)
            self._poller.analyse(self._memory, self._config)
            self._rest(started + self._config.poll.interval)

    def _rest(self, until: float) -> None:
        while True:
            if batch := self._poller.rest(until, self._channel):
                self._publish(batch, None)
            if select.select([self._channel], [], [], 0)[0] and self._reload(pickle.loads(receive(self._channel))):
                return
            if clock.now() >= until:
                return

    def _reload(self, reload: Reload) -> bool:
        self._health.reloaded = reload.config is not None
        if reload.config is None:
            self._publish([], None)
            return False
        config = replace(reload.config, pool=self._config.pool) if self._store else DemoPoller(reload.config).config
        self._config, self._health.reloaded_at = config, clock.now()
        set_up_logging(config.log)
        return True

    def _publish(self, batch: Batch, poll_started: float | None) -> None:
        """`poll_started` is given when this batch ends a poll."""
        now, health = clock.now(), self._health
        forgotten = self._store.forget_requests() if self._store else ()
        answers = [*batch, Answer(SourceId(FORGET, ""), now, forgotten)]
        windows = self._store.windows() if self._store else ()
        memory = judge(replace(self._memory, windows=windows), answers, self._config, now, clock.step())
        if self._store and self._store.recognises(memory.roster):
            self._memory = replace(
                self._store.memory, pool=replace(self._memory.pool, remembered=self._store.memory.pool.remembered)
            )
            return self._publish(batch, poll_started)
        log_changes(self._memory.pool, memory.pool)
        log_roster_changes(self._memory, memory)
        recorder = None
        if self._store:
            recorder = self._store.recorder
            health.roster_up = self._store.save(memory, forgotten)
            health.history_saved = self._store.record(self._memory.pool, memory, self._config)
        elif isinstance(self._poller, DemoPoller):
            recorder = self._poller.recorder
            self._poller.record(self._memory.pool, memory)
        self._memory = memory

        health.polls += poll_started is not None
        health.probes += sum(len(answer.body or ()) for answer in batch if answer.source.kind == PROBES)
        health.probes_waiting, health.clock_step = len(memory.pool.to_probe), memory.pool.clock_step
        snapshot = render(memory, self._config, health, poll_started, recorder.path if recorder else None)
        self._send(Polled(snapshot))
        if snapshot.ready and snapshot.verdict[0] != self._verdict:
            self._verdict = snapshot.verdict[0]
            log.info("the verdict is %s: %s", *snapshot.verdict)
        gc.collect()
        release_memory()
        return None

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
    with contextlib.closing(DemoPoller(start.config) if start.config.demo else Poller()) as poller:
        try:
            engine = Engine(channel, poller, start)
        except InputError as error:
            send(channel, msgspec.msgpack.encode(Refused(printable(str(error)))))
            return
        engine.run()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
