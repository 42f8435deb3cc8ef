"""Polls a real pool, and hands out the answers in batches."""

import itertools
import logging
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.answers import Answer, SourceId, TokenExpiry
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.runtime.analysis_plan import waiting_question
from htcondor_exporter.runtime.dispatcher import Dispatcher
from htcondor_exporter.runtime.plan import Plan, probe_question
from htcondor_exporter.sources.kinds import ANALYSIS, PROBES, TOKEN
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.token import make_token_folder, read_token
from htcondor_exporter.state.advance import Memory

log = logging.getLogger(__name__)

Batch = list[Answer[Any]]

_STRAGGLER_SECONDS = 3.0


class Poller:
    """Make it early, while the process is small: its workers are forked from a copy made here."""

    def __init__(self, plan_type: type[Plan] = Plan) -> None:
        self._plan_type = plan_type
        self._dispatcher = Dispatcher()
        self._token_folder: tempfile.TemporaryDirectory[str] | None = None
        self._token_trouble: str | None = None
        self._plan: Plan | None = None
        self._polls = itertools.count()
        self._batch: Batch = []

    def poll(self, memory: Memory, config: Config) -> Iterator[tuple[Batch, bool]]:
        """Yields batches of answers, each with whether it ends the poll.

        If only slow daemons are left to answer, the answers so far are yielded early.
        """
        self._renew_token(config)
        self._plan = self._plan_type(memory, config, clock.now(), next(self._polls))
        del memory
        self._dispatcher.submit(self._plan.opening())
        patience = min(_STRAGGLER_SECONDS, config.poll.deadline / 2)
        while any(not question.background for question in self._dispatcher.open_questions):
            if not self._step(clock.now() + patience / 4) and self._batch and self._dispatcher.only_waiting(patience):
                yield self._take(), False
        self._dispatcher.trim()
        yield [*self._take(), *self._token_answers()], True

    def probe(self, targets: tuple[ProbeTarget, ...], config: Config, seconds: float) -> None:
        """Start probing, unless that is still under way. No poll waits for it."""
        if targets and all(answer.source.kind != PROBES for answer in self._batch):
            self._dispatcher.submit([probe_question(targets, config, clock.now(), seconds)])

    def analyse(self, memory: Memory, config: Config) -> None:
        """Start looking into the idle jobs, if that is due. No poll waits for it."""
        if any(answer.source.kind == ANALYSIS for answer in self._batch):
            return
        if question := waiting_question(memory, config, clock.now()):
            self._dispatcher.submit([question])

    def rest(self, until: float, wake: socket.socket | None = None) -> Batch:
        """Wait between polls. If a source answers meanwhile, return the answers at once; probes can wait."""
        answers = self._step(until, wake)
        recovered = any(answer.body is not None and answer.source.kind != PROBES for answer in answers)
        return self._take() if recovered else []

    @property
    def open_questions(self) -> list[Question]:
        return self._dispatcher.open_questions

    def finish(self) -> Batch:
        """Wait for every open question, probes too."""
        while self._dispatcher.open_questions:
            self._step(clock.now() + 1)
        return self._take()

    def close(self) -> None:
        self._dispatcher.close()
        if self._token_folder:
            self._token_folder.cleanup()

    def _step(self, until: float, wake: socket.socket | None = None) -> Batch:
        answers = self._dispatcher.step(until, wake)
        if self._plan:
            self._dispatcher.submit([question for answer in answers for question in self._plan.following(answer)])
        self._batch += answers
        return answers

    def _take(self) -> Batch:
        batch, self._batch = self._batch, []
        return batch

    def _token_answers(self) -> Batch:
        """When the token in use expires. If its file has turned bad, that is the last good token."""
        if not self._dispatcher.credentials:
            return []
        token, _ = self._dispatcher.credentials
        return [Answer(SourceId(TOKEN, str(token.path)), clock.now(), TokenExpiry(token.expires))]

    def _renew_token(self, config: Config) -> None:
        if not config.token_file:
            self._dispatcher.credentials = None
            return
        try:
            token = read_token(config.token_file)
            # A cleaner of temporary files may have deleted the folder.
            if not self._token_folder or not Path(self._token_folder.name, "token").is_symlink():
                self._token_folder = make_token_folder()
            self._dispatcher.credentials = (token, Path(self._token_folder.name))
            trouble = token.trouble()
        except InputError as error:
            trouble = f"{error}; the last good token stays in use"
        except OSError as error:
            trouble = f"the token cannot be handed to HTCondor without a writable /dev/shm or /tmp: {error}"
        if trouble and trouble != self._token_trouble:
            log.warning("%s", trouble)
        self._token_trouble = trouble
