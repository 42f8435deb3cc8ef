"""How much ordinary work there is, besides what the other features submit."""

from tests.live.healthy.proofs import Advertised, never_started, started

_USERS = ("user5", "user6")  # with no other jobs, so that fair share leaves the other users their turns


def full_pool(recipe, dice):
    for user in _USERS:
        jobs = recipe.submit(12, 50, minutes=dice.choice([25, 40]), user=user, schedd=recipe.schedds[-1])
    recipe.expect(started(jobs, 2), never_started(jobs, 50))


def light_load(recipe, dice):
    recipe.expect(started(recipe.submit(5, 1, minutes=300, user=_USERS[0])))


def bursts_of_work(recipe, dice):
    for minute, user in zip((10, 50), _USERS, strict=True):
        jobs = recipe.submit(minute, recipe.cpus, minutes=dice.choice([6, 15]), user=user)
    recipe.expect(started(jobs, recipe.cpus))


def no_other_work(recipe, dice):
    """Whatever waits then waits beside free slots, while nothing starts."""
    recipe.expect(Advertised('State == "Unclaimed" && Cpus > 0', 2))


FEATURES = (full_pool, light_load, bursts_of_work, no_other_work)
