"""YAML files decoded into typed settings, with errors that name the line."""

import difflib
import os
import re
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
import yaml

from htcondor_exporter.errors import InputError
from htcondor_exporter.text import MEGABYTE, read_text

T = TypeVar("T")

_SIZE_LIMIT = 2 * MEGABYTE
_NODE_LIMIT = 500_000  # aliases can blow a small file up without bound
_HINTS = {
    r"Expected `float` <= 1\.0": "; write 5% as 0.05",
    r"Expected `float`, got `str`": "; write a plain number, and 5% as 0.05",
    r"Expected `array`": "; write a list, as in [a, b]",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A section of a settings file. A ValueError from `__post_init__` gets the line of the `key` it starts with."""


def load(path: str | Path, schema: type[T]) -> T:
    """Decode a file. A `Path` is taken from the file's folder, and other custom types have a `parse` method."""
    root, data = _parse(read_text(path, _SIZE_LIMIT), path)

    def decode_value(kind: Any, value: object) -> object:
        if isinstance(value, dict | list):
            raise ValueError("expected a single value")
        if "\0" in str(value):
            raise ValueError("holds a NUL character")
        return Path(path).parent / os.path.expanduser(str(value)) if kind is Path else kind.parse(str(value))  # noqa: PTH111 (pathlib raises on an unknown user)

    try:
        data = {} if data is None else _without_empty_sections(data, _keys_of(schema))
        return msgspec.convert(data, schema, dec_hook=decode_value)
    except msgspec.ValidationError as error:
        raise _located(str(error), root, schema, path) from None


def _parse(text: str, path: str | Path) -> tuple[yaml.Node | None, Any]:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        _check_nodes(root, path)
        return root, yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        hint = "; put a name with a range in quotes" if str(error.problem).endswith("but got '['") else ""
        raise InputError(f"not valid YAML: {error.problem}{hint}", path, line) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", path) from None


def _check_nodes(root: yaml.Node | None, path: str | Path) -> None:
    pending = [root]
    for _ in range(_NODE_LIMIT):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    raise InputError(f"the key `{key.value}` is given twice", path, key.start_mark.line + 1)
                seen.add(str(key.value))
                pending.append(value)
    raise InputError(f"holds more than {_NODE_LIMIT:,} values", path)


def _without_empty_sections(data: Any, keys: set[str]) -> Any:
    """A section whose lines are all commented out reads as null, and means the defaults."""
    if isinstance(data, dict):
        return {k: _without_empty_sections(v, keys) for k, v in data.items() if v is not None or k not in keys}
    return [_without_empty_sections(item, keys) for item in data] if isinstance(data, list) else data


def _located(message: str, root: yaml.Node | None, schema: type, path: str | Path) -> InputError:
    cause, _, location = message.partition(" - at ")
    dotted = location.rpartition("`$")[2].strip("`.")
    steps = re.findall(r"[^.\[\]]+", dotted.replace("[...]", ""))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        steps.append(unknown[1])
        cause = f"unknown key `{unknown[1]}`{_meant(unknown[1], schema)}"
    elif named := re.match(r"`(\w+)`", cause):
        steps.append(named[1])
    cause += next((hint for pattern, hint in _HINTS.items() if re.match(pattern, cause)), "")
    return InputError(f"{dotted}: {cause}" if dotted else cause, path, _line_of(root, steps))


def _meant(unknown: str, schema: type) -> str:
    sections = {field.encode_name: _keys_of(field.type) for field in msgspec.structs.fields(schema)}
    section, _, key = unknown.rpartition(".")
    homes = [name for name, keys in sections.items() if key in keys and section in ("", name)]
    if len(homes) == 1:
        return f"; write `{key}` indented under `{homes[0]}:`"
    near = difflib.get_close_matches(unknown.lower(), _keys_of(schema), n=1)
    return f"; did you mean `{near[0]}`?" if near and near != [unknown] else ""


def _keys_of(kind: object) -> set[str]:
    """Every key of a section, and of the sections within it."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return {key for field in msgspec.structs.fields(kind) for key in (field.encode_name, *_keys_of(field.type))}
    return {key for part in get_args(kind) for key in _keys_of(part)}


def _line_of(node: yaml.Node | None, steps: list[str]) -> int:
    line = node.start_mark.line if node else 0
    for step in steps:
        if isinstance(node, yaml.SequenceNode) and step.isdigit():
            node = node.value[int(step)]
            line = node.start_mark.line if node else line
        elif isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == step]):
            line, node = pairs[0][0].start_mark.line, pairs[0][1]
    return int(line) + 1
