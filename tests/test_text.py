import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.text import decode, printable


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("0s", 0), ("1h30m", 5400), ("500ms", 0.5), ("1w1d", 691200)])
def test_durations(text, seconds):
    assert Duration.parse(text) == seconds


@pytest.mark.parametrize("text", ["", "60", "1.5h", "-1s", "30m1h", "1 m", "1s\n"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="not a duration"):
        Duration.parse(text)


def test_durations_for_people():
    assert [humanize(s) for s in (-3, 59.4, 60, 20220, 45 * 86400)] == ["0s", "59s", "1m", "5h 37m", "45d"]


@given(st.text())
def test_printable_text_cannot_steer_a_terminal(text):
    assert printable(text).isprintable()


def test_gzip_is_bounded_and_must_be_whole():
    packed = gzip.compress(b"x" * 5000)
    assert decode(packed, "f", 5000) == "x" * 5000
    with pytest.raises(InputError, match="larger than the limit"):
        decode(packed, "f", 4999)
    with pytest.raises(InputError, match="cut off"):
        decode(packed[:-9], "f", 5000)
