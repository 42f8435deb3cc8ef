import classad2
import pytest

from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.job_use import JOB_ROWS
from htcondor_exporter.sources.job_use_question import work_out_memory
from tests.sources.test_rows import VALUES

MEMORY_USAGE = "(ResidentSetSize + 1023) / 1024"
REQUEST_MEMORY = "ifThenElse(MemoryUsage =!= undefined, MemoryUsage, (ImageSize + 1023) / 1024)"


def job(usage, request):
    sizes = "ResidentSetSize = 2048; ImageSize = 5000"
    return Ad(classad2.ClassAd(f"[{sizes}; MemoryUsage = {usage}; RequestMemory = {request}]"))


def test_a_job_with_the_usual_expressions_is_not_read_by_attribute(monkeypatch):
    monkeypatch.delattr(Ad, "value")
    work_out_memory(ad := job(MEMORY_USAGE, REQUEST_MEMORY))
    row = JOB_ROWS.read(ad)
    assert (row.MemoryUsage, row.RequestMemory) == (2, 2)


@pytest.mark.parametrize("value", [*VALUES, "MY.ImageSize", "TARGET.Memory", "RequestMemory", "MemoryUsage"])
def test_working_out_the_memory_changes_no_reading(value):
    for expressions in (value, REQUEST_MEMORY), (MEMORY_USAGE, value):
        as_sent, worked_out = job(*expressions), job(*expressions)
        work_out_memory(worked_out)
        row = JOB_ROWS.read(worked_out)
        expected = as_sent.number("MemoryUsage"), as_sent.number("RequestMemory")
        assert (row.MemoryUsage, row.RequestMemory) == pytest.approx(expected, rel=1e-12)
