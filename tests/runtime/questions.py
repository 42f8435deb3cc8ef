"""Questions that need no daemon. Workers unpickle them, so they live in a module that can be imported."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from htcondor_exporter import clock
from htcondor_exporter.sources.question import Question, SourceError

PATIENCE = 120

_KEPT = []


@dataclass(frozen=True, kw_only=True)
class Fake(Question):
    """Answers with its worker's process id."""

    kind = "fake"
    daemon_kind = "fake"
    body_type = int

    act: str = "answer"
    gate: Path | None = None  # it waits until this exists

    def ask(self):
        while self.act == "hang" or (self.gate and not self.gate.exists()):
            time.sleep(0.05 if self.gate else PATIENCE)
        match self.act:
            case "refuse":
                raise SourceError("refused \udcff")
            case "crash":
                raise KeyError("a secret")
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "garble":
                return "not a number"
            case "leak":
                for _ in range(20):
                    os.dup(0)
            case "grow":
                _KEPT.append(b"x" * 300_000_000)  # more than it can shed of what it inherits from pytest
        return os.getpid()


@dataclass(frozen=True, kw_only=True)
class OfTheSameDaemon(Fake):
    kind = "other"
    daemon_kind = Fake.kind


def fake(name, act="answer", *, seconds=PATIENCE, question=Fake, **options):
    return question(name=name, act=act, deadline=clock.now() + seconds, **options)
