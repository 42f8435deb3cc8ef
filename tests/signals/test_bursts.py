import pytest

from htcondor_exporter.model.schedd import EndedRuns, Jobs, Queue, Run
from htcondor_exporter.signals.jobs.bursts import Burst, failing_bursts
from tests.state.watching import START, Watch, job, startd

NOW = START + 60
SETTLED = NOW - 140  # starts up to then have had time to fail


def started(*moments):
    return [job(number, f"slot{number}@a", "", moment) for number, moment in enumerate(moments)]


def timed_out(machine, began, cluster=99):
    return Run(cluster, 0, 1, f"slot9@{machine}", began + 20, 20, "activation_failed")


def watching(jobs, *runs):
    return poll(Watch(), jobs, *runs)


def poll(watch, jobs, *runs, after=60):
    sources = {"schedd": {"s": Queue(Jobs.of(jobs))}, "history": {"s": EndedRuns("epoch_history", runs)}}
    watch.poll(startd("a"), startd("b"), schedds=["s"], after=after, **sources)
    return watch


@pytest.mark.parametrize(
    ("jobs", "runs", "largest"),
    [
        (started(SETTLED - 20, SETTLED - 5, SETTLED), [], {"8": 3}),
        (started(SETTLED - 21, SETTLED - 5, SETTLED), [], {"8": 2}),
        (started(SETTLED - 1, SETTLED, SETTLED + 1), [], {"8": 2}),
        (started(SETTLED), [], {}),
        (started(NOW - 901, NOW - 900), [], {}),
        (started(SETTLED, SETTLED), [timed_out("a", START)], {}),
    ],
)
def test_the_largest_burst_that_went_well(jobs, runs, largest):
    assert watching(jobs, *runs).series("largest_sound_burst") == largest


@pytest.mark.parametrize(("starts", "after", "largest"), [(4, 280, 4), (4, 279, 3), (2, 280, 3)])
def test_a_later_burst_counts_at_the_next_look_if_it_is_larger(starts, after, largest):
    watch = watching(started(*[SETTLED] * 3))
    poll(watch, started(*[NOW] * starts), after=after)
    assert watch.series("largest_sound_burst") == {"8": largest}


def test_a_failed_burst_is_set_against_it():
    failures = [timed_out("b", START + second, 100 + second) for second in (-30, 0, 1, 20)]
    pool = watching(started(SETTLED, SETTLED), *failures).pool
    assert failing_bursts(pool, ["a", "b"]) == {"b": Burst(3, 2)}


def test_a_job_that_has_its_record_and_still_shows_as_running_started_once():
    pool = watching(started(START + 1), timed_out("a", START, cluster=0)).pool
    assert failing_bursts(pool, ["a"]) == {}
