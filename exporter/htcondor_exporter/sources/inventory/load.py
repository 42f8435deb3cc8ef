"""Read a source, tell its format from its content, and hand it to that format's reader."""

import re
from collections.abc import Iterable

from htcondor_exporter.config.inventory import InventoryFormat, InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.inventory import ansible, prometheus
from htcondor_exporter.sources.inventory.entries import SIZE_LIMIT, VALUE_LIMIT, ContentError, Entry
from htcondor_exporter.sources.inventory.host_list import content_lines, read_host_list
from htcondor_exporter.sources.inventory.merge import merge
from htcondor_exporter.sources.inventory.records import read_records
from htcondor_exporter.sources.inventory.table import find_header, read_table
from htcondor_exporter.sources.inventory.trees import YAML_LINE, parse_json, parse_yaml
from htcondor_exporter.text import printable, read_text

_JSON = re.compile(r'\s*+(?=[\[{])[\[{\s]++(?:["\]}]|//|$)')
_FLOW_YAML = re.compile(r"\{|\[\s*(?:[{'\"]|$)|\[[^\]]*,.*[\],]$")
_HOST_WITH_VARIABLE = re.compile(r"^[ \t]*+[^\s,;#]++[ \t]++\w++=", re.MULTILINE)
_CODE_FENCE = re.compile(r"^```\w*+ *+$", re.MULTILINE)  # copied from a wiki
_INVISIBLE = re.compile("[\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]")  # from pasted or joined files


def load_hosts(settings: InventorySettings, *, allow_empty: bool = False) -> list[Host]:
    """The machines of one source, or InputError. An empty source is an error too, lest it retire a whole pool."""
    if settings.is_url:
        from htcondor_exporter.sources.inventory.download import download  # spares file readers the import of requests

        text, is_secret = download(settings)
    else:
        text, is_secret = read_text(settings.source, SIZE_LIMIT), False
    try:
        hosts = _parse(text, settings)
    except ContentError as error:
        cause = "the answer is not usable, and is not shown since it repeats a credential" if is_secret else str(error)
        raise InputError(printable(cause), settings.name, error.line) from None
    if not hosts and not allow_empty:
        raise InputError("lists no machines", settings.name)
    return hosts


def _parse(text: str, settings: InventorySettings) -> list[Host]:
    text = _checked(text)
    entries: Iterable[Entry]
    match "json" if settings.query else _detect(text, settings) if settings.format == "auto" else settings.format:
        case "hosts":
            entries = read_host_list(text)
        case "csv":
            if not (header := find_header(text, settings)):
                raise ContentError(f"has no header row with a column `{settings.label or 'machine'}`")
            entries = read_table(text, header, settings)
        case "ini":
            return merge(ansible.AnsibleInventory(settings).read_ini(text), settings.group)
        case syntax:
            tree = parse_json(text) if syntax == "json" else parse_yaml(text)
            if settings.query or prometheus.is_answer(tree):
                entries = prometheus.read_answer(tree, settings)
            elif ansible.is_ansible(tree):
                return merge(ansible.AnsibleInventory(settings).read_tree(tree), settings.group)
            else:
                entries = read_records(tree, settings)
    hosts = merge(entries, settings.group)
    chosen = {group.casefold() for group in settings.groups}
    return [host for host in hosts if (host.group or "").casefold() in chosen] if chosen else hosts


def _checked(text: str) -> str:
    if text.startswith(("PK\x03\x04", "ÐÏ\x11à")):
        raise ContentError("is a workbook or an archive; save it as CSV")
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


def _detect(text: str, settings: InventorySettings) -> InventoryFormat:
    if _JSON.match(text):
        return "json"
    first_line = next(content_lines(text), (0, ""))[1][:1000]
    if _FLOW_YAML.match(first_line):
        return "yaml"
    if YAML_LINE.match(first_line) and not find_header(text, settings, in_comments=False):
        return "yaml"
    if "[" in text and ansible.SECTION.search(text):
        return "ini"
    if find_header(text, settings):
        return "csv"
    return "ini" if "=" in text and _HOST_WITH_VARIABLE.search(text) else "hosts"
