"""A large pool in real daemons: ads in a collector, and jobs that schedds call running."""

import itertools
import signal
import time

from tests.live.pool import Pool
from tests.live.waiting import PATIENCE, eventually

_ADS_AT_ONCE = 5000


def empty_pool(release):
    """With no negotiator, which would match the staged slots, and with schedds that update at their usual pace."""
    return Pool(release).start(negotiator=False, SCHEDD_INTERVAL=300, MAX_JOBS_PER_SUBMISSION=10**6)


def advertise(pool, ads, command="UPDATE_STARTD_AD"):
    ads = iter(ads)
    while batch := list(itertools.islice(ads, _ADS_AT_ONCE)):
        pool.advertise(batch, command)
    pool.ads("collector", "Name")  # answered after the updates


def withdraw(pool, constraint):
    for command, kind in (("INVALIDATE_STARTD_ADS", "Machine"), ("INVALIDATE_MASTER_ADS", "DaemonMaster")):
        pool.advertise([f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = {constraint}'], command)


def run_jobs(pool, claims, schedds):
    """A job for each (slot, claim). It is queued and then marked as running, so there are no shadows."""
    started = int(time.time())
    description = f"""
        executable = /bin/sleep
        transfer_executable = false
        My.RemoteHost = "$(slot)"
        My.PublicClaimId = "$(claim)"
        My.ShadowBday = {started}
        My.JobCurrentStartExecutingDate = {started}
        queue slot,claim from claims
    """
    for number in range(schedds):
        schedd, own = pool.add_schedd(), claims[number::schedds]
        (pool.folder / "claims").write_text("".join(f"{slot} {claim}\n" for slot, claim in own))
        schedd.run("condor_submit", "-terse", "-", input=description, timeout=10 * PATIENCE)
        schedd.run("condor_qedit", "-constraint", "true", "JobStatus", 2)
        _await_ad(pool, schedd, len(own))


def _await_ad(pool, schedd, running):
    def has_counted():
        schedd.signal(signal.SIGHUP)  # else its next ad is minutes away
        return pool.ads("schedd", "Name", constraint=f'Name == "{schedd.name}" && TotalRunningJobs == {running}')

    eventually(has_counted, f"{schedd} to count its jobs", every=1)
