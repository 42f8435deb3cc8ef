"""Which column has the machines, what CMDBs export, and the columns that are never a reason to refuse."""

import json
import random
from datetime import UTC, datetime

import pytest

from htcondor_exporter.errors import InputError

POOL = "node01.example.org node02.example.org"
NODES = ["node01", "node02", "node03", "node04"]
GB = 2**30


def names(inventory):
    return [host.name for host in inventory.hosts]


@pytest.mark.parametrize("known", ["", POOL])
@pytest.mark.parametrize("heading", ["DNSHostName", '"DNSHostName"', "certname", "Rechnername", "Device Name"])
def test_the_heading_of_a_single_column_is_no_machine(read, heading, known):
    assert names(read("\n".join([heading, *NODES]), known)) == NODES


@pytest.mark.parametrize("first", ["gandalf", "Gandalf"])
def test_a_first_line_that_the_pool_knows_is_a_machine(read, first):
    inventory = read("\n".join([first, *NODES]), f"{POOL} gandalf.example.org")
    assert (names(inventory), inventory.notes) == (["gandalf", *NODES], ())


def test_a_first_line_in_doubt_names_the_settings(read):
    text = "\n".join(["Asset", *NODES])
    with pytest.raises(InputError, match="may be a heading; set `label: Asset` if so, or `format: hosts`"):
        read(text, POOL, name="export.csv")
    assert names(read(text, POOL, label="Asset")) == NODES
    assert names(read(text, POOL, format="hosts")) == ["asset", *NODES]


@pytest.mark.parametrize("seed", range(20))
def test_the_pools_names_choose_the_column_in_any_order(read, seed):
    chance = random.Random(seed)
    heading = chance.choice(["VM", "Device", "Asset", "Name"])
    others = {
        "IP Address": [f"192.0.2.{n}" for n in range(4)],
        "Host": ["esx1", "esx1", "esx2", "esx3"],
        "Owner": ["physics", "biology", "maths", "law"],
        "Server": [f"bmc-{n}" for n in range(4)],
    }
    columns = [(heading, NODES), *chance.sample(sorted(others.items()), chance.randint(1, 4))]
    chance.shuffle(columns)
    header, *rows = zip(*([key, *cells] for key, cells in columns), strict=True)
    table = "".join(chance.choice(",;\t").join(["{}"] * len(header)) + "\n") * 5
    records = json.dumps([dict(zip(header, row, strict=True)) for row in rows])
    for text in (table.format(*header, *(cell for row in rows for cell in row)), records):
        inventory = read(text, POOL)
        assert (inventory.column, names(inventory)) == (heading, NODES)


def test_two_columns_of_the_pools_names_are_refused_until_one_is_chosen(read):
    text = "Primary,Standby\nnode01,node02\nnode03,node04\n"
    with pytest.raises(InputError, match="set `label` to one of `Primary, Standby`"):
        read(text, POOL)
    assert names(read(text, POOL, label="Standby")) == ["node02", "node04"]


def test_a_list_that_the_pool_does_not_know_is_doubted(read):
    assert "none of its machines is known to the pool" in read("web1\nweb2\n", POOL).notes[0]
    with pytest.raises(InputError, match="lists addresses, but the pool goes by names"):
        read("192.0.2.1\n192.0.2.2\n", POOL)


@pytest.mark.parametrize(
    "page",
    [{"count": 9}, {"next": "https://cmdb.example.org/?offset=4"}, {"previous": "/?page=1"}, {"meta": {"total": 5}}],
)
def test_one_page_of_several_is_refused(read, page):
    whole = {"count": 4, "next": None, "previous": None, "results": [{"name": name, "id": 1} for name in NODES]}
    assert names(read(json.dumps(whole))) == NODES
    with pytest.raises(InputError, match="is one page of several"):
        read(json.dumps(whole | page))


@pytest.mark.parametrize(
    ("heading", "cell", "memory"),
    [
        ("memory", "256 GB", 256 * GB),
        ("RAM (GB)", "256", 256 * GB),
        ("memory_mb", "2048", 2 * GB),
        ("mem", "1,5T", 1536 * GB),
    ],
)
def test_gpus_and_memory(read, heading, cell, memory):
    inventory = read(f"machine;GPUs;{heading}\nnode01;4;{cell}\n")
    assert (inventory.hosts[0].gpus, inventory.hosts[0].memory, inventory.notes) == (4, memory, ())


@pytest.mark.parametrize(("heading", "cell"), [("memory", "256"), ("memory", "1,024 MB"), ("gpus", "4x A100")])
def test_an_unreadable_extra_is_skipped_with_a_note(read, heading, cell):
    inventory = read(f"machine;cpus;{heading}\nnode01;64;{cell}\n")
    (host,), (note,) = inventory.hosts, inventory.notes
    assert (host.cpus, host.gpus, host.memory, host.until) == (64, None, None, None)
    assert note.startswith(f"line 2: {heading} must be")
    assert cell in note


def test_maintenance_may_have_an_end(load):
    exact, day = load("machine,status,until\na1,maintenance,2027-03-01 14:30 UTC\na2,maintenance,2027-03-01\n")
    assert exact.until == datetime(2027, 3, 1, 14, 30, tzinfo=UTC).timestamp()
    assert day.until == datetime(2027, 3, 2).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "machine,RACK,owner\nnode01,r7,physics\n",
        '{"results": [{"name": "node01", "rack": {"id": 3, "name": "r7"}}]}',
        "[compute]\nnode01\n[compute:vars]\nrack=r7\n",
        '[{"targets": ["node01:9100"], "labels": {"rack": "r7"}}]',
    ],
)
def test_the_columns_that_the_config_names_as_traits_are_kept(load, text):
    assert load(text, traits=["Rack"])[0].traits == (("Rack", "r7"),)
