"""Work on users' expressions, which may take any time or memory, in a child process that dies at a limit."""

import logging
import mmap
import os
import pickle
import resource
import signal
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, TypeVar

from htcondor_exporter import clock

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_MORE_BYTES = 500 * 2**20


def bounded(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    cpu_seconds: float,
    deadline: float,
    owner: Callable[[Item], Hashable] = lambda item: None,
) -> Iterator[tuple[Item, Result | None]]:
    """Each item with its result, or None if it took over `cpu_seconds` or its turn did not come before the deadline.

    Once an item has taken too long, the other items of its owner go last.
    """
    left = list(items)
    while left and clock.now() < deadline:
        reader, writer = os.pipe()
        if not (child := os.fork()):
            os.close(reader)
            _work_through(work, left, cpu_seconds, deadline, os.fdopen(writer, "wb"))
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            results: list[Result] = list(_loaded(pipe))
        os.waitpid(child, 0)
        yield from zip(left, results, strict=False)
        if left := left[len(results) :]:
            yield (lost := left.pop(0)), None
            left.sort(key=lambda item: owner(item) == owner(lost))
    yield from ((item, None) for item in left)


def _work_through(
    work: Callable[[Item], Result], items: Sequence[Item], cpu_seconds: float, deadline: float, pipe: BinaryIO
) -> NoReturn:
    try:
        _limit_self()
        for item in items:
            if clock.now() >= deadline:
                break
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # its signal kills, even inside the bindings
            pickle.dump(work(item), pipe)
            pipe.flush()
    except Exception:
        log.debug("matching has failed", exc_info=True)
    finally:
        os._exit(0)


def _limit_self() -> None:
    os.nice(5)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE + _MORE_BYTES
    if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < most:
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    if not log.isEnabledFor(logging.DEBUG):  # hide what the bindings print when memory runs out
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _loaded(pipe: BinaryIO) -> Iterator[Any]:
    while True:
        try:
            yield pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            return
