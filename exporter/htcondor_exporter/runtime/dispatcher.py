"""Runs questions in worker processes, so that a hung daemon never delays a healthy one.

Only a few questions may be worked on at once: each takes one of a few lanes. A question whose worker is just waiting
for its daemon gives its lane up, and the next question starts in another worker.
"""

import os
import select
import socket
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from htcondor_exporter import clock
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.runtime.fork_server import ForkServer
from htcondor_exporter.runtime.worker import Credentials, Worker, work
from htcondor_exporter.sources.question import Question


class _Lanes(NamedTuple):
    width: int  # how many questions may be worked on at once
    patience: float  # the wait after which a question gives its lane up


class _Queued(NamedTuple):
    question: Question
    since: float

    @property
    def start_deadline(self) -> float:
        """The latest time to start it. A retry that started with under half its time left would keep timing out."""
        return (self.since + self.question.deadline) / 2 if self.question.failed_before else self.question.deadline


_LARGE_ANSWER = 2000  # ads; these take memory, so few run at once
_LARGE = _Lanes(min(4, max(2, len(os.sched_getaffinity(0)))), patience=1.0)
_SMALL = _Lanes(6, patience=0.05)
_RETRIES = _Lanes(32, patience=float("inf"))
_MOST_WORKERS = 160
_SPARE_WORKERS = 4
_TICK_SECONDS = 0.05


class Dispatcher:
    def __init__(self) -> None:
        self.credentials: Credentials = None  # when they change, workers are replaced as they come free
        self._fork_server = ForkServer(work)
        self._queued: dict[SourceId, _Queued] = {}
        self._busy: list[Worker] = []
        self._spare: list[Worker] = []
        self._shortage = ""

    @property
    def open_questions(self) -> list[Question]:
        return [queued.question for queued in self._queued.values()] + [worker.question for worker in self._busy]

    def submit(self, questions: Sequence[Question]) -> None:
        """They start in this order, retries last. A source that has a question open is left alone."""
        now, asked = clock.now(), {worker.question.source for worker in self._busy}
        for question in questions:
            if question.source not in asked:
                self._queued.setdefault(question.source, _Queued(question, now))

    def only_waiting(self, seconds: float) -> bool:
        """Whether every busy worker, but those in the background, has heard nothing from its daemon for that long."""
        return all(worker.seconds_waiting() >= seconds for worker in self._busy if not worker.question.background)

    def step(self, until: float, wake: socket.socket | None = None) -> list[Answer[Any]]:
        """Work until there are answers, `wake` can be read, or `until` has come."""
        while True:
            if answers := self._expire():
                return answers
            self._start_queued()
            pause = min([until, *(worker.question.deadline for worker in self._busy)]) - clock.now()
            channels = [worker.channel for worker in self._busy] + ([wake] if wake else [])
            ready, _, _ = select.select(channels, [], [], max(0, min(pause, _TICK_SECONDS) if self._queued else pause))
            if ready or clock.now() >= until:
                return [self._finish(worker, worker.answer()) for worker in self._busy[:] if worker.channel in ready]

    def trim(self) -> None:
        """End all spare workers but a few sound ones."""
        kept = [worker for worker in self._spare[-_SPARE_WORKERS:] if worker.is_sound()]
        for worker in self._spare:
            if worker not in kept:
                worker.end()
        self._spare = kept

    def close(self) -> None:
        self._fork_server.close()

    def _expire(self) -> list[Answer[Any]]:
        """The answers to questions whose time is up: a failure, unless the worker has just finished."""
        now = clock.now()
        late = [worker for worker in self._busy if now >= worker.question.deadline]
        done = select.select([worker.channel for worker in late], [], [], 0)[0] if late else []
        timed_out = "timed out: no whole answer before the deadline; it is hung, overloaded or cut off"
        answers = [
            self._finish(worker, worker.answer() if worker.channel in done else worker.failure(timed_out))
            for worker in late
        ]
        unasked = [
            self._queued.pop(source) for source, queued in list(self._queued.items()) if now >= queued.start_deadline
        ]
        # The next poll asks these first, since they have waited longest. A retry gets no answer here, so its source
        # keeps the error that it had.
        reason = self._shortage or "timed out before its turn came; raise --poll.timeout"
        return answers + [
            Answer(question.source, since, error=reason) for question, since in unasked if not question.failed_before
        ]

    def _start_queued(self) -> None:
        if not self._queued:
            return
        working = (worker for worker in self._busy if worker.seconds_waiting() < _lanes(worker.question).patience)
        held = Counter(_lanes(worker.question) for worker in working)
        daemons: set[SourceId] = {worker.question.daemon for worker in self._busy}
        for question, _ in sorted(self._queued.values(), key=lambda queued: queued.question.failed_before):
            lanes = _lanes(question)
            if held[lanes] < lanes.width and question.daemon not in daemons and len(self._busy) < _MOST_WORKERS:
                try:
                    worker, self._shortage = self._free_worker(), ""
                except OSError as error:  # the question waits for a worker to come free
                    self._shortage = f"not asked, since no worker process can be started: {error.strerror or error}"
                    return
                worker.ask(question)
                self._busy.append(worker)
                del self._queued[question.source]
                daemons.add(question.daemon)
                held[lanes] += 1

    def _free_worker(self) -> Worker:
        while self._spare:
            worker = self._spare.pop()
            if worker.credentials == self.credentials and worker.is_sound():
                return worker
            worker.end()
        return Worker(self._fork_server, self.credentials)

    def _finish(self, worker: Worker, answer: Answer[Any]) -> Answer[Any]:
        self._busy.remove(worker)
        if answer.body is None:
            worker.end()
        else:
            self._spare.append(worker)
        return answer


def _lanes(question: Question) -> _Lanes:
    if question.failed_before:
        return _RETRIES
    return _LARGE if question.expected_ads >= _LARGE_ANSWER else _SMALL
