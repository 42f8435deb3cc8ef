"""The words that people use for a machine's columns and their values."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.model.inventory import HostStatus
from htcondor_exporter.sources.inventory.entries import NO_FACTS, ContentError, Facts, quoted

# Where a source has several of a field's names, the first wins.
_COLUMNS = {
    "machine": "machine machinename fqdn hostname dnsname host nodename node servername server computername computer "
    "workernode worker name machines hostnames hosts nodes nodelist servers instance target address ipaddress ip",
    "slots": "htcondorslots slots expectedslots slotsexpected totalslots numslots nslots slotcount numberofslots",
    "cpus": "htcondorcpus cpus expectedcpus totalcpus numcpus ncpus cpucount numberofcpus vcpus "
    "cores cpucores totalcores numcores ncores corecount numberofcores",
    "group": "htcondorgroup machinegroup group groupname hostgroup nodegroup partition",
    "status": "htcondorstatus status machinestatus nodestatus state lifecycle",
    "enabled": "enabled active inservice",
    "maintenance": "maintenance inmaintenance disabled",
    "retired": "retired decommissioned",
}
# Ansible variables and Prometheus labels serve other tools too, so only plain names count there.
_VARIABLES = {
    "slots": "htcondorslots slots",
    "cpus": "htcondorcpus cpus",
    "group": "htcondorgroup machinegroup group",
    "status": "htcondorstatus status",
}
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
_BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "#n/a", "na", "nan", "null", "none"}
# Spreadsheets write 64 as 64.0 or 6.40E+01; 1.000 could be one or a thousand.
_NUMBER = re.compile(r"[0-9]{1,6}(?:[.,]00?)?|[0-9](?:[.,][0-9]+)?[eE]\+?0?[0-5]")
_GROUP_LENGTH = 200


class Vocabulary:
    """Finds the fields among a table's columns, a record's keys, or variables and labels."""

    def __init__(self, settings: InventorySettings, *, variables: bool = False) -> None:
        names = {field: words.split() for field, words in (_VARIABLES if variables else _COLUMNS).items()}
        chosen = {"machine": settings.label, "group": settings.group_label}
        self._meanings = {word: (rank, field) for field in names for rank, word in enumerate(names[field])}
        for field, label in chosen.items():
            if label:
                self._meanings = {word: meaning for word, meaning in self._meanings.items() if meaning[1] != field}
                self._meanings[bare(label)] = (0, field)
        self._found: dict[tuple[str, ...], dict[str, str]] = {}

    def find(self, keys: Iterable[str]) -> dict[str, str]:
        """The key that holds each field."""
        keys = tuple(keys)
        if keys not in self._found:
            known = [(meaning, key) for key in keys if (meaning := self._meanings.get(bare(key)))]
            self._found[keys] = {field: key for (_, field), key in sorted(known, reverse=True)}
        return self._found[keys]

    def read(self, record: Mapping[str, Any], line: int | None = None) -> tuple[str, Facts]:
        """A record's machine (empty if it names none) and facts."""
        values = {}
        for field, key in self.find(record).items():
            value = record[key]
            if isinstance(value, dict | list):
                raise ContentError(f"{quoted(key)} must be a single value", getattr(key, "line", line))
            values[field] = "" if value is None else unicodedata.normalize("NFKC", str(value)).strip()
        machine = values.pop("machine", "")
        try:
            return machine, _facts(**values) if values else NO_FACTS
        except ValueError as error:
            raise ContentError(f"{quoted(machine)}: {error}" if machine else str(error), line) from None


def bare(word: str) -> str:
    """`Host Name (FQDN)` and `host_name` are one word."""
    return re.sub(r"\([^()]*\)|[\W_]", "", word.casefold())


def in_group(name: str, line: int | None) -> Facts:
    try:
        return Facts(group=_group(name))
    except ValueError as error:
        raise ContentError(str(error), line) from None


def _group(text: str) -> str | None:
    name = " ".join(text.split())
    if len(name) > _GROUP_LENGTH or not name.isprintable():
        raise ValueError(f"{quoted(name)} is not a group's name")
    return None if name in ("", "-") else name


@functools.lru_cache(maxsize=4096)  # most machines are alike
def _facts(slots: str = "", cpus: str = "", group: str = "", status: str = "", **flags: str) -> Facts:
    return Facts(_number("slots", slots), _number("CPUs", cpus), _group(group), _flagged(flags) or _status(status))


def _number(what: str, text: str) -> int | None:
    if text.lower() in _BLANKS:
        return None
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    raise ValueError(f"{what} must be a whole number below a million, in plain digits, not {quoted(text)}")


def _status(text: str) -> HostStatus | None:
    if text.lower() in _BLANKS:
        return None
    if status := _STATUSES.get(bare(text)):
        return status
    raise ValueError(f"unknown status {quoted(text)}; write active, maintenance or retired")


def _flagged(flags: dict[str, str]) -> HostStatus | None:
    """The status that yes-or-no columns give, if they take the machine out of service."""
    said = {field: _FLAGS.get(text.lower()) for field, text in flags.items() if text.lower() not in _BLANKS}
    for field, value in said.items():
        if value is None:
            raise ValueError(f"{field} must be yes or no, not {quoted(flags[field])}")
    if said.get("retired"):
        return "retired"
    return "maintenance" if said.get("maintenance") or said.get("enabled") is False else None
