"""What a collector is spared, and when its answer comes in parts."""

import pytest
from msgspec.structs import replace

from htcondor_exporter.config.settings import Config, Expressions
from htcondor_exporter.config.values import Expression
from htcondor_exporter.model.collector import CollectorAds, Slot, Slots
from htcondor_exporter.runtime.plan import Plan
from htcondor_exporter.runtime.rereading import needs_roll_call
from htcondor_exporter.sources.slot_queries import in_parts
from tests.state.watching import Watch, partitioned, startd, with_slot


def question(*ads, poll):
    watch = Watch()
    watch.wait(2, *ads)
    return Plan(watch.memory, watch.config, watch.now + 60, poll).opening()[0]


@pytest.mark.parametrize("refusing", [with_slot(startd("b"), refusal="policy"), startd("b", broken=("no disk",))])
def test_refusals_are_left_out_of_every_other_poll_only_while_there_are_none(refusing):
    assert [question(startd("a"), poll=poll).with_refusals for poll in range(4)] == [True, False, True, False]
    assert all(question(startd("a"), refusing, poll=poll).with_refusals for poll in range(4))


def test_only_slots_that_are_read_in_detail_and_can_be_divided_count_towards_the_parts():
    stuck = Slots.of([Slot(f"slot1_{number}@sick", "Preempting", "Vacating", 0) for number in (1, 2)])
    ads = partitioned("full", claims=["1#1", "1#2", "1#3"]), startd("idle", slots=5), startd("sick", dynamic=stuck)
    assert question(*ads, poll=0).further_slots == 4 + 2


@pytest.mark.parametrize(("retiring", "with_roll_call"), [(9_999, False), (10_000, True)])
def test_a_roll_call_is_made_only_of_very_many_slots(retiring, with_roll_call):
    slots = [Slot(f"slot1_{number}@node", "Claimed", "Retiring", 0) for number in range(retiring)]
    busy = partitioned("full", claims=["1#1", "1#2", "1#3"])
    assert question(busy, startd("node", dynamic=Slots.of(slots)), poll=0).with_roll_call == with_roll_call


def test_there_is_no_roll_call_where_an_unchanged_ad_must_be_read():
    slots = Slots.of([Slot(f"slot1_{number}@node", "Claimed", "Idle", 0) for number in range(10_000)])
    ads = CollectorAds(startds=(startd("node", dynamic=slots),))
    assert needs_roll_call(ads, Config())
    assert not needs_roll_call(replace(ads, unusable=1), Config())
    assert not needs_roll_call(ads, Config(expressions=Expressions(idle_on_purpose=Expression("IsReserved"))))


@pytest.mark.parametrize(("ads", "parts"), [(-5, 1), (30_000, 1), (30_001, 2), (100_000, 4), (10**6, 4)])
def test_an_answer_has_as_few_parts_as_its_size_allows(ads, parts):
    assert len(in_parts("true", ads, 4)) == parts
