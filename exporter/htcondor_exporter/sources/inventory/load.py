"""Read a source, tell its format from its content, and hand it to that format's reader."""

import re
from collections.abc import Collection, Iterable, Sequence

from htcondor_exporter.config.inventory import InventoryFormat, InventorySettings
from htcondor_exporter.errors import ContentError, InputError
from htcondor_exporter.hostnames import is_address
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.sources.inventory import ansible, prometheus
from htcondor_exporter.sources.inventory.entries import SIZE_LIMIT, VALUE_LIMIT, Entry, check_rows
from htcondor_exporter.sources.inventory.fields import Reading
from htcondor_exporter.sources.inventory.host_list import content_lines, read_host_list
from htcondor_exporter.sources.inventory.merge import merge
from htcondor_exporter.sources.inventory.records import read_records
from htcondor_exporter.sources.inventory.table import YAML_LINE, find_header, read_table
from htcondor_exporter.text import printable, read_text
from htcondor_exporter.trees import parse_json, parse_yaml

_JSON = re.compile(r'\s*+(?=[\[{])[\[{\s]++(?:["\]}]|//|$)')
_FLOW_YAML = re.compile(r"\{|\[\s*(?:[{'\"]|$)|\[[^\]]*,.*[\],]$")
_HOST_WITH_VARIABLE = re.compile(r"^[ \t]*+[^\s,;#]++[ \t]++\w++=", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```\w*+ *+$", re.MULTILINE)  # copied from a wiki
_INVISIBLE = re.compile("[\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]")  # from pasted or joined files


def load_inventory(settings: InventorySettings, traits: Sequence[str] = (), known: Collection[str] = ()) -> Inventory:
    """One source, or InputError. `known` has the pool's names, which settle what the text leaves open."""
    if settings.is_url:
        from htcondor_exporter.sources.inventory.download import download  # spares file readers the import of requests

        text, is_secret = download(settings)
    else:
        text, is_secret = read_text(settings.source, SIZE_LIMIT), False
    reading = Reading(settings, traits, known)
    try:
        hosts = _parse(_checked(text), reading)
        if not hosts and "unnamed" in reading.notes:
            raise ContentError(f"lists no machines; {reading.notes['unnamed']}")
        expects_machines = any(host.status == "active" for host in hosts)
        if known and expects_machines and not reading.in_pool(host.name for host in hosts):
            if all(is_address(host.name) for host in hosts) and not any(map(is_address, known)):
                raise ContentError("lists addresses, but the pool goes by names; set `label` to where they stand")
            reading.note("strangers", "none of its machines is known to the pool; `label` names another column")
    except ContentError as error:
        cause = "the answer is not usable, and is not shown since it repeats a credential" if is_secret else str(error)
        raise InputError(printable(cause), settings.name, error.line) from (None if is_secret else error)
    notes = () if is_secret else tuple(map(printable, reading.notes.values()))
    return Inventory(tuple(hosts), "" if is_secret else printable(reading.column), notes, reading.marks_only)


def _parse(text: str, reading: Reading) -> list[Host]:
    settings = reading.settings
    entries: Iterable[Entry]
    match _format_of(text, reading):
        case "hosts":
            entries = read_host_list(text, reading)
        case "csv":
            if not (header := find_header(text, reading)):
                raise ContentError(f"has no header row with a column `{settings.label or 'machine'}`")
            entries = read_table(text, header, reading)
        case "ini":
            return merge(ansible.AnsibleInventory(reading).read_ini(text), settings.group)
        case syntax:
            if first_item := re.search(r"^ *+- ", text, re.MULTILINE):
                check_rows(text, first_item[0])
            tree = parse_json(text, VALUE_LIMIT) if syntax == "json" else parse_yaml(text, VALUE_LIMIT)
            if not settings.query and ansible.is_ansible(tree):
                return merge(ansible.AnsibleInventory(reading).read_tree(tree), settings.group)
            if settings.query or prometheus.is_answer(tree):
                entries = prometheus.read_answer(tree, reading)
            else:
                entries = read_records(tree, reading)
    hosts = merge(entries, settings.group)
    chosen = {group.casefold() for group in settings.groups}
    return [host for host in hosts if (host.group or "").casefold() in chosen] if chosen else hosts


def _format_of(text: str, reading: Reading) -> InventoryFormat:
    settings = reading.settings
    if settings.query:
        return "json"
    return _detect(text, reading) if settings.format == "auto" else settings.format


def _checked(text: str) -> str:
    """Refuse text that cannot be an inventory, and remove what copying and pasting leaves in it."""
    if "\0" in text:
        raise ContentError("holds binary data", text.count("\n", 0, text.index("\0")) + 1)
    if re.match(r"\s*+<", text):
        raise ContentError("is HTML or XML (a login page?), not a list of machines")
    if text.startswith("$ANSIBLE_VAULT"):
        raise ContentError("is encrypted with Ansible Vault; give the output of `ansible-inventory --list`")
    if text.count("\n") > VALUE_LIMIT:
        raise ContentError(f"has more than the limit of {VALUE_LIMIT:,} lines")
    if "```" in text:
        text = _CODE_FENCE.sub("", text)
    return text if text.isascii() else _INVISIBLE.sub("", text).replace("\N{NO-BREAK SPACE}", " ")


def _detect(text: str, reading: Reading) -> InventoryFormat:
    if _JSON.match(text):
        return "json"
    first_line = next(content_lines(text), (0, ""))[1][:1000]
    if _FLOW_YAML.match(first_line):
        return "yaml"
    if YAML_LINE.match(first_line) and not find_header(text, reading, in_comments=False):
        return "yaml"
    if "[" in text and ansible.SECTION.search(text):
        return "ini"
    if find_header(text, reading):
        return "csv"
    return "ini" if "=" in text and _HOST_WITH_VARIABLE.search(text) else "hosts"
