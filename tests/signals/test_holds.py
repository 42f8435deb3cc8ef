import pytest

from htcondor_exporter.model.counts import HoldMessages, Holds
from tests.signals.overview import Overview
from tests.state.watching import DOWN

REASONS = {"job_policy": 500_000, "transfer_input": 300, "container": 2, "other": 1, "spooling": 0}


def watching(recent, failed, of_others, *messages):
    watch = Overview()
    watch.poll_schedd(holds=Holds(REASONS, recent, failed, of_others, *messages))
    return watch


@pytest.mark.parametrize(
    ("recent", "failed", "of_others", "alerts", "notes"),
    [
        (100, 100, 10, 1, 0),
        (99, 99, 50, 0, 0),
        (100, 99, 50, 0, 1),
        (100, 100, 9, 0, 1),
        (120, 0, 0, 0, 1),
        (5000, 5000, 100, 1, 0),
        (5000, 5000, 99, 0, 1),
    ],
    ids=["several users", "too few", "too few failures", "one user", "a policy", "others surge too", "others do not"],
)
def test_only_several_users_failures_alert(recent, failed, of_others, alerts, notes):
    watch = watching(recent, failed, of_others)
    assert (len(watch.findings), len(watch.notes)) == (alerts, notes)


def test_what_a_surge_says():
    watch = watching(150, 120, 60)
    [finding] = watch.found("HeldJobsSurge")
    assert (finding.schedd, finding.figure) == ("ap", 120)
    assert finding.summary == "The schedd ap has put 120 jobs on hold in the last 15m"
    assert finding.evidence[-1].endswith("job_policy (500,000), transfer_input (300), container (2)")
    assert "EnteredCurrentStatus < 900" in finding.next_steps[0]
    names = ("jobs", "failures", "failures_of_other_users")
    assert [watch.series(f"schedd_recent_held_{name}") for name in names] == [{"ap": n} for n in (150, 120, 60)]
    assert watch.series("schedd_held_jobs") == {f"ap {reason}": jobs for reason, jobs in REASONS.items() if jobs}


@pytest.mark.parametrize(("failed", "says"), [(59, "policy"), (60, "one user's mistake")])
def test_a_note_says_whose_doing_it_is(failed, says):
    [note] = watching(120, failed, 0).notes
    assert (note.schedd, note.summary) == ("ap", "The schedd ap has put 120 jobs on hold in the last 15m")
    assert says in note.next_steps[-1]


def test_a_dead_schedds_holds_are_left_out():
    watch = watching(150, 120, 60)
    watch.wait(4, schedd={"ap": DOWN})
    assert not any(map(watch.series, ("schedd_held_jobs", "schedd_recent_held_jobs", "schedd_holds_up")))


BY_POLICY = (("Ran for more than N hours", 90), ("Too much memory", 10))
FAILURES = HoldMessages(120, 60, (("Cannot read <path>", 100), ("No credential", 20)))


def test_a_surge_gives_the_kinds_of_its_failures_and_keeps_their_counts_out_of_the_notification():
    [finding] = watching(220, 120, 60, HoldMessages(100, 50, BY_POLICY), FAILURES).findings
    assert finding.evidence[1:3] == ("100 of 120 read say: Cannot read <path>", "20 of 120 read say: No credential")
    assert "- most often: Cannot read <path>\n" in finding.notification and "100" not in finding.notification


@pytest.mark.parametrize(("of_top_user", "says"), [(91, "one user's"), (90, "several users")])
def test_a_policys_surge_says_whether_it_is_one_users(of_top_user, says):
    [note] = watching(120, 0, 0, HoldMessages(100, of_top_user, BY_POLICY)).notes
    assert says in note.evidence[0]
    assert note.evidence[1] == "90 of 100 read say: Ran for more than N hours"


@pytest.mark.parametrize(("of_others", "says"), [(8, "82 of the failures are one user's"), (9, "several users")])
def test_so_does_a_note_about_failures(of_others, says):
    [note] = watching(120, 90, of_others, HoldMessages(), FAILURES).notes
    assert says in note.evidence[0] and "Cannot read <path>" in note.evidence[1]
