"""JSON and YAML as plain dicts and lists, within limits."""

import json
from typing import Any

import yaml

from htcondor_exporter.errors import ContentError, quoted

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_DEPTH_LIMIT = 40
_NULLS = {"", "~", "null", "Null", "NULL"}


class Scalar(str):
    """A YAML value as written, so that a host called `no` or `010` keeps its name."""

    __slots__ = ("line", "plain")
    line: int
    plain: bool  # without quotes or a tag


def line_of(node: Any) -> int | None:
    """The line of a YAML scalar or of a collection's first one; JSON has none."""
    while isinstance(node, dict | list) and node:
        node = next(iter(node))
    return getattr(node, "line", None)


def parse_json(text: str, limit: int) -> Any:
    if text.count(",") > limit:
        raise ContentError(f"holds more than the limit of {limit:,} values")
    try:
        return json.loads(text, object_pairs_hook=_mapping) if text.strip() else None
    except json.JSONDecodeError as error:
        raise ContentError(f"not valid JSON: {_json_fault(error)}", error.lineno) from None
    except (RecursionError, ValueError):
        raise ContentError("not valid JSON: it is nested too deeply, or a number is too long") from None


def parse_yaml(text: str, limit: int) -> Any:
    try:
        documents = [document for document in _documents(text, limit) if document is not None]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        hint = "; put a name with a range in quotes" if mark and text[mark.index : mark.index + 1] == "[" else ""
        raise ContentError(f"not valid YAML: {error.problem}{hint}", mark.line + 1 if mark else None) from None
    except yaml.YAMLError as error:
        raise ContentError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise ContentError("holds more than one YAML document", line_of(documents[1]))
    return documents[0] if documents else None


def _json_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after:
        return "it is cut off"
    if after.startswith(("//", "/*", "#")):
        return "it cannot have comments"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "a comma follows the last item"
    return error.msg.removesuffix(" at")


def _documents(text: str, limit: int) -> list[Any]:
    """Built from the parser's events: PyYAML's loaders bound neither aliases nor depth, and keep no lines."""
    # For each open collection: its items, its anchor, and how many values had been read when it began.
    stack: list[tuple[list[Any], str | None, int]] = [([], None, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    value_count = 0  # counted as if every alias were written out
    node: Any
    for event in yaml.parse(text, _LOADER):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.ScalarEvent):
            node = None
            if event.style or event.value not in _NULLS:
                node = Scalar(event.value)
                node.line, node.plain = line, event.implicit[0]
            anchors[event.anchor] = node, 1
            value_count += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > _DEPTH_LIMIT:
                raise ContentError("is nested too deeply", line)
            stack.append(([], event.anchor, value_count))
            value_count += 1
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            items, anchor, count_before = stack.pop()
            node = _yaml_mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            anchors[anchor] = node, value_count - count_before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ContentError(f"not valid YAML: the alias {quoted(str(event.anchor))} is unknown", line)
            node, size = anchors[event.anchor]
            value_count += size
        else:
            continue
        stack[-1][0].append(node)
        if value_count > limit:
            raise ContentError(f"holds more than the limit of {limit:,} values", line)
    return stack[0][0]


def _yaml_mapping(items: list[Any]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in items[::2]):
        raise ContentError("a key must be plain text; put it in quotes", line_of(items))
    mapping = _mapping(list(zip(items[::2], items[1::2], strict=True)))
    inherited = mapping.pop("<<", [])
    for defaults in inherited if isinstance(inherited, list) else [inherited]:
        if not isinstance(defaults, dict):
            raise ContentError("`<<` must refer to a mapping", line_of(items))
        mapping |= {key: value for key, value in defaults.items() if key not in mapping}
    return mapping


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key given twice is an error, since its first value would be lost unnoticed. Two equal values may pass."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        first: dict[str, Any] = {}
        for key, value in pairs:
            if first.setdefault(key, value) != value:
                raise ContentError(f"the key {quoted(key)} is given twice", line_of(key))
    return mapping
