from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from htcondor_exporter.config.overview import Overview
from htcondor_exporter.model.collector import Refusal, Resources, State
from tests.state.watching import DOWN, Watch, startd, with_slot

GIB = 2**30
WHOLE = Resources(8, 16 * GIB, 2)


def uses(ad, metric="cpus"):
    watch = Watch(pool="cm1,cm2")
    watch.poll(ad)
    return {labels.split()[1]: value for labels, value in watch.series(metric).items() if value}


@pytest.mark.parametrize(
    ("free", "changes", "expected"),
    [
        (Resources(3, GIB), {}, {"claimed": 5, "idle": 3}),
        (Resources(1, 128 * 2**20), {}, {"claimed": 7, "idle": 1}),
        (Resources(3, 127 * 2**20), {}, {"claimed": 5, "unusable": 3}),
        (Resources(3, 0), {"refusal": "draining"}, {"claimed": 5, "draining": 3}),
        (WHOLE, {"refusal": "broken"}, {"unhealthy": 8}),
        (Resources(3, GIB), {"lost": Resources(2)}, {"claimed": 3, "idle": 3, "unhealthy": 2}),
        (WHOLE, {"refusal": "policy"}, {"owner": 8}),
        (WHOLE, {"refusal": "out_of_service"}, {"draining": 8}),
        (WHOLE, {"state": "Owner"}, {"owner": 8}),
        (WHOLE, {"state": "Claimed"}, {"idle": 8}),
        (WHOLE, {"heard": -700}, {"stale": 8}),
        (WHOLE, {"backfill": True}, {}),
    ],
)
def test_a_partitionable_slots_cpus(free, changes, expected):
    assert uses(with_slot(startd("a"), partitionable=True, total=WHOLE, free=free, **changes)) == expected


def test_memory_and_gpus_with_no_cpu_left_are_unusable():
    ad = with_slot(startd("a"), partitionable=True, total=WHOLE, free=Resources(0, 4 * GIB, 1))
    assert uses(ad, "memory_bytes") == {"claimed": 12 * GIB, "unusable": 4 * GIB}
    assert uses(ad, "gpus") == {"claimed": 1, "unusable": 1}


def test_a_job_on_a_draining_static_slot_still_claims_it():
    assert uses(with_slot(startd("a", slots=2), state="Claimed", refusal="draining")) == {"claimed": 8, "idle": 8}


SIZES = st.builds(Resources, st.integers(0, 64), st.integers(0, 4 * GIB), st.integers(0, 4))
CHANGES = st.fixed_dictionaries(
    {
        "total": SIZES,
        "free": SIZES,
        "partitionable": st.booleans(),
        "backfill": st.booleans(),
        "state": st.sampled_from(get_args(State)),
        "refusal": st.sampled_from(get_args(Refusal)),
        "lost": SIZES,
        "heard": st.integers(-800, 0),
    }
).map(lambda slot: slot | {"lost": slot["lost"].at_most(slot["total"])})


@given(st.lists(CHANGES, max_size=5))
def test_the_uses_sum_to_the_total(slots):
    watch = Watch(pool="cm1,cm2")
    watch.poll(*(with_slot(startd(f"node{number}"), **changes) for number, changes in enumerate(slots)))
    for name in ("cpus", "memory_bytes", "gpus"):
        values = watch.series(name).values()
        assert sum(values) == sum(getattr(slot["total"], name) for slot in slots if not slot["backfill"])
        assert min(values, default=0) >= 0


def test_versions_are_bounded_and_still_sum():
    watch = Watch()
    watch.poll(*(startd(f"node{n}", version=f"24.{min(n, 25)}", os="other" * (n == 0)) for n in range(30)))
    versions = watch.series("machines_by_version")
    assert (len(versions), versions["24.25"], versions["other"], sum(versions.values())) == (21, 5, 6, 30)
    assert watch.series("machines_by_os") == {"unknown": 29, "other": 1}


def test_nothing_is_given_when_blind_or_switched_off():
    watch = Watch()
    watch.poll(startd("a"))
    assert watch.series("cpus")
    assert not watch.series("gpus")
    watch.config = replace(watch.config, overview=Overview(resources=False))
    assert not watch.series("cpus")
    assert watch.series("machines_by_os")
    watch.wait(4, of={"cm": DOWN})
    assert not watch.series("machines_by_os")
