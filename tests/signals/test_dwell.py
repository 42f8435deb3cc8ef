import pytest

from tests.state.watching import Watch, startd, with_slot


def dwelling(seconds, state, activity="Idle", kept_idle="", **fields):
    watch = Watch()
    watch.poll(with_slot(startd("a", **fields), state=state, activity=activity, since=-seconds, kept_idle=kept_idle))
    return watch


@pytest.mark.parametrize(
    ("slot", "limit", "alert"),
    [
        (("Matched",), 180, "SlotStuckMatched"),
        (("Claimed",), 1800, "SlotStuck"),
        (("Claimed", "Idle", "after_job"), 4 * 3600, "SlotStuck"),
        (("Claimed", "Cleaning"), 1800, "SlotStuck"),
        (("Preempting", "Killing"), 3600, "SlotStuck"),
    ],
)
def test_each_state_has_its_limit(slot, limit, alert):
    assert dwelling(limit - 1, *slot).findings == []
    assert [finding.slot for finding in dwelling(limit, *slot).found(alert)] == ["slot1@a"]


def test_a_claim_that_is_idle_on_purpose_may_stay():
    watch = dwelling(99999, "Claimed", kept_idle="on_purpose")
    assert (watch.findings, watch.series("slot_dwell_max_seconds")["Claimed Idle"]) == ([], 0)


def test_a_slot_gets_its_own_series_after_a_minute():
    brief = dwelling(59, "Matched")
    assert (brief.series("slot_dwell_seconds"), brief.series("slot_dwell_max_seconds")["Matched Idle"]) == ({}, 59)
    assert dwelling(60, "Matched").series("slot_dwell_seconds") == {"a default slot1@a Matched Idle": 60}


def test_a_frozen_ad_goes_on_dwelling_unless_it_is_a_glideins():
    assert dwelling(800, "Matched", age=800).series("slot_dwell_max_seconds")["Matched Idle"] == 800
    assert dwelling(800, "Matched", age=800, ephemeral=True).series("slot_dwell_seconds") == {}
    assert dwelling(800, "Matched", age=10, ephemeral=True).found("SlotStuckMatched")
