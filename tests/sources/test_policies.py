import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.matching.closure import closure_of
from htcondor_exporter.matching.texts import texts_of
from htcondor_exporter.sources import policies
from htcondor_exporter.sources.ads import Ad

NOON = 1_800_014_400
LIMITS = "MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && MY.Memory > 0 && MY.Disk > 0 && TARGET.RequestDisk <= MY.Disk"


def slot(start="true", name="a", **attributes):
    own = {"Name": f'"{name}"', "State": '"Unclaimed"', "PartitionableSlot": True, "SlotID": 1, "Start": start}
    own |= {"Requirements": "START && WithinResourceLimits", "WithinResourceLimits": LIMITS}
    own |= {f"{prefix}{each}": 8 for prefix in ("", "TotalSlot") for each in ("Cpus", "Memory", "Disk")}
    pairs = (own | attributes).items()
    return Ad(classad2.ClassAd("[" + ";".join(f"{key} = {value}" for key, value in pairs if value is not None) + "]"))


def closures(*slots):
    found = policies.read_closures(lambda where, _: [ad for ad in slots if ad.evaluate(where) is True], NOON)
    return {name: (closure.kind, closure.sentence) for (name, _), closure in found.items()}


@pytest.mark.parametrize(
    ("ad", "word", "why"),
    [
        (
            slot("NODE_IS_HEALTHY =?= true && Vip =?= Vip", NODE_IS_HEALTHY=False),
            "unhealthy",
            "NODE_IS_HEALTHY is false",
        ),
        (slot("Ok", Ok="Scratch > 10", Scratch=3), "unhealthy", "Scratch is 3"),
        (slot("false", Cpus=0), "unhealthy", "START is false"),
        (slot(Disk=0, TotalSlotDisk=0), "unhealthy", "MY.Disk > 0 is false"),
        (slot("NODE_IS_HELTHY", NODE_IS_HEALTHY=True), "unhealthy", "though the machine has NODE_IS_HEALTHY"),
        (slot("KeyboardIdle > 900", KeyboardIdle=3), "policy", "KeyboardIdle > 900 is false"),
        (slot(None, Requirements=False), "shutting_down", "shutting down"),
        (slot("false", Draining=True), "draining", "it is draining"),
        (
            slot(Requirements="Healthy && START", Healthy="min({Ok, 1})", HealthExprs="{Ok}", Ok=False, Cpus=0),
            "broken",
            "a health check fails: Ok is false",
        ),
    ],
)
def test_a_slot_that_refuses_every_job(ad, word, why):
    ((found, sentence),) = closures(ad).values()
    assert found == word and why in sentence


@pytest.mark.parametrize(
    "ad",
    [
        slot(),
        slot(Cpus=0),
        slot(Disk=0),
        slot('TARGET.Project =?= "cms"'),
        slot('Experiment =?= "cms"', Experiments='"cms"'),
        slot("RequestCpus >= 8"),
        slot("KeyboardIdle > 900", KeyboardIdle=901),
        slot(None, Requirements=False, State='"Matched"'),
    ],
)
def test_full_and_reserved_slots_are_not_closed(ad):
    assert closures(ad) == {}


def test_a_missing_attribute_is_a_fault_if_other_free_slots_have_it():
    silent = slot("CvmfsOk =?= true")
    assert closures(silent, slot(name="b", CvmfsOk=True)) == {
        "a": ("unhealthy", "CvmfsOk is undefined, though other machines define it")
    }
    just_begun = slot("CvmfsOk =?= true", DaemonStartTime=NOON - 5, MyCurrentTime=NOON)
    assert closures(just_begun, slot(name="b", CvmfsOk=True)) == {}
    assert closures(silent, slot(name="b", CvmfsOk=True, State='"Claimed"')) == {}  # it may be its job's


def test_a_policy_is_looked_into_once_however_the_inputs_vary(monkeypatch):
    calls = []
    monkeypatch.setattr(policies, "closure_of", lambda *given: calls.append(1) or closure_of(*given))
    desktops = [slot("KeyboardIdle > 900", f"d{n}", KeyboardIdle=n, TotalSlotDisk=n + 1) for n in range(200)]
    flagged = [slot("Ok", f"f{n}", Ok=False, TotalSlotDisk=n + 1) for n in range(200)]
    assert len(closures(*desktops, *flagged)) == 400
    assert len(calls) <= 3


_CLAUSES = ["Ok", "Scratch > 1", "KeyboardIdle > 1", "TARGET.Vip =?= true", "(Ok || Scratch > 0)", "RequestCpus > 1"]
_SMALL = st.integers(0, 2)
_SLOTS = st.builds(
    slot,
    st.lists(st.sampled_from(_CLAUSES), min_size=1, max_size=2).map(" && ".join),
    Ok=st.booleans(),
    Scratch=_SMALL,
    KeyboardIdle=_SMALL,
    Cpus=_SMALL,
    TotalSlotDisk=_SMALL,
)


@given(st.lists(_SLOTS, max_size=25))
def test_sharing_closures_agrees_with_judging_every_slot(slots):
    for number, ad in enumerate(slots):
        ad.classad.update({"Name": str(number), "Disk": ad.value("TotalSlotDisk")})
    shared = closures(*slots)
    for number, ad in enumerate(slots):
        alone = closure_of(texts_of(ad.classad), NOON)
        if alone and alone.kind == "unhealthy" and (ad.number("Cpus") or ad.evaluate("START") is not True):
            assert shared[str(number)] == ("unhealthy", alone.sentence)
        elif str(number) in shared:
            assert (alone.kind, shared[str(number)][0]) == ("policy", "policy")
