import pytest
from msgspec.structs import replace

from htcondor_exporter.config.overview import Overview
from htcondor_exporter.config.values import Pattern
from tests.state.watching import Watch, startd, with_slot


def refusing(count, refusal="unhealthy", why="Ok is false", name="bad", values="", **fields):
    ads = (startd(f"{name}{number}", **fields) for number in range(count))
    return [with_slot(ad, refusal=refusal, why=why, values=values) for ad in ads]


def sound(count):
    return [startd(f"node{number}") for number in range(count)]


def watching(*ads, **settings):
    watch = Watch(**settings)
    watch.poll(*ads)
    return watch


def alerting(*ads, minutes=16):
    watch = Watch()
    watch.wait(minutes, *ads)
    return {finding.machine: finding.worded() for finding in watch.memory.tracked.findings if finding.alerts}


def test_a_machine_that_refuses_every_job():
    watch = watching(*refusing(1, why="Scratch > 10 is false", values="Scratch is 3"), *sound(1))
    [finding] = watch.findings
    assert (finding.alert, finding.machine, finding.figure) == ("HTCondorMachineUnusable", "bad0", 8)
    assert finding.summary == "bad0 refuses every job: Scratch > 10 is false"
    assert finding.evidence == ("Scratch is 3", "8 CPUs there can start no job")
    assert finding.next_steps[0] == """$ condor_status -constraint 'Machine == "bad0"' -af:hr Name Start"""
    assert "Scratch is 3" not in finding.notification
    assert watch.series("machines_refusing") == {"default broken": 0, "default unhealthy": 1, "default draining": 0}
    assert watch.series("machine_slots_refusing") == {"bad0 default unhealthy": 1}


def test_a_health_script_gets_twelve_minutes_to_change_its_mind():
    assert alerting(*refusing(1), minutes=12) == {}
    assert alerting(*refusing(1), minutes=13).keys() == {"bad0"}


@pytest.mark.parametrize("refusal", ["broken", "draining", "policy", "out_of_service"])
def test_only_an_unhealthy_machine_is_unusable(refusal):
    assert not watching(*refusing(1, refusal)).found("MachineUnusable")


@pytest.mark.parametrize("other", ["policy", "out_of_service", ""])
def test_a_slot_that_is_switched_off_beside_one_that_is_not_accuses_nobody(other):
    [machine] = refusing(1, slots=2)
    watch = watching(replace(machine, slots=(machine.slots[0], replace(machine.slots[1], refusal=other))))
    assert not watch.findings
    assert watch.series("machine_slots_refusing") == {"bad0 default unhealthy": 1}
    assert watch.series("machines_refusing")["default unhealthy"] == 0


@pytest.mark.parametrize("refusal", ["", "unhealthy"])
def test_a_backfill_slot_does_not_count(refusal):
    [machine] = refusing(1, slots=2)
    backfill = replace(machine.slots[1], backfill=True, refusal=refusal)
    watch = watching(replace(machine, slots=(machine.slots[0], backfill)))
    assert watch.found("MachineUnusable")
    assert watch.series("machine_slots_refusing") == {"bad0 default unhealthy": 1}


@pytest.mark.parametrize(
    ("bad", "others", "is_found"), [(3, 12, True), (3, 13, False), (2, 0, False), (5, 99, True), (4, 99, False)]
)
def test_many_is_a_share_and_a_number_or_enough_that_are_alike(bad, others, is_found):
    found = watching(*refusing(bad), *sound(others)).found("MachinesRefusingWork")
    assert [finding.figure for finding in found] == [bad] * is_found


def test_many_machines_are_one_alert_after_fifteen_minutes():
    assert alerting(*refusing(3), minutes=15) == {}
    assert alerting(*refusing(3), minutes=16).keys() == {None}


def test_the_commonest_reasons_and_their_first_machines_are_named():
    ads = [*refusing(6, why="Z is false"), *(refusing(1, why=f"{flag} is false", name=flag)[0] for flag in "cba")]
    [finding] = watching(*ads, *sound(1)).found("MachinesRefusingWork")
    assert finding.summary == "9 of 10 machines are present, but take no work"
    assert finding.evidence[-3:] == (
        "on 6, Z is false; among them: bad0, bad1, bad2, bad3, bad4",
        "on 1, a is false; among them: a0",
        "on 1, b is false; among them: b0",
    )
    assert "out_of_service" in finding.next_steps[-1]


def test_broken_machines_give_the_startds_reason():
    ads = [*refusing(2, "broken", "", broken=("Not enough Disk",)), *refusing(1, "broken", "", name="mute")]
    [finding] = watching(*ads).found("MachinesRefusingWork")
    assert finding.evidence[-2:] == (
        "on 2, Not enough Disk; among them: bad0, bad1",
        "on 1, it is broken; among them: mute0",
    )
    assert finding.machines == ("bad0", "bad1", "mute0")
    assert "out_of_service" not in finding.next_steps[-1]


@pytest.mark.parametrize("others", [5, 99])
def test_beside_a_bad_push_a_machine_with_another_fault_keeps_its_alert(others):
    odd = refusing(1, why="Scratch > 10 is false", name="odd")
    assert alerting(*refusing(5), *odd, *sound(others)).keys() == {None, "odd0"}


def test_a_drain_is_only_a_note():
    watch = watching(*refusing(3, "draining", ""), *sound(12))
    [note] = watch.notes
    assert (note.topic, note.summary) == ("machines_draining", "3 of 15 machines are draining")
    assert note.machines == ("bad0", "bad1", "bad2")
    assert not watch.findings
    assert watch.series("machines_refusing")["default draining"] == 3
    assert not watching(*refusing(3, "draining", ""), *sound(13)).notes


def test_draining_machines_do_not_make_a_few_sick_ones_many():
    assert alerting(*refusing(5, "draining", "", name="old"), *refusing(2)).keys() == {"bad0", "bad1"}


def test_a_glidein_ends_by_draining_but_may_be_unhealthy():
    draining = watching(*refusing(3, "draining", ephemeral=True))
    assert (draining.notes, draining.series("machine_slots_refusing")) == ([], {})
    assert watching(*refusing(3, ephemeral=True)).found("MachinesRefusingWork")


@pytest.mark.parametrize(
    ("age", "settings"),
    [(700, {}), (0, {"maintenance": (Pattern("bad*"),)}), (0, {"overview": Overview(refusals=False)})],
)
def test_machines_that_are_not_judged(age, settings):
    watch = watching(*refusing(3, age=age), **settings)
    assert not watch.found("MachinesRefusingWork")
    assert not watch.found("MachineUnusable")
    assert not watch.series("machine_slots_refusing")
