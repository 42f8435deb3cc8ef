import pytest

from tests.signals.idle_jobs import idle, minutes_to_alert, on_machines, poll
from tests.state.watching import startd

CLAUSE = "Cpus >= 2 is false on the dynamic slot that it carves"


def refusing(machines, why="", **jobs):
    return poll(passed_over=on_machines(machines, "claims_refused", why, idle(**jobs)))


def test_a_machine_that_refuses_claims_by_a_clause():
    [finding] = refusing(1, CLAUSE).findings
    assert (finding.alert, finding.machine, finding.figure) == ("HTCondorClaimsFailing", "node0", 7)
    assert finding.summary == "node0 is matched again and again, and refuses the claim"
    assert finding.evidence == (CLAUSE, "the job 1.0 of ap1 has waited 15m")
    assert finding.shown_by == ("ap1",)
    assert 'Machine == "node0"' in finding.next_steps[0]
    assert minutes_to_alert(passed_over=on_machines(1, "claims_refused", CLAUSE)) == 10


@pytest.mark.parametrize(("waited", "is_pending"), [(899, True), (900, False)])
def test_the_jobs_must_have_waited(waited, is_pending):
    assert [finding.pending for finding in refusing(1, waited=waited).findings] == [is_pending]


@pytest.mark.parametrize(
    ("machines", "evidence"), [(2, {"why": CLAUSE, "count": 1}), (2, {"second_user_waited": 1}), (1, {"count": 2})]
)
def test_a_clause_several_users_or_several_jobs_that_fail_only_here_accuse_the_machine(machines, evidence):
    watch = refusing(machines, **evidence)
    assert (len(watch.found("ClaimsFailing")), watch.notes) == (machines, [])


@pytest.mark.parametrize(("machines", "count", "where"), [(1, 1, "node0"), (2, 50, "2 machines")])
def test_one_job_or_one_users_jobs_that_fail_everywhere_are_a_note(machines, count, where):
    watch = refusing(machines, count=count)
    [note] = watch.notes
    assert (note.topic, note.summary) == ("one_users_claims_fail", f"The claims of one user's jobs fail on {where}")
    assert (note.machines, watch.findings) == (("node0", "node1")[:machines], [])
    assert """'Machine == "node0"' -af:h Name RecentClaimRequests""" in note.next_steps[0]
    assert not refusing(machines, count=count, waited=899).notes


def test_a_machine_with_a_known_clause_does_not_excuse_another():
    known = on_machines(2, "claims_refused", CLAUSE)[1]
    assert len(poll(passed_over=(*on_machines(1, "claims_refused"), known)).found("ClaimsFailing")) == 2


def test_a_stale_machine_and_other_obstacles_are_not_this_alert():
    stale = poll(ads=[startd("node0", age=700)], passed_over=on_machines(1, "claims_refused", CLAUSE))
    assert not stale.found("ClaimsFailing")
    assert not poll(passed_over=on_machines(1, "closed", CLAUSE)).found("ClaimsFailing")
