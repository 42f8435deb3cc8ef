import pytest
from msgspec.structs import replace

from htcondor_exporter.config.overview import Overview
from htcondor_exporter.config.values import Pattern
from tests.state.watching import Watch, startd, with_slot


def pool_of(machines, refusing, reason="unhealthy", settings=None, **fields):
    watch = Watch(**settings or {})
    ads = [startd(f"node{number}", **fields) for number in range(machines)]
    watch.poll(*(with_slot(ad, refusal=reason) for ad in ads[:refusing]), *ads[refusing:])
    return watch


@pytest.mark.parametrize(("machines", "refusing", "found"), [(15, 3, 1), (16, 3, 0), (2, 2, 0), (0, 0, 0)])
def test_many_is_a_share_and_a_number(machines, refusing, found):
    assert len(pool_of(machines, refusing).found("MachinesRefusingWork")) == found


def test_a_machine_with_a_working_slot_is_named_but_not_counted():
    watch = pool_of(1, 1, "broken", slots=2)
    assert watch.series("machine_slots_refusing") == {"node0 default broken": 1}
    assert watch.series("machines_refusing") == {"default broken": 0, "default unhealthy": 0, "default draining": 0}


@pytest.mark.parametrize(
    "excuse",
    [
        {"ephemeral": True},
        {"age": 700},
        {"settings": {"maintenance": (Pattern("node*"),)}},
        {"settings": {"overview": Overview(refusals=False)}},
    ],
)
def test_excused(excuse):
    assert pool_of(3, 3, "draining").found("MachinesRefusingWork")
    watch = pool_of(3, 3, "draining", **excuse)
    assert not watch.found("MachinesRefusingWork")
    assert not watch.series("machine_slots_refusing")


def refusing_for(*whys, others=100, refusal="unhealthy"):
    ads = [
        with_slot(startd(f"bad{number}"), refusal=refusal, why=why, values=f"Scratch is {number}")
        for number, why in enumerate(whys)
    ]
    return [*ads, *(startd(f"node{number}") for number in range(others))]


def unfolded(*ads):
    watch = Watch()
    watch.wait(16, *ads)
    return {each.machine: each.worded() for each in watch.memory.tracked.findings if each.alerts}


def test_one_clause_is_one_alert_whatever_the_values_and_the_share():
    full = ["Scratch > 10 is false"] * 5
    found = unfolded(*refusing_for(*full, "Ok is false"))
    assert found.keys() == {None, "bad5"}
    assert "on 5, Scratch > 10 is false; among them: bad0" in found[None].notification

    found = unfolded(*refusing_for(*full[:4]))
    assert len(found) == 4
    assert "Scratch is 3" in found["bad3"].evidence[0] and "Scratch is 3" not in found["bad3"].notification


def test_a_large_drain_hides_no_sick_machine():
    draining = [with_slot(startd(f"old{number}"), refusal="draining") for number in range(5)]
    assert unfolded(*draining, *refusing_for("Ok is false", others=5)).keys() == {None, "bad0"}
    assert unfolded(*draining, *refusing_for(others=50)) == {}


@pytest.mark.parametrize("other", ["policy", "out_of_service", ""])
def test_a_slot_that_is_switched_off_beside_one_that_is_not_accuses_nobody(other):
    off, sound = with_slot(startd("a", slots=2), refusal="unhealthy").slots
    assert unfolded(replace(startd("a"), slots=(off, replace(sound, refusal=other)))) == {}
