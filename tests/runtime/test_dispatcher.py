import contextlib
import errno
import os

import psutil
import pytest

from htcondor_exporter import clock
from htcondor_exporter.runtime import dispatcher as module
from htcondor_exporter.runtime.dispatcher import Dispatcher
from tests.live.waiting import eventually
from tests.runtime.questions import PATIENCE, OfTheSameDaemon, fake


@pytest.fixture
def dispatcher():
    with contextlib.closing(Dispatcher()) as dispatcher:
        yield dispatcher


def collect(dispatcher, count):
    answers, until = [], clock.now() + PATIENCE / 2
    while len(answers) < count:
        assert clock.now() < until, f"only {answers}"
        answers += dispatcher.step(until)
    return answers


def ask(dispatcher, question):
    dispatcher.submit([question])
    (answer,) = collect(dispatcher, 1)
    return answer


def test_a_worker_is_used_again(dispatcher):
    assert ask(dispatcher, fake("a")).body == ask(dispatcher, fake("b")).body != os.getpid()


@pytest.mark.parametrize("act", ["leak", "grow"])
def test_a_worker_that_leaks_descriptors_or_memory_is_replaced(dispatcher, act):
    assert ask(dispatcher, fake("a", act)).body != ask(dispatcher, fake("b")).body


def test_a_worker_that_has_grown_is_not_kept_between_polls(dispatcher):
    worker = ask(dispatcher, fake("a", "grow")).body
    dispatcher.trim()
    eventually(lambda: not psutil.pid_exists(worker))


@pytest.mark.parametrize(
    ("act", "words"),
    [("refuse", "refused \\udcff"), ("crash", "(KeyError)"), ("die", "was killed"), ("garble", "failed to read")],
)
def test_a_failure_is_an_answer_and_costs_only_its_worker(dispatcher, act, words):
    worker = ask(dispatcher, fake("a")).body
    answer = ask(dispatcher, fake("a", act))
    assert answer.body is None and words in answer.error and "secret" not in answer.error
    assert ask(dispatcher, fake("a")).body not in (None, worker)


def test_a_hung_worker_is_killed_at_the_deadline(dispatcher):
    worker = ask(dispatcher, fake("a")).body
    assert ask(dispatcher, fake("a", "hang", seconds=0.5)).error.startswith("timed out")
    eventually(lambda: not psutil.pid_exists(worker), every=0.05)


@pytest.mark.parametrize("hung", [{}, {"failed_before": True}, {"expected_ads": 10**6}], ids=["new", "known", "large"])
def test_hung_daemons_do_not_starve_a_healthy_one(dispatcher, hung):
    count = 5 if "expected_ads" in hung else 40
    dispatcher.submit([fake(f"hung{number}", "hang", **hung) for number in range(count)])
    answer = ask(dispatcher, fake("well", expected_ads=hung.get("expected_ads", 0)))
    assert answer.source.name == "well" and answer.body
    assert len(dispatcher.open_questions) == count


def test_a_daemon_gets_one_question_at_a_time(dispatcher, tmp_path):
    dispatcher.submit([fake("a", gate=tmp_path / "gate"), fake("a", question=OfTheSameDaemon), fake("a", "refuse")])
    assert ask(dispatcher, fake("b")).source.name == "b"
    dispatcher.submit([fake("a", "refuse")])
    (tmp_path / "gate").touch()
    assert [(answer.source.kind, answer.error) for answer in collect(dispatcher, 2)] == [("fake", ""), ("other", "")]
    assert not dispatcher.open_questions


def test_a_question_that_never_had_its_turn_says_so_and_counts_as_the_oldest(dispatcher):
    dispatcher.submit([fake("a", "hang"), fake("a", seconds=1, question=OfTheSameDaemon)])
    submitted = clock.now()
    (answer,) = collect(dispatcher, 1)
    assert "before its turn" in answer.error and answer.at <= submitted


def test_a_retry_is_not_started_with_only_scraps_of_its_time(dispatcher, monkeypatch):
    dispatcher.submit([fake("late", failed_before=True)])
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + 0.6 * PATIENCE)
    assert dispatcher.step(clock.now()) == []
    assert not dispatcher.open_questions


def test_a_killed_fork_server_is_replaced(dispatcher):
    worker = psutil.Process(ask(dispatcher, fake("a")).body)
    worker.parent().kill()
    eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, every=0.05)
    assert ask(dispatcher, fake("a")).body not in (None, worker.pid)


def test_a_limit_on_processes_is_reported_and_heals(monkeypatch, tmp_path):
    limit, fork = tmp_path / "limit", os.fork

    def limited_fork():
        if limit.exists():
            raise OSError(errno.EAGAIN, "no more processes")
        return fork()

    monkeypatch.setattr(os, "fork", limited_fork)
    with contextlib.closing(Dispatcher()) as dispatcher:
        limit.touch()
        assert "no worker process can be started" in ask(dispatcher, fake("a", seconds=2)).error
        limit.unlink()
        assert ask(dispatcher, fake("a")).body


def test_spare_workers_are_trimmed_and_closing_ends_the_rest(tmp_path):
    with contextlib.closing(Dispatcher()) as dispatcher:
        dispatcher.submit([fake(str(number), gate=tmp_path / "gate", failed_before=True) for number in range(8)])
        dispatcher.step(clock.now())
        (tmp_path / "gate").touch()
        workers = {answer.body for answer in collect(dispatcher, 8)}
        dispatcher.trim()
        eventually(lambda: sum(map(psutil.pid_exists, workers)) == module._SPARE_WORKERS < len(workers), every=0.05)
        dispatcher.submit([fake("hung", "hang")])
        dispatcher.step(clock.now())
    assert not any(map(psutil.pid_exists, workers))
