import pytest

from htcondor_exporter.model.collector import Resources
from htcondor_exporter.sources.broken_resources import MEBIBYTE, with_daemon_ads
from tests.sources.test_slot_ads import NOW, child, read, slot

FOUR = "CUDA0,CUDA1,CUDA2,CUDA3"
PARENT = {"PartitionableSlot": True, "TotalSlotCpus": 4}


@pytest.mark.parametrize(
    "ads",
    [
        [slot(**PARENT, GPUs=2, TotalSlotGPUs=4, AssignedGPUs=FOUR, OfflineGPUs="CUDA2,CUDA3")],
        [slot(**PARENT, GPUs=2, TotalSlotGPUs=2, AssignedGPUs="CUDA0,CUDA1", OfflineGPUs="CUDA2,CUDA3")],
        [slot(f"slot{n}@a", GPUs=int(n < 2), AssignedGPUs=f"CUDA{n}", OfflineGPUs="CUDA2, CUDA3") for n in range(4)],
        [slot(f"slot{n}@a", GPUs=1, AssignedGPUs=f"CUDA{n}", OfflineGPUs="CUDA2,CUDA3") for n in range(2)],
    ],
    ids=["at a reconfig", "from the start", "static, at a reconfig", "static, from the start"],
)
def test_offline_gpus_count_once_however_the_startd_tells_of_them(ads):
    ((startd,), _) = read(*ads)
    assert (sum(each.total.gpus for each in startd.slots), sum(each.lost.gpus for each in startd.slots)) == (4, 2)
    assert startd.broken == ("OfflineGPUs is CUDA2,CUDA3",)
    assert not any(each.refusal for each in startd.slots)


def test_a_broken_slot_keeps_the_size_that_it_was_given():
    ((startd,), _) = read(
        slot(Cpus=0, Memory=0, TotalSlotCpus=2, TotalSlotMemory=9, SlotBrokenReason="Not enough Disk")
    )
    assert startd.slots[0].lost == startd.slots[0].total == Resources(2, 9 * MEBIBYTE)
    assert startd.broken == ("Not enough Disk",)


def test_a_broken_child_that_its_parent_no_longer_lists_is_a_leftover():
    ((startd,), _) = read(slot(**PARENT, ChildName=[]), child(Activity="Idle", TotalSlotCpus=1, SlotBrokenReason="x"))
    assert (startd.broken, startd.slots[0].lost) == ((), Resources())


@pytest.mark.parametrize(("started", "reasons"), [(NOW - 5000, ("one", "two")), (NOW - 9000, ())])
def test_a_daemon_ad_speaks_for_its_own_run_only(started, reasons):
    daemon = slot("Node1", DaemonStartTime=started, BrokenReasons=["one", "two", "one"])
    assert with_daemon_ads(read(slot())[0], [daemon])[0].broken == reasons
