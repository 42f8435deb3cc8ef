"""A few generated pools raise no alert, and the trial notices when it should not pass."""

import pytest

from tests.live.healthy.generator import recipe_for
from tests.live.healthy.proofs import Advertised
from tests.live.healthy.trial import try_out
from tests.live.install import NEW, OLD
from tests.live.watching import OF_LATE_POLLS


def assert_quiet(recipe, **options):
    outcome = try_out(recipe, **options)
    outcome.alarms = [alarm for alarm in outcome.alarms if alarm.alert not in OF_LATE_POLLS]
    assert outcome.result == "quiet", f"{outcome}\n{recipe}"
    assert outcome.proven == recipe.features


@pytest.mark.lengthy
def test_a_healthy_pool_is_quiet_for_most_of_an_hour(sandbox):
    assert_quiet(recipe_for(7, NEW), minutes=50)


@pytest.mark.nightly
@pytest.mark.parametrize(("seed", "release"), [(2, OLD), (5, NEW)], ids=["2-old", "5-new"])
@pytest.mark.lengthy
def test_a_healthy_pool_is_quiet(sandbox, seed, release):
    assert_quiet(recipe_for(seed, release))


@pytest.mark.nightly
def test_a_fault_and_a_feature_without_effect_are_both_reported(sandbox):
    recipe = recipe_for(1, NEW, only=["static_slots", "light_load"])
    recipe.at(5, "crash ep1", lambda site: site.daemons["ep1"].kill_family())
    recipe.expect(Advertised('State == "Drained"'))
    outcome = try_out(recipe, minutes=40)
    assert outcome.result == "ALARM"
    assert [alarm for alarm in outcome.alarms if alarm.alert == "HTCondorMachineMissing" and "ep1" in alarm.text]
    assert [doubt for doubt in outcome.doubts if "Drained" in doubt]
    assert outcome.proven == ["static_slots"]


@pytest.mark.nightly
def test_the_silence_of_an_exporter_that_ignores_the_schedds_is_no_pass(sandbox):
    recipe = recipe_for(1, NEW, only=["static_slots", "light_load"])
    recipe.exporter_config["schedds"] = {"exclude": ["*"]}
    outcome = try_out(recipe, minutes=30)
    assert outcome.result == "NOT STAGED"
    assert "the exporter seldom had an answer from nobody@ap1.pool.test" in outcome.doubts
