import itertools

import pytest

from htcondor_exporter.model.schedd import History, Jobs, Queue, Run
from tests.state.watching import START, Watch, job, startd

_PROCS = itertools.count()


def runs(machines, count, outcome, seconds=3, owner=1, **fields):
    """So many on each machine; an owner has one cluster."""
    return [
        Run(owner, next(_PROCS), 1, f"slot1@{machine}", START, seconds, outcome, owner=owner, **fields)
        for machine in machines
        for _ in range(count)
    ]


def well(machines, count=3, owner=1):
    return runs(machines, count, "finished", 600, owner)


def accused(ended, running=()):
    watch = Watch()
    history = History("epoch_history", tuple(ended))
    watch.poll(*map(startd, "abcdef"), schedds=["s"], schedd={"s": Queue(Jobs.of(running))}, history={"s": history})
    machines = "".join(finding.machine for finding in watch.found("BlackHole"))
    assert watch.series("black_holes") == {"": len(machines)}
    return machines


CASES = {
    "ten failed starts": (runs("a", 10, "start_failed"), "a"),
    "nine": (runs("a", 9, "start_failed"), ""),
    "half of its attempts": (runs("a", 10, "start_failed") + well("a", 10), ""),
    "two machines": (runs("ab", 10, "start_failed") + well("cdef"), "ab"),
    "quick exits of jobs that run well elsewhere": (runs("a", 10, "finished") + well("bc"), "a"),
    "quick exits, and nothing to compare with": (runs("a", 50, "errored"), ""),
    "quick errors of three owners": ([r for owner in (1, 2, 3) for r in runs("a", 4, "errored", owner=owner)], "a"),
    "short jobs everywhere": (runs("abcdef", 20, "finished"), ""),
    "broken jobs everywhere": (runs("a", 90, "start_failed") + runs("bc", 2, "start_failed") + well("d", owner=2), ""),
    "a black hole among broken jobs": (runs("abcdef", 5, "errored", owner=2) + runs("a", 10, "start_failed"), "a"),
    "most of the pool fails alike": (runs("abcd", 10, "start_failed", reason="broken") + well("e"), ""),
    "evictions": (runs("a", 20, "evicted") + well("bc"), ""),
    "failed activations": (runs("a", 20, "activation_failed") + well("bc"), ""),
    "another pool's machine": (runs("z", 20, "start_failed", flocked=True), ""),
}


@pytest.mark.parametrize(("ended", "machines"), CASES.values(), ids=CASES)
def test_who_is_accused(ended, machines):
    assert accused(ended) == machines


def test_jobs_that_are_still_running_show_that_their_cluster_is_sound():
    assert accused(runs("a", 10, "errored"), [job(1, f"slot1@{name}", "") for name in "bcd"]) == "a"
