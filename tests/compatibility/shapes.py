"""Going through stored values and their types."""

import msgspec
from msgspec import inspect


def example(shape, choice):
    """A value with every field filled in. Over all choices, every word and every side of a union is used."""
    match shape:
        case inspect.Metadata():
            return example(shape.type, choice)
        case inspect.StructType() | inspect.NamedTupleType():
            return shape.cls(**{field.name: example(field.type, choice) for field in shape.fields})
        case inspect.UnionType():
            return example(shape.types[choice % len(shape.types)], choice // len(shape.types))
        case inspect.LiteralType():
            return shape.values[choice % len(shape.values)]
        case inspect.EnumType():
            return list(shape.cls)[choice % len(shape.cls)]
        case inspect.DictType():
            return {example(shape.key_type, choice): example(shape.value_type, choice)}
        case inspect.TupleType():
            return tuple(example(item, choice) for item in shape.item_types)
        case inspect.VarTupleType():
            return (example(shape.item_type, choice),)
        case inspect.ListType():
            return [example(shape.item_type, choice)]
        case inspect.FrozenSetType():
            return frozenset([example(shape.item_type, choice)])
    simple = {inspect.StrType: "a", inspect.IntType: 7, inspect.FloatType: 0.5, inspect.BoolType: True}
    return (simple | {inspect.NoneType: None})[type(shape)]


def leaves_of(value, path):
    """Each plain value, with the names of the fields that lead to it."""
    if names := getattr(value, "__struct_fields__" if isinstance(value, msgspec.Struct) else "_fields", None):
        for name in names:
            yield from leaves_of(getattr(value, name), f"{path}.{name}")
    elif isinstance(value, dict | list | tuple | frozenset):
        for item in value.items() if isinstance(value, dict) else value:
            yield from leaves_of(item, path)
    else:
        yield path, value
