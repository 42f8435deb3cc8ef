"""What `busy` jobs are short of, and the CPUs that are left over for it."""

import pytest

from htcondor_exporter.model.waiting import Leftover, Shortage
from tests.matching.pools import FITS, analysis_of, job, slot, wait_of

SCATTERED = [slot("a", Cpus=3), slot("b", Cpus=2), slot("c", Cpus=2), slot("full", Cpus=0)]
GPU = {"TotalSlotGPUs": 1, "GPUs": 0, "WithinResourceLimits": f"{FITS} && TARGET.RequestGPUs <= MY.GPUs"}


@pytest.mark.parametrize(
    ("slots", "request_", "shortage", "words"),
    [
        (SCATTERED, {"RequestCpus": 4}, Shortage("cpus", 4, 7), "7 CPUs free in all, and at most 3 in one slot"),
        ([slot(Cpus=0)], {}, Shortage("cpus", 1), "none has a free CPU. 1 machine would fit it if drained."),
        ([slot(Cpus=7, Memory=512)], {}, Shortage("memory", 1, 7), "at most 512 MB of memory left beside them; the"),
        ([slot(Cpus=7, Disk=0)], {}, Shortage("disk", 1, 7), "no disk left"),
        ([slot(Cpus=1, Memory=0)], {"RequestCpus": 2}, Shortage("cpus", 1, 1), "asks for 2 CPUs"),
        ([slot(Cpus=1, **GPU)], {"RequestCpus": 2, "RequestGPUs": 1}, Shortage("gpus", 1, 1), "no GPU left"),
        ([slot(Cpus=7, Memory=0)], {"RequestMemory": "100 * RequestCpus"}, Shortage("memory", 1, 7), "100 MB"),
        ([slot(Cpus=7, START="Cpus == TotalSlotCpus")], {}, Shortage("", 1), "is busy. 1 machine"),
        ([slot("a", Cpus=1), slot("b", Cpus=6, Memory=0)], {"RequestCpus": 2}, Shortage("memory", 2, 6), "6 CPUs"),
    ],
)
def test_busy_says_what_is_short(slots, request_, shortage, words):
    wait = wait_of(slots, job(**request_))
    assert (wait.reason, wait.shortage) == ("busy", shortage)
    assert words in wait.why


def test_a_machine_that_is_too_small_even_when_empty_is_not_counted():
    assert wait_of([*SCATTERED, slot("small", Cpus=2, TotalSlotCpus=2)], job(RequestCpus=4)).shortage == Shortage(
        "cpus", 4, 7
    )


def test_cpus_are_left_over_only_where_no_waiting_job_fits():
    slots = [slot("a", Cpus=3), slot("b", Cpus=2), slot("c", Cpus=6, Memory=0), slot("full", Cpus=0)]
    assert analysis_of(slots, job(RequestCpus=4), job(RequestCpus=3)).leftovers == (
        Leftover("b", "cpus", 2, 2),
        Leftover("c", "memory", 6, 2),
    )
    assert analysis_of(slots, job(RequestCpus=4, DeferralTime=2**31)).leftovers == ()
