"""Quotas and limits, which keep jobs waiting beside free slots. The manual: "Configuration for Central Managers"."""

from tests.live.healthy.proofs import Jobs, Logged, never_started, started
from tests.live.healthy.recipe import USERS

_LIMITED = "user4"  # has no other jobs


def group_quotas(recipe, dice):
    recipe.settings |= {"GROUP_NAMES": "physics, physics.cms, biology", "GROUP_ACCEPT_SURPLUS": False}
    recipe.settings |= {"GROUP_QUOTA_physics": 1, "GROUP_QUOTA_physics.cms": 1, "GROUP_QUOTA_biology": 1}
    recipe.settings["NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"] = dice.choice([True, False])
    for user, group in zip(USERS, ("physics.cms", "biology"), strict=False):
        jobs = recipe.submit(0, 6, minutes=300, user=user, accounting_group=group, accounting_group_user=user)
    recipe.expect(started(jobs, 2), never_started(jobs, 8))


def concurrency_limits(recipe, dice):
    recipe.settings["LICENCE_LIMIT"] = 1
    for user in USERS[:2]:
        jobs = recipe.submit(0, 5, minutes=dice.choice([30, 300]), user=user, concurrency_limits="licence")
    recipe.expect(started(jobs), Logged("cm*", "NegotiatorLog", "concurrency limit"))


def submitter_ceiling(recipe, dice):
    recipe.run(0, "condor_userprio", "-setceiling", f"{_LIMITED}@pool.test", 1, once=_has_negotiated)
    _expect_one_at_a_time(recipe, recipe.submit(0, 8, minutes=300, user=_LIMITED, once=_has_negotiated))


def user_job_limit(recipe, dice):
    recipe.run(0, "condor_qusers", "-add", f"{_LIMITED}@pool.test")
    recipe.run(0, "condor_qusers", "-edit", f"{_LIMITED}@pool.test", "MaxJobsRunning=1")
    _expect_one_at_a_time(recipe, recipe.submit(0, 8, minutes=300, user=_LIMITED))


def late_materialization(recipe, dice):
    jobs = recipe.submit(0, 500, minutes=15, max_materialize=2)
    recipe.expect(started(f"{jobs} && ProcId >= 2"))


def throttled_job_starts(recipe, dice):
    recipe.settings |= {"JOB_START_COUNT": 2, "JOB_START_DELAY": recipe.clock.minutes(1)}
    recipe.expect(started(recipe.submit(0, 4, minutes=10), 4))


def schedd_job_limit(recipe, dice):
    """A small access point, which bursts fill for a few minutes. To stay at its limit would be a fault."""
    recipe.add_worker()

    def start_schedd(site):
        site.schedds["small"] = site.pool.add_schedd("small", MAX_JOBS_RUNNING=2)

    recipe.at(-1, "start the schedd small, with MAX_JOBS_RUNNING = 2", start_schedd)
    for minute in (0, dice.randint(25, 40)):
        jobs = recipe.submit(minute, 4, minutes=3, schedd="small", user=_LIMITED)
    recipe.expect(started(jobs, 4), Logged("small.*", "SchedLog", "MAX_JOBS_RUNNING"))


def system_periodic_hold(recipe, dice):
    """The site holds jobs that have waited for too long."""
    is_stale = f'JobBatchName == "system_periodic_hold" && time() - QDate > {recipe.clock.minutes(20)}'
    recipe.settings["SYSTEM_PERIODIC_HOLD"] = is_stale
    for user in USERS:
        jobs = recipe.submit(0, 40, minutes=10, user=user, request_memory="1 TB")
    recipe.expect(Jobs(f"{jobs} && HoldReasonCode == 26", 120))


def _expect_one_at_a_time(recipe, jobs):
    recipe.expect(started(jobs), never_started(jobs, 6))


_has_negotiated = Logged("cm*", "NegotiatorLog", "Finished Negotiation Cycle")

FEATURES = (
    *(group_quotas, concurrency_limits, submitter_ceiling, user_job_limit, late_materialization),
    throttled_job_starts,
    schedd_job_limit,
    system_periodic_hold,
)
