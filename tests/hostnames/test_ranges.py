import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.hostnames import count, expand, fold


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("node", "node"),
        ("n[008-010].x", "n008.x n009.x n010.x"),
        ("n[9-10]", "n9 n10"),
        ("n[1,3, 7-9]", "n1 n3 n7 n8 n9"),
        ("r[1-2]n[a:b]", "r1na r1nb r2na r2nb"),
        ("n[01:05:2]", "n01 n03 n05"),
        ("n[1-5/4]", "n1 n5"),
        ("[1:3:2]n", "1n 3n"),
        ("[2001:db8::1]:22", "[2001:db8::1]:22"),
        ("http://[::1]:80/x", "http://[::1]:80/x"),
    ],
)
def test_expand(pattern, names):
    assert list(expand(pattern)) == names.split()
    assert count(pattern) == len(names.split())


@pytest.mark.parametrize(
    "pattern",
    ["", "n[", "n]", "n[]", "n[[1]]", "n[5-1]", "n[1-a]", "n[a-F]", "n[1-010]", "n[001-10]", "n[1:5:0]", "n[1,]"],
)
def test_nonsense_is_refused(pattern):
    with pytest.raises(ValueError, match=r"\w"):
        expand(pattern)


@pytest.mark.parametrize("pattern", ["n[0-1000000]", "n[1-999999999999999999]", "n" + "[0-9]" * 40])
def test_too_many_names_are_refused_before_the_first(pattern):
    with pytest.raises(ValueError, match="more than 1,000,000"):
        expand(pattern)


@pytest.mark.parametrize(
    ("names", "patterns"),
    [
        ("", ""),
        ("n003 n001 n002 n007 n001 login", "login n[001-003,007]"),
        ("n9 n10 n11", "n[9-11]"),
        ("n1 n01 n2 n02", "n[1-2,01-02]"),
        ("r1n1 r1n2 r2n1 r2n2", "r[1-2]n[1-2]"),
        ("n1.dc10 n2.dc10 n3.dc10 n1.dc2", "n1.dc2 n[1-3].dc10"),
        ("192.0.2.1 192.0.2.2 ::1 ::2", "192.0.2.[1-2] ::1 ::2"),
    ],
)
def test_fold(names, patterns):
    assert sorted(fold(names.split())) == sorted(patterns.split())


def test_fold_orders_by_number():
    assert fold(["r10a", "r9b1", "r9b2"]) == ["r9b[1-2]", "r10a"]


@given(st.sets(st.from_regex(r"[ab]?[0189]{1,3}(-[019]{1,2})?(\.x)?", fullmatch=True), max_size=60))
def test_folding_round_trips(names):
    assert sorted(name for pattern in fold(names) for name in expand(pattern)) == sorted(names)
