import itertools
import random

import pytest
from msgspec.structs import replace

from htcondor_exporter.model.schedd import EndedRuns, Jobs, Queue, Run
from tests.state.watching import START, Watch, job, startd

_PROCS = itertools.count()
USERS = (1, 2, 3)
NOW = START + 60


def runs(machines, count, outcome, seconds=3, owner=1, cluster=None, **fields):
    """So many jobs on each machine. An owner has one cluster, unless another is given."""
    return [
        Run(cluster or owner, next(_PROCS), 1, f"slot1@{machine}", START, seconds, outcome, owner=owner, **fields)
        for machine in machines
        for _ in range(count)
    ]


def well(machines, count=3, seconds=600, **fields):
    return runs(machines, count, "finished", seconds, **fields)


def retried(jobs, times):
    return [replace(run, attempt=attempt + 1) for run in jobs for attempt in range(times)]


def of_each(owners, make, *arguments, **fields):
    return [run for owner in owners for run in make(*arguments, owner=owner, **fields)]


def other_work(owners, machines="b"):
    """Each owner has another cluster, which ends well."""
    return [run for owner in owners for run in well(machines, 1, owner=owner, cluster=100 + owner)]


def watching(ended, running=(), gap=None):
    watch = Watch()
    history = EndedRuns("epoch_history", tuple(ended), gap=gap)
    watch.poll(*map(startd, "abcdef"), schedds=["s"], schedd={"s": Queue(Jobs.of(running))}, history={"s": history})
    return watch


def judged(ended, running=()):
    """The black holes in capitals, and then the machines that have a note."""
    watch = watching(ended, running)
    holes = "".join(finding.machine.upper() for finding in watch.found("BlackHole"))
    assert watch.series("black_holes") == {"": len(holes)}
    return holes + "".join(note.machine for note in watch.notes if note.topic == "jobs_end_at_once")


NOT_PREPARED, NO_SCRATCH_DIR = {"reason": "not_prepared"}, {"reason": "no_scratch_dir"}
CASES = {
    "ten failed starts": (runs("a", 10, "start_failed"), "A"),
    "nine": (runs("a", 9, "start_failed"), ""),
    "slow failed starts": (runs("a", 10, "start_failed", 100), "A"),
    "the starter fails under the same job ten times": (retried(runs("a", 1, "start_failed"), 10), "A"),
    "half of its attempts": (runs("a", 10, "start_failed") + well("a", 10), ""),
    "just over half": (runs("a", 10, "start_failed") + well("a", 9), "A"),
    "two machines": (runs("ab", 10, "start_failed") + well("cdef"), "AB"),
    "a user's jobs start nowhere": (runs("a", 90, "start_failed") + runs("bc", 2, "start_failed") + well("de"), ""),
    "they start on as many": (runs("a", 90, "start_failed") + runs("bc", 2, "start_failed") + well("def"), "A"),
    "no scratch directory, on three machines of six": (
        runs("abc", 10, "start_failed", **NO_SCRATCH_DIR) + well("def", owner=2),
        "ABC",
    ),
    "most of the pool fails alike": (runs("abcd", 10, "start_failed", **NO_SCRATCH_DIR) + well("e"), "abcd"),
    "a container fails, and has run nowhere": (runs("a", 10, "start_failed", **NOT_PREPARED), "a"),
    "it runs elsewhere": (retried(runs("a", 3, "start_failed", **NOT_PREPARED), 4) + well("b"), "A"),
    "only two jobs' does not": (retried(runs("a", 2, "start_failed", **NOT_PREPARED), 5) + well("b"), "a"),
    "errors of jobs that run well elsewhere": (runs("a", 10, "errored", 29) + well("b"), "A"),
    "slow errors": (runs("a", 10, "errored", 30) + well("b"), ""),
    "only two ran well elsewhere": (runs("a", 10, "errored") + well("b", 2), "a"),
    "a third as many fail elsewhere": (runs("a", 10, "errored") + well("b", 6) + runs("b", 2, "errored"), "A"),
    "more fail elsewhere": (runs("a", 10, "errored") + well("b", 5) + runs("b", 2, "errored"), "a"),
    "errors on two machines, and two run them well": (runs("ab", 10, "errored") + well("cd"), "AB"),
    "errors on two machines, and one runs them well": (runs("ab", 10, "errored") + well("c"), ""),
    "errors, and nothing to compare with": (runs("a", 50, "errored"), "a"),
    "one job with max_retries": (retried(runs("a", 1, "errored"), 11) + well("b", 11), "a"),
    "nine jobs with max_retries": (retried(runs("a", 9, "errored"), 11) + well("b", 11), "a"),
    "three users who do well elsewhere": (of_each(USERS, runs, "a", 4, "errored") + other_work(USERS), "A"),
    "only two of them do": (of_each(USERS, runs, "a", 4, "errored") + other_work((1, 2)), "a"),
    "one does well there too": (
        of_each(USERS, runs, "a", 4, "errored") + other_work(USERS) + other_work([3], "a"),
        "a",
    ),
    "one fails as often elsewhere": (
        of_each(USERS, runs, "a", 4, "errored") + other_work(USERS) + runs("c", 1, "errored", owner=3, cluster=9),
        "a",
    ),
    "their clusters fail elsewhere too": (
        of_each(USERS, runs, "a", 4, "errored") + of_each(USERS, runs, "b", 1, "errored") + other_work(USERS, "cd"),
        "",
    ),
    "failing jobs fill the machines depth first": (
        of_each(USERS, runs, "a", 4, "errored")[:-1] + runs("b", 1, "errored", owner=3),
        "",
    ),
    "a black hole among broken jobs": (runs("abcdef", 5, "errored", owner=2) + runs("a", 10, "start_failed"), "A"),
    "exit 0, and ten ended elsewhere": (runs("a", 10, "finished") + well("bc", 5), "A"),
    "exit 0, and nine ended elsewhere": (runs("a", 10, "finished") + well("bcd", 3), "a"),
    "exit 0, and one was as quick elsewhere": (runs("a", 10, "finished") + well("bcd", 9) + well("b", 1, 3), ""),
    "exit 0 of three users": (of_each(USERS, runs, "a", 4, "finished") + of_each(USERS, well, "b"), "A"),
    "exit 0 of three users on two machines": (
        of_each(USERS, runs, "ab", 4, "finished") + of_each(USERS, well, "cd"),
        "AB",
    ),
    "exit 0 of three users, now and then on most machines": (
        of_each(USERS, runs, "a", 4, "finished") + of_each(USERS, well, "bc") + of_each(USERS, well, "b", 1, 3),
        "",
    ),
    "exit 0 of two users": (of_each((1, 2), runs, "a", 5, "finished") + of_each((1, 2), well, "b"), "a"),
    "exit 0, and two runs give no usual time": (runs("a", 12, "finished") + well("b", 2), ""),
    "3 long and 12 short jobs": (runs("a", 12, "finished") + well("bcd", 1), "a"),
    "20 s on a new machine, 35 s on an old one": (runs("a", 40, "finished", 20) + well("b", 25, 35), ""),
    "a fifth of the usual time": (runs("a", 10, "finished", 20) + well("b", 10, 100), ""),
    "just under a fifth": (runs("a", 10, "finished", 19) + well("b", 10, 100), "A"),
    "a small fraction that is no quick exit": (runs("a", 10, "finished", 30) + well("b", 10), ""),
    "short jobs everywhere": (runs("abcdef", 20, "finished"), ""),
    "evictions": (runs("a", 20, "evicted") + well("bc", 9), ""),
    "failed activations": (runs("a", 20, "activation_failed") + well("bc", 9), ""),
    "another pool's machine": (runs("z", 20, "start_failed", flocked=True), ""),
}


@pytest.mark.parametrize(("ended", "machines"), CASES.values(), ids=CASES)
def test_who_is_accused(ended, machines):
    assert judged(ended) == machines


@pytest.mark.parametrize(
    ("seconds", "executing", "cluster", "machines"),
    [(30, True, 1, "A"), (29, True, 1, "a"), (600, False, 1, "a"), (600, True, 2, "a")],
)
def test_jobs_that_are_still_running_show_that_their_cluster_is_sound(seconds, executing, cluster, machines):
    running = [job(cluster, f"slot1@{name}", "", NOW - seconds, executing=executing) for name in "bcd"]
    assert judged(runs("a", 10, "errored"), running) == machines


def test_jobs_that_are_still_running_give_a_usual_time_but_have_not_ended():
    running = [job(1, f"slot{number}@b", "") for number in range(10)]
    assert judged(runs("a", 12, "finished"), running) == "a"


@pytest.mark.parametrize(("born", "flocked", "machines"), [(START, False, ""), (1, False, "A"), (START, True, "A")])
def test_jobs_that_began_there_within_the_window_are_attempts_too(born, flocked, machines):
    running = [job(2, f"slot{number}@a", "", born, flocked=flocked) for number in range(10)]
    assert judged(runs("a", 10, "start_failed"), running) == machines


@pytest.mark.parametrize(("good", "machines"), [(2, "a"), (3, "A")])
def test_a_black_hole_loses_over_three_times_the_typical_share(good, machines):
    others = runs("bcde", 1, "start_failed", **NO_SCRATCH_DIR) + well("bcde", good)
    assert judged(runs("a", 10, "start_failed", **NO_SCRATCH_DIR) + others) == machines


def test_the_figures_count_jobs_and_the_metrics_agree():
    starts, errors = retried(runs("a", 4, "start_failed"), 2), retried(runs("a", 3, "errored"), 2)
    watch = watching(starts + errors + well("b") + runs("a", 2, "evicted") + runs("c", 1, "activation_failed"))
    [finding] = watch.found("BlackHole")
    assert (finding.summary, finding.severity, finding.shown_by) == (
        "a swallowed 7 jobs in the last 15m",
        "critical",
        ("s",),
    )
    assert finding.evidence == (
        "4 jobs never started there",
        "3 jobs failed within 30s, while such jobs run well elsewhere",
        "it lost 14 of 16 attempts; the typical machine loses 0%",
        "most of them never started there",
    )
    assert watch.series("machine_recent_start_failures") == {"a default": 8}
    assert watch.series("machine_recent_quick_exits") == {"a default": 3}
    assert watch.series("machine_recent_activations") == {"a default": 16, "c default": 1}
    assert watch.series("machine_fault_source_info") == {"a default s history": 1, "c default s history": 1}
    assert watch.series("typical_swallowed_ratio") == {"": 0}


def test_the_starters_reason_is_given_and_the_advice_evicts_nothing():
    [finding] = watching(runs("a", 10, "start_failed", **NO_SCRATCH_DIR)).found("BlackHole")
    assert finding.notification.splitlines()[1:] == [
        "- all of them never started there: the starter could not create their scratch directory",
        """$ condor_off -peaceful -startd -constraint 'Machine == "a"'""",
        "That stops it from taking new jobs, and lets the running ones finish.",
        "Then make its EXECUTE directory writable: its disk may be full, read-only or not mounted.",
    ]


def test_the_note_tells_runs_from_jobs():
    [failing] = runs("a", 1, "errored")
    [note] = watching(retried([failing], 11)).notes
    assert note.summary == "11 runs of 1 job failed or ended at once on a in the last 15m"
    assert f"one of them is 1.{failing.proc} of s" in note.evidence


def test_where_records_were_lost_no_count_of_zero_is_given():
    gap = (START - 100, START)
    assert watching([], gap=gap).series("black_holes") == {}
    assert watching(runs("a", 10, "start_failed"), gap=gap).series("black_holes") == {"": 1}


@pytest.mark.parametrize("seed", range(10))
def test_jobs_that_fail_wherever_they_run_accuse_no_machine_however_they_are_placed(seed):
    chance, ended = random.Random(seed), []
    for owner in range(1, 6):
        outcome = chance.choice(["errored", "finished"])
        for machine in chance.sample("abcdef", chance.randint(1, 3)):
            ended += runs(machine, chance.randint(1, 15), outcome, chance.randint(1, 4), owner)
    assert not watching(ended).found("BlackHole")


def test_failed_starts_and_jobs_that_exit_with_0_add_up():
    watch = watching(runs("a", 4, "start_failed") + runs("a", 6, "finished") + well("bc", 5))
    [finding] = watch.found("BlackHole")
    assert finding.evidence[-1] == "most of them exited with 0 in a small fraction of their usual time"
    assert watch.series("machine_recent_quick_exits") == {"a default": 6}
