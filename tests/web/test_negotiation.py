import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.web.negotiation import accepts_gzip, prefers_openmetrics

OPENMETRICS = "application/openmetrics-text"


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("", False),
        ("*/*", False),
        ("text/html,application/xml;q=0.9,*/*;q=0.8", False),
        (f"{OPENMETRICS};version=1.0.0;q=0.5,{OPENMETRICS};version=0.0.1;q=0.4,text/plain;q=0.3,*/*;q=0.2", True),
        (f'{OPENMETRICS.upper()} ; Version="1.0.0", */*', True),
        (f"{OPENMETRICS};version=2.0.0,text/plain;q=0.1", False),
        (f"{OPENMETRICS};q=0", False),
        (f"{OPENMETRICS};q=nan", False),
        (f"{OPENMETRICS};q=0.1,*/*", False),
    ],
)
def test_format(accept, expected):
    assert prefers_openmetrics(accept) is expected


@given(st.integers(0, 1000), st.integers(0, 1000), st.booleans())
def test_the_weight_decides_not_the_order(openmetrics, text, reverse):
    choices = [f"{OPENMETRICS};q={openmetrics / 1000}", f"text/plain;q={text / 1000}"]
    assert prefers_openmetrics(", ".join(sorted(choices, reverse=reverse))) == (openmetrics > text)


@pytest.mark.parametrize(
    ("header", "expected"),
    [("", False), ("br, GZip", True), ("*", True), ("gzip;q=0, *", False), ("identity, gzip;q=0.5", False)],
)
def test_encoding(header, expected):
    assert accepts_gzip(header) is expected
