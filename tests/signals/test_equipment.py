import pytest

from htcondor_exporter.model.collector import Resources
from tests.state.watching import Watch, startd, with_slot

GIB = 2**30


def machine(gpus=4, gibibytes=100, **fields):
    return with_slot(startd("a", memory_bytes=gibibytes * GIB, **fields), total=Resources(8, gpus=gpus))


def after(ad, before=None):
    watch = Watch()
    watch.poll(before or machine())
    watch.poll(ad)
    return watch


@pytest.mark.parametrize(
    ("ad", "figure", "shown", "cures"),
    [
        (machine(gpus=3), 0.25, "3 of 4 GPUs", ["nvidia-smi"]),
        (machine(gibibytes=90), 0.1, "90 GiB of its 100 GiB of memory", ["DetectedMemory"]),
        (machine(3, 50), 0.5, "3 of 4 GPUs and 50 GiB of its 100 GiB of memory", ["nvidia-smi", "DetectedMemory"]),
        (machine(0, 95), 1, "0 of 4 GPUs", ["nvidia-smi"]),
    ],
)
def test_what_a_machine_lacks(ad, figure, shown, cures):
    [finding] = after(ad).found("MachineResourcesMissing")
    assert (finding.machine, finding.figure, finding.summary) == ("a", figure, f"a shows {shown}")
    assert [word for word in ("nvidia-smi", "DetectedMemory") if word in finding.next_steps[-1]] == cures


def test_only_what_is_lacking_has_series():
    names = ("gpus_expected", "gpus_advertised", "memory_expected_bytes", "memory_advertised_bytes")

    def values(watch):
        return [watch.series(f"machine_{name}").get("a default") for name in names]

    assert values(after(machine(gpus=3))) == [4, 3, None, None]
    assert values(after(machine(gibibytes=50))) == [None, None, 100 * GIB, 50 * GIB]


@pytest.mark.parametrize(
    "ad",
    [machine(), machine(5, 200), machine(gibibytes=90.1), machine(gibibytes=0), machine(gpus=0, age=700)],
    ids=["the same", "more", "a little less memory", "memory unknown", "stale"],
)
def test_what_is_no_lack(ad):
    assert after(ad).found("MachineResourcesMissing") == []


def test_a_slot_that_is_away_takes_its_gpus_with_it():
    assert after(machine(gpus=0), before=machine(slots=2)).found("MachineResourcesMissing") == []
