from msgspec.structs import replace

from htcondor_exporter.model.cpu_use import CpuUse
from htcondor_exporter.model.schedd import Jobs, Queue
from htcondor_exporter.runtime import cpu_use_plan
from htcondor_exporter.runtime.cpu_use_plan import NextReading, plan_cpu_use
from tests.state.watching import DOWN, LONG_AGO, START, Watch, job, startd, with_slot


def busy(name, number, **fields):
    ad = startd(name, cpus=1, **{"condor_load": 0} | fields)
    return with_slot(ad, state="Claimed", activity="Busy", job=f"ap#{number}.0")


def plan(*ads, born=LONG_AGO, last=None, after=60):
    """One job runs on each machine, and a second schedd runs none."""
    watch = Watch()
    jobs = Jobs.of([job(number, ad.slots[0].name, "", born) for number, ad in enumerate(ads, 1)])
    watch.poll(*ads, after=0, schedds=["ap", "other"], schedd={"ap": Queue(jobs), "other": Queue()}, cpu_use=last or {})
    return plan_cpu_use(watch.pool, watch.config, START + after)


def test_only_the_schedd_of_old_jobs_on_a_resting_machine_is_asked():
    ads = busy("a", 1), busy("b", 2, condor_load=0.9), busy("c", 3, condor_load=None)
    assert plan(*ads) == {"ap": NextReading(suspects=((1, 0),)), "other": NextReading()}
    assert plan(*ads, born=START - 1700)["ap"] == NextReading()


def test_a_reading_lasts_for_half_an_hour():
    last = CpuUse(START)
    assert plan(busy("a", 1), last={"ap": last}, after=1799)["ap"] == NextReading(known=last)
    assert plan(busy("a", 1), last={"ap": last}, after=1800)["ap"].suspects


def test_a_failure_is_not_tried_again_at_every_poll():
    assert "ap" not in plan(busy("a", 1), last={"ap": DOWN}, after=599)
    assert plan(busy("a", 1), last={"ap": DOWN}, after=600)["ap"].suspects


def test_a_failure_ends_at_the_next_poll_if_there_is_nothing_to_ask():
    assert plan(busy("a", 1), last={"other": DOWN})["other"] == NextReading()


def test_machines_under_load_come_first(monkeypatch):
    monkeypatch.setattr(cpu_use_plan, "MOST_SUSPECTS", 1)
    assert plan(busy("a", 1, host_load=0), busy("b", 2, host_load=1))["ap"].suspects == ((2, 0),)


def test_with_the_machines_out_of_sight_no_schedd_is_said_to_have_no_suspects():
    watch = Watch()
    watch.poll(busy("a", 1), schedds=["ap"], schedd={"ap": Queue()})
    assert plan_cpu_use(replace(watch.pool, visible=False), watch.config, watch.now) == {}
