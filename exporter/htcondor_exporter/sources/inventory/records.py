"""Machines in YAML or JSON: names, records, groups of them, and Prometheus's file_sd and http_sd."""

import re
from collections.abc import Iterator
from typing import Any

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.sources.inventory.entries import NO_DETAILS, Details, Entry, one_page
from htcondor_exporter.sources.inventory.fields import NUMBERED_NAME, Reading, flat, in_group
from htcondor_exporter.sources.inventory.values import bare
from htcondor_exporter.trees import line_of

_LISTS = {"machines", "hosts", "nodes", "servers", "groups", "inventory"}
_WRAPPERS = {"results", "result", "data", "items", "value", "rows", "records", "devices"}
_OTHER_PAGE = re.compile(r"(next|prev|previous)(link|url|page|pagetoken|cursor)?|hasmore|hasnext")


def read_records(tree: Any, reading: Reading) -> Iterator[Entry]:
    if isinstance(tree, dict):
        lists = [key for key, value in tree.items() if value and isinstance(value, list)]
        if len(lists) == 1 and isinstance(tree[lists[0]][0], dict):
            _check_whole(tree, len(tree[lists[0]]))
            tree = tree[lists[0]] if lists[0].lower() in _WRAPPERS else tree
    if isinstance(tree, dict) and not _lists_in(tree):
        if {"error", "errors"} & {key.lower() for key in tree}:
            raise ContentError("holds an error message, not a list of machines")
        if list(tree.values()) == [None] or tree.get("results") == []:  # the first is a file that is being written
            return iter(())
    return _machines(tree, NO_DETAILS, reading)


def _check_whole(page: dict[str, Any], records: int) -> None:
    """Raise if the answer links to another page, or counts more records than it holds."""
    said = {bare(key.rpartition(".")[2]): str(value or "") for key, value in flat(page).items()}
    total = next((said[key] for key in ("subtotal", "total", "totalcount", "count") if key in said), "")
    links = [value for key, value in said.items() if _OTHER_PAGE.fullmatch(key) and value != "false"]
    if any(links) or (total.isdecimal() and float(total) > records):
        raise one_page()


def _machines(node: Any, defaults: Details, reading: Reading) -> Iterator[Entry]:
    if isinstance(node, list):
        records = [flat(item) for item in node if _is_record(item, reading)]
        if len(records) == len(node) > 0:
            reading.choose_column(records, reading.find(records[0]).get("machine"), line_of(node))
        for item in node:
            yield from _item(item, defaults, reading)
    elif isinstance(node, dict):
        if _lists_in(node) or "targets" in node:
            yield from _item(node, defaults, reading)
        else:
            yield from _by_name(node, defaults, reading)
    elif node is not None:
        raise ContentError(f"expected a list of machines, not {quoted(str(node))}", line_of(node))


def _is_record(item: Any, reading: Reading) -> bool:
    if not isinstance(item, dict) or "targets" in item or _lists_in(item):
        return False
    return len(item) > 1 or bool(reading.find(item)) or all(isinstance(value, str) for value in item.values())


def _item(item: Any, defaults: Details, reading: Reading) -> Iterator[Entry]:
    """One item of a list: a name, a machine's record, a Prometheus target group, or a group of machines."""
    line = line_of(item)
    if isinstance(item, str):
        yield item.strip(), defaults, line
    elif _is_record(item, reading):
        if "machine" not in reading.find(record := flat(item)):
            raise ContentError("a record has no `machine` (the setting `label` names another key)", line)
        name, details = reading.read(record, line)
        if name:
            yield name, details.over(defaults), line
        else:
            reading.note("unnamed", "records with no name are skipped", line)
    elif not isinstance(item, dict):
        if item is not None:
            raise ContentError("expected a machine's name or record", line)
    elif "targets" in item:
        targets, labels = item["targets"] or [], item.get("labels") or {}
        if (
            not isinstance(targets, list)
            or not all(isinstance(target, str) for target in targets)
            or not isinstance(labels, dict)
        ):
            raise ContentError("`targets` must be a list of names, and `labels` a mapping", line)
        name, details = reading.read(flat(labels), line_of(labels), variables=True)
        yield from ((name or target, details.over(defaults), line_of(target)) for target in targets)
    elif lists := _lists_in(item):
        name, details = reading.read(flat({key: value for key, value in item.items() if key not in lists}), line)
        for key in lists:
            yield from _machines(item[key], details.over(in_group(name, line).over(defaults)), reading)
    else:
        yield from _by_name(item, defaults, reading)


def _by_name(mapping: dict[str, Any], defaults: Details, reading: Reading) -> Iterator[Entry]:
    """Each key is a group if machines are listed under it, else a machine."""
    groups = {key for key, value in mapping.items() if isinstance(value, list) or _lists_in(value)}
    for key, value in mapping.items():
        if key in groups or (groups and value is None):
            yield from _machines(value, in_group(key, line_of(key)).over(defaults), reading)
        elif value is None:
            yield key, defaults, line_of(key)
        elif not isinstance(value, dict) or not (reading.find(value) or _is_flat(value)):
            raise ContentError(f"{quoted(key)} holds neither a list of machines nor a record of one", line_of(key))
        else:
            name, details = reading.read(flat(value), line_of(value))
            texts = [] if name or NUMBERED_NAME.match(key) or reading.in_pool([key]) else [*map(str, value.values())]
            if reading.in_pool(texts) or any(re.search(r"\w\[[0-9]|^@", text) for text in texts):
                cure = "write each as a list, as in `compute: ['node[01-04]']`"
                raise ContentError(f"{quoted(key)} is no machine, but holds groups of them; {cure}", line_of(key))
            yield name or key, details.over(defaults), line_of(key)


def _lists_in(node: Any) -> list[str]:
    """The keys under which this node lists machines, such as `hosts`."""
    return [key for key in node if key.lower() in _LISTS and _can_list(key, node)] if isinstance(node, dict) else []


def _can_list(key: str, record: dict[str, Any]) -> bool:
    """Whether the key's value can list machines. `groups: [a, b]` or `inventory: 1234` may describe just one."""
    value = record[key]
    if key.lower() in ("groups", "inventory"):
        return isinstance(value, dict) or (isinstance(value, list) and (len(record) == 1 or not _is_flat(value)))
    return value is None or isinstance(value, dict | list)


def _is_flat(node: dict[str, Any] | list[Any]) -> bool:
    """Whether it holds only single values, and so cannot hide machines."""
    values = node.values() if isinstance(node, dict) else node
    return all(value is not None and not isinstance(value, dict | list) for value in values)
