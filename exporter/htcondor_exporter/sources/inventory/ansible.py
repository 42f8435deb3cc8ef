"""Ansible inventories: INI, YAML, and the JSON of `ansible-inventory --list`."""

import difflib
import graphlib
import itertools
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.hostnames import MACHINE_LIMIT
from htcondor_exporter.sources.inventory.entries import NO_DETAILS, Details, Entry, too_many_machines
from htcondor_exporter.sources.inventory.fields import Reading, flat, in_group
from htcondor_exporter.trees import line_of

SECTION = re.compile(r"^[ \t]*+\[ *+([^\s:\[\]]++)(?::(\w++))? *+\][ \t]*+(?:[#;].*)?$", re.MULTILINE)

_PARTS = {"hosts", "children", "vars"}
_IMPLICIT = ("all", "ungrouped")


@dataclass
class _Group:
    hosts: list[Entry] = field(default_factory=list)
    children: list[str] = field(default_factory=list)
    details: Details = NO_DETAILS


def is_ansible(tree: Any) -> bool:
    """Whether parsed YAML or JSON has the shape of an Ansible inventory."""
    if not isinstance(tree, dict):
        return False
    groups = [group for group in tree.values() if isinstance(group, dict)]
    keys = {key for group in groups for key in group}
    if keys == {"hosts"}:
        return any(isinstance(group.get("hosts"), dict | str) for group in groups)
    return isinstance(tree.get("all"), dict) or "_meta" in tree or bool(keys & {"children", "vars"})


class AnsibleInventory:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._chosen = reading, reading.settings.groups
        self._groups: defaultdict[str, _Group] = defaultdict(_Group, all=_Group())
        self._names: dict[str, str] = {}  # each host's machine name, which a variable may give

    def read_ini(self, text: str) -> Iterator[Entry]:
        name, part = "ungrouped", "hosts"
        for number, line in enumerate(text.split("\n"), 1):
            line = line.strip()
            if not line or line[0] in "#;":
                continue
            if section := SECTION.match(line):
                name, part = section[1], (section[2] or "hosts").lower()
                if part not in _PARTS:
                    raise ContentError(f"{quoted(line)} must end in :children or :vars", number)
                self._groups.setdefault(name, _Group())
            elif part == "vars":
                key, value = _assignment(line, number)
                self._add_variables(name, {key: re.split(r"\s[#;]", value)[0].strip().strip("\"'")}, number)
            elif part == "children":
                self._groups[name].children += _words(line, number)
            else:
                host, *words = _words(line, number) or [line]
                self._add_host(name, host, dict(_assignment(word, number) for word in words), number)
        return self._entries()

    def read_tree(self, tree: dict[str, Any]) -> Iterator[Entry]:
        host_variables = _mapping(_mapping(tree.get("_meta"), "_meta").get("hostvars"), "hostvars")
        pending = [(name, group) for name, group in reversed(tree.items()) if name != "_meta"]
        while pending:
            name, node = pending.pop()
            group = {"hosts": node} if isinstance(node, list) else _mapping(node, name)
            for key in group.keys() - _PARTS:
                raise ContentError(f"an Ansible group has hosts, children and vars, not {quoted(key)}", line_of(key))
            self._add_variables(name, _mapping(group.get("vars"), "vars"), line_of(group.get("vars")))
            for host, variables in _members(group.get("hosts"), name).items():
                self._add_host(name, host, _mapping(variables or host_variables.get(host), host), line_of(host))
            children = _members(group.get("children"), name)
            self._groups[name].children += children
            pending += reversed(children.items())
        return self._entries()

    def _add_variables(self, group: str, variables: dict[str, Any], line: int | None) -> None:
        self._groups[group].details = self._read(variables, line)[1].over(self._groups[group].details)

    def _add_host(self, group: str, host: str, variables: dict[str, Any], line: int | None) -> None:
        name, details = self._read(variables, line) if variables else ("", NO_DETAILS)
        self._names[host] = name or self._names.get(host, host)
        self._groups[group].hosts.append((host, details, line))
        if len(self._names) > MACHINE_LIMIT:
            raise too_many_machines(line)

    def _read(self, variables: dict[str, Any], line: int | None) -> tuple[str, Details]:
        return self._reading.read(flat(variables), line, variables=True)

    def _entries(self) -> Iterator[Entry]:
        """One entry for each host in the chosen groups.

        A host's variables override those of its groups, and a child group's those of its parents. Its machine group is
        the first group that lists it, unless a variable names one.
        """
        order = self._parents_first()
        taken = set(self._chosen_groups())
        inherited = dict.fromkeys(order, NO_DETAILS)
        details: defaultdict[str, Details] = defaultdict(Details)
        for name in order:
            group = self._groups[name]
            shared = NO_DETAILS if name == "all" else group.details.over(inherited[name])
            for child in group.children:
                inherited[child] = shared.over(inherited[child])
            if name in taken:
                taken.update(group.children)
            for host, _, _ in group.hosts:
                details[host] = shared.over(details[host])
        for group in self._groups.values():
            for host, variables, _ in group.hosts:
                details[host] = variables.over(details[host])

        for name in sorted((name for name in self._groups if name in taken), key=lambda name: name in _IMPLICIT):
            defaults = self._groups["all"].details.over(
                NO_DETAILS if name in _IMPLICIT else in_group(name, line_of(name))
            )
            for host, _, line in self._groups[name].hosts:
                if host in details:
                    yield self._names[host], details.pop(host).over(defaults), line

    def _parents_first(self) -> list[str]:
        sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for name, group in self._groups.items():
            sorter.add(name)
            for child in group.children:
                if child not in self._groups:
                    raise ContentError(f"the group {quoted(name)} has a child {quoted(child)} that is not defined")
                sorter.add(child, name)
        try:
            return list(sorter.static_order())
        except graphlib.CycleError as error:
            raise ContentError(f"the group {quoted(error.args[1][0])} contains itself") from None

    def _chosen_groups(self) -> Iterable[str]:
        for name in self._chosen:
            if name not in self._groups:
                near = difflib.get_close_matches(name, self._groups, n=1)
                raise ContentError(
                    f"has no group {quoted(name)}" + (f"; did you mean {quoted(near[0])}?" if near else "")
                )
        return self._groups if not self._chosen or "all" in self._chosen else self._chosen


def _words(line: str, number: int) -> list[str]:
    if '"' not in line and "'" not in line:
        return re.split(r"#|\s;", line)[0].split()
    try:
        return list(itertools.takewhile(lambda word: not word.startswith(";"), shlex.split(line, comments=True)))
    except ValueError:
        raise ContentError("a quotation mark is not closed", number) from None


def _assignment(text: str, number: int) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ContentError("expected a host with key=value pairs, or key=value under :vars", number)
    return key.strip(), value


def _mapping(node: Any, owner: str) -> dict[str, Any]:
    if node and not isinstance(node, dict):
        raise ContentError(f"{quoted(owner)} must hold a mapping", line_of(node))
    return node or {}


def _members(node: Any, group: str) -> dict[str, Any]:
    """A group's hosts or children, which may be written as one name, a list or a mapping."""
    names = [node] if node and isinstance(node, str) else node
    if isinstance(names, list):
        names = [name.get("__ansible_unsafe") if isinstance(name, dict) else name for name in names]
        if all(isinstance(name, str) for name in names):
            return dict.fromkeys(names)
    return _mapping(node, group)
