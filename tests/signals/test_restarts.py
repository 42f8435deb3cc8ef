import pytest
from msgspec.structs import replace

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.schedd import EndedRuns, Jobs, Queue, Run
from tests.state.watching import START, Watch, job, startd

NOW = START + 60


def thrown_back(machines="a", rounds=5, waste="evicted", jobs=2, last=START):
    """On each machine a run of 50 s ends every minute. So many jobs take turns there."""
    return [
        Run(1, 10 * number + turn % jobs, 1 + turn // jobs, f"slot1@{machine}", ended, 50, "evicted", waste=waste)
        for number, machine in enumerate(machines)
        for turn in range(rounds)
        for ended in [last - 60 * (rounds - 1 - turn)]
    ]


def exited(machine="b", seconds=101, ended=START, outcome="finished", owner=0):
    return [Run(2, 0, 1, f"slot1@{machine}", ended, seconds, outcome, owner=owner)]


def watching(runs, running=(), method="epoch_history", **settings):
    watch = Watch(**settings)
    history = EndedRuns(method, tuple(runs))
    watch.poll(*map(startd, "abcd"), schedds=["s"], schedd={"s": Queue(Jobs.of(running))}, history={"s": history})
    return watch


def said(watch):
    """What alerts in capitals, and then what has a note."""
    alerts = "".join((finding.machine or finding.schedd).upper() for finding in watch.found("JobsRestarting"))
    return alerts + "".join(note.machine or note.schedd for note in watch.notes if "evicted" in note.topic)


CASES = {
    "two jobs are evicted, and their user's run longer elsewhere": (thrown_back() + exited(), "A"),
    "four rounds": (thrown_back(rounds=4) + exited(), ""),
    "one job": (thrown_back(jobs=1) + exited(), "a"),
    "a run-time limit that all machines share": (thrown_back("ab") + exited("c", 100), "ab"),
    "only another user's job ran longer": (thrown_back() + exited(owner=7), "a"),
    "the longer run elsewhere failed": (thrown_back() + exited(outcome="errored"), "a"),
    "the longer run was there, earlier": (thrown_back() + exited("a", ended=START - 400), "a"),
    "the startd is stopped again and again": (thrown_back(waste="startd_stopped") + exited(), "A"),
    "one job is cut off": (thrown_back(waste="disconnected", jobs=1), "A"),
    "the starter fails under one job": (thrown_back(waste="crashed", jobs=1), "A"),
    "preemption": (thrown_back(waste="preempted") + exited(), ""),
    "drains": (thrown_back(waste="drained") + exited(), ""),
    "dead shadows": (thrown_back(waste="shadow_died") + exited(), ""),
    "a job has since finished there": (thrown_back(waste="crashed") + exited("a", ended=START - 240), ""),
    "or has exited with an error": (thrown_back() + exited("a", ended=START - 240, outcome="errored"), ""),
    "all at one moment": ([replace(run, ended=START) for run in thrown_back(waste="crashed")], ""),
    "side by side": ([replace(run, seconds=62) for run in thrown_back(waste="crashed")], ""),
    "one straight after another": ([replace(run, seconds=61) for run in thrown_back(waste="crashed")], "A"),
    "a schedd's jobs are cut off on three machines": (thrown_back("abc", waste="disconnected", jobs=1), "S"),
    "on two": (thrown_back("ab", waste="disconnected", jobs=1), "AB"),
    "no one job is, so often": (thrown_back("abc", waste="disconnected"), "ABC"),
    "they are evicted on three": (thrown_back("abc", jobs=1) + exited("d"), "s"),
    "beside those, a machine with another fault": (
        thrown_back("abc", jobs=1)
        + [replace(run, cluster=5, proc=50 + run.proc) for run in thrown_back("d", 5, "crashed")],
        "Ds",
    ),
    "a machine that the pool does not know": (thrown_back("z", waste="crashed"), ""),
}


@pytest.mark.parametrize(("runs", "expected"), CASES.values(), ids=CASES)
def test_who_is_named(runs, expected):
    assert said(watching(runs)) == expected


def test_without_epoch_history_an_eviction_may_be_a_preemption():
    assert said(watching(thrown_back(), [job(1, "slot1@b", "")], "queue")) == "a"


@pytest.mark.parametrize(
    ("running", "expected"),
    [
        (job(1, "slot1@b", "", NOW - 101), "A"),
        (job(1, "slot1@b", "", NOW - 100), "a"),
        (job(1, "slot1@b", "", executing=False), "a"),
        (job(9, "slot1@b", ""), "a"),
        (job(9, "slot2@a", "", NOW - 160), "a"),
        (job(9, "slot2@a", "", NOW - 161), ""),
        (job(9, "slot2@a", "", executing=False), "a"),
    ],
)
def test_a_job_that_has_run_far_longer_accuses_other_machines_and_clears_its_own(running, expected):
    assert said(watching(thrown_back(), [running])) == expected


def test_a_machines_oldest_job_clears_it_and_no_other_machine():
    running = [job(8, "slot2@a", "", NOW - 161), job(9, "slot3@a", "", NOW - 5)]
    for order in (running, running[::-1]):
        assert said(watching(thrown_back("ab", waste="crashed"), order)) == "B"


def test_an_optional_group_may_throw_jobs_back():
    desktops = Group("desktops", machines=(Pattern("a"),), optional=True)
    assert said(watching(thrown_back("ab", waste="crashed"), groups=(desktops,))) == "B"


@pytest.mark.parametrize(("machines", "expected"), [("a", "A"), ("abc", "S")])
def test_it_ends_a_recent_window_after_the_last_run(machines, expected):
    watch = watching(thrown_back(machines, waste="crashed", jobs=1))
    sources = {"schedds": ["s"], "schedd": {"s": Queue()}, "history": {"s": EndedRuns("epoch_history")}}
    watch.wait(13, *map(startd, "abcd"), **sources)
    assert said(watch) == expected
    watch.wait(1, *map(startd, "abcd"), **sources)
    assert said(watch) == ""


def test_the_figures_and_the_words_of_a_missing_wrapper():
    watch = watching(thrown_back(waste="crashed") + thrown_back("xb", 1)[1:] + thrown_back("xxc", 2)[4:])
    [finding] = watch.found("JobsRestarting")
    assert (finding.summary, finding.shown_by) == ("5 runs on a were cut short and requeued", ("s",))
    assert finding.evidence == (
        "2 jobs lost 4m 10s of CPU time within 4m 50s",
        "the job 1.0 of s has been started 3 times",
        "mostly, the starter failed, or else the startd or the shadow",
    )
    assert "USER_JOB_WRAPPER" in finding.next_steps[0]
    assert watch.series("machine_recent_wasted_cpu_seconds") == {"a default": 250, "c default": 100}


def test_a_schedds_note_counts_its_machines():
    [note] = watching(thrown_back("abc", jobs=1)).notes
    assert note.summary == "15 runs of jobs from the schedd s were cut short and requeued, on 3 machines"


def test_jobs_that_started_once_are_not_said_to_have_restarted():
    [note] = watching(thrown_back(jobs=5)).notes
    assert not any("started" in line for line in note.evidence)
