import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import Resources, Slot, Slots
from tests.signals.idle_jobs import NOW
from tests.state.watching import Watch, partitioned, startd, with_slot

TWO_DAYS = 2 * 86400


def draining(seconds=TWO_DAYS, empty=4, state="Drained", activity="Retiring", age=0):
    last = Slot("slot1_1@node", "Claimed", activity, -age, "1#1", job="ap1#7.0", busy_since=NOW - seconds)
    machine = replace(partitioned("node", ["1#1"], age=age), dynamic=Slots.of([last]))
    return with_slot(machine, state=state, activity="Retiring", free=Resources(empty))


def notes(machine):
    watch = Watch()
    watch.poll(startd("bystander"), machine)
    return [note for note in watch.notes if note.topic == "drain_held_up"]


def test_a_drain_that_waits_for_days_names_its_job():
    [note] = notes(draining())
    assert note.summary == "node has been draining for 2d, and keeps 4 CPUs empty for 1 job"
    assert (note.machine, list(note.evidence)) == ("node", ["it waits for ap1#7.0"])


def test_static_slots_count_too():
    machine = startd("node", slots=3, cpus=1)
    first, *others = machine.slots
    last = replace(first, state="Claimed", activity="Retiring", busy_since=NOW - TWO_DAYS)
    [note] = notes(replace(machine, slots=(last, *(replace(slot, state="Drained") for slot in others))))
    assert "keeps 2 CPUs empty" in note.summary
    assert list(note.evidence) == ["it waits for slot1@node"]


@pytest.mark.parametrize(
    "near_miss",
    [
        {"seconds": TWO_DAYS - 1},
        {"seconds": NOW},
        {"empty": 3},
        {"state": "Unclaimed"},
        {"activity": "Busy"},
        {"age": 800},
    ],
    ids=str,
)
def test_a_young_or_mostly_busy_drain_is_not_noted(near_miss):
    assert notes(draining(**near_miss)) == []
