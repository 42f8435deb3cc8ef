"""Which mode each CPU and GPU gets, and how the counters add them up."""

from collections import Counter

import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.history import Useless
from htcondor_exporter.model.modes import MODES, GpuLoad, GpuUse
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.waiting import Leftover, Waiting, Withheld
from htcondor_exporter.state.modes import split_into_modes
from tests.state.watching import DOWN, START, Watch, partitioned, startd, with_slot

NOTHING_WAITS = {"idle_jobs": Waiting()}


def machine(claimed=0, claimed_gpus=0, gpus=0, load=None, host_load=None, slot=None, **fields):
    """Eight CPUs in one partitionable slot."""
    ad = partitioned("wn1", condor_load=load, host_load=load if host_load is None else host_load, **fields)
    free = Resources(8 - claimed, gpus=gpus - claimed_gpus)
    return with_slot(ad, total=Resources(8, gpus=gpus), free=free, **slot or {})


def split(pool, resource="cpus"):
    amounts = Counter()
    for share in split_into_modes(pool)["wn1"]:
        amounts[f"{share.mode} {share.cause}".strip()] += getattr(share, resource)
    return dict(+amounts)


def split_of(ad, resource="cpus", **answers):
    return split(Watch().poll(ad, **{"analysis": NOTHING_WAITS} | answers), resource)


def counted(watch, name="cpu_seconds_total"):
    return {labels: seconds for labels, seconds in watch.series(name).items() if seconds}


@pytest.mark.parametrize(
    ("load", "host_load", "expected"),
    [
        (4, 4, {"computing": 4}),
        (9, 20, {"computing": 4}),
        (1, 1, {"computing": 1, "claimed_unused": 3}),
        (0, 0, {"claimed_unused": 4}),
        (0, 1, {"claimed_unknown host_busy": 1, "claimed_unused": 3}),  # a forking script
        (1, 30, {"computing": 1, "claimed_unknown host_busy": 3}),  # a glidein on a busy host
        (None, 0, {"claimed_unknown not_advertised": 4}),
    ],
)
def test_claimed_cpus_are_unused_only_as_far_as_the_hosts_load_is_low(load, host_load, expected):
    assert split_of(machine(4, load=load, host_load=host_load)) == expected | {"free": 4}


def test_the_load_of_a_startd_counts_once_for_all_its_static_slots():
    ad = startd("wn1", slots=4, cpus=1, condor_load=1, host_load=1)
    ad = replace(ad, slots=(*(replace(slot, state="Claimed") for slot in ad.slots[:3]), ad.slots[3]))
    assert split_of(ad) == {"computing": 1, "claimed_unused": 2, "free": 1}


def test_backfill_jobs_take_free_cpus_and_add_none():
    ad = machine(2, load=5)
    backfill = replace(ad.slots[0], name="slot2@wn1", backfill=True, free=Resources(5))
    assert split_of(replace(ad, slots=(*ad.slots, backfill))) == {"computing": 5, "free": 3}


def test_transfers_and_suspensions_take_no_more_than_is_claimed():
    def phases(*jobs):
        listed = tuple(JobInPhase("1.0", phase, 0, "slot1_1@wn1", cpus) for phase, cpus in jobs)
        return {"ap": Phases(START, listed)}

    def split_with(*jobs):
        return split_of(machine(4, load=1), phases=phases(*jobs))

    expected = {"transferring": 2, "suspended": 1, "computing": 1, "free": 4}
    assert split_with(("upload", 1), ("download", 1), ("suspended", 1), ("completed", 1)) == expected
    assert split_with(("upload", 3), ("suspended", 3)) == {"transferring": 3, "suspended": 1, "free": 4}


def test_free_cpus_and_gpus_are_told_apart_by_the_jobs_that_wait():
    ad = machine(2, gpus=2, load=2)
    withheld = {"idle_jobs": Waiting(withheld=(Withheld("wn1", "quota", 4, 0),))}
    assert split_of(ad, analysis=withheld) == {"computing": 2, "withheld quota": 4, "free": 2}
    assert split_of(ad, "gpus", analysis=withheld) == {"free": 2}
    leftover = {"idle_jobs": Waiting(leftovers=(Leftover("wn1", "memory", 7, 1),), leftover_gpus=(("wn1", 2),))}
    assert split_of(ad, analysis=leftover) == {"computing": 2, "leftover memory": 6}
    assert split_of(ad, "gpus", analysis=leftover) == {"leftover memory": 2}
    assert split_of(ad, analysis={}) == {"computing": 2, "free not_analysed": 6}


def test_a_gpu_without_a_monitor_is_never_unused():
    ad = machine(4, claimed_gpus=3, gpus=4, load=0)
    assert split_of(ad, "gpus") == {"claimed_unknown not_advertised": 3, "free": 1}
    assert split_of(ad, "gpus", gpu_use={"cm": GpuUse((GpuLoad("wn1", 2, 0.5),))}) == {
        "computing": 0.5,
        "claimed_unused": 1.5,
        "claimed_unknown not_advertised": 1,
        "free": 1,
    }


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        ({"refusal": "draining"}, {"draining": 6}),
        ({"refusal": "policy"}, {"owner": 6}),
        ({"state": "Owner"}, {"owner": 6}),
        ({"refusal": "out_of_service"}, {"maintenance": 6}),
        ({"refusal": "unhealthy"}, {"lost unhealthy": 6}),
    ],
)
def test_jobs_on_a_closed_machine_go_on_computing(slot, expected):
    assert split_of(machine(2, load=2, slot=slot)) == expected | {"computing": 2}


def test_one_closed_slot_beside_an_open_one_is_the_sites_choice():
    assert split_of(with_slot(startd("wn1", slots=2), refusal="unhealthy")) == {"owner": 8, "free": 8}


def test_what_is_broken_missing_stale_or_useless_is_lost():
    assert split_of(machine(slot={"lost": Resources(3)})) == {"lost broken": 3, "free": 5}
    watch = Watch()
    pool = watch.poll(startd("wn1", slots=2))
    useless = replace(pool, useless={"wn1": Useless("black_hole", START)})
    assert split(useless) == {"lost black_hole": 16}
    assert split(watch.poll(startd("wn1"), analysis=NOTHING_WAITS)) == {"free": 8, "lost short": 8}
    assert split(watch.poll()) == {"lost shut_down": 16}


def test_maintenance_and_hibernation_are_not_lost():
    watch = Watch()
    watch.poll(machine())
    assert split(watch.poll(machine(presence="offline"))) == {"maintenance switched_off": 8}
    pool = watch.poll(machine(2, load=2))
    in_maintenance = replace(pool, machines={"wn1": replace(pool.machines["wn1"], status="maintenance")})
    assert split(in_maintenance) == {"computing": 2, "maintenance": 6}


def test_every_mode_has_a_series_and_gpus_only_where_there_are_some():
    watch = Watch()
    watch.poll(
        machine(), startd("gpu1", group="gpu"), with_slot(startd("gpu2", group="gpu"), total=Resources(8, gpus=1))
    )
    assert watch.series("cpu_seconds_total") == {f"{group} {mode}": 0 for group in ("default", "gpu") for mode in MODES}
    assert watch.series("gpu_seconds_total") == {f"gpu {mode}": 0 for mode in MODES}


def test_a_glidein_counts_while_it_is_there_and_its_counter_stays():
    watch = Watch()
    watch.wait(3, machine(), startd("pilot", cpus=2, ephemeral=True, group="grid"))
    watch.wait(8, machine())
    assert counted(watch) == {"default free": 8 * 600, "grid free": 2 * 180}
    watch.poll(machine(), after=watch.config.forget_after)
    assert not any(labels.startswith("grid") for labels in watch.series("cpu_seconds_total"))


def test_time_out_of_sight_is_unknown_and_has_no_glideins():
    watch = Watch()
    watch.wait(2, machine(gpus=1), startd("pilot", cpus=2, ephemeral=True))
    watch.poll(of={"cm": DOWN}, after=1000)
    watch.wait(2, of={"cm": DOWN})
    assert counted(watch) == {"default free": 10 * 60, "default unknown": 8 * 1120}
    assert counted(watch, "gpu_seconds_total") == {"default free": 60, "default unknown": 1120}
