import pytest

from htcondor_exporter.model.schedd import Activations, History, Jobs, Queue, Run
from tests.state.watching import DOWN, START, Watch, job, startd, with_slot


def poll(watch, attempts=0, failures=0, runs=(), run=1, method="epoch_history", recent=(0, 0), **more):
    queue = Queue(run=run, total=Activations(attempts, failures), recent=Activations(*recent))
    watch.poll(startd("a"), schedds=["s"], schedd={"s": queue}, history={"s": History(method, tuple(runs))}, **more)
    return watch.series("schedd_recent_activations")["s"], watch.series("schedd_recent_activation_failures")["s"]


def failed(count, outcome="activation_failed", reason="timed_out_or_refused"):
    return [Run(1, proc, 1, f"slot1_{proc}@a", START, 20, outcome, reason) for proc in range(count)]


def test_the_window_follows_the_counters_through_a_restart_of_the_schedd():
    watch = Watch()
    assert poll(watch, 1000, 500, recent=(100, 50)) == (0, 0)
    assert poll(watch, 1030, 510) == (30, 10)
    assert poll(watch, 5, 1, run=2) == (35, 11)
    assert watch.series("schedd_activations_total") == {"s": 5}
    assert poll(watch, 5, 1, run=2, after=840) == (5, 1)


def test_a_new_exporter_takes_the_schedds_own_counts_until_its_last_failure_leaves_the_window():
    watch = Watch()
    assert poll(watch, 1000, 500, failed(2), recent=(100, 50)) == (100, 50)
    assert poll(watch, 1000, 500, after=840) == (0, 0)


@pytest.mark.parametrize(
    ("attempts", "failures", "severities"), [(19, 19, []), (100, 4, []), (100, 5, ["warning"]), (20, 5, ["critical"])]
)
def test_a_schedds_rate_needs_volume(attempts, failures, severities):
    watch = Watch()
    poll(watch)
    poll(watch, attempts, failures)
    assert [finding.severity for finding in watch.found("ActivationFailures")] == severities


def test_a_machines_failures_are_counted_once_by_reason_and_leave_with_the_window():
    watch = Watch()
    poll(watch, runs=failed(4))
    assert watch.findings == []

    poll(watch, runs=failed(5, reason="requirements"))
    assert watch.series("machine_recent_activation_failures") == {
        "a default timed_out_or_refused": 4,
        "a default requirements": 1,
    }
    assert watch.series("machine_recent_activations") == {"a default": 5}
    assert watch.series("machine_fault_source_info") == {"a default s history": 1}
    assert [finding.machine for finding in watch.found("MachineActivationFailures")] == ["a"]

    poll(watch, after=780)
    assert watch.series("machine_recent_activations") == {}
    assert watch.series("recent_activation_failures") == {"": 0}


@pytest.mark.parametrize(("ended_after", "stalled"), [(20, 0), (1, 1), (-10, 1)])
def test_an_activation_that_has_failed_no_longer_counts_as_hanging(ended_after, stalled):
    watch, born = Watch(), START + 20
    waiting = job(1, "slot1@a", "1#1", born, executing=False)
    run = Run(1, 0, 1, "slot1@a", born + ended_after, 20, "activation_failed", "timed_out_or_refused")

    watch.poll(
        with_slot(startd("a"), state="Claimed", claim="1#1", since=-40),
        schedds=["s"],
        schedd={"s": Queue(Jobs.of([waiting]))},
        history={"s": History("epoch_history", (run,))},
    )

    assert watch.series("recent_activation_failures") == {"": 1}
    assert watch.series("stalled_activations") == {"": stalled}


@pytest.mark.parametrize(("failures", "metric"), [(1, "activation_failures"), (0, "start_failures")])
def test_without_epoch_history_the_schedds_counter_tells_the_two_kinds_apart(failures, metric):
    watch = Watch()
    poll(watch, runs=failed(3, "never_ran", "unknown"), method="queue", recent=(3, failures))
    assert list(watch.series(f"machine_recent_{metric}").values()) == [3]
    assert watch.series("schedd_activation_method_info") == {"s queue": 1}


def test_nothing_is_said_of_a_schedd_whose_answers_no_longer_stand():
    watch = Watch()
    poll(watch, 10, 5, failed(5))

    watch.wait(4, startd("a"), schedd={"s": DOWN}, history={"s": DOWN})

    for name in ("schedd_activations_total", "recent_activation_failures", "stalled_activations", "black_holes"):
        assert watch.series(name) == {}
