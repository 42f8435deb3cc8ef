import classad2
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter import signals
from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.collector import CollectorAds, Resources, Updates, startd_name
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.kinds import COLLECTOR
from htcondor_exporter.sources.slot_ads import SlotReader, claim_number, slot_attributes
from htcondor_exporter.state.advance import Memory, advance

NOW = 1_800_000_000
NO_EXPRESSIONS = Expressions()


def slot(name="slot1@node1", **attributes):
    ad = {"Name": name, "Machine": "Node1", "State": "Unclaimed", "Activity": "Idle", "Cpus": 1}
    ad |= {"LastHeardFrom": NOW - 10, "MyCurrentTime": NOW - 10, "DaemonStartTime": NOW - 5000}
    return Ad(classad2.ClassAd({key: value for key, value in (ad | attributes).items() if value is not ...}))


def child(name="slot1_1@node1", **attributes):
    return slot(name, **{"DynamicSlot": True, "State": "Claimed", "Activity": "Busy"} | attributes)


def read(*ads, offset=0, expressions=NO_EXPRESSIONS):
    reader = SlotReader(expressions, offset, NOW - offset)
    reader.add(ads)
    return reader.startds(), reader.unusable


def only_slot(ad, **options):
    ((startd,), _) = read(ad, **options)
    return startd.slots[0]


@pytest.mark.parametrize(
    ("name", "startd"),
    [
        ("slot1@Host", "host"),
        ("slot1_12@second@host", "second@host"),
        ("backfill2@host", "host"),
        ("host", "host"),
        ("glidein_77@host", "glidein_77@host"),
    ],
)
def test_a_slot_names_its_startd(name, startd):
    assert startd_name(name) == startd


def test_a_claim_loses_its_address_and_any_secret():
    assert claim_number("<10.0.0.1:9618?a=b>#1700#12#[Crypto=1]f00d") == "1700#12"
    assert claim_number("") == ""


def test_a_partitionable_slot_with_a_child():
    parent = slot(PartitionableSlot=True, Cpus=6, TotalSlotCpus=8, Memory=1, TotalSlotMemory=4, TotalSlots=2)
    parent.classad.update({"ChildName": ["slot1_1@node1"], "NumDynamicSlots": 1})
    (startd,), unusable = read(child(PublicClaimId="<a:1>#5#6#..."), parent)
    assert (startd.machine, startd.own_slot_count, unusable) == ("node1", 1, 0)
    assert (startd.slots[0].total, startd.slots[0].free) == (Resources(8, 4 * 2**20), Resources(6, 2**20))
    assert [(dynamic.name, dynamic.claim) for dynamic in startd.dynamic] == [("slot1_1@node1", "5#6")]


def test_ages_and_dwell_ignore_both_skews():
    ad = slot(State="Matched", MyCurrentTime=NOW + 3590, EnteredCurrentState=NOW + 3560)
    (startd,), _ = read(ad, offset=-7200)
    assert (startd.age, startd.seen - startd.slots[0].since, startd.skew) == (10, 40, 3600)


@pytest.mark.parametrize(
    ("attributes", "kept_idle"),
    [
        ({}, ""),
        ({"TotalClaimRunTime": 0}, "after_job"),
        ({"RemoteUser": "DedicatedScheduler@ap"}, "on_purpose"),
        ({"PartitionableSlot": True}, "on_purpose"),
        ({"IsDataSlot": True}, "on_purpose"),
    ],
)
def test_why_a_claim_may_idle(attributes, kept_idle):
    ad = slot(State="Claimed", EnteredCurrentState=NOW - 900, EnteredCurrentActivity=NOW - 70, **attributes)
    assert (only_slot(ad).kept_idle, only_slot(ad).since) == (kept_idle, NOW - 70)


@pytest.mark.parametrize(
    ("history", "sequenced", "latest", "lost"),
    [("a" + "0" * 31, 8, 8, 2), ("0xf" + "0" * 31, 100, 30, 4), ("0" * 8 + "f" * 24, 200, 30, 0), ("junk", 9, 9, 0)],
)
def test_loss_is_read_from_the_newest_updates(history, sequenced, latest, lost):
    ad = slot(UpdatesTotal=50, UpdatesLost=7, UpdatesSequenced=sequenced, UpdatesHistory=history)
    assert only_slot(ad).updates == Updates(50, 7, latest, lost)


def test_updates_skipped_by_a_filtering_tree_are_not_losses():
    ad = slot(UpdatesTotal=5, UpdatesLost=7, UpdatesSequenced=12, UpdatesHistory="f" * 32, LastForwarded=NOW)
    assert only_slot(ad).updates == Updates(5)


@pytest.mark.parametrize("attribute", ["Name", "Machine", "State", "Activity"])
@pytest.mark.parametrize("value", [..., None, 2, ""])
def test_an_ad_without_the_essentials_is_counted(attribute, value):
    assert read(slot(**{attribute: value})) == ((), 1)


def test_cleaning_up_after_a_job_is_a_passing_state_and_never_on_purpose():
    moments = {"EnteredCurrentState": NOW - 900, "EnteredCurrentActivity": NOW - 70}
    cleaning = only_slot(slot(State="Claimed", Activity="Cleaning", TotalClaimRunTime=800, **moments))
    assert (cleaning.since, cleaning.kept_idle) == (NOW - 70, "")


def test_a_slot_in_a_new_state_or_activity_is_still_a_slot():
    assert only_slot(slot(State="Claimed", Activity="Cleaning")).activity == "Cleaning"
    newer = only_slot(slot(State="Dreaming", Activity="Dancing"))
    assert (newer.state, newer.activity) == ("Other", "Other")


def test_undefined_is_not_the_number_two():
    assert only_slot(slot(Cpus=None)).total.cpus == 0
    assert only_slot(slot(Cpus=classad2.ExprTree("1 + 2"))).total.cpus == 3


def test_bytes_that_are_not_utf8_are_spelled_out():
    ad = slot()
    ad.classad["Machine"] = classad2.ClassAd(r'[a = "caf\351"]').lookup("a")
    assert read(ad)[0][0].machine == r"caf\xe9"


def test_of_one_name_twice_the_newest_counts():
    (startd,), _ = read(slot(Cpus=2), slot(Cpus=9, LastHeardFrom=NOW - 500))
    assert [top.total.cpus for top in startd.slots] == [2]


def test_children_of_an_earlier_run_are_dropped_without_a_list_to_tell():
    ads = [slot(PartitionableSlot=True), child(), child("slot1_2@node1", LastHeardFrom=NOW - 6000)]
    assert [dynamic.name for dynamic in read(*ads)[0][0].dynamic] == ["slot1_1@node1"]


def test_the_sites_expressions():
    expressions = Expressions(group='strcat("rack-", MY.Rack)', ephemeral="Cloud", healthy="NODE_IS_HEALTHY")
    assert {"Rack", "Cloud", "NODE_IS_HEALTHY"} <= set(slot_attributes(expressions))
    (told,), _ = read(slot(Rack="7", Cloud=True, NODE_IS_HEALTHY=False), expressions=expressions)
    (silent,), _ = read(slot(), expressions=expressions)
    assert (told.group, told.ephemeral, told.slots[0].refusal) == ("rack-7", True, "unhealthy")
    assert (silent.group, silent.ephemeral, silent.slots[0].refusal) == ("", False, "")


@pytest.mark.parametrize("ad", [slot(GLIDEIN_Site="X"), slot(IS_GLIDEIN=True), slot("slot1@glidein_1_2@node1")])
def test_glideins_are_ephemeral(ad):
    assert read(ad)[0][0].ephemeral


odd_values = st.one_of(
    st.sampled_from([None, True, -1, 0, NOW, 2**62, 0.5, float("inf"), float("nan"), [], ["a", 1], {"a": 1}]),
    st.sampled_from(["Matched", "Claimed", "Preempting", "Dynamic", "slot1_1@node1", "slot2@node1", "#²#", '"\n\\']),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8),
)


@given(st.lists(st.dictionaries(st.sampled_from(slot_attributes(NO_EXPRESSIONS)), odd_values, max_size=8), max_size=6))
def test_no_ads_break_a_scrape_or_repeat_a_series(changes):
    startds, unusable = read(*(slot(**change) for change in changes))
    sent = msgspec.msgpack.encode(CollectorAds(startds, started=1.0, unusable=unusable))
    answer = Answer(SourceId(COLLECTOR, "cm"), NOW, msgspec.msgpack.decode(sent, type=CollectorAds))
    pool = advance(Memory(), [answer], Config(), NOW).pool
    samples = signals.measure(pool, Config())
    assert len({(sample.metric, sample.labels) for sample in samples}) == len(samples)
    assert b"htcondor_up 1.0\n" in expose(samples).text
    assert all(finding.worded().summary for finding in signals.find(pool, Config()).findings)
