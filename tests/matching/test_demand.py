"""Which free CPUs and GPUs the waiting jobs could use."""

from htcondor_exporter.model.waiting import Withheld
from tests.matching.pools import FITS, analysis_of, job, slot

GPUS = {"TotalSlotGPUs": 2, "GPUs": 2, "WithinResourceLimits": f"{FITS} && TARGET.RequestGPUs <= MY.GPUs"}


def test_no_more_is_withheld_than_the_jobs_ask_for():
    slots = [slot("a", Cpus=4), slot("b", Cpus=4), slot("c", Cpus=4)]
    assert analysis_of(slots, job(RequestCpus=3), job(RequestCpus=2)).withheld == (
        Withheld("a", "unexplained", 4, 0),
        Withheld("b", "unexplained", 1, 0),
    )


def test_jobs_that_fit_nowhere_or_are_set_aside_withhold_nothing():
    assert analysis_of([slot(Cpus=2)], job(RequestCpus=4), job(DeferralTime=2**31)).withheld == ()


def test_only_jobs_that_ask_for_gpus_withhold_them_or_leave_them_over():
    slots = [slot("a", Cpus=4, **GPUS), slot("full", Cpus=0, **GPUS)]
    of_cpu_jobs = analysis_of(slots, job(RequestGPUs=0))
    assert (of_cpu_jobs.withheld, of_cpu_jobs.leftover_gpus) == ((Withheld("a", "unexplained", 1, 0),), ())
    of_gpu_jobs = analysis_of(slots, job(RequestGPUs=1))
    assert (of_gpu_jobs.withheld, of_gpu_jobs.leftover_gpus) == ((Withheld("a", "unexplained", 1, 1),), (("full", 2),))
