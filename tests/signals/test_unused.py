import pytest

from tests.signals.idle_jobs import MACHINES, idle, on_machines, poll
from tests.state.watching import partitioned, with_slot

CLAUSE = 'TARGET.FileSystemDomain == MY.FileSystemDomain is false: its FileSystemDomain is "elsewhere"'
MISCONFIGURED = on_machines(1, "misconfigured", CLAUSE)


def empty_for(seconds, passed_over=MISCONFIGURED):
    watch = poll(passed_over=passed_over)
    while seconds:
        step = min(seconds, 600)
        poll(watch, more={"after": step}, passed_over=passed_over)
        seconds -= step
    return watch


def test_a_machine_that_fails_a_clause_of_condor_submit():
    watch = empty_for(3600)
    [finding] = watch.found("MachineUnused")
    assert (finding.machine, finding.figure, finding.shown_by) == ("node0", 7, ("ap1",))
    assert finding.summary == "node0 gets no work, while similar machines are full"
    assert finding.evidence == ("it has been empty for 1h, with 7 jobs waiting", CLAUSE)
    assert finding.next_steps[0] == "$ htcondor-exporter why node0"
    assert (watch.series("machine_unused_seconds"), watch.notes) == ({"node0 default": 3600}, [])


def test_before_the_hour_a_clause_is_unconfirmed_and_all_else_is_nothing():
    assert [finding.unconfirmed for finding in empty_for(3599).findings] == [True]
    for obstacle, why in (("rejected", ""), ("unexplained", ""), ("reserved", CLAUSE)):
        watch = empty_for(3599, on_machines(1, obstacle, why))
        assert (watch.findings, watch.notes) == ([], [])


def test_the_negotiators_word_or_several_users_make_it_a_fault():
    [rejected] = empty_for(3600, on_machines(1, "rejected")).found("MachineUnused")
    assert "NEGOTIATOR_SLOT_CONSTRAINT" in rejected.next_steps[-1]
    assert empty_for(3600, on_machines(1, "unwanted", CLAUSE, idle(second_user_waited=1))).found("MachineUnused")


@pytest.mark.parametrize(
    ("obstacle", "jobs", "advice"),
    [
        ("unwanted", idle(), "on purpose"),
        ("reserved", idle(second_user_waited=900), "on purpose"),
        ("unexplained", idle(second_user_waited=900), "condor_qusers"),
    ],
)
def test_one_users_wish_a_reservation_or_an_unseen_limit_is_a_note(obstacle, jobs, advice):
    watch = empty_for(3600, on_machines(1, obstacle, CLAUSE, jobs))
    [note] = watch.notes
    assert (note.topic, note.machine, watch.findings) == ("machine_left_empty", "node0", [])
    assert advice in note.next_steps[-1]


def test_of_two_obstacles_the_fault_counts():
    assert empty_for(3600, (*MISCONFIGURED, *on_machines(1, "unexplained"))).found("MachineUnused")


@pytest.mark.parametrize(("gap", "seconds"), [(660, {"node0 default": 120}), (661, {})])
def test_two_analyses_may_miss_it(gap, seconds):
    watch = poll(empty_for(120), more={"after": gap})
    assert (watch.series("machine_unused_seconds"), watch.findings) == (seconds, [])


@pytest.mark.parametrize("at_work", [with_slot(MACHINES[0], state="Claimed"), partitioned("node0", ["1#1"])])
def test_a_claim_ends_it_before_the_next_analysis(at_work):
    watch = poll(empty_for(3600), ads=[at_work, *MACHINES[1:]], passed_over=MISCONFIGURED)
    assert (watch.found("MachineUnused"), watch.series("machine_unused_seconds")) == ([], {})


@pytest.mark.parametrize(("waited", "unconfirmed"), [(3600, False), (3500, True)])
def test_a_tiny_disk_counts_from_when_the_jobs_began_to_wait(waited, unconfirmed):
    [finding] = poll(passed_over=on_machines(1, "tiny_disk", "it has 39 MB of disk", idle(waited=waited))).findings
    assert (finding.unconfirmed, finding.evidence[0]) == (unconfirmed, "it is empty, with 7 jobs waiting")
    assert "EXECUTE" in finding.next_steps[-1]
