"""The ways that people write a machine's values. Each reader raises ValueError with the cause."""

import re
from collections.abc import Callable
from typing import Any

from htcondor_exporter.dates import read_date
from htcondor_exporter.errors import quoted
from htcondor_exporter.model.inventory import HostStatus

BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "#n/a", "na", "nan", "null", "none"}
_STATUS_WORDS: dict[HostStatus, str] = {
    "active": "active up ok online on enabled live running ready available production prod inproduction inservice "
    "inuse deployed operational",
    "maintenance": "maintenance maint inmaintenance undermaintenance down downtime offline off poweredoff disabled "
    "inactive drain draining drained repair inrepair broken faulty failed rma outofservice spare standby planned "
    "staged inventory",
    "retired": "retired decommissioned decommissioning decom decomm removed deleted disposed scrapped archived eol",
}
_STATUSES = {word: status for status, words in _STATUS_WORDS.items() for word in words.split()}
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
# Spreadsheets write 64 as 64.0 or 6.40E+01; 1.000 could be one or a thousand.
_NUMBER = re.compile(r"[0-9]{1,6}(?:[.,]00?)?|[0-9](?:[.,][0-9]+)?[eE]\+?0?[0-5]")
_GROUP_LENGTH = 200


def bare(word: str) -> str:
    """`Host Name (FQDN)` and `host_name` are one word."""
    return re.sub(r"\([^()]*\)|[\W_]", "", word.casefold())


def group(text: str) -> str | None:
    name = " ".join(text.split())
    if len(name) > _GROUP_LENGTH or not name.isprintable():
        raise ValueError(f"{quoted(name)} is not a group's name")
    return None if name in ("", "-") else name


def _number(text: str, what: str) -> int:
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    raise ValueError(f"{what} must be a whole number below a million, in plain digits, not {quoted(text)}")


def _status(text: str, column: str) -> HostStatus:
    if status := _STATUSES.get(bare(text)):
        return status
    raise ValueError(f"unknown status {quoted(text)}; write active, maintenance or retired")


def _flag(text: str, column: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"{column} must be yes or no, not {quoted(text)}")
    return _FLAGS[text.lower()]


def _memory(text: str, column: str) -> int:
    """Bytes, with the unit from the value or else from the heading.

    A GB is 1024 MB, as in HTCondor. `1,024` is refused, since the comma could be a decimal point.
    """
    amount = re.fullmatch(r"([0-9]{1,15}(?:[.,][0-9]{1,2})?) ?(?:([kmgt])(?:i?b|i|o)?|(b|bytes))?", text.lower())
    heading = re.search(r"(?:([kmgt])i?[bo]|[\W_]([kmgt])|(b)ytes)\W*$", column.lower())
    units = [*amount.groups()[1:], *(heading.groups() if heading else ())] if amount else []
    if not amount or not any(units) or (size := float(amount[1].replace(",", "."))) <= 0:
        raise ValueError(f"{column} must be an amount with a unit, such as 256 GB, not {quoted(text)}")
    return min(int(size * 1024 ** "bkmgt".index(next(filter(None, units))[0])), 2**62)


def _until(text: str, column: str) -> float:
    try:
        return read_date(text).end
    except ValueError as error:
        raise ValueError(f"{column} {error}") from None


READERS: dict[str, Callable[[str, str], Any]] = {
    "status": _status,
    "slots": _number,
    "cpus": _number,
    "gpus": _number,
    "memory": _memory,
    "until": _until,
    "enabled": _flag,
    "maintenance": _flag,
    "retired": _flag,
}
