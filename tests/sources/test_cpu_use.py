import random

import classad2
import pytest

from htcondor_exporter.model.cpu_use import JobCpu
from htcondor_exporter.sources import cpu_use
from htcondor_exporter.sources.ads import Ad

NOW, BEGAN = 10_000, 1000


def job(cluster, proc=0, owner="a", **changes):
    ad = {"ClusterId": cluster, "ProcId": proc, "Owner": owner, "JobStatus": 2, "JobUniverse": 5, "RemoteHost": "slot"}
    ad |= {"ShadowBday": BEGAN, "JobCurrentStartDate": BEGAN, "JobCurrentStartExecutingDate": BEGAN}
    ad |= {"RequestCpus": 2, "RemoteUserCpu": 11.0, "RemoteSysCpu": 1.0, "CpusUsage": 0.0} | changes
    return Ad(classad2.ClassAd({name: value for name, value in ad.items() if value is not None}))


def read(queue, *suspects):
    """The suspects, their peers, and how many queries that took."""
    asked = []

    def query(constraint, limit):
        asked.append(constraint)
        return [ad for ad in queue if ad.evaluate(constraint) is True][:limit]

    return *cpu_use.read_use(query, suspects, NOW, 1800), len(asked)


def ids(jobs):
    return [(job.cluster, job.proc) for job in jobs]


def test_the_suspects_and_their_owners_jobs_are_read():
    young = {"JobCurrentStartExecutingDate": NOW - 60}
    queue = [job(1), job(1, 1, CpusUsage=1.0, **young), job(1, 2, **young), job(2), job(11, owner='b" || true')]
    [suspect], peers, queries = read(queue, (1, 0))
    assert suspect == JobCpu(1, 0, "slot", suspect.owner, 2, 9000, 12, 0)
    assert (ids(peers), queries) == ([(1, 0), (1, 1), (2, 0)], 2)
    assert ids(read(queue, (11, 0))[1]) == [(11, 0)]


def test_no_peers_are_asked_for_where_no_suspect_rests():
    assert read([job(1, CpusUsage=1.0), job(2)], (1, 0))[1:] == ((), 1)


@pytest.mark.parametrize(
    "reason",
    [
        *({"InteractiveJob": True}, {"RequestGPUs": 1}, {"JobStatus": 7}, {"TransferringInput": True}),
        *({"TransferringOutput": True}, {"JobCurrentStartExecutingDate": BEGAN - 1}, {"RemoteUserCpu": None}),
        *({"JobUniverse": universe} for universe in (7, 9, 11, 12, 13)),
    ],
    ids=str,
)
def test_a_job_with_a_reason_to_rest_or_no_figures_is_left_out(reason):
    assert read([job(1, **reason)], (1, 0))[0] == ()
    assert cpu_use.of_dump([job(1, **reason)], NOW).jobs == ()


def test_the_sample_of_a_docker_job_is_not_believed():
    assert [job.cores for job in cpu_use.of_dump([job(1, WantDocker=True), job(2)], NOW).jobs] == [None, 0]


def test_a_large_user_crowds_no_other_out_of_the_sample():
    queue = [job(1, proc) for proc in range(2 * cpu_use.SAMPLE)] + [job(2, proc, "b") for proc in range(3)]
    _, peers, queries = read(queue, (1, 0), (2, 0))
    assert (len(peers), queries) == (cpu_use.SAMPLE + 3, 3)


def test_any_value_in_any_attribute_is_read_or_left_out():
    dice, values = random.Random(0), (None, -1, 0, 1e300, float("nan"), "text", True, [1], classad2.ExprTree("1/0"))
    ads = [job(n, **{dice.choice(cpu_use.DUMP_ATTRIBUTES): dice.choice(values)}) for n in range(1, 300)]
    jobs = cpu_use.of_dump(ads, NOW).jobs
    assert 100 < len(jobs) < len(ads)
    assert all(job.cpus > 0 and job.seconds >= 0 and job.cpu_seconds >= 0 for job in jobs)
