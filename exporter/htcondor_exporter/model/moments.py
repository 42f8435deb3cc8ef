"""Moments on the exporter's timeline, and moving all those in a value when a clock turns out to be wrong."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import inspect

Value = TypeVar("Value")

# Whatever is stored gives its moments this type. It is not for a duration, nor for a time on a daemon's own clock.
# A moment of 0 means never, and stays 0.
Moment = Annotated[float, msgspec.Meta(extra={"moment": True})]

_Mover = Callable[[Any, float], Any]


def moved(value: Value, shape: Any, seconds: float) -> Value:
    """`value`, whose type is `shape`, with each `Moment` in it so many seconds later."""
    return cast(Value, _mover_of(shape)(value, seconds)) if seconds else value


@functools.cache
def _mover_of(shape: Any) -> _Mover:
    return _mover(inspect.type_info(shape))


def _mover(shape: inspect.Type) -> _Mover:
    """Build a function that shifts the moments in a value of this type. A type with none gets `_unmoved`."""
    match shape:
        case inspect.Metadata(extra={"moment": True}):
            return lambda moment, seconds: moment + seconds if moment else moment
        case inspect.Metadata():
            return _mover(shape.type)
        case inspect.StructType() | inspect.NamedTupleType() | inspect.DataclassType():
            return _record_mover(shape.cls, {field.name: _mover(field.type) for field in shape.fields})
        case inspect.TupleType():
            return _tuple_mover([_mover(item) for item in shape.item_types])
        case inspect.CollectionType():
            return _collection_mover(_mover(shape.item_type))
        case inspect.DictType():
            return _dict_mover(_mover(shape.key_type), _mover(shape.value_type))
        case inspect.UnionType():
            return _union_mover(shape)
    return _unmoved


def _unmoved(value: Any, seconds: float) -> Any:
    return value


def _record_mover(record: type, fields: dict[str, _Mover]) -> _Mover:
    if set(fields.values()) <= {_unmoved}:
        return _unmoved
    return lambda value, seconds: record(**{name: move(getattr(value, name), seconds) for name, move in fields.items()})


def _tuple_mover(movers: list[_Mover]) -> _Mover:
    if set(movers) <= {_unmoved}:
        return _unmoved
    return lambda items, seconds: tuple(move(item, seconds) for move, item in zip(movers, items, strict=True))


def _collection_mover(move: _Mover) -> _Mover:
    if move is _unmoved:
        return _unmoved
    return lambda items, seconds: type(items)(move(item, seconds) for item in items)


def _dict_mover(move_key: _Mover, move: _Mover) -> _Mover:
    if move_key is _unmoved and move is _unmoved:
        return _unmoved
    return lambda items, seconds: {move_key(key, seconds): move(item, seconds) for key, item in items.items()}


def _union_mover(union: inspect.UnionType) -> _Mover:
    sides = [(_classes_of(side), move) for side in union.types if (move := _mover(side)) is not _unmoved]

    def move_side(value: Any, seconds: float) -> Any:
        move = next((move for classes, move in sides if isinstance(value, classes)), _unmoved)
        return move(value, seconds)

    return move_side if sides else _unmoved


def _classes_of(side: inspect.Type) -> tuple[type, ...]:
    """The classes that a value of this side of a union can have. msgspec lets no two sides share one."""
    match side:
        case inspect.Metadata():
            return _classes_of(side.type)
        case inspect.StructType() | inspect.NamedTupleType() | inspect.DataclassType():
            return (side.cls,)
        case inspect.FloatType():
            return float, int
        case inspect.DictType():
            return (dict,)
    return tuple, list, set, frozenset
