import pytest
from msgspec.structs import replace

from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.signals.machines.maintenance import WORKING_NAMES
from tests.state.watching import START, Watch, startd, with_slot


def marked(*ads):
    watch = Watch(maintenance=(Pattern("marked"),))
    watch.poll(startd("other"), *ads)
    return watch


def test_a_marked_machine_that_takes_jobs_is_shown():
    watch = marked(startd("marked"))
    assert watch.series("machine_working_in_maintenance") == {"marked default": 1}
    assert WORKING_NAMES(watch.pool) == ["marked"]
    assert watch.series("machine_maintenance_end_timestamp_seconds") == {}


@pytest.mark.parametrize("ad", [with_slot(startd("marked"), refusal="draining"), startd("marked", age=800)])
def test_one_that_refuses_jobs_or_has_old_ads_is_not(ad):
    watch = marked(ad)
    assert (watch.series("machine_working_in_maintenance"), WORKING_NAMES(watch.pool)) == ({}, [])


def test_the_end_of_a_window():
    watch = Watch()
    watch.memory = replace(watch.memory, windows=(Window("marked", START, START + 3600.4),))
    watch.poll(startd("marked"), startd("other"))
    assert watch.series("machine_maintenance_end_timestamp_seconds") == {"marked default": START + 3600}
