import pytest

from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.schedd import Queue
from tests.state.watching import START, Watch

TOPICS = {
    "transferring": "jobs_long_in_transfer",
    "suspended": "jobs_long_suspended",
    "suspended_on_no_slot": "jobs_suspended_on_no_slot",
    "removed": "removed_jobs_stay",
    "completed": "completed_jobs_stay",
}


def watching(*jobs):
    """The jobs were read five minutes before the poll, and are judged as of then."""
    watch = Watch()
    watch.poll(after=300, schedds=["ap"], schedd={"ap": Queue()}, phases={"ap": Phases(START, jobs)})
    return watch


def job(phase, seconds, number=1, **fields):
    return JobInPhase(f"{number}.0", phase, START - seconds, **fields)


@pytest.mark.parametrize(
    ("phase", "fields", "limit", "kind"),
    [
        ("upload", {"slot": "slot1@ep"}, 7200, "transferring"),
        ("download", {"slot": "slot1@ep"}, 7200, "transferring"),
        ("suspended", {"slot": "slot1@ep"}, 7200, "suspended"),
        ("suspended", {"needs_slot": False}, 7200, "suspended"),
        ("suspended", {}, 1800, "suspended_on_no_slot"),
        ("removed", {}, 1800, "removed"),
        ("completed", {}, 1800, "completed"),
    ],
)
def test_each_kind_has_its_limit(phase, fields, limit, kind):
    none = {f"ap {name}": 0 for name in TOPICS}
    early, due = (watching(job(phase, seconds, **fields)) for seconds in (limit - 1, limit))
    assert (early.series("schedd_stuck_jobs"), early.notes) == (none, [])
    assert due.series("schedd_stuck_jobs") == none | {f"ap {kind}": 1}
    assert ([(note.topic, note.schedd) for note in due.notes], due.findings) == ([(TOPICS[kind], "ap")], [])


def test_a_job_that_waits_its_turn_or_has_no_stamp_is_not_counted():
    assert not watching(job("upload", 99999, queued=True), JobInPhase("2.0", "download", 0)).notes


def test_the_note_names_the_oldest_and_what_all_of_them_keep():
    jobs = [job("suspended", 86400 * (5 - n), n, slot=f"slot{n}@ep", cpus=2, gpus=1) for n in range(1, 5)]
    watch = watching(*jobs)
    [note] = watch.notes
    assert note.summary == "4 jobs of ap have been suspended for up to 4d"
    assert note.evidence == (
        *(f"job {n}.0 for {5 - n}d, on slot{n}@ep" for n in (1, 2, 3)),
        "and 1 more job",
        "that keeps 8 CPUs and 4 GPUs claimed",
    )
    assert "$ condor_continue -name ap 1.0" in note.next_steps
    assert watch.series("schedd_stuck_jobs")["ap suspended"] == 4


def test_each_kind_has_a_note_of_its_own():
    notes = watching(job("completed", 3600), job("download", 7200, 2, slot="slot1@ep", cpus=1)).notes
    assert {note.summary: note.evidence for note in notes} == {
        "1 job of ap has been completed and still in the queue for 1h": ("job 1.0 for 1h",),
        "1 job of ap has been in one transfer for 2h": ("job 2.0 for 2h, on slot1@ep", "that keeps 1 CPU claimed"),
    }
