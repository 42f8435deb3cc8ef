"""Machines in YAML or JSON: names, records, groups of them, and Prometheus's file_sd and http_sd."""

from collections.abc import Iterator
from typing import Any

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.sources.inventory.entries import NO_FACTS, ContentError, Entry, Facts, quoted
from htcondor_exporter.sources.inventory.fields import Vocabulary, in_group
from htcondor_exporter.sources.inventory.trees import line_of

_LISTS = {"machines", "hosts", "nodes", "servers", "groups", "inventory"}


def read_records(tree: Any, settings: InventorySettings) -> Iterator[Entry]:
    if isinstance(tree, dict) and not _lists_in(tree):
        if {"error", "errors"} & {key.lower() for key in tree}:
            raise ContentError("holds an error message, not a list of machines")
        if list(tree.values()) == [None]:  # the first line of a file that is being written
            return iter(())
    return _Reader(settings).machines(tree, NO_FACTS)


class _Reader:
    def __init__(self, settings: InventorySettings) -> None:
        self._keys = Vocabulary(settings)
        self._labels = Vocabulary(settings, variables=True)

    def machines(self, node: Any, defaults: Facts) -> Iterator[Entry]:
        if isinstance(node, list):
            for item in node:
                yield from self._item(item, defaults)
        elif isinstance(node, dict) and (_lists_in(node) or "targets" in node):
            yield from self._item(node, defaults)
        elif isinstance(node, dict):
            yield from self._by_name(node, defaults)
        elif node is not None:
            raise ContentError(f"expected a list of machines, not {quoted(str(node))}", line_of(node))

    def _item(self, item: Any, defaults: Facts) -> Iterator[Entry]:
        if isinstance(item, str):
            yield item.strip(), defaults, line_of(item)
        elif not isinstance(item, dict):
            if item is not None:
                raise ContentError("expected a machine's name or record", line_of(item))
        elif "targets" in item:
            yield from self._targets(item, defaults)
        elif lists := _lists_in(item):
            name, facts = self._read({key: value for key, value in item.items() if key not in lists})
            for key in lists:
                yield from self.machines(item[key], facts.over(in_group(name, line_of(item)).over(defaults)))
        elif len(item) == 1 and not self._keys.find(item):
            yield from self._by_name(item, defaults)
        else:
            name, facts = self._read(item)
            if not name:
                raise ContentError("a record has no `machine` (the setting `label` names another key)", line_of(item))
            yield name, facts.over(defaults), line_of(item)

    def _by_name(self, mapping: dict[str, Any], defaults: Facts) -> Iterator[Entry]:
        """Each key is a group if machines are listed under it, else a machine."""
        groups = {key for key, value in mapping.items() if isinstance(value, list) or _lists_in(value)}
        for key, value in mapping.items():
            if key in groups or (groups and value is None):
                yield from self.machines(value, in_group(key, line_of(key)).over(defaults))
            elif value is None:
                yield key, defaults, line_of(key)
            elif isinstance(value, dict) and (self._keys.find(value) or _is_flat(value)):
                name, facts = self._read(value)
                yield name or key, facts.over(defaults), line_of(key)
            else:
                raise ContentError(f"{quoted(key)} holds neither a list of machines nor a record of one", line_of(key))

    def _targets(self, item: dict[str, Any], defaults: Facts) -> Iterator[Entry]:
        targets, labels = item["targets"] or [], item.get("labels") or {}
        if not isinstance(targets, list) or not all(isinstance(target, str) for target in targets):
            raise ContentError("`targets` must be a list of names", line_of(item))
        if not isinstance(labels, dict):
            raise ContentError("`labels` must be a mapping", line_of(item))
        name, facts = self._labels.read(labels, line_of(labels))
        facts = facts.over(defaults)
        for target in targets:
            yield name or target, facts, line_of(target)

    def _read(self, record: dict[str, Any]) -> tuple[str, Facts]:
        return self._keys.read(record, line_of(record))


def _lists_in(node: Any) -> list[str]:
    return [key for key in node if key.lower() in _LISTS and _can_list(key, node)] if isinstance(node, dict) else []


def _can_list(key: str, record: dict[str, Any]) -> bool:
    """A machine's record may have `groups: [a, b]` or `inventory: 1234` of its own."""
    value = record[key]
    if key.lower() in ("groups", "inventory"):
        return isinstance(value, dict) or (isinstance(value, list) and (len(record) == 1 or not _is_flat(value)))
    return value is None or isinstance(value, dict | list)


def _is_flat(node: dict[str, Any] | list[Any]) -> bool:
    """Whether it holds only single values, and so cannot hide machines."""
    values = node.values() if isinstance(node, dict) else node
    return all(value is not None and not isinstance(value, dict | list) for value in values)
