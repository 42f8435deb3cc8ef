"""The constraints that ask only for changes, as the ClassAd library evaluates them."""

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources.changes import Since, changed_slots, is_plain_name, roll_call
from htcondor_exporter.sources.job_ads import changed_jobs
from htcondor_exporter.sources.slot_ads import BUSY_DYNAMIC
from htcondor_exporter.sources.slot_queries import OTHER_SLOTS, in_parts

NOW = 1_800_000_000
SINCE = Since(answered=NOW - 160, started=0, offset=100, slots=frozenset({"slot9@named", "slot1_9@named"}))
STAMP = NOW - 65  # the last answer on the daemon's clock, less the overlap

BUSY = {"State": "Claimed", "Activity": "Busy", "LastHeardFrom": STAMP - 1}
STATIC = BUSY | {"Name": "slot2@node", "SlotID": 2}
DYNAMIC = BUSY | {"Name": "slot1_1@node", "SlotID": 1, "DynamicSlot": True}
SENT = {"LastHeardFrom": STAMP, "MyCurrentTime": 5000}  # the machine's clock is its own
JOB = {"JobStatus": 2, "PublicClaimId": "<192.0.2.1:9618>#1#1#...", "RemoteHost": "slot2@node", "ShadowBday": STAMP - 1}


def selects(constraint, attributes):
    ad = classad2.ClassAd({name: value for name, value in attributes.items() if value is not None})
    return classad2.ExprTree(constraint).eval(ad) is True


@pytest.mark.parametrize(
    ("ad", "is_read"),
    [
        (STATIC, False),
        (STATIC | SENT, True),
        (STATIC | {"Name": "slot9@named"}, True),
        (STATIC | {"Name": "slot1@node"}, True),
        (STATIC | {"SlotID": 1}, True),
        (STATIC | {"SlotID": None}, True),
        (STATIC | {"Activity": "Suspended"}, True),
        (STATIC | {"State": "Backfill"}, True),
        (STATIC | {"LastHeardFrom": NOW - 309}, False),
        (STATIC | {"LastHeardFrom": NOW - 310}, True),
        (DYNAMIC, False),
        (DYNAMIC | SENT | {"EnteredCurrentActivity": 4880}, True),
        (DYNAMIC | SENT | {"EnteredCurrentActivity": 4879}, False),
        (DYNAMIC | SENT, True),
        (DYNAMIC | {"Name": "slot1_9@named"}, True),
        (DYNAMIC | {"Activity": "Suspended"}, True),
        (DYNAMIC | {"Activity": "Idle", "Absent": True}, False),
    ],
)
def test_which_slots_are_read_again(ad, is_read):
    assert selects(changed_slots(SINCE, NOW), ad) == is_read
    assert selects(changed_slots(SINCE, NOW, after_roll_call=True), ad) + selects(roll_call(SINCE), ad) == is_read


@pytest.mark.parametrize(
    ("change", "is_only_named"),
    [
        ({}, True),
        ({"Activity": None}, True),
        (SENT, False),
        ({"LastHeardFrom": None}, False),
        ({"Name": "slot1_9@named"}, False),
        ({"SlotBrokenReason": "no scratch disk"}, False),
        ({"DynamicSlot": None}, False),
    ],
)
def test_a_roll_call_spares_the_reading_of_unchanged_dynamic_slots(change, is_only_named):
    ad = DYNAMIC | {"State": "Preempting", "Activity": "Vacating"} | change
    assert selects(roll_call(SINCE), ad) == is_only_named
    assert selects(changed_slots(SINCE, NOW, after_roll_call=True), ad) != is_only_named


@pytest.mark.parametrize(
    ("ad", "is_read"),
    [
        (JOB, False),
        (JOB | {"JobStatus": 7}, False),  # which is why a `Job` has no status
        (JOB | {"ShadowBday": STAMP}, True),
        (JOB | {"RemoteHost": "slot9@named"}, True),
        (JOB | {"ShadowBday": STAMP, "JobStatus": 6}, True),
        (JOB | {"ShadowBday": STAMP, "JobStatus": 5}, False),
        (JOB | {"ShadowBday": STAMP, "PublicClaimId": None}, False),
    ],
)
def test_which_jobs_are_read_again(ad, is_read):
    assert selects(changed_jobs(SINCE), ad) == is_read


NUMBERS = st.one_of(st.none(), st.integers(-9, 300), st.sampled_from([2.5, "7", "seven", True]))


@given(NUMBERS, NUMBERS, st.integers(2, 4), st.booleans())
def test_the_parts_of_a_large_answer_hold_each_slot_once(slot_id, dynamic_id, parts, is_wanted):
    ad = {"SlotID": slot_id, "DSlotId": dynamic_id, "Wanted": is_wanted}
    constraints = in_parts("false || Wanted", 10**6, parts)
    assert len(constraints) == parts
    assert sum(selects(constraint, ad) for constraint in constraints) == is_wanted


@given(st.sampled_from([True, False, None]), st.sampled_from(["Busy", "Idle", "Suspended", "Retiring", None]))
def test_a_full_read_gets_each_slot_once(dynamic, activity):
    ad = {"DynamicSlot": dynamic, "Activity": activity}
    assert selects(BUSY_DYNAMIC, ad) != selects(OTHER_SLOTS, ad)


NAMES = st.text("ab1_@.:-'\\\"];", min_size=1, max_size=6).filter(is_plain_name)


@given(st.frozensets(NAMES, max_size=5), NAMES)
def test_just_the_named_slots_are_selected(names, other):
    constraint = SINCE._replace(slots=names).is_named("Name")
    assert all(selects(constraint, {"Name": name}) for name in names)
    assert selects(constraint, {"Name": other}) == (other in names)
