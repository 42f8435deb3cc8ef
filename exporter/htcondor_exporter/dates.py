"""Dates and times as people write them, in a flag or a file. Whatever could mean two things is refused."""

import contextlib
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from htcondor_exporter.errors import quoted

LAST_MOMENT = 2**33  # in the year 2242; a larger number is milliseconds, or a time without its punctuation

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_UNIX_SECONDS = re.compile(r"@?([0-9]{9,}(?:\.[0-9]+)?)")
_WEEKDAY = re.compile(r"^(?:MON|TUES?|WED(?:NES)?|THU(?:RS)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b[.,]? ?")
_CLOCK = re.compile(
    r"(?:T|,? (?:AT )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>[AP]M\b)? ?(?P<zone>[+-][0-9]{2}(?::?[0-9]{2})?|[A-Z]+)?"
)
_ISO_CLOCK = re.compile(r"(?<=[0-9])[T ](?=[0-9])")
_LAST_YEAR = 9998  # databases write "never" as 9999-12-31, whose end Python cannot represent
_LONGEST_TEXT = 100


class Period(NamedTuple):
    """In Unix seconds. A date alone is the whole local day. With a time of day, `start` and `end` are the same."""

    start: float
    end: float


class UnclearDate(ValueError):
    """The text is a date, but does not say which one."""


def read_date(text: str) -> Period:
    """Without a zone it is local time. Raises ValueError with the cause."""
    try:
        return _read(" ".join(text.upper().split()))
    except UnclearDate as error:
        raise UnclearDate(f"{quoted(text)} {error}") from None
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{quoted(text)} is not a time; write it like 2026-03-01 or 2026-03-01 14:30") from None


def _read(text: str) -> Period:
    if len(text) > _LONGEST_TEXT:
        raise ValueError
    if unix := _UNIX_SECONDS.fullmatch(text):
        if not 0 < (seconds := float(unix[1])) < LAST_MOMENT:
            raise ValueError
        return Period(seconds, seconds)
    text = _WEEKDAY.sub("", text)
    if clock := _CLOCK.search(text):
        # The output of `date` has the year after the time.
        day = _day(f"{text[: clock.start()]} {text[clock.end() :]}")
        seconds = _in_zone(datetime.combine(day, time()) + _time_of_day(clock), clock["zone"])
        return Period(seconds, seconds)
    if _ISO_CLOCK.search(text):
        with contextlib.suppress(ValueError):  # ISO 8601's short forms, such as 20260301T1430Z
            seconds = datetime.fromisoformat(re.sub(" ?UTC$", "Z", text)).timestamp()
            return Period(seconds, seconds)
    midnight = datetime.combine(_day(text), time())
    return Period(midnight.timestamp(), (midnight + timedelta(days=1)).timestamp())


def _day(text: str) -> date:
    text = re.sub(r"(?<=[0-9])(?:ST|ND|RD|TH)\b", "", text.strip(" .,"))
    if re.fullmatch(r"[0-9]{8}|[0-9]{4}-?W[0-9]{2}-?[0-9]?", text):
        return date.fromisoformat(text)
    first, second, third = (part.strip() for part in re.split("[-/., ]+", text))
    if len(first) == 4 and first.isdigit():
        year, month, day = first, _month(second), third
    elif first.isalpha() or (second.isdigit() and int(second) > 12):
        month, day, year = _month(first), second, third
    else:
        day, month, year = first, _month(second), third
    found = date(min(int(year), _LAST_YEAR), month, int(day))
    if len(year) != 4:
        raise UnclearDate("has no year of four digits; write it like 2026-03-01")
    if year == third and first.isdigit() and second.isdigit() and found.month != found.day <= 12:
        raise UnclearDate(f"could be {found} or {date(found.year, found.day, found.month)}; write one of those")
    return found


def _month(text: str) -> int:
    """Its number, or its English name in three letters or more."""
    for number, name in enumerate(_MONTHS.split(), 1):
        if len(text) >= 3 and name.startswith(text):
            return number
    return int(text)


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), float(clock["second"] or 0)
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if clock["half"] == "PM" else 0)
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
    if minute >= 60 or second >= 60 or since_midnight > timedelta(days=1):
        raise ValueError
    return since_midnight


def _in_zone(moment: datetime, zone: str | None) -> float:
    if zone in ("Z", "UTC", "GMT"):
        return moment.replace(tzinfo=UTC).timestamp()
    if zone and zone[0] in "+-":
        return datetime.fromisoformat(moment.isoformat() + zone).timestamp()
    # Where the clocks change, a local time comes twice or not at all.
    readings = {moment.replace(fold=fold).timestamp() for fold in (0, 1)}
    if zone:
        # Zones share abbreviations (CST is in Chicago and in China), so only this host's own is understood.
        readings = {seconds for seconds in readings if datetime.fromtimestamp(seconds).astimezone().tzname() == zone}
    if not readings:
        raise UnclearDate("names a zone that is not this host's at that time; write an offset, such as +01:00")
    if len(readings) > 1:
        raise UnclearDate("is in the hour in which the clocks change; add an offset, such as +01:00")
    return readings.pop()
