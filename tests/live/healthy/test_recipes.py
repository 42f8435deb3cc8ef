"""What the generator makes of a seed. No daemon runs here."""

import os
import subprocess
import sys
from pathlib import Path

from tests.live.healthy.clock import Clock
from tests.live.healthy.generator import FEATURES, recipe_for
from tests.live.install import NEW, OLD, RELEASES


def test_a_seed_gives_the_same_recipe_in_every_process():
    def shown(hash_seed):
        command = [sys.executable, "-m", "tests.live.healthy", "1-60", "--show"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output(command, cwd=Path(__file__).parents[3], env=environment, text=True)

    recipes = shown("1")
    assert recipes == shown("2")
    assert len({line for line in recipes.splitlines() if "Features: " in line}) == 60


def test_a_hundred_seeds_draw_every_feature_and_each_says_what_proves_it():
    recipes = [recipe_for(seed, RELEASES[seed % 2]) for seed in range(1, 101)]
    assert {feature for recipe in recipes for feature in recipe.features} == set(FEATURES)
    for recipe in recipes:
        assert {feature for feature, _ in recipe.proofs} == set(recipe.features)


def test_the_speed_changes_no_machine_and_no_moment():
    for seed in range(1, 30):
        fast, slow = (recipe_for(seed, NEW, Clock(speed_up)) for speed_up in (60, 1))
        assert [str(machine) for machine in fast.machines] == [str(machine) for machine in slow.machines]
        assert [step.minute for step in fast.steps] == [step.minute for step in slow.steps]


def test_at_the_speed_of_life_no_threshold_changes():
    defaults = {"ad_stale": 660, "quick_exit": 30, "activation_stall": 20, "clock_skew": 120}
    assert Clock(1).thresholds(defaults) == defaults
    assert Clock(60).thresholds(defaults) == {
        "ad_stale": 11,
        "quick_exit": 3,
        "activation_stall": 20,
        "clock_skew": 120,
    }


def test_a_pool_can_be_cut_down_to_some_features():
    whole = recipe_for(4, OLD)
    layout, demand = whole.features[0], whole.features[-1]
    assert recipe_for(4, OLD, only=[demand]).features == [layout, demand]
