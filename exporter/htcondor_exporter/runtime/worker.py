"""A child process that asks one question at a time.

Threads would not do, because the bindings hold the GIL, and some of their calls never return.
"""

import contextlib
import gc
import logging
import mmap
import pickle
import socket
from pathlib import Path
from typing import Any

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.errors import InputError
from htcondor_exporter.heap import prepare_for_large_answers, release_memory
from htcondor_exporter.model.answers import Answer
from htcondor_exporter.runtime.fork_server import ForkServer
from htcondor_exporter.runtime.process import receive, send
from htcondor_exporter.sources.condor import use_token
from htcondor_exporter.sources.question import Denied, Question, SourceError
from htcondor_exporter.sources.token import Token

log = logging.getLogger(__name__)

Credentials = tuple[Token, Path] | None  # the token, and the folder that `make_token_folder` made for it

# The bindings leak memory and sockets, above all in history queries and after errors.
_MOST_QUESTIONS = 200
_MOST_DESCRIPTORS = 16
_MOST_GROWTH_KB = 8_000  # a large answer leaves its memory in pieces that cannot be given back
_TRANSFER_SECONDS = 5


def work(channel: socket.socket) -> None:
    """The child's side."""
    prepare_for_large_answers()
    with contextlib.suppress(EOFError, ConnectionError):
        if credentials := pickle.loads(receive(channel)):
            use_token(*credentials)
        while True:
            answer = msgspec.msgpack.encode(_outcome(pickle.loads(receive(channel))))
            gc.collect()
            release_memory()  # before the parent unpacks the answer, so that the two do not both hold it
            send(channel, answer)
            del answer


def _outcome(question: Question) -> tuple[Any, str, bool]:
    """Asks the question. Returns the answer's body, its error, and whether access was denied."""
    try:
        return question.ask(), "", False
    except (SourceError, InputError) as error:
        return None, str(error).encode(errors="backslashreplace").decode(), isinstance(error, Denied)
    except Exception as error:
        log.debug("asking %s failed", question.name, exc_info=True)
        bug = f"the exporter failed to read the answer ({type(error).__name__}); --log.level=debug shows where"
        return None, bug, False


class Worker:
    """The parent's side."""

    def __init__(self, fork_server: ForkServer, credentials: Credentials) -> None:
        self.credentials = credentials
        self._fork_server = fork_server
        self._pid, self.channel = fork_server.spawn()
        self.channel.settimeout(_TRANSFER_SECONDS)
        self._questions, self._first_size = 0, self._kilobytes()
        self._send(credentials)

    def ask(self, question: Question) -> None:
        self.question = question
        self.asked = self._worked = clock.now()
        self._cpu = self._cpu_time()
        self._questions += 1
        self._send(question)

    def answer(self) -> Answer[Any]:
        """Call it once the channel can be read."""
        try:
            outcome = tuple[self.question.body_type | None, str, bool]  # type: ignore[name-defined]
            body, error, denied = msgspec.msgpack.decode(receive(self.channel), type=outcome)
        except (EOFError, OSError):
            return self.failure("the worker process that asked it was killed, perhaps for want of memory")
        except msgspec.DecodeError as error_in_decoding:
            return self.failure(f"the exporter failed to read the answer: {error_in_decoding}")
        return Answer(self.question.source, self.asked, body, error, clock.now() - self.asked, denied)

    def failure(self, error: str) -> Answer[Any]:
        return Answer(self.question.source, self.asked, None, error, clock.now() - self.asked)

    def seconds_waiting(self) -> float:
        """How long it has used next to no CPU, and so has been waiting for its daemon."""
        if (cpu := self._cpu_time()) > self._cpu:
            self._cpu, self._worked = cpu, clock.now()
        return clock.now() - self._worked

    def is_sound(self) -> bool:
        """Whether it is alive and has not leaked too much, so that it can be used again."""
        try:
            descriptors = len(list(Path(f"/proc/{self._pid}/fd").iterdir()))
        except OSError:
            return False
        worn = self._questions >= _MOST_QUESTIONS or self._kilobytes() - self._first_size > _MOST_GROWTH_KB
        return 0 < descriptors <= _MOST_DESCRIPTORS and not worn  # a zombie has no descriptors

    def end(self) -> None:
        self._fork_server.end(self._pid)
        self.channel.close()

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # it has died, as `answer` will say
            send(self.channel, pickle.dumps(message))

    def _kilobytes(self) -> int:
        """Its resident memory, without what is mapped from files."""
        try:
            _, resident, shared, *_ = map(int, Path(f"/proc/{self._pid}/statm").read_text().split())
        except OSError:
            return 0
        return (resident - shared) * mmap.PAGESIZE // 1024

    def _cpu_time(self) -> int:
        """Its CPU time in steps of 50 ms: coarse, so that reading an answer that trickles in does not count as work."""
        try:
            fields = Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return 0
        user_ticks, system_ticks = int(fields[11]), int(fields[12])  # a tick is 10 ms
        return (user_ticks + system_ticks) // 5
