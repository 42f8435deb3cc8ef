import pytest
from msgspec.structs import replace

from htcondor_exporter.model.schedd import Jobs, Queue
from tests.state.watching import START, Watch, job, startd, with_slot


def working(slots=1, age=0, schedd="s1", **changes):
    """Its slots work for the jobs 1.0, 2.0 and so on."""
    ad = startd("a", age, slots)
    busy = (
        replace(slot, state="Claimed", activity="Busy", claim=f"1#{number}", job=f"{schedd}#{number}.0", **changes)
        for number, slot in enumerate(ad.slots, 1)
    )
    return replace(ad, slots=tuple(busy))


def watching(*polls, jobs=(), **queue):
    watch = Watch()
    for ad in polls:
        watch.poll(ad, schedds=["s1"], schedd={"s1": Queue(Jobs.of(jobs), **queue)})
    return watch


def test_a_slot_that_works_for_a_job_that_is_gone():
    watch = watching(working(), working())
    [finding] = watch.found("ClaimStranded")
    assert (finding.machine, finding.figure, finding.shown_by) == ("a", 1, ("s1",))
    assert finding.summary == "a holds 1 slot for work that is gone"
    assert finding.evidence == ("slot1@a is Busy with job 1.0, which s1 does not run there",)
    assert finding.next_steps[1] == """$ condor_vacate -fast -constraint 'Name == "slot1@a" && JobId == "1.0"'"""
    assert watch.series("machine_stranded_claims") == {"a default": 1}


@pytest.mark.parametrize(
    "watch",
    [
        pytest.param(lambda: watching(working()), id="one answer"),
        pytest.param(lambda: watching(working(), working(age=60)), id="one update"),
        pytest.param(lambda: watching(working(), working(), jobs=[job(1, "slot1@a", "1#1")]), id="the job runs"),
        pytest.param(lambda: watching(working(), working(), complete=False), id="a part of the queue"),
        pytest.param(lambda: watching(working(schedd="s2"), working(schedd="s2")), id="another pool's schedd"),
        pytest.param(
            lambda: watching(working(), working(), jobs=[job(1, "slot1@b", "2#1", parallel=True)]), id="a parallel node"
        ),
    ],
)
def test_what_is_not_stranded(watch):
    assert (watch().findings, watch().series("machine_stranded_claims")) == ([], {})


@pytest.mark.parametrize("order", [1, -1])
def test_a_glidein_that_has_ended_does_not_strand_a_working_one_of_the_same_name(order):
    alive = replace(working(), machine="alive", ephemeral=True)
    ended = replace(with_slot(working(age=800), claim="7#1"), machine="ended", ephemeral=True, address="<192.0.2.9:1>")
    watch = Watch()
    for _ in range(3):
        watch.poll(*[alive, ended][::order], schedds=["s1"], schedd={"s1": Queue(Jobs.of([job(1, "slot1@a", "1#1")]))})
    assert watch.memory.pool.claims.stranded == ()


def test_a_stale_machine_has_its_own_alert():
    fresh, stale = working(2).slots[0], working(2, age=700).slots[1]
    watch = watching(*[replace(working(), slots=(fresh, stale))] * 2)
    assert [finding.alert for finding in watch.findings] == ["HTCondorMachineAdStale"]


def test_one_answer_shows_a_slot_that_has_been_busy_for_days_as_unconfirmed():
    watch = watching(working(busy_since=START + 60 - 3 * 86400))
    [finding] = watch.findings
    assert finding.unconfirmed
    assert finding.evidence == ("slot1@a has been Busy for 3d with job 1.0, which s1 does not run there",)
    assert watch.series("machine_stranded_claims") == {}


def test_unconfirmed_slots_are_not_counted_beside_a_confirmed_one():
    days_ago = START - 3 * 86400
    [finding] = watching(working(1, busy_since=days_ago), working(2, busy_since=days_ago)).found("ClaimStranded")
    assert finding.figure == 1


def test_of_many_slots_twenty_are_listed_and_three_have_a_command():
    [finding] = watching(working(25), working(25)).findings
    vacating = [step for step in finding.next_steps if step.startswith("$ condor_vacate")]
    assert (finding.figure, len(finding.evidence), len(vacating)) == (25, 20, 3)
