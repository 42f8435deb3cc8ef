import pytest

from htcondor_exporter.signals.machines.spells import SPELLS
from tests.scenarios.replay import FAULT, VICTIM, Scenario, replay


def drain(stage, minute):
    stage.at(minute, stage.victim().change, f"slot1@{VICTIM}", state="Drained", refusal="draining")


def test_a_drain_that_was_under_way_is_dated_by_its_retiring_job():
    def script(stage):
        changes = {"activity": "Retiring", "refusal": "draining", "busy_since": FAULT - 1200}
        stage.at(-20, stage.victim().change, f"slot1@{VICTIM}", **changes)

    *_, last = replay(Scenario("", script, 0), 0, with_samples=False)
    assert SPELLS(last.pool).machines[VICTIM].since == FAULT - 1200


@pytest.mark.parametrize(
    ("drained", "unseen", "since", "at_least"),
    [
        (-10, None, -6, True),
        (2, None, 2, False),
        (2, "exporter", 2, False),
        (7, "exporter", 12, True),
        (2, "collector", 2, False),
        (7, "collector", 12, True),
    ],
)
def test_a_start_is_exact_only_if_it_was_seen_and_it_outlasts_a_gap(drained, unseen, since, at_least):
    def script(stage):
        drain(stage, drained)
        if unseen == "exporter":
            stage.exporter_down = (5, 12)
        elif unseen:
            stage.between(5, 12, stage.collector, up=False)

    *_, last = replay(Scenario("", script, 15), 0, with_samples=False)
    spell = SPELLS(last.pool).machines[VICTIM]
    assert (spell.state, spell.since, spell.at_least) == ("draining", FAULT + 60 * since, at_least)
