"""Claimed CPUs that rest for a reason, on a machine of their own, while their users' other jobs compute elsewhere."""

from tests.live.healthy.proofs import Advertised, Jobs
from tests.live.healthy.recipe import USERS

_FOR_GOOD = 300  # minutes
_NO_REPORTS = {"STARTER_INITIAL_UPDATE_INTERVAL": 3600, "STARTER_UPDATE_INTERVAL": 3600}


def _one_rests_and_one_computes(recipe, name, users, settings=None, **commands):
    """Each user has a cluster of two. The second job only says that it computes, which spares the host's cores."""
    resting = recipe.add_machine(f"{name}-resting", len(users), settings=settings or {})
    computing = recipe.add_machine(f"{name}-computing", len(users), settings=dict(_NO_REPORTS))
    for machine in (resting, computing):
        machine.start_only_if(f'TARGET.Project =?= "{name}"')
    placed = {"requirements": f"ProcId == 0 ? {resting.is_it} : {computing.is_it}", "+Project": f'"{name}"'}
    for user in users:
        jobs = recipe.submit(0, 2, minutes=_FOR_GOOD, user=user, **placed | commands)
    recipe.run(
        0, "condor_qedit", "-constraint", f"{jobs} && ProcId == 1", "CpusUsage", "0.9", once=_running(jobs, users)
    )
    recipe.expect(Jobs(f"{jobs} && JobStatus == 2 && CpusUsage > 0.5", len(users)))
    return resting


def _running(jobs, users):
    return Jobs(f"{jobs} && JobStatus == 2 && JobCurrentStartExecutingDate > 0", 2 * len(users))


def _expect_rest(recipe, machine):
    recipe.expect(Advertised(f'{machine.is_it} && Activity == "Busy" && TotalCondorLoadAvg < 0.05'))


def sleeping_services(recipe, dice):
    services = recipe.add_reserved_machine("services", cpus=2)
    computing = recipe.add_reserved_machine("computations", cpus=2, settings=dict(_NO_REPORTS))
    for user in USERS[:2]:
        for machine in (services, computing):
            jobs = recipe.submit(0, 1, minutes=_FOR_GOOD, user=user, on=machine)
    of_computations = f'{jobs} && Project == "{computing.name}"'
    recipe.run(0, "condor_qedit", "-constraint", of_computations, "CpusUsage", "0.9", once=_running(jobs, USERS[:2]))
    recipe.expect(Jobs(f"{of_computations} && JobStatus == 2 && CpusUsage > 0.5", 2))
    _expect_rest(recipe, services)


def pilot_with_no_payload(recipe, dice):
    _expect_rest(recipe, _one_rests_and_one_computes(recipe, "pilots", USERS[:1]))


def jobs_that_compute_on_gpus(recipe, dice):
    gpus = {"MACHINE_RESOURCE_GPUs": "GPU-a0, GPU-a1"}
    _expect_rest(recipe, _one_rests_and_one_computes(recipe, "gpus", USERS[:2], gpus, request_gpus="int(ProcId == 0)"))


def interactive_jobs(recipe, dice):
    """They are marked once they run, since a starter ends an interactive job that nobody joins."""
    resting = _one_rests_and_one_computes(recipe, "shells", USERS[:2])
    jobs = 'Project == "shells"'
    marking = ("-constraint", f"{jobs} && ProcId == 0", "InteractiveJob", "true")
    recipe.run(0, "condor_qedit", *marking, once=_running(jobs, USERS[:2]))
    recipe.expect(Jobs(f"{jobs} && InteractiveJob", 2))
    _expect_rest(recipe, resting)


FEATURES = (sleeping_services, pilot_with_no_payload, jobs_that_compute_on_gpus, interactive_jobs)
