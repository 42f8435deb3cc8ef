import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.hostnames import match_names, normalize


@pytest.mark.parametrize(
    ("given_name", "normal"),
    [
        (" Node1.Example.ORG. ", "node1.example.org"),
        ("node1.example.org.:9100", "node1.example.org"),
        ("192.0.2.7:9100", "192.0.2.7"),
        ("[2001:DB8:0::1]:9100", "2001:db8::1"),
        ("[::1]", "::1"),
        ("2001:db8::9100", "2001:db8::9100"),
        ("https://user:p@ss@Node1:8443/health?x=a@b", "node1"),
        ("http://[2001:db8::1]/", "2001:db8::1"),
    ],
)
def test_normalize(given_name, normal):
    assert normalize(given_name) == normal
    assert normalize(normal) == normal


@pytest.mark.parametrize(
    ("listed", "known", "matches", "ambiguous"),
    [
        ("a", "a a.x", {"a": "a"}, {}),
        ("a b", "a.x", {"a": "a.x"}, {}),
        ("a a.x", "a.x", {"a": "a.x", "a.x": "a.x"}, {}),
        ("a", "a.y a.x", {}, {"a": ("a.x", "a.y")}),
        ("a.x", "a", {"a.x": "a"}, {}),
        ("a.x", "a.y", {}, {}),
        ("a.x a.y", "a", {}, {"a.x": ("a",), "a.y": ("a",)}),
        ("a.x a.y", "a a.y", {"a.x": "a", "a.y": "a.y"}, {}),
        ("a.x a.x", "a", {"a.x": "a"}, {}),
        ("192", "192.0.2.1", {}, {}),
        ("192.0.2.1", "192", {}, {}),
    ],
)
def test_match_names(listed, known, matches, ambiguous):
    assert match_names(iter(listed.split()), iter(known.split())) == (matches, ambiguous)


NAMES = st.lists(st.from_regex(r"[abc](\.[xy])?", fullmatch=True))


@given(NAMES, NAMES)
def test_matches_are_pool_names_whatever_the_order(listed, known):
    matches, ambiguous = match_names(listed, known)
    assert (matches, ambiguous) == match_names(reversed(listed), reversed(known))
    assert not matches.keys() & ambiguous.keys()
    assert all(matches[name] == name for name in set(listed) & set(known))
    assert all(machine in known and machine[0] == name[0] for name, machine in matches.items())
