import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import Resources, TopSlot
from htcondor_exporter.model.cpu_use import CpuUse, JobCpu
from htcondor_exporter.model.schedd import Queue
from tests.state.watching import DOWN, Watch, startd

HALF_HOUR, DAY = 1800, 86400


def job(owner, on="victim", proc=0, cluster=None, **fields):
    """It has never computed, and its cluster is its owner's number."""
    resting = JobCpu(cluster or owner, proc, f"slot{owner}@{on}", owner, 1, DAY, 12, 0)
    return replace(resting, **fields)


def peer(owner, proc=1, **fields):
    return job(owner, "sound", proc, **{"cpu_seconds": DAY, "cores": 1} | fields)


def machine(jobs, idle_claims=0, activity="Busy", **fields):
    names = [f"ap#{job.cluster}.{job.proc}" for job in jobs] + [""] * idle_claims
    slots = tuple(
        TopSlot(f"slot{number}@victim", "Claimed", activity, 0, job=name, total=Resources(1))
        for number, name in enumerate(names, 1)
    )
    return replace(startd("victim", **{"condor_load": 0, "host_load": 0} | fields), slots=slots)


TWO_USERS = (job(1), job(2))
PEERS = (peer(1), peer(2))
# They computed for half of their time, and no other job of their clusters runs.
STOPPED = tuple(job(owner, cluster=10 + owner, cpu_seconds=DAY / 2) for owner in (1, 2))


def read(jobs=TWO_USERS, peers=PEERS, watch=None, ad=None, after=60):
    watch = watch or Watch()
    use = CpuUse(watch.now + after, jobs, (*jobs, *peers))
    watch.poll(ad or machine(jobs), after=after, schedds=["ap"], schedd={"ap": Queue()}, cpu_use={"ap": use})
    return watch


def later(jobs, seconds=HALF_HOUR, cpu_seconds=0):
    return tuple(replace(job, seconds=job.seconds + seconds, cpu_seconds=job.cpu_seconds + cpu_seconds) for job in jobs)


def result(watch):
    found = [finding for finding in watch.findings if finding.alert == "HTCondorMachineStalled"]
    results = ["unconfirmed" if finding.unconfirmed else "alert" for finding in found]
    return " ".join(results + ["note" for note in watch.notes if note.topic == "jobs_use_no_cpu"])


def test_two_users_jobs_rest_where_their_clusters_compute_elsewhere():
    jobs = (job(1), job(2, seconds=2 * DAY, cpu_seconds=30))
    watch = read(jobs)
    [finding] = watch.found("MachineStalled")
    assert (finding.machine, finding.figure, finding.shown_by) == ("victim", 2, ("ap",))
    assert finding.summary == "2 jobs of several users have stopped computing on victim"
    assert finding.evidence[:2] == (
        "they have rested for at least 1d, and have used at most 30s of CPU each",
        "one is 1.0 of ap",
    )
    assert watch.series("machine_stalled_jobs") == {"victim default": 2}
    assert read(jobs, watch=watch).pool.useless["victim"].cause == "stalled"


def test_one_user_is_a_note():
    watch = read((job(1), job(1, proc=2)))
    assert (result(watch), watch.series("machine_stalled_jobs")) == ("note", {"victim default": 2})
    assert (watch.notes[0].machine, watch.notes[0].summary) == (
        "victim",
        "No CPU is used on victim by 2 jobs of one user",
    )


def test_services_that_have_always_slept_are_a_note():
    assert result(read((job(1, cluster=11), job(2, cluster=12)))) == "note"
    assert result(read((job(1), job(2, cluster=12)))) == "note"


@pytest.mark.parametrize(
    ("peers", "expected"),
    [
        ((), ""),
        ((peer(1),), ""),  # the one odd job does not hold most of the machine
        ((peer(1), peer(2, cores=0.25)), "alert"),
        ((peer(1), peer(2, cores=0.24)), ""),
        ((*PEERS, peer(2, 2, cores=0, seconds=HALF_HOUR)), ""),  # as with pilots, or scripts that fork
        ((*PEERS, peer(2, 2, cores=0, seconds=HALF_HOUR - 1)), "alert"),
        ((*PEERS, peer(2, 2, cores=0), peer(2, 3, seconds=5)), "alert"),
        ((peer(1), peer(2, cores=None, cpu_seconds=DAY / 4 + 1)), "alert"),
        ((peer(1), peer(2, cores=None, cpu_seconds=DAY / 4)), ""),
        ((peer(1), job(2, proc=1, cores=1)), ""),  # on the same machine
    ],
)
def test_most_of_each_users_other_jobs_must_compute(peers, expected):
    assert result(read(peers=peers)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"seconds": 2 * HALF_HOUR}, "alert"),
        ({"seconds": 2 * HALF_HOUR - 1}, "unconfirmed"),
        ({"seconds": HALF_HOUR + 12}, "unconfirmed"),
        ({"seconds": HALF_HOUR + 11}, ""),
        ({"cpu_seconds": 0.02 * DAY}, "alert"),
        ({"cpu_seconds": 0.02 * DAY + 1}, "unconfirmed"),
        ({"cpu_seconds": DAY - 1200}, ""),  # a script that forks, where cgroups count its time
        ({"cpu_seconds": DAY, "cpus": 2}, "unconfirmed"),
        ({"cpu_seconds": DAY / 2, "cores": None}, ""),  # in Docker
        ({"cores": None}, "alert"),
        ({"cores": 0.049}, "alert"),
        ({"cores": 0.05}, ""),
    ],
)
def test_what_one_reading_shows(fields, expected):
    watch = read((job(1, **fields), job(2, **fields)))
    assert (result(watch), bool(watch.series("machine_stalled_jobs"))) == (expected, expected == "alert")


@pytest.mark.parametrize(
    ("seconds", "cpu_seconds", "expected"),
    [
        (HALF_HOUR, 36, "alert"),
        (HALF_HOUR, 37, ""),
        (HALF_HOUR - 1, 0, "unconfirmed"),
        (HALF_HOUR, -1, "unconfirmed"),
    ],
)
def test_a_second_reading_confirms_that_jobs_have_stopped(seconds, cpu_seconds, expected):
    assert result(read(later(STOPPED, seconds, cpu_seconds), watch=read(STOPPED), after=seconds)) == expected


def test_jobs_that_idled_for_days_and_have_begun_to_work_are_not_stalled():
    assert result(read(later(TWO_USERS, cpu_seconds=600), watch=read(), after=HALF_HOUR)) == ""


@pytest.mark.parametrize(("cpu_seconds", "expected"), [(DAY / 4, "alert"), (DAY / 4 - 1, "note")])
def test_jobs_with_no_cluster_elsewhere_must_have_been_computing(cpu_seconds, expected):
    jobs = tuple(replace(job, cpu_seconds=cpu_seconds) for job in STOPPED)
    assert result(read(later(jobs, DAY), watch=read(jobs), after=DAY)) == expected


@pytest.mark.parametrize(
    ("ad", "expected"),
    [
        (machine(TWO_USERS, condor_load=0.099), "alert"),
        (machine(TWO_USERS, condor_load=0.1), ""),
        (machine(TWO_USERS, idle_claims=1), "alert"),
        (machine(TWO_USERS, idle_claims=2), ""),
        (machine(TWO_USERS, activity="Suspended"), ""),
        (machine(TWO_USERS, ephemeral=True), ""),
        (machine((job(3), job(4))), ""),  # the jobs of the reading have left
    ],
)
def test_the_machines_own_ads_must_agree(ad, expected):
    assert result(read(ad=ad)) == expected


@pytest.mark.parametrize(("load", "cores", "expected"), [(None, 0.14, "alert"), (None, 0.2, ""), (0, 0.2, "alert")])
def test_without_the_machines_load_its_jobs_tell(load, cores, expected):
    jobs = (*TWO_USERS, job(3, cores=cores))
    assert result(read(jobs, ad=machine(jobs, condor_load=load))) == expected


@pytest.mark.parametrize(("host_load", "is_hinted"), [(1, True), (0.9, False)])
def test_a_high_load_is_a_hint(host_load, is_hinted):
    [finding] = read(ad=machine(TWO_USERS, host_load=host_load)).found("MachineStalled")
    assert any("wait for a disk" in line for line in finding.evidence) == is_hinted


def test_a_failing_query_holds_the_finding_and_keeps_the_counts():
    watch = read(later(STOPPED), watch=read(STOPPED), after=HALF_HOUR)
    watch.wait(10, machine(STOPPED), schedds=["ap"], schedd={"ap": Queue()}, cpu_use={"ap": DOWN})
    [held] = [finding for finding in watch.memory.tracked.findings if finding.alert == "HTCondorMachineStalled"]
    assert held.as_last_seen
    assert result(read(later(STOPPED, 2460), watch=watch)) == "alert"
