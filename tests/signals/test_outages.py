from htcondor_exporter.model.collector import Resources
from htcondor_exporter.signals.machines.outages import FLAPPING_WINDOW, OUTAGES
from htcondor_exporter.state.outages import OUTAGE_CAUSES
from tests.state.watching import Watch, startd, with_slot

WELL = startd("well")
WITH_GPUS = with_slot(startd("gpu"), total=Resources(8, gpus=2))


def above_zero(series):
    return {labels: value for labels, value in series.items() if value}


def test_a_sound_pool_has_a_zero_for_every_cause_and_no_gpu_series():
    watch = Watch()
    watch.wait(3, WELL)
    assert watch.series("expected_cpu_seconds_total") == {"default": 8 * 120}
    assert watch.series("lost_cpu_seconds_total") == {f"default {cause}": 0 for cause in OUTAGE_CAUSES}
    assert watch.series("lost_gpu_seconds_total") == {}


def test_a_machine_that_refuses_every_job_loses_its_cpus_and_gpus_to_the_millisecond():
    watch, refusing = Watch(), with_slot(WITH_GPUS, refusal="unhealthy")
    watch.poll(WELL, refusing)
    watch.poll(WELL, refusing, after=60.0001)
    assert watch.series("expected_cpu_seconds_total") == {"default": 960.002}
    assert above_zero(watch.series("lost_cpu_seconds_total")) == {"default unhealthy": 480.001}
    assert above_zero(watch.series("lost_gpu_seconds_total")) == {"default unhealthy": 120}
    watch.poll(WELL, refusing, after=60.0007)
    assert above_zero(watch.series("lost_gpu_seconds_total")) == {"default unhealthy": 240.002}


def test_time_in_which_the_pool_was_not_watched_counts_neither_way():
    watch, refusing = Watch(), with_slot(WELL, refusal="unhealthy")
    watch.poll(refusing)
    watch.poll(refusing, after=180)
    watch.poll(refusing, after=181)
    assert watch.series("expected_cpu_seconds_total") == {"default": 8 * 180}
    assert above_zero(watch.series("lost_cpu_seconds_total")) == {"default unhealthy": 8 * 180}


def test_a_restart_is_remembered_for_the_flapping_window():
    watch = Watch()
    watch.poll(WELL)
    restarted = startd("well", run=int(watch.now + 60))
    watch.wait(60, restarted)
    assert (FLAPPING_WINDOW(watch.config), len(OUTAGES(watch.pool).machines["well"].drops)) == (3600, 1)
    watch.poll(restarted)
    assert not OUTAGES(watch.pool).machines["well"].drops
