"""Every signal's facts, filled with seeded values by their type hints, so that all their wordings can be read."""

import collections.abc
import contextlib
import enum
import functools
import random
import types
import typing

from htcondor_exporter import signals
from htcondor_exporter.model.wording import Facts, Wording

_DRAWS = 150
_hints = functools.cache(typing.get_type_hints)


def wordings():
    """Values that no real pool could give may fail to be worded, and are left out."""
    dice = random.Random(0)
    for facts_class in _subclasses(Facts):
        if facts_class.__module__.startswith(signals.__name__):
            for _ in range(_DRAWS):
                with contextlib.suppress(LookupError, ValueError, ArithmeticError, TypeError, AttributeError):
                    yield _draw(facts_class, "", dice).wording()


def _placeholder(field):
    """By the field's name or else its class's, as in `SilentSchedd.name`. Any other text is a machine's name."""
    owner, _, name = field.lower().partition(".")
    if name in ("job", "example"):
        return "SCHEDD#JOB" if owner.endswith("slot") else "JOB"
    telling = owner if name == "name" else name
    return next((kind.upper() for kind in ("slot", "schedd", "collector", "negotiator") if kind in telling), "MACHINE")


def _subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _draw(hint, field, dice):
    """`field` is the class and the name of the field that the value is for."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return dice.choice((arguments[0], arguments[-1], dice.choice(arguments)))  # the usual ones are at the ends
    if origin in (typing.Union, types.UnionType):
        return _draw(dice.choice(arguments), field, dice)
    if origin is tuple and arguments[-1] is not ...:
        return tuple(_draw(argument, field, dice) for argument in arguments)
    if origin in (dict, collections.abc.Mapping):
        return {_draw(arguments[0], field, dice): _draw(arguments[1], field, dice)}
    if origin in (tuple, list, set, frozenset, collections.abc.Sequence):
        return tuple(_draw(arguments[0], field, dice) for _ in range(dice.choice((0, 1, 1, 2))))
    if hint is str:
        return _placeholder(field)
    if hint is Facts:
        return Wording("Another signal's finding", ["Its cure."])
    if hint in (bool, int, float):
        return hint(dice.choice((0, 1, 900)))
    if hint in (bytes, types.NoneType):
        return hint()
    if issubclass(hint, enum.Enum):
        return dice.choice(list(hint))
    fields = getattr(hint, "__struct_fields__", None) or _hints(hint)
    return hint(**{name: _draw(_hints(hint)[name], f"{hint.__name__}.{name}", dice) for name in fields})
