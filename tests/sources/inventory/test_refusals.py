import os

import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.inventory import load_inventory

ALIAS_BOMB = "a0: &a0 [n1, n2]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    "text", ["", " \n", "# soon\n", "machine,slots\n", "[compute]\n", "[]", "{}", "---\n", "machines:\n", "all:\n"]
)
def test_an_empty_source(load, text):
    assert load(text) == []


REFUSALS = [
    ("\n<!DOCTYPE html><title>Sign in</title>", ": is HTML"),
    ("Unauthorized", ":1: expected one host name"),
    ("Access denied", ":1: expected one host name"),
    ('{"errors": ["denied"]}', ": holds an error message"),
    ('{"detail": "denied"}', ": `detail` holds neither"),
    (b"PK\x03\x04\x14\0", ": is a workbook"),
    ("n1\nn2\0\0\0", ":2: holds binary data"),
    ("n1,8\nn2,8\n", ":1: expected one host name"),
    ("slot1@n1\n", ":1: `slot1@n1` is not a host name; list machines"),
    ("n1\n12\n", ":2: `12` is not a host name"),
    ("n1\nn\x1b2\n", ":2: `n\\x1b2` is not a host name"),
    ("n1\nn[9-1]\n", ":2: `n[9-1]`: [9-1] does not count upwards"),
    ("machine,status\nn1,active\nn2,sleepy\n", ":3: `n2`: unknown status `sleepy`"),
    ("machine,cpus\nn1,-4\n", ":2: `n1`: CPUs must be a whole number"),
    ("machine,cpus\nn1,1.000\n", ":2: `n1`: CPUs must be a whole number"),
    ("machine,enabled\nn1,maybe\n", ":2: `n1`: enabled must be yes or no"),
    ("machine,cpus\nn1,4,5\n", ":2: the row has 3 cells"),
    ("machine,cpus\n,4\n", ": lists no machines; line 2: rows with nothing in the column `machine`"),
    ("machine,cpus\nn1,4\nn", ":3: the last row is short"),
    ('machine,note\nn1,"open\nn2,x\n', ":2: not valid CSV"),
    ("machine,cpus,CPUs\nn1,1,2\n", ":1: has two columns"),
    ('[\n{"targets": ["n1"', ":2: not valid JSON: it is cut off"),
    ('["n1",\n// old\n"n2"]', ":2: not valid JSON: it cannot have comments"),
    ("Service Unavailable\nRetry\n", ":1: expected one host name"),
    ('[{"targets": "n1"}]', ": `targets` must be a list"),
    ("- n1\n- [n2\n", ":3: not valid YAML"),
    ("- n1\n- {cpus: 4, rack: 2}\n", ":2: a record has no `machine`"),
    ("gpu: [n1]\ngpu: [n2]\n", ":2: the key `gpu` is given twice"),
    ("- n1\n---\n- n2\n", ":3: holds more than one YAML document"),
    ("east:\n  rack1: [n1]\n", ":1: `east` holds neither"),
    ("all:\n  host:\n    n1:\n", ":2: an Ansible group has hosts, children and vars, not `host`"),
    ("[a]\nn1 n2\n", ":2: expected a host with key=value"),
    ("[a]\nn1 x='\n", ":2: a quotation mark is not closed"),
    ("[a:kids]\nb\n", ":1: `[a:kids]` must end in"),
    ("[a:children]\nb\n", ": the group `a` has a child `b` that is not defined"),
    ("[a:children]\na\n", ": the group `a` contains itself"),
    ("n[1-99999999999]\n", ":1: lists more than the limit of 1,000,000"),
    ("a[1-600000]\nb[1-600000]\n", ":2: lists more than the limit of 1,000,000"),
    ("n[1-999999]" + "x" * 400_000, ":1: `n1xxx"),
    (ALIAS_BOMB, ":15: holds more than the limit of 10,000,000 values"),
    ("a: &a [*a]", ":1: not valid YAML: the alias `a` is unknown"),
    ("a: " + "[" * 50, ":1: is nested too deeply"),
    ("[" * 100_000, ": not valid JSON: it is nested too deeply"),
]


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_errors_name_the_file_line_and_cause(load, text, message):
    with pytest.raises(InputError) as error:
        load(text)
    assert "/machines" + message in str(error.value)


@pytest.mark.parametrize(("head", "row"), [("", "n1\n"), ("machine,cpus\n", "n1,x\n"), ("hosts:\n", " - [\n")])
def test_too_many_rows_are_refused_unparsed(load, head, row):
    with pytest.raises(InputError, match="machines: lists more than the limit of 1,000,000"):
        load(head + row * 1_000_001)


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "hosts"
    with pytest.raises(InputError, match="hosts: cannot be read"):
        load_inventory(InventorySettings(str(path)))
    path.touch()
    os.truncate(path, 100_000_001)
    with pytest.raises(InputError, match="limit of 100 MB"):
        load_inventory(InventorySettings(str(path)))
