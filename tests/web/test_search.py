import contextlib
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import fold
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.web.catalog import Catalog
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.selection import select


def row(name, group="default", status="present", state=None, release="24.0.12", **fields):
    traits = {"release": release}
    return Row(machine=f"{name}.test", group=group, status=status, state=state or status, traits=traits, **fields)


POOL = Catalog(
    [
        row("node001", "Rack A"),
        row("node002", "Rack A", "missing", cause="host_unreachable", alive=False),
        row("node016", "Rack B", state="black hole", severity="critical", alerts=["HTCondorBlackHole"]),
        row("node023", "Rack B", "missing", cause="unknown", grace_until=1.0),
        row("node100", "gpu", state="draining", release="23.0.3"),
        row("gpu1", "gpu", release="23.10.1"),
        row("office", "test", release="25.0.1"),
    ]
)


def found(text, catalog=POOL):
    return [row.machine.removesuffix(".test") for row in select(catalog, {"q": text}).rows]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("host unreachable", "node002"),
        ("host_unreachable", "node002"),
        ("unreachable", "node002"),
        ("black hole", "node016"),
        ("CRITICAL: BLACK HOLE", "node016"),
        ("Rack A", "node001 node002"),
        ("rack a, rack b", "node001 node002 node016 node023"),
        ("Rack A missing", "node002"),
        ("missing draining", "node002 node023 node100"),
        ("missing within its grace period", "node023"),
        ("unknown", "node023"),
        ("node[1-16]", "node001 node002 node016"),
        ("node[1-2].test.", "node001 node002"),
        ("node23", "node023"),
        ("slot1_2@node016.test", "node016"),
        ("n*6", "node016"),
        ("23", "node023"),
        ("release:23", "node100 gpu1"),
        ("23.0", "node100"),
        ("25", "office"),
        ("gpu", "gpu1"),
        ("group:gpu", "node100 gpu1"),
        ("off", "node002"),
        ("name:off", "office"),
        ("test", "office"),
        ("node001 nonsense", "node001"),
        ("missing nonsense", ""),
    ],
)
def test_what_it_finds(text, names):
    assert found(text) == names.split()


@pytest.mark.parametrize(
    ("text", "reading", "machines", "remark", "otherwise"),
    [
        ("23", "a part of a name", 1, "", "release:23"),
        ("off", "a host's state", 1, "", "name:off"),
        ("node001", "a name", 1, "", ""),
        ("stale", "a status", 0, "", ""),
        ("node[1-4]", "a range of names", 2, "none is named node[3-4]", ""),
        ("node[4-1]", "a range of names", 0, "does not count upwards", ""),
        ("node[1-999999]", "a range of names", 0, "50,000 names in all", ""),
    ],
)
def test_it_says_how_it_read_a_word(text, reading, machines, remark, otherwise):
    (term,) = select(POOL, {"q": text}).terms
    assert (term.reading, len(term.machines), term.otherwise) == (reading, machines, otherwise)
    assert remark in term.remark and bool(remark) == bool(term.remark)


def test_a_range_prefers_its_own_spelling():
    assert found("n[1-2]", Catalog([row("n1"), row("n01"), row("n02")])) == ["n1", "n02"]


def test_too_many_words_are_refused_and_not_cut():
    with pytest.raises(InputError, match="at most 200 words"):
        found("node001 " * 201)


@pytest.mark.parametrize(
    "query", [{"group": "gpu"}, {"group": "Rack A", "status": "missing,stale"}, {"alive": "false"}]
)
def test_the_search_box_repeats_a_links_filters(query):
    linked = select(POOL, query)
    assert linked.rows and select(POOL, {"q": " ".join(term.text for term in linked.filters)}).rows == linked.rows


rows = st.builds(
    row,
    name=st.builds("{}{:03}".format, st.sampled_from(["node", "gpu", "office-", "r2n"]), st.integers(0, 120)),
    group=st.sampled_from(["default", "gpu", "Rack A", "Rack A, row 2", "missing", "23", "a_b", "x[1]*", "Salle É: 1"]),
    status=st.sampled_from(["present", "missing", "offline"]),
    state=st.sampled_from([None, "black hole", "startd hung", "out of service", "short of slots or cpus"]),
    cause=st.sampled_from([None, *get_args(Cause)]),
    alive=st.sampled_from([None, True, False]),
    release=st.sampled_from(["23.0.3", "24.0.12"]),
)
pools = st.lists(rows, min_size=1, max_size=8, unique_by=lambda row: row.machine)


@given(pools, st.sampled_from([str, str.upper]))
def test_each_cell_of_a_row_finds_its_machine_or_offers_the_reading_that_does(pool, case):
    catalog, machine = Catalog(pool), pool[0]
    alive = {True: "alive", False: "off", None: ""}[machine.alive]
    cause = (machine.cause or "").replace("_", " ")
    for cell in (machine.machine, machine.state, cause, alive, f"{machine.state} {cause} {alive} {machine.machine}"):
        assert machine in select(catalog, {"q": case(cell)}).rows, cell
    by_group = select(catalog, {"q": case(machine.group)})
    (term,) = by_group.terms
    assert machine in by_group.rows or (term.otherwise and machine in select(catalog, {"q": term.otherwise}).rows)


@given(pools, st.integers(1, 8))
def test_ranges_find_just_their_machines_with_or_without_zeros(pool, number):
    names = [machine.machine.removesuffix(".test") for machine in pool[:number]]
    bare = [name[:-3] + str(int(name[-3:])) for name in names]
    for spellings in (names, bare):
        ranges = [pattern for pattern in fold(spellings) if "[" in pattern]
        hits = found(" ".join(fold(spellings)), Catalog(pool))
        assert set(hits) >= set(names)
        assert hits == names or len(ranges) < len(fold(spellings))  # a single name is also a part of longer ones


@given(
    st.lists(st.sampled_from([*"[]*?-,.:@#_ \n0a", "node", "group:", "name:", "Rack A", "12.0"]) | st.text(max_size=3))
)
def test_any_text_is_read_and_no_word_is_dropped(pieces):
    text = "".join(pieces)
    with contextlib.suppress(InputError):
        read = "".join(term.text for term in select(POOL, {"q": text}).terms)
        assert "".join(read.replace(",", "").split()) == "".join(text.replace(",", "").split())
