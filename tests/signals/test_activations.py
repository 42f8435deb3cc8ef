import pytest
from msgspec.structs import replace

from htcondor_exporter.model.schedd import Activations, EndedRuns, Jobs, Queue, Run
from tests.state.watching import DOWN, START, Watch, job, startd, with_slot


def poll(watch, attempts=0, failures=0, runs=(), run=1, method="epoch_history", recent=(0, 0), **more):
    queue = Queue(run=run, total=Activations(attempts, failures), recent=Activations(*recent))
    watch.poll(startd("a"), schedds=["s"], schedd={"s": queue}, history={"s": EndedRuns(method, tuple(runs))}, **more)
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


def races(count):
    """Each job comes as its claim ends, straight after another has finished on it."""
    finished = [Run(2, proc, 1, f"slot2_{proc}@a", START, 1, "finished") for proc in range(count)]
    return finished + [replace(run, cluster=3, ended=START + 1, outcome="activation_failed") for run in finished]


def judged(attempts, failures, runs, method="epoch_history"):
    watch = Watch()
    poll(watch)
    poll(watch, attempts, failures, runs, method=method)
    return watch


def said(watch):
    findings = [(finding.severity, finding.figure) for finding in watch.found("ActivationFailures")]
    return findings + [note.topic for note in watch.notes if note.schedd]


@pytest.mark.parametrize(
    ("attempts", "failures", "expected"),
    [
        (19, 19, []),
        (20, 4, []),
        (101, 5, []),
        (100, 5, [("warning", 0.05)]),
        (21, 5, [("warning", 0.238)]),
        (20, 5, [("critical", 0.25)]),
        (20, 30, [("critical", 1)]),
    ],
)
def test_a_schedds_rate_needs_volume(attempts, failures, expected):
    assert said(judged(attempts, failures, failed(failures))) == expected


def test_the_failing_schedd_is_named_beside_a_quiet_one():
    watch = Watch()
    for total in (Activations(0, 0), Activations(40, 10)):
        watch.poll(schedds=["quiet", "s"], schedd={"quiet": Queue(run=1), "s": Queue(run=1, total=total)})
    assert [finding.schedd for finding in watch.found("ActivationFailures")] == ["s"]


NOTE = ["reused_claims_refused"]
CONFIRMATIONS = {
    "CLAIM_WORKLIFE = 5, and one job is refused": (1, races(1), "epoch_history", []),
    "five are": (5, races(5), "epoch_history", NOTE),
    "many are": (10, races(10), "epoch_history", NOTE),
    "the records have not come yet": (10, [], "epoch_history", []),
    "races and four timeouts": (10, races(6) + failed(4), "epoch_history", NOTE),
    "races and five timeouts": (10, races(5) + failed(5), "epoch_history", [("warning", 0.125)]),
    "a prepare hook fails": (10, failed(10, "start_failed", "not_prepared"), "epoch_history", [("critical", 0.25)]),
    "only the counters are known": (10, [], "queue", [("critical", 0.25)]),
    "the queue shows a timeout": (10, failed(1), "queue", [("critical", 0.25)]),
    "the queue shows a race": (10, races(1), "queue", NOTE),
    "the queue shows one of each": (10, races(1) + failed(1), "queue", [("warning", 0.125)]),
}


@pytest.mark.parametrize(("failures", "runs", "method", "expected"), CONFIRMATIONS.values(), ids=CONFIRMATIONS)
def test_refusals_on_reused_claims_are_no_failures(failures, runs, method, expected):
    assert said(judged(40, failures, runs, method)) == expected


def test_races_accuse_no_machine_and_the_schedds_metrics_still_count_them():
    watch = judged(40, 10, races(10))
    assert (watch.findings, watch.series("machine_recent_activation_failures")) == ([], {})
    assert watch.series("schedd_activation_failures_total") == {"s": 10}
    assert [note.summary for note in watch.notes] == ["10 of 40 recent activations of s were refused"]


def test_where_records_were_lost_the_counters_stand_alone():
    watch = Watch()
    poll(watch)
    history = EndedRuns("epoch_history", gap=(START - 30, START))
    watch.poll(
        startd("a"), schedds=["s"], schedd={"s": Queue(run=1, total=Activations(40, 10))}, history={"s": history}
    )
    assert said(watch) == [("critical", 0.25)]
    assert watch.series("schedd_history_gap_seconds") == {"s": 30}
    assert watch.series("recent_activation_failures") == {}


def test_the_findings_give_the_counts_and_the_commonest_reason():
    watch = judged(40, 10, failed(10, reason="claim_gone")[3:] + failed(3))
    [schedd], [machine] = watch.found("ActivationFailures"), watch.found("MachineActivationFailures")
    assert (schedd.summary, schedd.evidence) == (
        "25% of the activations of s fail",
        ("10 of 40 recent attempts failed",),
    )
    assert (machine.summary, machine.shown_by) == ("10 activations failed or hang on a", ("s",))
    assert machine.evidence == (
        "7 failed in the last 15m (claim_gone)",
        "3 failed in the last 15m (timed_out_or_refused)",
        "mostly, the claim had ended, or the startd did not know it",
        "10 starts came at once",
    )


@pytest.mark.parametrize(("timeouts", "figures"), [(3, []), (4, [5])])
def test_hanging_and_failed_activations_add_up(timeouts, figures):
    watch, waiting = Watch(), job(9, "slot1@a", "1#1", START + 20, executing=False)
    watch.poll(
        with_slot(startd("a"), state="Claimed", claim="1#1", since=-40),
        schedds=["s"],
        schedd={"s": Queue(Jobs.of([waiting]))},
        history={"s": EndedRuns("epoch_history", tuple(failed(timeouts)))},
    )
    assert [finding.figure for finding in watch.found("MachineActivationFailures")] == figures
    assert watch.series("machine_stalled_activations") == {"a default": 1}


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
        history={"s": EndedRuns("epoch_history", (run,))},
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
