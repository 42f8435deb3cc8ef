import pytest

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
