import pytest
from msgspec.structs import replace

from htcondor_exporter.model.schedd import Activations, EndedRuns, Job, Jobs, Queue, Run
from tests.state.watching import DOWN, START, Watch, startd


def refused(ended=START, proc=0, attempt=2, **fields):
    """At once, in a slot of that job's own."""
    return replace(Run(1, proc, attempt, f"slot{proc}@a", ended, 0, "activation_failed", "slot_busy"), **fields)


def killed(*moments):
    return [refused(START + moment, proc, ran_before=100) for proc, moment in enumerate(moments)]


def running(proc=0, born=START - 100, **fields):
    return Job(1, proc, f"slot{proc}@a", "192.0.2.1", "1#1", born, **fields)


def poll(watch, runs=(), jobs=(), failures=0, method="epoch_history"):
    queue = Queue(Jobs.of(jobs), 1, Activations(100, failures))
    watch.poll(startd("a"), schedds=["s"], schedd={"s": queue}, history={"s": EndedRuns(method, tuple(runs))})
    return watch.series("schedd_recent_shadow_deaths")["s"]


@pytest.mark.parametrize(
    ("moments", "alerts"),
    [((-120, -60, 0), True), ((0, -120, -60, -59), True), ((-120, -60, -1), False), ((-120, -60), False)],
)
def test_shadows_must_die_on_three_occasions(moments, alerts):
    watch = Watch()
    assert poll(watch, killed(*moments)) == len(moments)
    said = [f"{len(moments)} shadows of s died in the last 15m"]
    assert [finding.summary for finding in watch.found("ShadowsDying")] == (said if alerts else [])
    assert [note.summary for note in watch.notes] == ([] if alerts else said)


def test_five_shadows_that_are_killed_together_accuse_no_machine_and_are_charged_once():
    watch = Watch()
    for _ in range(2):
        assert poll(watch, killed(0, 0, 0, 0, 1)) == 5
    assert watch.findings == []
    assert "the last was that of the job 1.4" in watch.notes[0].evidence
    assert watch.series("wasted_cpu_seconds_total")["s shadow_died"] == 500
    assert watch.series("machine_recent_activation_failures") == {}


def test_they_leave_with_the_window_and_are_unknown_without_the_history():
    watch = Watch()
    poll(watch, killed(-800, 0))
    assert poll(watch, killed(-800, 0)) == 1
    watch.wait(4, startd("a"), schedd={"s": Queue()}, history={"s": DOWN})
    assert watch.series("schedd_recent_shadow_deaths") == {}


def test_a_retried_job_that_is_refused_has_a_record_of_its_last_run():
    exited = Run(1, 0, 1, "slot0@a", START - 1, 100, "errored")
    assert poll(Watch(), [exited, refused(ran_before=100)]) == 0


def test_shadows_that_end_without_a_record_or_a_refusal_are_not_dead():
    """As those of parallel jobs and of common input files do."""
    watch = Watch()
    poll(watch, jobs=[running(0), running(1, parallel=True)])
    assert poll(watch, jobs=[running(0, START + 90)], failures=1) == 0


@pytest.mark.parametrize(("starts_again", "deaths"), [(True, 1), (False, 0)], ids=["killed", "condor_rm -forcex"])
def test_another_job_may_come_next_on_the_claim(starts_again, deaths):
    watch, next_job = Watch(), refused(START + 90, attempt=1, cluster=2)
    poll(watch, jobs=[running()])
    assert poll(watch, [next_job], failures=1) == 0
    for _ in range(2):
        assert poll(watch, [next_job], [running(born=START + 150)] if starts_again else [], failures=1) == deaths
    assert watch.series("wasted_cpu_seconds_total")["s shadow_died"] == 190 * deaths
    assert watch.series("machine_recent_activation_failures") == {}


@pytest.mark.parametrize(("jobs", "deaths"), [([running()], 1), ([running(executing=False)], 0), ([running(1)], 0)])
def test_without_epoch_history_the_job_must_have_been_seen_running_in_that_slot(jobs, deaths):
    watch = Watch()
    poll(watch, jobs=jobs, method="queue")
    assert poll(watch, [refused(START + 90)], failures=1, method="queue") == deaths
    assert len(watch.series("machine_recent_activation_failures")) == 1 - deaths


def test_the_schedd_is_the_subject_and_the_count_stays_out_of_the_notification():
    dying, once = Watch(), Watch()
    poll(dying, killed(-120, -60, 0))
    poll(once, killed(0))
    [finding], [note] = dying.findings, once.notes
    assert (finding.schedd, note.schedd) == ("s", "s")
    assert finding.notification.startswith("{value} shadows of s died")
