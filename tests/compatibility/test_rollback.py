"""A site can go back to 0.1.0, which takes a roster with an unknown kind, word or shape for damaged.

The types here are the rules by which 0.1.0 reads. They never change.
"""

import sqlite3
from contextlib import closing
from typing import Literal

import msgspec
import pytest
from msgspec import inspect

from htcondor_exporter.config import Config
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.store.location import roster_path
from htcondor_exporter.store.roster import RosterStore

Cause = Literal[
    "updates_not_arriving", "startd_hung", "startd_down", "host_unreachable", "shut_down", "never_seen", "unknown"
]


class Record(msgspec.Struct):
    group: str = ""
    advertised_group: str = ""
    listed: bool = False
    slots: int = 0
    cpus: float = 0
    run: int = 0
    address: str = ""
    master_address: str = ""
    heard: float = 0
    witnesses: tuple[str, ...] = ()
    status: Literal["present", "stale", "missing", "offline", "maintenance"] = "present"
    cause: Cause | None = None
    away_since: float = 0
    goodbye_until: float = 0
    shut_down: bool = False
    short_since: float = 0
    probe: Literal["answers", "silent", "refused", "unreachable", "no_such_host", "unknown"] | None = None
    probed: float = 0


class Retirement(msgspec.Struct):
    at: float
    run: int | None = None


class Location(msgspec.Struct, array_like=True):
    name: str
    address: str
    version: str
    heard: float = 0
    running_jobs: int = 0


class Schedd(msgspec.Struct):
    location: Location
    heard: float


class Host(msgspec.Struct, array_like=True):
    name: str
    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: Literal["active", "maintenance", "retired"] = "active"


KINDS = {
    "machines": Record,
    "retired": Retirement,
    "schedds": Schedd,
    "collectors": float,
    "negotiators": float,
    "inventories": tuple[Host, ...],
}


def example(of, choice):
    """A value with every field filled in. Over all choices, every word and every side of a union is used."""
    match of:
        case inspect.Metadata():
            return example(of.type, choice)
        case inspect.StructType():
            return of.cls(**{field.name: example(field.type, choice) for field in of.fields})
        case inspect.UnionType():
            return example(of.types[choice % len(of.types)], choice // len(of.types))
        case inspect.LiteralType():
            return of.values[choice % len(of.values)]
        case inspect.EnumType():
            return list(of.cls)[choice % len(of.cls)]
        case inspect.DictType():
            return {example(of.key_type, choice): example(of.value_type, choice)}
        case inspect.TupleType():
            return tuple(example(each, choice) for each in of.item_types)
        case inspect.NamedTupleType():
            return of.cls(*(example(field.type, choice) for field in of.fields))
        case inspect.VarTupleType():
            return (example(of.item_type, choice),)
        case inspect.FrozenSetType():
            return frozenset([example(of.item_type, choice)])
    simple = {inspect.StrType: "a", inspect.IntType: 7, inspect.FloatType: 0.5, inspect.BoolType: True}
    return (simple | {inspect.NoneType: None})[type(of)]


def test_0_1_0_reads_whatever_a_roster_can_hold(tmp_path):
    store = RosterStore(tmp_path / "roster.sqlite")
    for choice in range(40):
        store.write(example(inspect.type_info(Roster), choice), (), 0)
        with closing(sqlite3.connect(store.path)) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (1,)
            assert db.execute("SELECT name FROM forget_requests").fetchall() == []
            rows = db.execute("SELECT kind, json FROM entries").fetchall()
        assert {kind for kind, _ in rows} == KINDS.keys()
        for kind, entry in rows:
            msgspec.json.decode(entry, type=KINDS[kind])


@pytest.mark.parametrize(
    ("pool", "name"),
    [
        ("CM.example.org:9618", "roster-cm.example.org-79a1c30c.sqlite"),
        ("cm2.example.org,[fd00::1]:9619", "roster-_fd00__1__9619-d1e7b31b.sqlite"),
    ],
)
def test_a_roster_keeps_its_name(tmp_path, pool, name):
    assert roster_path(Config(pool=pool, state_dir=tmp_path)).name == name
