import pytest

from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.runtime.phases_plan import known_phases, polls_to_skip

NONE = {"idle": 9, "held": 9, "running": 0, "suspended": 0, "removed": 0, "completed": 0}
FOUND = (JobInPhase("1.0", "suspended", 1),)


@pytest.mark.parametrize(
    ("jobs", "interval", "walks"), [(4999, 60, 60), (5000, 60, 30), (60_000, 60, 6), (10**6, 15, 6), (10**6, 300, 30)]
)
def test_how_often_a_queue_is_walked_in_sixty_polls(jobs, interval, walks):
    load, last, moments = Load({"running": jobs}), None, set()
    for now in range(0, 60 * interval, interval):
        last = known_phases(last, load, now) or Phases(now, FOUND, polls_to_skip(load))
        assert last.jobs == FOUND
        moments.add(last.read_at)
    assert len(moments) == walks


def test_a_queue_of_only_idle_and_held_jobs_is_not_walked():
    assert known_phases(Phases(1, FOUND, 5), Load(NONE), 60) == Phases(60)


@pytest.mark.parametrize("jobs", [{}, *(NONE | {status: 1} for status in NONE if not NONE[status])])
def test_any_other_is_and_so_is_one_that_was_not_counted(jobs):
    assert known_phases(Phases(1), Load(jobs), 60) is None
