"""A job or a slot that is carried over between polls holds nothing that could go stale."""

from typing import get_args

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.config import Config
from htcondor_exporter.model.base import Value
from htcondor_exporter.model.carried import Lasting, carried
from htcondor_exporter.model.collector import Activity, State
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.slot_ads import SlotReader


def test_a_field_must_say_why_it_stays_true():
    with pytest.raises(TypeError, match=r"Job\.suspended could go stale"):

        @carried
        class Job(Value, frozen=True):
            cluster: Lasting[int]
            suspended: bool


@given(st.sampled_from(get_args(State)), st.sampled_from(get_args(Activity)))
def test_a_slot_may_be_carried_only_once_it_has_settled(state, activity):
    ad = {"Name": "slot1_1@node", "Machine": "node", "DynamicSlot": True, "State": state, "Activity": activity}
    ad |= {"LastHeardFrom": 1000, "EnteredCurrentState": 900, "EnteredCurrentActivity": 950, "TotalClaimRunTime": 1}
    reader = SlotReader(Config().expressions, offset=0, seen=1000)
    reader.add([Ad(classad2.ClassAd(ad))])
    [slot] = reader.startds()[0].dynamic
    assert slot.may_be_carried == (
        (slot.state, slot.activity, slot.since, slot.kept_idle) == ("Claimed", "Busy", 0, "")
    )
