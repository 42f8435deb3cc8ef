import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources.ads import Ad, list_of
from htcondor_exporter.sources.rows import Integer, Number, Row, RowReader, Text, at_once, drain


class Thing(Row):
    Name: Text = ""
    Size: Number = 0
    Count: Integer = -1
    Flag: bool = False
    Mark: object = None


THINGS = RowReader(Thing)
VALUES = [
    *('"plain"', '""', '"é😀"', r'"a\"b\\c\n"', r'"\377"', '"/Expr(1)/"', f'"{"x" * 1001}"'),
    *("0", "7", "-7", "7.5", "7.0", "1e300", "4611686018427387904", 'real("NaN")', 'real("INF")', "0.1234567890123456"),
    *("true", "undefined", "error", "1 + 2", 'strcat("a", "b")', "{1}", "[a = 1]", 'absTime("2020-01-01")'),
]


@given(
    st.dictionaries(
        st.sampled_from(["Name", "Size", "Count", "Flag", "Mark", "NAME", "size", "MyType"]), st.sampled_from(VALUES)
    )
)
def test_a_row_holds_what_the_careful_readers_give(attributes):
    assert_alike(";".join(f"{name} = {value}" for name, value in attributes.items()))


@pytest.mark.parametrize("name", THINGS.attributes)
def test_so_does_each_value_alone(name):
    for value in VALUES:
        assert_alike(f"{name} = {value}")


def test_a_plain_ad_is_not_read_by_attribute(monkeypatch):
    monkeypatch.delattr(Ad, "value")
    row = THINGS.read(Ad(classad2.ClassAd({"Name": "a", "Size": 2, "MyType": "Job", "ServerTime": 5})))
    assert (row.Name, row.Size, row.Count) == ("a", 2, -1)


def test_the_attributes_that_a_site_adds_leave_an_ad_plain(monkeypatch):
    things = RowReader(Thing, also=["Rack", "SIZE"])
    assert things.attributes == (*THINGS.attributes, "Rack")
    monkeypatch.delattr("htcondor_exporter.sources.rows._carefully")
    ad = Ad(classad2.ClassAd({"Name": "a", "Rack": 7}))
    assert [(row.Name, beside) for row, beside in things.beside_ads([ad])] == [("a", ad)]


@given(st.lists(st.sampled_from(VALUES), max_size=4))
def test_an_odd_ad_costs_its_batch_nothing(values):
    ads = [Ad(classad2.ClassAd({"Name": str(number)})) for number in range(600)]
    for place, value in enumerate(values):
        ads.insert(place * 199, Ad(classad2.ClassAd(f"[Name = {value}; Count = {value}]")))
    expected = [(ad.text("Name"), ad.integer("Count", -1)) for ad in ads]
    assert [(row.Name, row.Count) for row in THINGS.read_all(ads)] == expected
    assert ads == []


@pytest.mark.parametrize("value", [*VALUES, '{"a", "b"}', "{1, undefined}", "{}", "false", "-9223372036854775808"])
def test_an_ad_read_at_once_is_the_same_ad(value):
    def readings(ad):
        plain = [read(name) for read in (ad.text, ad.integer, ad.flag, ad.has) for name in ("size", "Other")]
        return [*plain, *(list_of(kind, ad.value("SIZE")) for kind in (int, str)), ad.evaluate("Size is undefined")]

    ad = Ad(classad2.ClassAd(f"[Size = {value}]"))
    assert readings(at_once(ad)) == readings(ad)
    assert at_once(ad).number("Size") == pytest.approx(ad.number("Size"), rel=1e-12)


def test_draining_keeps_the_order_and_empties_the_list():
    items = [1, 2, 3]
    assert [(item, len(items)) for item in drain(items)] == [(1, 2), (2, 1), (3, 0)]


def assert_alike(attributes):
    ad = Ad(classad2.ClassAd(f"[{attributes}]"))
    row = THINGS.read(ad)
    assert (row.Name, row.Count) == (ad.text("Name"), ad.integer("Count", -1)), attributes
    assert (row.Mark is not None) == ad.has("Mark"), attributes
    assert row.Flag == ad.flag("Flag"), attributes
    assert row.Size == pytest.approx(ad.number("Size"), rel=1e-12), attributes
