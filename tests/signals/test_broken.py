import pytest
from msgspec.structs import replace

from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.collector import OfflineUniverse, Resources
from tests.state.watching import Watch, startd, with_slot

GIB = 2**30


def machine(age=0, reasons=(), own_cpu_count=16, **changes):
    """Two slots of 8 CPUs, of which the first has 2 GPUs and the changes."""
    ad = startd("a", age, slots=2, broken=reasons, own_cpu_count=own_cpu_count)
    return with_slot(ad, total=Resources(8, 16 * GIB, 2), **changes)


def watching(ad, **settings):
    watch = Watch(**settings)
    watch.poll(ad)
    return watch


@pytest.mark.parametrize(
    ("ad", "extent", "cpus", "gpus"),
    [
        (machine(refusal="broken"), "has 8 of 16 CPUs and 2 of 2 GPUs broken", 8, 2),
        (machine(lost=Resources(3)), "has 3 of 16 CPUs broken", 3, 0),
        (machine(lost=Resources(gpus=1)), "has 1 of 2 GPUs broken or offline", 0, 1),
        (machine(lost=Resources(memory_bytes=GIB)), "has 1 GiB of memory broken", 0, 0),
        (machine(reasons=("No disk",), own_cpu_count=64), "has slots for 16 of 64 CPUs: No disk", 0, 0),
        (machine(reasons=("No disk",)), "is broken in part: No disk", 0, 0),
    ],
)
def test_how_much_is_broken(ad, extent, cpus, gpus):
    watch = watching(ad)
    [finding] = watch.found("MachineBroken")
    assert (finding.machine, finding.figure, finding.summary) == ("a", cpus, f"a {extent}")
    assert watch.series("machine_broken_cpus") == {"a default": cpus}
    assert watch.series("machine_broken_gpus") == ({"a default": gpus} if gpus else {})


def test_the_losses_of_all_slots_add_up():
    ad = machine(lost=Resources(3))
    ad = replace(ad, slots=(ad.slots[0], replace(ad.slots[1], lost=Resources(2))))
    assert watching(ad).series("machine_broken_cpus") == {"a default": 5}


@pytest.mark.parametrize(
    "ad",
    [machine(), machine(refusal="draining"), machine(refusal="broken", backfill=True), machine(700, refusal="broken")],
    ids=["sound", "draining", "a backfill slot", "stale"],
)
def test_what_is_not_broken(ad):
    watch = watching(ad)
    assert (watch.found("MachineBroken"), watch.series("machine_broken_cpus")) == ([], {})


def test_a_machine_in_maintenance_has_no_series():
    assert watching(machine(refusal="broken"), maintenance=(Pattern("a"),)).series("machine_broken_cpus") == {}


def test_further_reasons_reach_the_notification_and_changing_values_do_not():
    ad = machine(reasons=("First", "Second", "First"), refusal="broken", values="Scratch is 3")
    [finding] = watching(ad).found("MachineBroken")
    assert finding.summary.endswith(": First")
    assert finding.evidence == ("Scratch is 3", "Second")
    assert "- Second" in finding.notification
    assert "Scratch" not in finding.notification


def test_it_says_when_there_is_no_reason():
    [finding] = watching(machine(lost=Resources(1), values="of another refusal")).found("MachineBroken")
    assert finding.evidence == ("its ads give no reason",)


def test_a_universe_that_is_offline():
    universes = (OfflineUniverse("Docker"), OfflineUniverse("VM", "No libvirt"))
    [finding] = watching(replace(machine(), offline_universes=universes)).found("MachineBroken")
    assert (finding.summary, finding.figure) == ("a has turned the Docker universe offline: its ads give no reason", 0)
    assert finding.evidence == ("it has turned the VM universe offline: No libvirt",)


@pytest.mark.parametrize("ad", [machine(lost=Resources(3)), machine(reasons=("No disk",))])
def test_a_broken_part_comes_before_a_universe(ad):
    [finding] = watching(replace(ad, offline_universes=(OfflineUniverse("VM", "No libvirt"),))).found("MachineBroken")
    assert "universe" not in finding.summary
    assert finding.evidence[-1] == "it has turned the VM universe offline: No libvirt"
