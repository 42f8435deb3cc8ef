"""Finding which column holds which field. The headings tell, and the pool's names show the machines' column."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.hostnames import expand, is_address, normalize
from htcondor_exporter.sources.inventory import values
from htcondor_exporter.sources.inventory.entries import Details
from htcondor_exporter.sources.inventory.values import BLANKS, READERS, bare

NUMBERED_NAME = re.compile(r"(?=.*[a-z])(?=.*[0-9.])[\w.,:/\[\]-]+$", re.IGNORECASE)

# Where a source has several of a field's names, the first wins.
_COLUMNS = {
    "machine": "machine machinename fqdn hostname dnsname host nodename node servername server computername computer "
    "workernode worker certname name machines hostnames hosts nodes nodelist servers instance target "
    "address ipaddress ip",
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
# The optional fields. They play no part in detecting the format, and a bad value in one does not fail the source.
_EXTRAS = re.compile(
    r"(?:htcondor|expected|total|num)?(?:(?P<gpus>n?gpus|gpucount)|(?P<memory>(?:memory|mem|ram)(?:[kmgt]i?b|bytes)?)"
    r"|(?P<until>(?:maintenance)?until))"
)
_LONG_AGO = 0.0  # replaces an unreadable `until`, since maintenance with no end would last for ever


class Reading:
    """What the readers of one source share. `known` has the pool's names, and is empty if they cannot be had."""

    def __init__(self, settings: InventorySettings, traits: Sequence[str], known: Collection[str]) -> None:
        self.settings = settings
        self.column = settings.label or ""  # the one with the machines' names, once it is known
        self.marks_only = False  # as in `Inventory`
        self.notes: dict[str, str] = {}  # the first of each kind
        self.known = {_short(name) for name in known}
        self._traits = {bare(trait): trait for trait in traits}
        self._found: dict[tuple[Any, ...], dict[str, str]] = {}

    def note(self, kind: str, text: str, line: int | None = None) -> None:
        self.notes.setdefault(kind, f"line {line}: {text}" if line else text)

    def in_pool(self, names: Iterable[str]) -> set[str]:
        """Those of the pool's short names that these names or ranges stand for."""
        return {_short(name) for pattern in set(names) for name in _first_names(pattern)} & self.known

    def find(self, keys: Iterable[str], *, variables: bool = False, extras: bool = False) -> dict[str, str]:
        """The key that holds each field, such as `{"machine": "Host Name"}`.

        `variables` is for Ansible variables and Prometheus labels. `extras` adds the optional fields and the traits.
        """
        keys = tuple(keys)
        asked = (keys, variables, extras, self.column)
        if (found := self._found.get(asked)) is None:
            by_word = {bare(key): key for key in reversed(keys)}
            words = {field: text.split() for field, text in (_VARIABLES if variables else _COLUMNS).items()}
            if group := self.settings.group_label:
                words["group"] = [bare(group)]
            if self.column:
                others = [] if self.settings.label else words.get("machine", [])
                words["machine"] = [bare(self.column), *others]
            found = {field: by_word[word] for field in words for word in reversed(words[field]) if word in by_word}
            if extras:
                found |= self._find_extras(by_word)
            self._found[asked] = found
        return found

    def _find_extras(self, by_word: Mapping[str, str]) -> dict[str, str]:
        """Keys that start with `htcondor` are taken last, so that they win."""
        found = {}
        for word in sorted(by_word, key=lambda word: word.startswith("htcondor")):
            if match := _EXTRAS.fullmatch(word):
                found[str(match.lastgroup)] = by_word[word]
            if word in self._traits:
                found[f"trait {self._traits[word]}"] = by_word[word]
        return found

    def read(self, record: Mapping[str, Any], line: int | None, *, variables: bool = False) -> tuple[str, Details]:
        """A record's machine (empty if it names none) and details."""
        keys = self.find(record, variables=variables, extras=True)
        machine = _text(record.get(keys.get("machine", "")))
        said: dict[str, Any] = {}
        traits = []
        for field, key in keys.items():
            text = _text(record[key])
            try:
                if field == "group":
                    said[field] = values.group(text)
                elif field in READERS and text.lower() not in BLANKS:
                    said[field] = READERS[field](text, "CPUs" if field == "cpus" else key)
                elif field.startswith("trait ") and text.lower() not in BLANKS:
                    traits.append((field.removeprefix("trait "), text))
            except ValueError as error:
                if field in _COLUMNS and (not variables or bare(key).startswith("htcondor")):
                    raise ContentError(f"{quoted(machine)}: {error}" if machine else str(error), line) from None
                if field == "until":
                    said[field] = _LONG_AGO
                    self.note(key, f"{error}. No machine is excused by such a value", line)
                else:
                    self.note(key, f"{error}; such values are skipped", line)
        enabled, maintenance, retired = (said.pop(flag, None) for flag in ("enabled", "maintenance", "retired"))
        if retired or maintenance or enabled is False:
            said["status"] = "retired" if retired else "maintenance"
        return machine, Details(**said, traits=tuple(traits))

    def choose_column(self, records: Sequence[Mapping[str, Any]], usual: str | None, line: int | None = None) -> None:
        """Decide which column names the machines. `usual` is the one that the headings suggest.

        Another column wins if it has at least twice as many of the pool's machines. If neither the headings nor the
        pool tell, a column whose values all look like host names is taken. If that leaves no single column, the user
        must choose.
        """
        if self.settings.label or not records:
            return
        cells = {key: [text for record in records if (text := _text(record.get(key)))] for key in records[0]}
        # A column whose values repeat holds racks, owners or hypervisors, and not the machines.
        rivals = [key for key, texts in cells.items() if key == usual or 2 * len(set(texts)) > len(texts)]
        found = {key: self.in_pool(cells[key]) for key in rivals} if self.known else {}
        most, in_usual = max(map(len, found.values()), default=0), len(found.get(usual or "", ()))
        if most and 2 * in_usual <= most:
            best = [key for key in found if len(found[key]) == most or (in_usual and key == usual)]
            best = best[:1] if all(found[key] == found[best[0]] for key in best) else best
        elif usual and (in_usual or not all(is_address(normalize(text)) for text in cells.get(usual, ()))):
            best = [usual]
        else:
            best = [key for key in rivals if key != usual and all(map(NUMBERED_NAME.match, cells[key]))]
            best = [usual] if usual and len(best) != 1 else best
        if len(best) != 1:
            choice = quoted(", ".join(best or cells))
            raise self.doubt(f"cannot tell which column has the machines; set `label` to one of {choice}", line)
        self.column = self.column or best[0]

    def doubt(self, cause: str, line: int | None) -> ContentError:
        """The error for a source that is unclear. While the pool's names are unknown, they may still settle it."""
        return ContentError(cause, line) if self.known else NeedsPool(cause, line)


class NeedsPool(ContentError):
    """The source is unclear by itself, but may become clear once the pool's machines are known."""


def flat(record: Mapping[str, Any], depth: int = 3) -> dict[str, Any]:
    """`{status: {value: active}}` gives `status` and `status.value`. Lists and Ansible's templates are left out.

    An `until` is always kept, so that one that cannot be read is noticed.
    """
    plain = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            inner = flat(value, depth - 1)
            plain[key] = next((inner[word] for word in ("__ansible_unsafe", "value", "name") if word in inner), None)
            plain |= {f"{key}.{name}": nested for name, nested in inner.items()}
        elif (not isinstance(value, dict | list) and "{{" not in str(value)) or str(key).lower().endswith("until"):
            plain[key] = value
    return plain


def in_group(name: str, line: int | None) -> Details:
    try:
        return Details(group=values.group(name))
    except ValueError as error:
        raise ContentError(str(error), line) from None


def _text(value: Any) -> str:
    return "" if value is None else unicodedata.normalize("NFKC", str(value)).strip()


def _first_names(pattern: str) -> Iterable[str]:
    try:
        return expand(pattern, 10_000) if "[" in pattern else (pattern,)
    except ValueError:
        return ()


def _short(name: str) -> str:
    name = normalize(name)
    return name if is_address(name) else name.partition(".")[0]
