import random
from datetime import UTC, datetime

import pytest

from htcondor_exporter.dates import read_date
from htcondor_exporter.render.columns import date_of, written

pytestmark = pytest.mark.usefixtures("in_berlin")


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        *("2026-11-20", " 2026/11/20 ", "2026.11.20", "20261120", "2026-W47-5", "2026-Nov-20"),
        *("20.11.2026", "20. 11. 2026", "20/11/2026", "20-11-2026", "11/20/2026", "11-20-2026"),
        *("20 Nov 2026", "20-NOV-2026", "20. November 2026", "Nov. 20, 2026", "Friday, November 20th, 2026"),
    ],
)
def test_a_date_is_the_whole_local_day(text):
    assert read_date(text) == (utc(2026, 11, 19, 23), utc(2026, 11, 20, 23))


@pytest.mark.parametrize(
    "text",
    [
        *("2026-11-20 14:30", "2026-11-20t14:30:00", "20.11.2026, 14:30", "11/20/2026 2:30 PM", "20261120T1430"),
        *("Nov 20, 2026 at 2:30pm", "2026-11-20 14:30 CET", "Fri Nov 20 14:30:00 CET 2026"),
        *("2026-11-20T13:30:00.000Z", "2026-11-20 13:30 UTC", "Fri, 20 Nov 2026 13:30:00 GMT", "20261120T133000Z"),
        *("2026-11-20T08:30:00-05:00", "2026-11-20 19:00 +0530", "2026-11-20 15:30:00+02", "1795181400", "@1795181400"),
    ],
)
def test_a_time(text):
    assert read_date(text) == (utc(2026, 11, 20, 13, 30),) * 2


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("03/03/2027", utc(2027, 3, 2, 23)),
        ("1 Feb 2027", utc(2027, 1, 31, 23)),
        ("2027-2-1", utc(2027, 1, 31, 23)),
        ("2026-11-20 12:05 AM", utc(2026, 11, 19, 23, 5)),
        ("2026-11-20 12:05 PM", utc(2026, 11, 20, 11, 5)),
        ("2026-11-20 24:00", utc(2026, 11, 20, 23)),
        ("2026-10-25 02:30 CEST", utc(2026, 10, 25, 0, 30)),
        ("2026-10-25 02:30 CET", utc(2026, 10, 25, 1, 30)),
        ("9999-12-31", utc(9998, 12, 30, 23)),
    ],
)
def test_edges(text, start):
    assert read_date(text).start == start


def test_the_day_on_which_the_clocks_go_back_has_25_hours():
    start, end = read_date("2026-10-25")
    assert end - start == 25 * 3600


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("01/02/2027", "could be 2027-02-01 or 2027-01-02"),
        ("12.11.2026 14:30", "could be 2026-11-12 or 2026-12-11"),
        ("20.11.26", "no year of four digits"),
        ("20-Nov-26", "no year of four digits"),
        ("2026-11-20 14:30 CST", "not this host's"),
        ("2026-10-25 02:30", "the clocks change"),
        ("2026-03-29 02:30", "the clocks change"),
        *((text, "is not a time") for text in ("", "soon", "Nov 20", "2026-11", "31.11.2026", "13/13/2026", "46346")),
        *((f"2026-11-20 {clock}", "is not a time") for clock in ("24:01", "14:60", "14:30 PM", "14:30 UTC+1", "noon")),
        ("1795181400000", "is not a time"),
    ],
)
def test_what_is_unclear_is_refused_with_the_reason(text, why):
    with pytest.raises(ValueError, match=why):
        read_date(text)


def test_what_is_printed_reads_back():
    chance = random.Random(1)
    for _ in range(500):
        moment = 60 * chance.randrange(20_000_000, 40_000_000)
        assert read_date(written(date_of(moment))).start == moment


def test_a_date_in_either_order_is_read_rightly_or_refused():
    chance = random.Random(2)
    for _ in range(500):
        day = datetime.fromordinal(chance.randrange(730_000, 750_000))
        text = day.strftime(chance.choice(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y"]))
        if day.month != day.day <= 12:
            with pytest.raises(ValueError, match=f"could be .*{day:%Y-%m-%d}"):
                read_date(text)
        else:
            assert read_date(text).start == day.timestamp()


def test_any_text_gives_a_period_or_a_reason():
    chance = random.Random(3)
    pieces = [
        "2026",
        "0001",
        "9999",
        "11",
        "0",
        "31",
        "-",
        "/",
        ".",
        " ",
        "T",
        ":",
        "+",
        "Z",
        "PM",
        "Nov",
        "²",
        "23:59",
    ]
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        try:
            start, end = read_date(text)
        except ValueError as error:
            assert "write" in str(error) or "add an offset" in str(error)
        else:
            assert start <= end
