from msgspec.structs import replace

from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.model.waiting import WAIT_REASONS
from tests.signals.idle_jobs import poll, wait


def test_jobs_are_counted_by_reason_with_the_age_of_the_oldest():
    unread = replace(wait(reason="unknown", jobs=1), since=0)
    waits = (wait(reason="busy", jobs=3), wait(reason="busy", jobs=2, waited=90), wait(reason="quota", waited=-5))
    watch = poll(waits=(*waits, unread))
    counted = {"ap1 busy": 5, "ap1 quota": 7, "ap1 unknown": 1}
    assert watch.series("schedd_jobs_waiting") == {f"ap1 {reason}": 0 for reason in WAIT_REASONS} | counted
    assert watch.series("schedd_oldest_waiting_job_age_seconds") == {"ap1 busy": 900, "ap1 quota": 0}


def test_a_schedd_that_was_not_analysed_or_has_gone_has_no_series():
    watch = poll(queues={"ap1": Queue()}, schedds=("gone",), waits=(wait("gone"),))
    assert watch.series("schedd_jobs_waiting") == {}
