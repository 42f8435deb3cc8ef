"""YAML files decoded into typed settings, with errors that name the line."""

import contextlib
import difflib
import os
import re
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
import yaml

from htcondor_exporter.errors import ContentError, InputError
from htcondor_exporter.text import MEGABYTE, read_text
from htcondor_exporter.trees import Scalar, line_of, parse_yaml

T = TypeVar("T")

_SIZE_LIMIT = 2 * MEGABYTE
_VALUE_LIMIT = 500_000  # aliases can blow a small file up without bound
_TYPES = yaml.SafeLoader("")
_HINTS = {
    r"Expected `float` <= 1\.0": "; write 5% as 0.05",
    r"Expected `float`, got `str`": "; write a plain number, and 5% as 0.05",
    r"Expected `array`": "; write a list, as in [a, b]",
}


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A section of a settings file.

    If `__post_init__` raises a ValueError that starts with a key in backticks, the error names that key's line.
    """


def load(path: str | Path, schema: type[T]) -> T:
    """Decode a file. A `Path` is taken from the file's folder, and other custom types have a `parse` method."""

    def decode_value(kind: Any, value: object) -> object:
        if isinstance(value, dict | list):
            raise ValueError("expected a single value")
        if "\0" in str(value):
            raise ValueError("holds a NUL character")
        return Path(path).parent / os.path.expanduser(str(value)) if kind is Path else kind.parse(str(value))  # noqa: PTH111 (pathlib raises on an unknown user)

    try:
        root = parse_yaml(read_text(path, _SIZE_LIMIT), _VALUE_LIMIT)
        return msgspec.convert({} if root is None else _typed(root, _keys_of(schema)), schema, dec_hook=decode_value)
    except ContentError as error:
        raise InputError(str(error), path, error.line) from None
    except msgspec.ValidationError as error:
        raise _located(str(error), root, schema, path) from None


def _typed(node: Any, keys: set[str]) -> Any:
    """Turn scalars into numbers and booleans. Drop a section that holds only comments, so that its defaults apply."""
    if isinstance(node, dict):
        return {str(key): _typed(value, keys) for key, value in node.items() if value is not None or key not in keys}
    if isinstance(node, Scalar):
        tag = _TYPES.resolve(yaml.ScalarNode, node, (node.plain, False))  # type: ignore[no-untyped-call]
        with contextlib.suppress(ValueError, yaml.YAMLError):
            return _TYPES.yaml_constructors[tag](_TYPES, yaml.ScalarNode(tag, str(node)))
        return str(node)
    return [_typed(item, keys) for item in node] if isinstance(node, list) else node


def _located(message: str, root: Any, schema: type, path: str | Path) -> InputError:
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
    """A hint for an unknown key: the section that it belongs in, or the key that it most resembles."""
    sections = {field.encode_name: _keys_of(field.type) for field in msgspec.structs.fields(schema)}
    section, _, key = unknown.rpartition(".")
    homes = [name for name, keys in sections.items() if key in keys and section in ("", name)]
    if 0 < len(homes) <= 2:
        return f"; write `{key}` indented under {' or '.join(f'`{home}:`' for home in homes)}"
    near = difflib.get_close_matches(unknown.lower(), _keys_of(schema), n=1)
    return f"; did you mean `{near[0]}`?" if near and near != [unknown] else ""


def _keys_of(kind: object) -> set[str]:
    """Every key of a section, and of the sections within it."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return {key for field in msgspec.structs.fields(kind) for key in (field.encode_name, *_keys_of(field.type))}
    return {key for part in get_args(kind) for key in _keys_of(part)}


def _line_of(node: Any, steps: list[str]) -> int:
    line = line_of(node) or 1
    for step in steps:
        if isinstance(node, list) and step.isdigit():
            node = node[int(step)]
            line = line_of(node) or line
        elif isinstance(node, dict) and step in node:
            line, node = next(key.line for key in node if key == step), node[step]
    return line
