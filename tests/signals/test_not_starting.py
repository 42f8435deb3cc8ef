import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import Children
from htcondor_exporter.model.daemons import Negotiator
from htcondor_exporter.model.schedd import Activations, EndedRuns, Jobs, Queue, Run
from htcondor_exporter.model.waiting import Stall
from tests.signals.idle_jobs import MACHINES, NOW, idle, minutes_to_alert, on_machines, poll, wait
from tests.state.watching import Watch, job, partitioned, startd, with_slot

CLAUSE = "NODE_IS_HEALTHY is false"
CLOSED = on_machines(5, "closed", CLAUSE)
ONE_AT_WORK = [*MACHINES[:4], with_slot(MACHINES[4], state="Claimed", activity="Busy")]


def stall(free_for=900, claims_fail=False, **jobs):
    return Stall(idle(**{"second_user_waited": 900} | jobs), {"node0": NOW - free_for, "node1": NOW}, claims_fail)


def outcome(watch):
    """The finding's severity, "pending", "note" or "nothing"."""
    for finding in watch.found("JobsNotStarting"):
        return "pending" if finding.pending else finding.severity
    return "note" if any(note.topic == "one_user_waits" for note in watch.notes) else "nothing"


def running(age, **fields):
    return {"ap1": Queue(Jobs.of([job(1, "slot1@far", "1#1", born=NOW - age, **fields)]))}


def ended(*runs, method="epoch_history"):
    """Each run is given by its machine, and how long ago it began and ended."""
    records = (
        Run(number, 0, 1, f"slot1@{machine}", NOW - end, began - end, "finished")
        for number, (machine, began, end) in enumerate(runs)
    )
    return {"history": {"ap1": EndedRuns(method, tuple(records))}}


def test_several_users_jobs_need_no_known_cause_whatever_still_runs():
    [finding] = poll(ads=ONE_AT_WORK, stall=stall()).findings
    assert (finding.severity, finding.figure, finding.shown_by, finding.pending) == ("critical", 7, ("ap1",), False)
    assert finding.summary == "No start for 7 waiting jobs: they match free slots, and no job has started anywhere"
    assert finding.evidence == (
        "they match free slots on 2 machines",
        "they are the jobs of several users",
        "the job 1.0 of ap1 has waited 15m",
    )
    assert "NEGOTIATOR_JOB_CONSTRAINT" in finding.notification


def test_clues_change_the_advice():
    [blind] = poll(stall=stall(claims_fail=True), negotiator_sees_no_slot=True).findings
    assert "saw no slot" in blind.notification and "ALLOW_DAEMON" not in blind.notification
    [denied] = poll(stall=stall(claims_fail=True)).findings
    assert "their claims fail" in denied.notification and "ALLOW_DAEMON" in denied.notification


def test_one_users_jobs_are_a_warning_if_nothing_runs_and_else_a_note():
    [finding] = poll(stall=stall(second_user_waited=299)).findings
    assert (finding.severity, finding.evidence[1]) == ("warning", "nothing runs in the pool")
    watch = poll(ads=ONE_AT_WORK, stall=stall(second_user_waited=299))
    [note] = watch.notes
    assert (note.summary, watch.findings) == (
        "One user has 7 jobs waiting beside free slots, and no job has started lately",
        [],
    )
    assert outcome(poll(ads=ONE_AT_WORK, stall=stall(waited=899, second_user_waited=0))) == "nothing"


@pytest.mark.parametrize(
    ("ages", "expected"),
    [
        ({"waited": 299, "second_user_waited": 0}, "nothing"),
        ({"waited": 300, "second_user_waited": 0}, "pending"),
        ({"waited": 899, "second_user_waited": 0}, "pending"),
        ({"second_user_waited": 300}, "pending"),
        ({"second_user_waited": 899}, "pending"),
        ({"free_for": 299}, "nothing"),
        ({"free_for": 300}, "critical"),
    ],
)
def test_the_jobs_must_have_waited_beside_the_free_slots(ages, expected):
    assert outcome(poll(stall=stall(**ages))) == expected


@pytest.mark.parametrize(("age", "expected"), [(299, "nothing"), (300, "pending"), (899, "pending"), (900, "critical")])
@pytest.mark.parametrize("analysis", [{"stall": stall()}, {"passed_over": CLOSED}, {"waits": (wait(),)}])
def test_no_job_may_have_started_anywhere(age, expected, analysis):
    assert outcome(poll(queues=running(age), **analysis)) == expected


def test_a_start_in_another_pool_does_not_count():
    assert outcome(poll(queues=running(1, flocked=True), stall=stall())) == "critical"


def test_a_start_shows_in_an_ended_run_or_in_a_slot():
    assert outcome(poll(more=ended(("far", 200, 100)), stall=stall())) == "nothing"
    static = with_slot(startd("far"), state="Claimed", activity="Busy", busy_since=NOW - 200)
    assert outcome(poll(ads=[*MACHINES, static], stall=stall())) == "nothing"
    for age, expected in ((200, "nothing"), (900, "critical")):
        children = Children.of([("slot1_1@far", int(NOW) + 3600 - age)])
        ahead = with_slot(partitioned("far", ["1#1"], skew=3600), children=children)
        assert outcome(poll(ads=[*MACHINES, ahead], stall=stall())) == expected


@pytest.mark.parametrize(("method", "expected"), [("queue", "nothing"), ("epoch_history", "critical")])
def test_without_epoch_history_a_short_job_shows_in_the_schedds_counters(method, expected):
    watch = Watch()
    for attempts in (0, 1):
        poll(watch, queues={"ap1": Queue(total=Activations(attempts))}, more=ended(method=method), stall=stall())
    assert outcome(watch) == expected


def test_a_slot_that_a_job_has_just_left_has_not_been_passed_over():
    assert outcome(poll(more=ended(("node0", 9000, 299)), stall=stall())) == "nothing"
    assert outcome(poll(more=ended(("node0", 9000, 300), ("node0", 9000, 1)), stall=stall())) == "critical"
    assert outcome(poll(more=ended(("node0", 9000, 700), ("node0", 600, 1)), stall=stall())) == "nothing"


def test_it_alerts_when_the_jobs_have_waited_and_three_analyses_agree():
    assert minutes_to_alert(stall=stall(waited=0, second_user_waited=0, free_for=0)) == 15
    assert minutes_to_alert(stall=stall()) == 10


def test_machines_that_refuse_every_job_are_a_cause_even_for_one_job():
    others = [replace(passed, why=f"{passed.machine} is off", jobs=idle(9, 3600, example="2.0")) for passed in CLOSED]
    [finding] = poll(ads=ONE_AT_WORK, passed_over=(*CLOSED[:3], *others[3:])).findings
    assert (finding.severity, finding.shown_by) == ("critical", ("ap1",))
    assert finding.summary == "No start for 9 waiting jobs: 5 of 5 machines refuse every job"
    assert finding.evidence == (
        f"on 3 machines, {CLAUSE}",
        "on 1 machine, node3 is off",
        "the job 2.0 of ap1 has waited 1h",
    )
    assert finding.next_steps[0] == "$ htcondor-exporter why node0"


@pytest.mark.parametrize(
    ("passed_over", "expected"),
    [
        (CLOSED[:4], "critical"),
        (CLOSED[:3], "nothing"),
        (on_machines(5, "closed", CLAUSE, has_room=False), "nothing"),
        (on_machines(5, "closed", CLAUSE, idle(waited=899)), "pending"),
        (on_machines(5, "misconfigured", CLAUSE), "nothing"),
    ],
)
def test_most_machines_must_refuse_and_one_must_have_room(passed_over, expected):
    assert outcome(poll(passed_over=passed_over)) == expected


@pytest.mark.parametrize(
    ("refusal", "expected"),
    [("policy", "critical"), ("draining", "critical"), ("unhealthy", "nothing"), ("broken", "nothing")],
)
def test_machines_that_rest_on_purpose_are_left_out_of_the_share(refusal, expected):
    resting = [with_slot(ad, refusal=refusal) for ad in MACHINES[2:]]
    assert outcome(poll(ads=[*MACHINES[:2], *resting], passed_over=CLOSED[:2])) == expected


def test_stale_and_resting_machines_count_on_neither_side():
    stale = [startd(f"node{number}", age=700) for number in (2, 3, 4)]
    assert outcome(poll(ads=[*MACHINES[:2], *stale], passed_over=CLOSED[:2])) == "critical"
    resting = [with_slot(ad, refusal="policy") for ad in MACHINES[:4]]
    assert outcome(poll(ads=[*resting, MACHINES[4]], passed_over=CLOSED[:4])) == "nothing"


@pytest.mark.parametrize(("claims", "what"), [(3, "their claims"), (2, "every job")])
def test_the_headline_says_what_most_machines_refuse(claims, what):
    passed_over = (*on_machines(claims, "claims_refused", CLAUSE), *CLOSED[claims:4])
    [finding] = poll(passed_over=passed_over).found("JobsNotStarting")
    assert finding.summary.endswith(f"4 of 5 machines refuse {what}")


def test_claims_that_fail_by_no_known_clause_are_no_cause():
    one_job = on_machines(5, "claims_refused", jobs=idle(1))
    assert outcome(poll(ads=ONE_AT_WORK, passed_over=one_job)) == "note"
    assert outcome(poll(passed_over=one_job)) == "warning"
    several_users = (replace(one_job[0], jobs=idle(second_user_waited=900)), *one_job[1:])
    [finding] = poll(ads=ONE_AT_WORK, passed_over=several_users).found("JobsNotStarting")
    assert (finding.severity, finding.evidence[2]) == ("critical", "they are matched, and their claims fail")


def test_a_negotiator_that_reaches_no_schedd():
    [finding] = poll(waits=(wait(jobs=2), wait(waited=3600, example="2.0"))).found("JobsNotStarting")
    assert finding.summary == "No start for 9 waiting jobs: the negotiator does not get through to ap1"
    assert (finding.shown_by, finding.evidence[-1]) == (("ap1",), "the job 2.0 of ap1 has waited 1h")
    assert "ALLOW_NEGOTIATOR" in finding.notification

    queues = dict.fromkeys(("ap1", "ap2", "ap3"), Queue())
    [finding] = poll(queues=queues, waits=(wait(), wait("ap2"))).found("JobsNotStarting")
    assert finding.summary.endswith("does not get through to 2 schedds")
    assert outcome(poll(queues=queues, waits=(wait(),))) == "nothing"


@pytest.mark.parametrize(
    ("reason", "expected"), [("busy", "nothing"), ("unexplained", "nothing"), ("quota", "critical")]
)
def test_negotiation_has_not_failed_if_other_jobs_get_their_turn(reason, expected):
    assert outcome(poll(waits=(wait(), wait(reason=reason, fault=False)))) == expected


def test_a_pool_that_never_had_a_negotiator():
    [finding] = poll(waits=(wait(),), no_negotiator=True).findings
    assert finding.summary == "No start for 7 waiting jobs: the pool has no negotiator"
    assert "start the negotiator" in finding.notification


@pytest.mark.parametrize("state", [{"negotiators": {"cm": Negotiator("cm", NOW)}}, {"warming": True}])
def test_a_negotiator_that_was_known_or_may_yet_show_is_not_missing_here(state):
    watch = poll(waits=(wait(),), no_negotiator=True)
    watch.memory = replace(watch.memory, pool=replace(watch.pool, **state))
    assert outcome(watch) == "nothing"


@pytest.mark.parametrize(("second_user_waited", "folded_into"), [(900, "HTCondorJobsNotStarting"), (0, None)])
def test_only_the_page_stands_for_the_machines_alerts(second_user_waited, folded_into):
    ads = [*MACHINES[:4], with_slot(MACHINES[4], refusal="unhealthy")]
    watch = poll(ads=ads, stall=stall(second_user_waited=second_user_waited))
    assert [finding.folded_into for finding in watch.memory.tracked.findings if finding.machine] == [folded_into]


def test_the_oldest_job_the_most_jobs_and_a_second_user_may_each_show_on_another_machine():
    oldest, most, several_users, *rest = on_machines(5, "claims_refused", jobs=idle(1))
    passed_over = (
        replace(oldest, jobs=idle(1, waited=3600)),
        replace(most, jobs=idle(9)),
        replace(several_users, jobs=idle(2, second_user_waited=900)),
        *rest,
    )
    [finding] = poll(passed_over=passed_over).found("JobsNotStarting")
    assert (finding.severity, finding.figure) == ("critical", 9)
    assert finding.evidence[-1] == "the job 1.0 of ap1 has waited 1h"
