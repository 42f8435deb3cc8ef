import csv
import gzip
import io
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.errors import InputError
from htcondor_exporter.model.inventory import Host

SAMPLES = {path.name: path.read_text("utf-8") for path in sorted((Path(__file__).parent / "samples").iterdir())}
POOL = [
    Host("gpu1.example.org", 2, 128, "gpu"),
    Host("node01.example.org", 1, 64, "compute"),
    Host("node02.example.org", 1, 64, "compute"),
    Host("node03.example.org", 1, 64, "compute", "maintenance"),
]
SAVED = {
    "clean": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "padded": lambda text: "\n\n" + text.replace("\n", "  \n\n"),
    "fenced": lambda text: f"```text\n{text}```\n",
    "no line end": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("sample", SAMPLES)
def test_every_format_gives_the_same_pool(load, sample, saved):
    text = SAMPLES[sample].replace("active\t\n", "active\t-\n")
    expected = [Host(host.name) for host in POOL] if sample == "hosts.txt" else POOL
    assert load(SAVED[saved](text)) == expected


@pytest.mark.parametrize("sample", sorted(SAMPLES.keys() - {"hosts.txt"}))
def test_choice_of_groups(load, sample):
    assert load(SAMPLES[sample], groups=("gpu",)) == POOL[:1]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("N1.Example.org.\nn1.example.org:9618\n", "n1.example.org"),
        ("n[1,3],gpu1 n4", "gpu1 n1 n3 n4"),
        ("alpha", "alpha"),
        ("alpha\nserver\nno\n", "alpha no server"),
        ("Compute nodes\n\nn1\nn2,\n'n3'\n", "n1 n2 n3"),
        ("Inventory\nHostname\nn1\n", "n1"),
        ("Hosts\n\nmachine\nn1\n", "n1"),
        ("# the hosts\n# host list\nn1\n", "n1"),
        ("[2001:db8::1]:9100\n192.0.2.1\n::1", "192.0.2.1 2001:db8::1 ::1"),
        ("\N{ZERO WIDTH SPACE}n1\N{NO-BREAK SPACE}\nn2", "n1 n2"),
        ("n1 ansible_user=me\nn2\n", "n1 n2"),
        ("- no\n- n[1-2]\n-\n", "n1 n2 no"),
        ("[n1, n2]", "n1 n2"),
        ('["n1"]', "n1"),
        ("n1:\nn2:\n", "n1 n2"),
        ("pool: east\nhosts: [n1]\n", "n1"),
        ("- targets: ['https://n1/health']\n- targets: []\n", "n1"),
    ],
)
def test_names(load, text, names):
    assert load(text) == [Host(name) for name in names.split()]


@pytest.mark.parametrize(
    "text",
    [
        "Host Name;CPU Cores;Partition;State\nN1;64,0;gpu;In Service\n;;;\nTotal;64;;\n",
        "machine,cpus,group\nn1,6.40E+01,\N{FULLWIDTH LATIN SMALL LETTER G}pu\n",
        "sep=;\nmachine;cpus;group\nn1;64;gpu\n",
        "Hosts,,\nExported: today, by me\n\nnode,cores,group\nn1,64.0,gpu\nnode,cores,group\n",
        "Site: east\nmachine,cpus,group\nn1,64,gpu\n",
        "# machine, cpus, group\nn1, 64, gpu\n# n2, 8, it's \"gone\n",
        'name,fqdn,cpus,group,note\nfirst,"n1" , 64,gpu,"two\nlines"\n',
        "machine,cpus,group,slots,status\nn1,64,gpu,n/a\n",
        "| machine | cpus | group |\n|---|---|---|\n| n1 | 64 | gpu |\n",
        "MACHINE  CPUS  GROUP\n-------  ----  -----\nn1       64    gpu\n",
        "gpu:\n  - n1: {cpus: 64}\nspare:\n",
        "gpu:\n  cpus: 64\n  hosts: [n1]\n",
        "n1: {cpus: 64, group: gpu, groups: [a, b]}\n",
        "groups:\n  - {name: gpu, cpus: 64, machines: [n1]}\n",
        "big: &big {cpus: 64, group: x}\nmachines:\n  - {<<: *big, name: n1, group: gpu}\n",
        '[{"Machine": "n1", "TotalCpus": 64.0, "group": "gpu"}]',
        '{"_meta": {"hostvars": {"n1": {"cpus": 64}}}, "all": {"children": ["gpu"]}, "gpu": {"hosts": ["n1"]}}',
        "n1\n[gpu]\nn1 slots='{{ count }}'\n[docker]\nn1\n[docker:vars]\nhtcondor_cpus=64 ; all\n",
        "[gpu]\nn1\n[gpu:vars]\ncpus=64\n[site:children]\ngpu\n[site:vars]\ncpus=8\n",
    ],
)
def test_ways_to_describe_a_machine(load, text):
    assert load(text) == [Host("n1", cpus=64, group="gpu")]


@pytest.mark.parametrize(
    ("column", "word", "status"),
    [
        ("status", "", "active"),
        ("Status", "Out of service", "maintenance"),
        ("state", "DECOMMISSIONED", "retired"),
        ("enabled", "no", "maintenance"),
        ("maintenance", "FALSE", "active"),
        ("retired", "x", "retired"),
    ],
)
def test_status_words(load, column, word, status):
    assert load(f"machine,{column}\nn1,{word}\n") == [Host("n1", status=status)]


def test_the_narrower_entry_wins_then_the_later(load):
    text = "machine,cpus,status\nn1,,repair\nn[1,2],8,active\nn2,4,\nN2,16,\n"
    assert load(text) == [Host("n1", cpus=8, status="maintenance"), Host("n2", cpus=16)]


@pytest.mark.parametrize(
    "text",
    [
        "name,Asset DNS,rack\nfirst,n1,r7\n",
        "- {name: first, asset_dns: n1, rack: r7}",
        "[x]\nfirst asset_dns=n1 rack=r7",
        "- targets: ['192.0.2.1:9100']\n  labels: {asset_dns: n1, rack: r7, group: x}",
    ],
)
def test_chosen_labels(load, text):
    assert load(text, label="asset_dns", group_label="rack", group="other") == [Host("n1", group="r7")]


def test_a_group_has_one_spelling(load):
    hosts = load("machine,group\nn1,GPU\nn[2-3],gpu\nn4,cpu\n", groups=("Gpu",))
    assert [host.group for host in hosts] == ["gpu"] * 3


def test_default_group(load):
    assert load("n1\n[gpu]\nn2", group="rest") == [Host("n1", group="rest"), Host("n2", group="gpu")]


@pytest.mark.parametrize("sample", ["ansible.ini", "ansible.yml"])
def test_ansible_groups_include_their_children(load, sample):
    assert load(SAMPLES[sample], groups=("condor", "spare")) == load(SAMPLES[sample], groups=("all",)) == POOL
    with pytest.raises(InputError, match="no group `condr`; did you mean `condor`"):
        load(SAMPLES[sample], groups=("condr",))


def test_format_overrides_detection(load):
    assert load("server\nn1\n", format="hosts") == [Host("n1"), Host("server")]


HOSTS = st.builds(
    Host,
    st.from_regex(r"[a-z]{1,4}[0-9]{1,2}(\.example\.org)?", fullmatch=True),
    st.none() | st.integers(0, 999),
    st.none() | st.integers(0, 999),
    st.none() | st.from_regex(r"[a-zé][a-z,;:\"#]{0,5}", fullmatch=True),
    st.sampled_from(["active", "maintenance", "retired"]),
)


@given(st.lists(HOSTS, min_size=1, max_size=5, unique_by=lambda host: host.name), st.sampled_from(",;\t"))
def test_written_hosts_read_back(load, hosts, delimiter):
    records = [{field: getattr(host, field) for field in Host.__struct_fields__[:5]} for host in hosts]
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([records[0], *(row.values() for row in records)])
    for text in (table.getvalue(), json.dumps(records), yaml.safe_dump(records)):
        assert load(text) == sorted(hosts, key=lambda host: host.name)


@pytest.mark.parametrize("sample", SAMPLES)
@given(st.integers(0, 400), st.integers(0, 30), st.text("[]{}:,\"'#-&*=< \n\t\x1bé1a", max_size=4))
def test_damage_gives_hosts_or_a_one_line_error(load, sample, start, length, noise):
    text = SAMPLES[sample]
    start %= len(text)
    try:
        shown = [host.name for host in load(text[:start] + noise + text[start + length :])]
    except InputError as error:
        shown = [str(error)]
    assert all(line.isprintable() for line in shown)
