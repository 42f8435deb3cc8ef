"""`usage` on dumps and on the demo."""

import csv
import io
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from htcondor_exporter import cli
from htcondor_exporter.commands.usage.reading import without_unread_children
from htcondor_exporter.model.collector import Children, Slot, Slots, Startd, TopSlot
from tests.check.ads import NOW, job, long_form, slot

STRANDED = sorted((Path(__file__).parents[1] / "check/cases/cpus-stranded-by-memory").glob("*.txt"))
MIB, GIB = 2**20, 2**30


def machine(host="ep1", cpus=8, claimed=8, condor_load=0.0, host_load=0.0, **attributes):
    sizes = {"Cpus": cpus - claimed, "TotalSlotCpus": cpus, "Memory": 1024, "TotalSlotMemory": 65536}
    loads = {"TotalCondorLoadAvg": condor_load, "TotalLoadAvg": host_load}
    return slot(host, PartitionableSlot=True, **sizes | loads | attributes)


def running(cluster=1, host="ep1", age=3600, **attributes):
    own = {"User": "ann@test", "RequestCpus": 8, "RequestMemory": 1024, "CpusUsage": 1.0, "MemoryUsage": 900}
    return job(cluster, f"slot1_{cluster}@{host}.test", **own | {"JobCurrentStartDate": NOW - age} | attributes)


@pytest.fixture
def usage(capsys, tmp_path):
    """Runs the command on these ads. It gives the parsed JSON, or the text of another format."""

    def run(*ads, by="user", form="json", source=None):
        (tmp_path / "dump").write_text(long_form(ads))
        source = source or ["--from", tmp_path / "dump"]
        assert cli.main(["usage", *map(str, source), "--by", by, "--format", form]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if form == "json" else printed

    return run


def cpu_modes(answer):
    return {mode: amounts["cpus"] for mode, amounts in answer["modes"].items() if amounts["cpus"]}


def holding(answer, resource="cpus"):
    """Of the first holder: used, unused and not judged."""
    return tuple(answer["holders"][0][resource][part] for part in ("used", "unused", "not_judged"))


def advice(answer):
    return [(advice["resource"], advice["ask_instead"]) for advice in answer["advice"]]


def test_cpus_stranded_by_memory(usage):
    answer = usage(source=["--from", *STRANDED])
    assert cpu_modes(answer) == {"claimed_unknown": 12, "leftover": 84}
    machines = [f"wn{number}.example.org" for number in (1, 2, 3)]
    assert answer["leftovers"] == [{"resource": "memory", "cpus": 84, "machines": machines}]
    assert holding(answer, "memory_bytes") == (12 * 900 * MIB, 12 * 15400 * MIB, 0)
    text = usage(source=["--from", *STRANDED], form="text")
    assert "user2@example.org, 12 jobs: each asks for 16 GB of memory, and uses at most 900 MB." in text
    assert "Try request_memory = 1152 MB" in text
    assert "28 CPUs and 336 MB of memory, on wn1.example.org" in text


def test_check_notes_them_and_names_no_user(capsys):
    assert cli.main(["check", "--format", "json", "--from", *map(str, STRANDED)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["findings"], [note["topic"] for note in report["notes"]]) == ([], ["cpus_left_over"])
    assert report["notes"][0]["summary"].startswith("84 of 96 CPUs are free, with too little memory left")
    assert "user2" not in json.dumps(report["notes"])


def test_one_thread_on_eight_cpus(usage):
    answer = usage(machine(condor_load=1.0, host_load=1.0), running())
    assert cpu_modes(answer) == {"computing": 1, "claimed_unused": 7}
    assert (holding(answer), advice(answer)) == ((1, 7, 0), [("cpus", 1)])


def test_jobs_that_use_nothing_are_not_told_to_ask_for_nothing(usage):
    assert "uses next to none. Find out" in usage(machine(), running(CpusUsage=0.0), form="text")


def test_a_dump_without_the_attributes_says_so_and_is_not_idle(usage):
    bare = running(CpusUsage=None, MemoryUsage=None, RemoteUserCpu=0.0, RequestGPUs=1)
    answer = usage(machine(condor_load=None, host_load=None, GPUs=0, TotalSlotGPUs=1), bare)
    assert cpu_modes(answer) == {"claimed_unknown": 8}
    assert answer["modes"]["claimed_unknown"]["gpus"] == 1
    assert [holding(answer, name) for name in ("cpus", "memory_bytes", "gpus")] == [(0, 0, 8), (0, 0, GIB), (0, 0, 1)]
    assert advice(answer) == []
    for attribute in ("TotalCondorLoadAvg", "TotalLoadAvg", "CpusUsage", "MemoryUsage", "GPUsAverageUsage"):
        assert attribute in " ".join(answer["gaps"])


def test_a_dump_without_jobs_says_so(usage):
    answer = usage(machine())
    assert answer["holders"] == []
    assert "the dump holds no jobs" in answer["gaps"][0]
    assert "no running job was read for 8 claimed CPUs" in answer["gaps"][-1]


def test_a_dump_without_slots_is_an_error(capsys, tmp_path):
    (tmp_path / "dump").write_text(long_form([running()]))
    assert cli.main(["usage", "--from", str(tmp_path / "dump")]) == 1
    assert "holds no usable slot ads" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("host", "attributes", "expected"),
    [
        pytest.param({"host_load": 8.0}, {"CpusUsage": 0.0}, (0, 0, 8), id="a forking script"),
        pytest.param({"host_load": None}, {"CpusUsage": 0.0}, (0, 0, 8), id="no host load"),
        pytest.param({"host_load": 8.0}, {"CpusUsage": 0.0, "RemoteUserCpu": 8 * 3600}, (8, 0, 0), id="Docker"),
        pytest.param({}, {"age": 1799}, (1, 0, 7), id="young"),
        pytest.param({}, {"JobCurrentStartDate": None}, (1, 0, 7), id="of unknown age"),
        pytest.param({}, {"TransferringOutput": True}, (0, 0, 8), id="transferring"),
        pytest.param({}, {"JobStatus": 7}, (0, 0, 8), id="suspended"),
        pytest.param({}, {"JobUniverse": 11}, (1, 0, 7), id="parallel"),
        pytest.param({}, {"InteractiveJob": True}, (1, 7, 0), id="interactive"),
        pytest.param({}, {"RequestGPUs": 1, "GPUsAverageUsage": 0.9}, (1, 7, 0), id="a GPU job"),
        pytest.param({}, {"RequestCpus": 1, "CpusProvisioned": 8}, (1, 7, 0), id="a large static slot"),
        pytest.param({}, {"CpusUsage": 4.5}, (4.5, 3.5, 0), id="more than half"),
    ],
)
def test_what_only_looks_like_waste_gets_no_advice(usage, host, attributes, expected):
    answer = usage(machine(**host), running(**attributes))
    assert (holding(answer), advice(answer)) == (expected, [])


def test_a_forking_script_among_sleepers_gets_no_advice(usage):
    forking, sleeping = running(1, CpusUsage=0.0, RequestCpus=4), running(2, User="bo", CpusUsage=0.0, RequestCpus=60)
    answer = usage(machine(cpus=64, claimed=64, host_load=4.0), forking, sleeping)
    assert [advice["user"] for advice in answer["advice"]] == ["bo"]


@pytest.mark.parametrize(("peak", "expected"), [(900, 1152 * MIB), (5000, 7 * GIB), (7000, None)])
def test_advice_suits_the_hungriest_job_of_a_kind_even_a_young_one(usage, peak, expected):
    kind = {"RequestCpus": 1, "RequestMemory": 16384}
    answer = usage(machine(), running(1, MemoryUsage=100, **kind), running(2, age=60, MemoryUsage=peak, **kind))
    assert advice(answer) == ([("memory", expected)] if expected else [])


def test_a_parent_keeps_only_the_children_that_were_read():
    parent = TopSlot("slot1@ep", "Unclaimed", "Idle", NOW, children=Children.of([("slot1_1@ep", 5), ("slot1_2@ep", 6)]))
    unlisting = replace(parent, name="slot2@ep", children=None)
    idle = Slots.of([Slot("slot1_2@ep", "Claimed", "Idle", NOW)])
    startd = without_unread_children(Startd("ep", "ep", 1, NOW, (parent, unlisting), idle))
    assert (list(startd.slots[0].children), startd.slots[1].children) == ([("slot1_2@ep", 6)], None)
    assert startd.agrees_on_children


def test_unused_gpus(usage):
    answer = usage(machine(GPUs=0, TotalSlotGPUs=4), running(RequestGPUs=4, GPUsAverageUsage=0.95))
    assert (holding(answer, "gpus"), advice(answer)) == ((0.95, 3.05, 0), [("gpus", 1)])


def test_who_leaves_the_largest_share_unused_comes_first(usage):
    memory = running(2, User="bo", RequestCpus=1, RequestMemory=60000)
    elsewhere = running(3, "another-pool", User="cy")
    answer = usage(machine(), running(RequestCpus=4), memory, memory, elsewhere)
    assert [(holder["name"], holder["jobs"]) for holder in answer["holders"]] == [("bo", 1), ("ann@test", 1)]


def test_the_largest_jobs_fit_open_slots_only(usage):
    answer = usage(
        machine("wide", 16, 2),
        machine("roomy", claimed=7, Memory=9000),
        machine("gpu", claimed=6, GPUs=2),
        machine("drained", 64, 0, State="Drained", Memory=60000),
        machine("full", 64, 1, Memory=0),
        machine("silent", 64, 0, age=800),
    )
    rooms = {resource: (room["machine"], room["cpus"]) for resource, room in answer["largest_jobs"].items()}
    assert rooms == {"cpus": ("wide.test", 14), "memory": ("roomy.test", 1), "gpus": ("gpu.test", 2)}
    assert "None: no open slot" in usage(machine(), form="text")


def test_names_stay_text(usage):
    ads = machine(), running(User="=cmd()\x9b2J")
    assert "\x9b" not in usage(*ads, form="text")
    [row] = csv.DictReader(io.StringIO(usage(*ads, form="csv")))
    assert (row["user"], row["cpus_unused"], row["memory_bytes_held"]) == ("'=cmd()\\x9b2J", "7", str(GIB))


@pytest.mark.parametrize("seed", range(10))
def test_the_holders_never_contradict_their_machines(usage, seed):
    chance = random.Random(seed)

    def reading(most):
        return chance.choice([None, "high", -1, 0.0, chance.uniform(0, most), chance.uniform(0, most)])

    machines = [machine(f"ep{number}", condor_load=reading(9), host_load=reading(9)) for number in range(5)]
    jobs = [
        running(number, f"ep{number % 5}", chance.choice([5, 9000]), RequestCpus=2, CpusUsage=reading(3))
        for number in range(20)
    ]
    rows = list(csv.DictReader(io.StringIO(usage(*machines, *jobs, by="machine", form="csv"))))
    assert len(rows) == 5
    for row in rows:
        used, unused, not_judged = (float(row[f"cpus_{part}"]) for part in ("used", "unused", "not_judged"))
        assert used + unused + not_judged == pytest.approx(8, abs=0.02)
        assert 0 <= unused <= float(row["claimed_unused_cpus"]) + 0.01


def test_the_demos_groups_add_up_to_its_pool(usage):
    answer = usage(source=["--demo"], by="group")
    assert answer["simulated"] and answer["advice"]
    assert {holder["name"] for holder in answer["holders"]} >= {"compute", "gpu"}
    for mode, cpus in cpu_modes(answer).items():
        assert sum(holder["modes"][mode]["cpus"] for holder in answer["holders"]) == pytest.approx(cpus, abs=0.1)


def test_a_dump_needs_no_htcondor_configuration():
    command = [sys.executable, "-m", "htcondor_exporter", "usage", "--from", *STRANDED]
    done = subprocess.run(command, env=os.environ | {"CONDOR_CONFIG": "/no/such"}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
