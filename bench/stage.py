"""Stages a large pool in real daemons: ads in a collector, and jobs that the schedds believe to be running."""

import itertools
import signal

from tests.live.pool import Pool
from tests.live.waiting import PATIENCE, eventually

_ADS_AT_ONCE = 5000
_TRANSFERRING_ONE_IN = 100


def empty_pool(release):
    """A pool whose schedds update at their usual pace. It has no negotiator, which would match the staged slots."""
    return Pool(release).start(
        negotiator=False, SCHEDD_INTERVAL=300, MAX_JOBS_PER_SUBMISSION=10**6, MAX_JOBS_PER_OWNER=10**7
    )


def advertise(pool, ads, command="UPDATE_STARTD_AD"):
    ads = iter(ads)
    while batch := list(itertools.islice(ads, _ADS_AT_ONCE)):
        pool.advertise(batch, command)
    pool.ads("collector", "Name")  # the collector answers this only after it has taken the updates


def advertise_machines(pool, samples, machines, ads_of):
    """Each machine's master, and the slot ads that `ads_of` gives for it."""
    advertise(pool, map(samples.master_ad, machines), "UPDATE_MASTER_AD")
    advertise(pool, itertools.chain.from_iterable(map(ads_of, machines)))


def withdraw(pool, constraint):
    for command, kind in (("INVALIDATE_STARTD_ADS", "Machine"), ("INVALIDATE_MASTER_ADS", "DaemonMaster")):
        pool.advertise([f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = {constraint}'], command)


def is_transferring(proc):
    """Whether `run_jobs` marks the job of that number as sending its output."""
    return proc % _TRANSFERRING_ONE_IN == _TRANSFERRING_ONE_IN - 1


def run_jobs(schedd, claims, started, attributes=None):
    """A job for each (slot, claim), in a new cluster. It is queued and marked as running, so there are no shadows."""
    description = "".join(f"My.{name} = {value}\n" for name, value in (attributes or {}).items())
    description += f"""
        executable = /bin/sleep
        transfer_executable = false
        My.RemoteHost = "$(slot)"
        My.PublicClaimId = "$(claim)"
        My.ShadowBday = {started}
        My.JobCurrentStartDate = {started}
        My.JobCurrentStartExecutingDate = {started}
        My.TransferringOutput = $(transferring)
        My.TransferOutStarted = {started}
        queue slot,claim,transferring from claims
    """
    rows = (f"{slot} {claim} {is_transferring(proc)}\n" for proc, (slot, claim) in enumerate(claims))
    (schedd.pool.folder / "claims").write_text("".join(rows))
    cluster = schedd.run("condor_submit", "-terse", "-", input=description, timeout=10 * PATIENCE).split(".")[0]
    schedd.run("condor_qedit", "-constraint", f"ClusterId == {cluster}", "JobStatus", 2, timeout=10 * PATIENCE)
    return int(cluster)


def queue_idle_jobs(schedd, jobs, kinds, first_kind=0):
    """Queue jobs of `kinds` kinds, which differ in their requests. One kind in ten asks for what no machine has."""
    rows = [
        (1 + kind % 4, 500 + 37 * kind, "TARGET.HasLicence" if kind % 10 == 0 else "true")
        for kind in range(first_kind, first_kind + kinds)
    ]
    (schedd.pool.folder / "kinds").write_text("".join("{} {} {}\n".format(*row) for row in rows))
    description = f"""
        executable = /bin/sleep
        transfer_executable = false
        request_cpus = $(cpus)
        request_memory = $(megabytes)
        requirements = $(wish)
        queue {jobs // kinds} cpus,megabytes,wish from kinds
    """
    schedd.run("condor_submit", "-terse", "-", input=description, timeout=10 * PATIENCE)


def await_ad(pool, schedd, running):
    def has_counted():
        schedd.signal(signal.SIGHUP)  # else its next ad is minutes away
        return pool.ads("schedd", "Name", constraint=f'Name == "{schedd.name}" && TotalRunningJobs == {running}')

    eventually(has_counted, f"{schedd} to count its jobs", every=1)
