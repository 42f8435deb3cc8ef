import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import Children
from htcondor_exporter.model.schedd import Jobs, Queue
from tests.state.watching import DOWN, START, Watch, job, partitioned, startd, with_slot

SLOT = "slot1_1@a"
HOLDING_3 = partitioned("a", ["1#3"])


def queues(**jobs):
    bodies = {name: DOWN if running is DOWN else Queue(Jobs.of(running)) for name, running in jobs.items()}
    return {"schedds": list(jobs), "schedd": bodies}


def on_slot(*numbers):
    return [job(number, SLOT, f"1#{number}") for number in numbers]


def test_a_duplicate_needs_two_answers_and_names_the_holder_first():
    watch, jobs = Watch(), queues(s1=on_slot(1, 2), s2=on_slot(3))

    watch.poll(HOLDING_3, **jobs)
    assert (watch.series("slot_claims"), watch.series("duplicate_claim_slots")) == ({}, {"": 0})
    assert [finding.unconfirmed for finding in watch.findings] == [True, True]

    watch.poll(HOLDING_3, **jobs)
    (finding,) = watch.found("DuplicateClaims")
    assert watch.series("slot_claims") == {f"a default {SLOT}": 3}
    assert watch.series("machine_ghost_jobs") == {"a default": 2}
    assert set(watch.series("machine_fault_source_info")) == {"a default s1 schedd", "a default s2 schedd"}
    assert (finding.severity, finding.slot) == ("critical", SLOT)
    assert finding.evidence[0].startswith("job 3.0 of s2")
    assert [line.rpartition(": ")[2] for line in finding.evidence] == ["holds the slot", "a ghost", "a ghost"]


@pytest.mark.parametrize("after", [1, 3, 6])
def test_a_refused_shadow_that_hangs_on_beside_the_slots_next_job_is_no_fault_however_often_it_is_seen(after):
    watch = Watch()
    for _ in range(0, 13, after):
        watch.poll(HOLDING_3, after=after, **queues(s1=on_slot(1, 3)))
        assert (watch.series("duplicate_claim_slots"), watch.series("ghost_jobs")) == ({"": 0}, {"": 0})
        assert all(finding.unconfirmed for finding in watch.findings)


def test_quick_polls_confirm_a_duplicate_once_it_has_lasted():
    watch, counts = Watch(), []
    for _ in range(7):
        watch.poll(HOLDING_3, after=3, **queues(s1=on_slot(1, 3)))
        counts.append(watch.series("duplicate_claim_slots")[""])
    assert counts == [0] * 5 + [1] * 2


def test_the_same_two_jobs_must_be_in_both_answers():
    watch = Watch()
    for number in range(5):
        watch.poll(**queues(s1=on_slot(number), s2=on_slot(99)))
        assert watch.series("duplicate_claim_slots") == {"": 0}


def test_an_answer_that_merely_stands_confirms_nothing():
    watch = Watch()
    watch.poll(HOLDING_3, **queues(s1=on_slot(1), s2=on_slot(3)))

    watch.poll(HOLDING_3, **queues(s1=DOWN, s2=on_slot(3)))

    assert (watch.series("duplicate_claim_slots"), watch.series("ghost_jobs")) == ({"": 0}, {"": 0})


def test_with_some_schedds_down_the_count_is_a_lower_bound_and_with_all_it_is_unknown():
    watch = Watch()
    watch.wait(2, HOLDING_3, **queues(s1=on_slot(1), s2=on_slot(2, 3)))

    watch.wait(4, HOLDING_3, **queues(s1=DOWN, s2=on_slot(2, 3)))
    assert watch.series("slot_claims") == {f"a default {SLOT}": 2}

    watch.wait(4, HOLDING_3, **queues(s1=DOWN, s2=DOWN))
    assert watch.series("duplicate_claim_slots") == watch.series("ghost_jobs") == {}


def test_one_schedd_under_two_names_makes_no_duplicate():
    watch = Watch()
    watch.wait(3, **queues(s1=on_slot(1), alias=on_slot(1)))
    assert watch.findings == []


def test_a_job_whose_id_a_dump_lacks_is_shown_as_unknown():
    watch = Watch()
    watch.poll(**queues(s1=on_slot(-1, -2)))
    assert [line[:11] for line in watch.findings[0].evidence] == ["job ? of s1"] * 2


def test_duplicates_on_a_static_slot_outlast_its_ad():
    watch, jobs = Watch(), queues(s1=[job(number, "slot1@a", f"1#{number}") for number in (1, 2, 3)])
    watch.wait(2, startd("a"), **jobs)

    watch.wait(5, of={"cm": DOWN}, **jobs)

    assert watch.series("slot_claims") == {"a default slot1@a": 3}


@pytest.mark.parametrize(
    ("ad", "born", "ghosts"),
    [
        (HOLDING_3, START - 600, 1),
        (partitioned("a"), START - 600, 1),
        (partitioned("a", ["1#1"]), START - 600, 0),
        (partitioned("a", ["1#3"], age=200), START, 0),  # the ad is older than the shadow
        (partitioned("a", listed=1), START - 600, 0),
        (partitioned("a", age=700), START - 9000, 0),
        (with_slot(partitioned("a"), children=None), START - 600, 0),
    ],
)
def test_ghosts(ad, born, ghosts):
    watch = Watch()
    watch.wait(2, ad, **queues(s1=[job(1, SLOT, "1#1", born)]))
    assert watch.series("ghost_jobs") == {"": ghosts}


def test_one_ad_of_the_parent_in_two_answers_does_not_show_a_child_to_be_unadvertised():
    watch = Watch()
    for age in (0, 60):
        watch.poll(partitioned("a", listed=1, age=age))
    assert watch.series("machine_dynamic_slots_unadvertised") == {}


def test_a_new_childs_ad_may_come_seconds_after_two_of_its_parents():
    watch = Watch()
    for _ in range(3):
        watch.poll(partitioned("a", listed=1), after=2)
        assert watch.series("machine_dynamic_slots_unadvertised") == {}


def test_an_unadvertised_child_must_be_the_same_child_in_two_answers():
    watch = Watch()
    for born, expected in ((1, {}), (2, {}), (2, {"a default": 1})):
        watch.poll(with_slot(partitioned("a", listed=1), children=Children.of([("slot1_1@a", born)])))
        assert watch.series("machine_dynamic_slots_unadvertised") == expected


@pytest.mark.parametrize(
    ("waited", "changes", "stalled"),
    [(25, {}, 1), (15, {}, 0), (25, {"executing": True}, 0), (25, {"parallel": True}, 0), (25, {"claim": ""}, 0)],
)
def test_stalled_activations(waited, changes, stalled):
    watch = Watch()
    waiting = replace(job(1, "slot1@a", "1#1", START + 60 - waited, executing=False), **changes)

    watch.poll(with_slot(startd("a"), state="Claimed", claim="1#1", since=-waited), **queues(s1=[waiting]))

    assert watch.series("stalled_activations") == {"": stalled}


def test_two_jobs_on_a_slot_are_a_warning_and_their_ghost_another():
    watch = Watch()
    watch.wait(2, HOLDING_3, **queues(s1=on_slot(1), s2=on_slot(3), idle=[]))
    duplicate, ghost = watch.findings
    assert (duplicate.severity, duplicate.figure, duplicate.shown_by) == ("warning", 2, ("s1", "s2"))
    assert (duplicate.machine, duplicate.summary) == ("a", f"2 jobs of 2 schedds run on {SLOT}")
    assert f'RemoteHost == "{SLOT}"' in duplicate.next_steps[0]
    assert (ghost.machine, ghost.figure, ghost.shown_by, ghost.summary) == ("a", 1, ("s1",), "a has 1 ghost job")
    assert ghost.evidence == ("job 1.0 of s1, running for 1d: a ghost",)


def test_a_ghost_that_was_seen_once_is_not_counted_beside_a_confirmed_one():
    watch = Watch()
    watch.poll(HOLDING_3, **queues(s1=on_slot(1)))
    watch.poll(HOLDING_3, **queues(s1=on_slot(1, 2)))
    assert [finding.figure for finding in watch.found("GhostJobs")] == [1]
    assert watch.series("machine_ghost_jobs") == {"a default": 1}


def test_a_fault_that_was_seen_once_names_no_source():
    watch = Watch()
    watch.poll(HOLDING_3, **queues(s1=on_slot(1, 2)))
    assert watch.series("machine_fault_source_info") == {}


@pytest.mark.parametrize(("jobs", "last_line"), [(50, "job 0.0 of s1"), (52, "and 2 more")])
def test_fifty_jobs_are_listed_and_the_youngest_first(jobs, last_line):
    watch = Watch()
    watch.poll(**queues(s1=[job(number, SLOT, f"1#{number}", START - 600 + number) for number in range(jobs)]))
    [finding] = watch.findings
    assert finding.evidence[0].startswith(f"job {jobs - 1}.0 ")
    assert finding.evidence[0].endswith(": no claim to compare with")
    assert finding.evidence[-1].startswith(last_line)


def test_a_pool_with_no_schedd_has_no_ghosts_and_one_out_of_sight_may_have_any():
    watch = Watch()
    watch.poll(startd("a"))
    assert watch.series("ghost_jobs") == watch.series("duplicate_claim_slots") == {"": 0}
    watch.wait(4, of={"cm": DOWN})
    assert watch.series("duplicate_claim_slots") == {}
    watch.poll(of={"cm": DOWN}, **queues(s1=[]))
    assert (watch.series("duplicate_claim_slots"), watch.series("ghost_jobs")) == ({"": 0}, {})
