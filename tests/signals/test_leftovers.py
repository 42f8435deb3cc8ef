import pytest

from htcondor_exporter.model.waiting import Leftover, Shortage, Wait
from tests.signals.idle_jobs import NOW, poll
from tests.state.watching import startd


def notes(resource="memory", cpus=10, pool_cpus=100, waited=3600, short_of=None, free_cpus=10, age=0):
    shortage = Shortage(short_of or resource, 1, free_cpus)
    waits = [
        Wait("ap1", "busy", "", "", 4, NOW - 60, "2.0", shortage=shortage),
        Wait("ap1", "busy", "", "", 3, NOW - waited, "1.0", shortage=shortage),
        Wait("ap1", "quota", "", "", 50, NOW - 9000, "3.0"),
    ]
    machines = [startd("node0", cpus=pool_cpus / 2, age=age), startd("node1", cpus=pool_cpus / 2)]
    watch = poll(ads=machines, waits=tuple(waits), leftovers=(Leftover("node0", resource, cpus, 7),))
    assert not watch.findings or age
    return watch.notes


@pytest.mark.parametrize(
    ("resource", "topic", "ending"),
    [
        ("memory", "cpus_left_over", "with too little memory left for 7 waiting jobs"),
        ("disk", "cpus_left_over", "with too little disk left for 7 waiting jobs"),
        ("cpus", "wide_jobs_wait", "but too scattered for 7 waiting jobs"),
    ],
)
def test_a_large_and_lasting_leftover_is_noted(resource, topic, ending):
    [note] = notes(resource)
    assert (note.topic, note.summary) == (topic, f"10 of 100 CPUs are free, {ending}")
    assert list(note.evidence) == ["they are on 1 machine (node0)", "the job 1.0 of ap1 has waited 1h"]


@pytest.mark.parametrize(
    "near_miss",
    [
        {"cpus": 9},
        {"cpus": 7, "pool_cpus": 16},
        {"waited": 3599},
        {"short_of": "disk"},
        {"resource": "gpus"},
        {"resource": "cpus", "free_cpus": 0},
        {"age": 800},
    ],
    ids=str,
)
def test_what_is_small_brief_or_of_another_cause_is_not(near_miss):
    assert notes(**near_miss) == []


def test_eight_cpus_are_enough_in_a_small_pool():
    assert len(notes(cpus=8, pool_cpus=16)) == 1
