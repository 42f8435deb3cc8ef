import msgspec
import pytest

from htcondor_exporter.model.schedd import EndedRuns, Queue, Run
from htcondor_exporter.signals.jobs.wasted import WASTAGE
from tests.state.watching import START, Watch, startd, with_slot


def lost(waste, proc=0):
    return Run(1, proc, 1, "slot1@a", START, 50, "evicted", waste=waste, cpus=4)


def poll(watch, *runs, refusal="", after=60):
    sources = {"schedd": {"s": Queue()}, "history": {"s": EndedRuns("epoch_history", runs)}}
    watch.poll(with_slot(startd("a"), refusal=refusal), schedds=["s"], after=after, **sources)
    return {labels: seconds for labels, seconds in watch.series("wasted_cpu_seconds_total").items() if seconds}


def test_each_run_is_charged_once_and_the_totals_outlast_it():
    watch, runs = Watch(), (lost("drained"), lost("crashed", 1), lost("crashed", 2), lost(None, 3))
    for after in (60, 60, 7200):
        assert poll(watch, *runs, after=after) == {"s drained": 200, "s crashed": 400}
    assert WASTAGE(watch.pool).runs == ()


def test_every_reason_has_a_series_from_the_start():
    watch = Watch()
    poll(watch)
    assert len(watch.series("wasted_cpu_seconds_total")) == 7


@pytest.mark.parametrize(
    ("waste", "refusal", "reason"),
    [("evicted", "draining", "drained"), ("evicted", "policy", "evicted"), ("crashed", "draining", "crashed")],
)
def test_an_eviction_from_a_draining_machine_is_the_drains(waste, refusal, reason):
    watch = Watch()
    assert poll(watch, lost(waste), refusal=refusal) == {f"s {reason}": 200}
    assert poll(watch, lost(waste), refusal="" if refusal == "draining" else "draining") == {f"s {reason}": 200}


def test_the_released_memory_holds_no_reason_that_0_2_0_lacks():
    watch = Watch()
    poll(watch, lost("drained"), lost("evicted", 1))
    stored = msgspec.to_builtins(WASTAGE(watch.pool))
    assert (set(stored), stored["totals"]) == ({"setbacks", "ended_well", "totals"}, {"s": {"evicted": 200}})
    assert len(stored["setbacks"]) == 1


@pytest.mark.parametrize(
    ("slot", "outcome", "waste", "last_exit"),
    [
        ("slot2@a", "finished", None, START + 10),
        ("slot2@a", "errored", None, START + 10),
        ("slot2@a", "evicted", None, 0),
        ("slot2@a", "errored", "crashed", 0),
        ("slot2@b", "finished", None, 0),
    ],
)
def test_a_machine_that_lost_a_run_remembers_when_a_job_last_ended_there_by_itself(slot, outcome, waste, last_exit):
    watch = Watch()
    poll(watch, lost("crashed"), Run(2, 0, 1, slot, START + 10, 50, outcome, waste=waste))
    assert WASTAGE(watch.pool).last_exit == {"a": last_exit}
    poll(watch)
    assert WASTAGE(watch.pool).last_exit == {"a": last_exit}
