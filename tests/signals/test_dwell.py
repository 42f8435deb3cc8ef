import pytest
from msgspec.structs import replace

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.collector import Slot, Slots
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.schedd import Jobs, Queue
from htcondor_exporter.signals.shared.causes import CURES
from tests.state.watching import DOWN, Watch, job, partitioned, startd, with_slot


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


def test_a_stuck_slot_in_words_and_series():
    watch = dwelling(2000, "Claimed")
    [finding] = watch.findings
    assert (finding.machine, finding.slot, finding.state, finding.figure) == ("a", "slot1@a", "Claimed", 2000)
    assert finding.summary == "slot1@a has been Claimed/Idle for 33m 20s"
    assert finding.evidence == ("a slot should leave Claimed/Idle within 30m",)
    assert watch.series("slots_stuck") == {"Matched": 0, "Claimed": 1, "Preempting": 0}
    assert watch.series("slot_dwell_max_seconds") == {
        "Matched Idle": 0,
        "Claimed Idle": 2000,
        "Preempting Vacating": 0,
        "Preempting Killing": 0,
    }


@pytest.mark.parametrize(
    ("slot", "words", "advice"),
    [
        (("Matched",), "Matched for", "condor_restart -peaceful"),
        (
            ("Claimed",),
            "Claimed/Idle for",
            """condor_vacate -fast -constraint 'Name == "slot1@a" && Activity == "Idle"'""",
        ),
        (("Preempting", "Killing"), "Preempting/Killing for", "dead disk"),
    ],
)
def test_each_state_has_its_cure(slot, words, advice):
    [finding] = dwelling(4000, *slot).findings
    assert words in finding.summary
    assert advice in finding.next_steps[1]


@pytest.mark.parametrize(("seconds", "kept"), [(2000, {"a default slot1@a": 1}), (59, {}), (4 * 3600, {})])
def test_a_claim_that_is_kept_after_a_job_is_marked_until_it_is_stuck(seconds, kept):
    assert dwelling(seconds, "Claimed", kept_idle="after_job").series("slot_kept_idle") == kept
    assert dwelling(seconds, "Claimed").series("slot_kept_idle") == {}


def test_a_claim_that_idles_under_a_running_job_is_not_kept():
    watch = Watch()
    idle = with_slot(startd("a"), state="Claimed", claim="1#1", since=-1800, kept_idle="after_job")
    watch.poll(idle, schedds=["s1"], schedd={"s1": Queue(Jobs.of([job(1, "slot1@a", "1#1")]))})
    [finding] = watch.found("SlotStuck")
    assert finding.evidence[1] == "its job shows as running all the while"


def test_a_stuck_slot_has_its_series_however_short_its_limit():
    watch = Watch(thresholds=Thresholds(matched=Duration(5)))
    watch.poll(with_slot(startd("a"), state="Matched", since=-5))
    assert list(watch.series("slot_dwell_seconds").values()) == [5]


@pytest.mark.parametrize(("probe", "hung"), [(ProbeResult.SILENT, 1), (ProbeResult.ANSWERS, 0)])
def test_a_late_startd_is_hung_if_it_says_nothing(probe, hung):
    watch = Watch()
    watch.poll(startd("a", 400), probes={"": {"a": probe}})
    expected = ("HTCondorStartdHung", 400, "The startd of a is hung, and has been silent for 6m 40s")
    assert [(finding.alert, finding.figure, finding.summary) for finding in watch.findings] == [expected] * hung


def test_the_slot_of_a_hung_startd_has_that_cause_and_its_cure():
    watch = Watch()
    watch.poll(with_slot(startd("a", 200), state="Matched", since=-200), probes={"": {"a": ProbeResult.SILENT}})
    [finding] = watch.found("SlotStuckMatched")
    assert finding.summary == "slot1@a has been Matched for 3m 20s: the startd is hung"
    assert finding.next_steps[1:] == (CURES["startd_hung"],)


def test_slots_are_counted_by_type_state_and_activity():
    idle_child = Slots.of([Slot("slot1_1@c", "Claimed", "Idle", 0), Slot("slot1_2@c", "Claimed", "Busy", 0)])
    watch = Watch()
    watch.poll(startd("a", slots=2))
    assert watch.series("slots") == {"static Unclaimed Idle": 2}
    watch.poll(partitioned("b", ["1#1", "1#2"]), replace(partitioned("c", listed=2), dynamic=idle_child))
    assert watch.series("slots") == {
        "partitionable Unclaimed Idle": 2,
        "dynamic Claimed Busy": 3,
        "dynamic Claimed Idle": 1,
    }
    watch.wait(4, of={"cm": DOWN})
    assert watch.series("slots") == watch.series("slots_stuck") == {}


def with_a_removed_job(watch, seconds, ad=None, phase="removed", listed=True):
    """The job was removed so long before the poll, and the schedd runs no job."""
    ad = ad or with_slot(startd("a"), state="Claimed", activity="Busy", claim="1#1", job="ap#7.0")
    jobs = (JobInPhase("7.0", phase, watch.now + 60 - seconds, "slot1@a"),)
    watch.poll(ad, schedds=["ap"], schedd={"ap": Queue()}, phases={"ap": Phases(watch.now, jobs) if listed else DOWN})
    return watch


def test_a_slot_that_a_removed_job_keeps_is_stuck_and_not_stranded():
    watch = Watch()
    for seconds in (1679, 1739, 1799):
        assert with_a_removed_job(watch, seconds).findings == []
    [finding] = with_a_removed_job(watch, 1800).findings
    assert (finding.alert, finding.slot, finding.state) == ("HTCondorSlotStuck", "slot1@a", "Claimed")
    assert finding.summary == "slot1@a is still held by a job that was removed 30m ago"
    assert "it is job 7.0 of ap" in finding.evidence
    assert """$ condor_vacate -fast -constraint 'Name == "slot1@a" && JobId == "7.0"'""" in finding.next_steps
    assert watch.series("slots_stuck")["Claimed"] == 1


@pytest.mark.parametrize(
    ("slot", "phase"),
    [
        ({"job": "ap#8.0"}, "removed"),
        ({"job": "other#7.0"}, "removed"),
        ({"heard": -400}, "removed"),  # it may have been freed since
        ({"state": "Preempting", "activity": "Vacating", "since": -100}, "removed"),
        ({}, "suspended"),
    ],
)
def test_a_slot_is_not_blamed_for_a_removed_job_without_its_own_word(slot, phase):
    ad = with_slot(startd("a"), **{"state": "Claimed", "activity": "Busy", "job": "ap#7.0"} | slot)
    assert not with_a_removed_job(Watch(), 2000, ad, phase).found("SlotStuck")


def test_the_slot_of_a_removed_job_is_held_while_the_jobs_cannot_be_listed():
    watch = with_a_removed_job(Watch(), 1800)
    for _ in range(12):
        with_a_removed_job(watch, 1800, listed=False)
    tracked = {finding.alert: finding.as_last_seen for finding in watch.memory.tracked.findings}
    assert tracked["HTCondorSlotStuck"]
    assert not with_a_removed_job(watch, 1800, startd("a")).memory.tracked.findings
