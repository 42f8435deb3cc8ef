import classad2
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.config.overview import AttributePattern, CustomMetric
from htcondor_exporter.model.counts import Readings
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.custom import projection, read
from htcondor_exporter.sources.question import SourceError

SLOTS = ['[Rack = "a"; Cpus = 2]', '[Rack = "a"; Cpus = 3 + 3]', "[Cpus = true]", '[Rack = "b"; Cpus = "x"]', "[]"]


def series(ads, **settings):
    metric = CustomMetric(**{"name": "m", "ads": "slot"} | settings)
    return dict(read(metric, [Ad(classad2.ClassAd(ad)) for ad in ads]).series)


@pytest.mark.parametrize(("aggregate", "value"), [("sum", 8), ("avg", 4), ("min", 2), ("max", 6), ("count", 2)])
def test_aggregates_leave_out_what_is_no_number(aggregate, value):
    found = series(SLOTS, value="Cpus", labels={"rack": "Rack"}, aggregate=aggregate, scale=10)
    assert found == {("a",): 10 * value, ("",): 10}


def test_of_no_ads_only_the_count_is_known():
    assert series([], aggregate="count") == {(): 0}
    assert series([], value="Cpus") == {}


def test_without_an_aggregate_labels_must_tell_ads_apart():
    assert series(SLOTS, value="Cpus", labels={"big": "Cpus > 2", "r": "Rack"}, aggregate="none")["true", "a"] == 6
    with pytest.raises(SourceError, match="same labels"):
        series(SLOTS, value="Cpus", aggregate="none")


def test_a_pattern_gives_a_series_for_each_attribute():
    ads = ["[Owner_u1_Bytes = 1; owner_u2_bytes = 2; Owner_u3_BytesPeak = 3; ClaimId = 4; Scale = 10]"]
    by_user = series(ads, attributes=AttributePattern("Owner_(?P<user>.*)_Bytes"), value="Regex * Scale")
    assert by_user == {("u1",): 10, ("u2",): 20}
    assert series(ads, attributes=AttributePattern("C.*|Scale")) == {("Scale",): 10}


def test_only_what_is_named_is_requested():
    assert projection(CustomMetric("m", "job", aggregate="count")) == ["MyType"]
    metric = CustomMetric("m", "job", value="MY.A + B", labels={"c": "C"})
    assert projection(metric) == ["MyType", "A", "B", "C"]


def test_of_a_nested_attribute_the_outer_one_is_requested():
    metric = CustomMetric("m", "slot", value="MY.Stats.Count + Gpus[Index].Capability", labels={"env": "Environment"})
    assert projection(metric) == ["MyType", "Environment", "Gpus", "Index", "Stats"]


VALUES = st.one_of(st.floats(), st.integers(-(2**62), 2**62), st.booleans(), st.text('ab"\n\\é', max_size=3))


@given(st.lists(st.fixed_dictionaries({"V": VALUES, "L": VALUES})), st.integers(1, 4), st.booleans())
def test_any_values_give_a_sound_answer_within_the_cap(ads, most, by_pattern):
    what = {"attributes": AttributePattern("V")} if by_pattern else {"value": "V"}
    metric = CustomMetric("m_total", "slot", labels={"l": "L"}, type="counter", max_series=most, **what)
    readings = read(metric, [Ad(classad2.ClassAd(ad)) for ad in ads])
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(readings), type=Readings) == readings
    assert len(dict(readings.series)) == len(readings.series) <= most
    assert all(
        0 <= value < float("inf") and len(labels) == len(metric.label_names) for labels, value in readings.series
    )
    assert not readings.left_out or len(readings.series) == most
