from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.model.collector import Children, Slot, Slots, Startd, TopSlot
from htcondor_exporter.state.merge import merge
from tests.state.watching import partitioned, startd, with_slot


def test_each_slot_has_its_newest_ad_whichever_collector_holds_it():
    first = with_slot(startd("a", age=100, slots=2), heard=-5, state="Owner")
    second = startd("a", age=50, slots=2)

    (merged,) = merge([first, second])

    assert {slot.name: (slot.heard, slot.state) for slot in merged.slots} == {
        "slot1@a": (-5, "Owner"),
        "slot2@a": (-50, "Unclaimed"),
    }


def test_only_the_latest_run_counts():
    (merged,) = merge([startd("a", age=0, slots=8, run=1), startd("a", age=20, slots=2, run=2)])
    assert (merged.run, len(merged.slots)) == (2, 2)


def test_a_run_that_is_heard_beats_a_silent_one_that_claims_a_later_start():
    (merged,) = merge([startd("a", age=400, run=5000), startd("a", run=1500)])
    assert merged.run == 1500


def test_an_absent_ad_never_hides_a_live_one():
    (merged,) = merge([startd("a", presence="absent", run=2), startd("a", age=200)])
    assert (merged.presence, merged.age) == ("live", 200)


def test_two_startds_of_one_host_stay_apart():
    assert [each.name for each in merge([startd("a"), startd("second@a")])] == ["a", "second@a"]


def test_a_child_whose_goodbye_was_lost_is_dropped_once_its_parent_has_spoken():
    ad = partitioned("a", ["1#1", "1#2"], listed=1, age=30)
    assert len(merge([ad])[0].dynamic) == 2
    assert [slot.name for slot in merge([with_slot(ad, heard=0)])[0].dynamic] == ["slot1_1@a"]


versions = st.builds(startd, st.sampled_from("ab"), st.integers(0, 900), st.integers(1, 3), run=st.integers(1, 3))


@given(st.lists(versions, max_size=6), st.randoms())
def test_neither_order_nor_repetition_matters(ads, random):
    def view(startds):
        return {each.name: (each.run, set(each.slots)) for each in merge(startds)}

    assert view(random.sample(ads * 2, len(ads) * 2)) == view(ads) == view(merge(ads))


NAMES = st.lists(st.sampled_from([f"slot1_{number}@a" for number in range(4)]), unique=True)


@given(advertised=NAMES, listed=NAMES, split=st.integers(0, 4))
def test_a_startd_agrees_on_its_children_only_when_the_names_are_the_same(advertised, listed, split):
    parents = tuple(
        TopSlot("slot1@a", "Unclaimed", "Idle", 0, children=Children.of([(name, 0) for name in names]))
        for names in (listed[:split], listed[split:])
    )
    dynamic = Slots.of([Slot(name, "Claimed", "Busy", 0) for name in advertised])
    assert Startd("a", "a", 0, 0, parents, dynamic).agrees_on_children == (set(advertised) == set(listed))


def test_an_offline_ad_has_no_start_time_and_counts_until_the_machine_is_heard_again():
    asleep = startd("a", age=30, run=0, presence="offline")
    assert [merge([startd("a", age=age, run=5), asleep])[0].presence for age in (40, 30, 29)] == [
        "offline",
        "offline",
        "live",
    ]
