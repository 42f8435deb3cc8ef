"""From a seed to a recipe."""

import random

from tests.live.healthy.clock import Clock
from tests.live.healthy.features import (
    administration,
    demand,
    layouts,
    limits,
    policies,
    resting,
    topologies,
    workloads,
)
from tests.live.healthy.recipe import Recipe
from tests.live.install import OLD

# Each kind of feature, with the least and the most that one pool has of it. Later kinds build on earlier ones.
KINDS = (
    (layouts.FEATURES, 1, 1),
    (policies.FEATURES, 1, 2),
    (limits.FEATURES, 0, 1),
    (topologies.FEATURES, 1, 2),
    (workloads.FEATURES, 2, 3),
    (resting.FEATURES, 0, 1),
    (administration.FEATURES, 1, 2),
    (demand.FEATURES, 1, 1),
)
FEATURES = {feature.__name__: feature for features, _, _ in KINDS for feature in features}
_NOT_IN_OLD_RELEASE = (workloads.common_files, limits.user_job_limit)
_DEFAULT_CLOCK = Clock()


def recipe_for(seed, release, clock=_DEFAULT_CLOCK, only=()):
    """With `only`, the pool has just the features of these names. It takes its layout from the seed if need be."""
    recipe = Recipe(seed, release, clock)
    for features, least, most in KINDS:
        possible = [feature for feature in features if release != OLD or feature not in _NOT_IN_OLD_RELEASE]
        chosen = [feature for feature in possible if feature.__name__ in only]
        if not only or (not chosen and features is layouts.FEATURES):
            chosen = _draw(seed, possible, least, most)
        for feature in chosen[: 1 if features is layouts.FEATURES else None]:
            recipe.features.append(feature.__name__)
            feature(recipe, _dice(seed, "settings", feature.__name__))
    return recipe


def _draw(seed, features, least, most):
    count = _dice(seed, "count", features[0].__module__).randint(least, most)
    drawn = sorted(features, key=lambda feature: _dice(seed, "rank", feature.__name__).random())[:count]
    return [feature for feature in features if feature in drawn]


def _dice(seed, purpose, name):
    """Each choice has dice of its own, so that a new feature leaves most seeds' pools as they are."""
    return random.Random(f"{seed} {purpose} {name}")
