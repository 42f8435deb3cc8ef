import pytest

from tests.signals.idle_jobs import minutes_to_alert, poll, wait

OTHERS = wait("ap2", "busy", fault=False)


def test_each_schedd_that_is_cut_off_is_named_with_its_oldest_job():
    waits = (wait(jobs=2), wait(jobs=3, waited=3600, example="4.0"), wait("ap3", jobs=1), OTHERS)
    first, second = poll(waits=waits).found("ScheddNotNegotiated")
    assert (first.schedd, first.figure, first.shown_by, second.schedd, second.figure) == ("ap1", 5, ("ap1",), "ap3", 1)
    assert first.summary == "The negotiator does not get through to ap1, with 5 jobs waiting"
    assert second.summary.endswith("with 1 job waiting")
    assert first.evidence[-1] == "the job 4.0 of ap1 has waited 1h"
    assert first.next_steps[-1] == "$ htcondor-exporter why 4.0 --schedd ap1"
    assert "4.0" not in first.notification
    assert "ALLOW_NEGOTIATOR" in first.notification


@pytest.mark.parametrize(("waited", "is_pending"), [(899, True), (900, False)])
def test_the_jobs_must_have_waited(waited, is_pending):
    [finding] = poll(waits=(wait(waited=waited), OTHERS)).found("ScheddNotNegotiated")
    assert finding.pending == is_pending


def test_it_alerts_after_three_analyses():
    assert minutes_to_alert(waits=(wait(), OTHERS)) == 10


@pytest.mark.parametrize(
    "analysis",
    [{"waits": (wait(fault=False),)}, {"waits": (wait(reason="busy"),)}, {"waits": (wait(),), "no_negotiator": True}],
)
def test_jobs_that_could_not_start_anyway_and_a_pool_with_no_negotiator(analysis):
    assert not poll(**analysis).found("ScheddNotNegotiated")
