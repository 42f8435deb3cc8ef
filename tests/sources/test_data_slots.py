"""A slot that holds common input files names a job, and runs none."""

import pytest

from htcondor_exporter.sources.slot_ads import SlotReader
from tests.sources.test_slot_ads import NO_EXPRESSIONS, NOW, child, slot


@pytest.mark.parametrize("reading", [SlotReader.add, SlotReader.add_busy_dynamic])
@pytest.mark.parametrize(("attributes", "job"), [({"IsDataSlot": True}, ""), ({}, "ap1#7.0")])
def test_a_busy_data_slot_works_for_no_job(reading, attributes, job):
    reader = SlotReader(NO_EXPRESSIONS, 0, NOW)
    reader.add([slot(PartitionableSlot=True)])
    reading(reader, [child(GlobalJobId="ap1#7.0#1700000000", **attributes)])
    [startd] = reader.startds()
    assert [dynamic.job for dynamic in startd.dynamic] == [job]
