import random

import pytest

from htcondor_exporter.config.overview import Overview as Families
from htcondor_exporter.model.daemons import Load, Transfers
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Queue
from tests.state.watching import DOWN, START, Watch

LONG = 7200


def holder(seconds=LONG, direction="download", number=1):
    return JobInPhase(f"{number}.0", direction, seconds and START - seconds, f"slot{number}@ep", 1)


def waiter(seconds=LONG, direction="download", number=9):
    return JobInPhase(f"{number}.0", direction, START - seconds, f"slot{number}@ep", 4, queued=True)


def side(direction="download", active=1, waiting=1, limit=1, moved=0, rate=0, wait=None):
    return Transfers(direction, active, waiting, limit, wait, moved, rate)


class Schedd(Watch):
    """Its first poll is a second before START, and its second at START."""

    def __init__(self, listed=None, sides=None, **load):
        super().__init__()
        self.jobs, self.load = listed or [holder(), waiter()], load
        self.sides = [side()] if sides is None else sides
        self.now = START - 2

    def look(self, *sides, after=1, **queue):
        self.sides = sides or self.sides
        answer = Queue(load=Load(transfers=tuple(self.sides), **self.load), **queue)
        phases = Phases(self.now + after, tuple(self.jobs))
        self.poll(after=after, schedds=["ap"], schedd={"ap": answer}, phases={"ap": phases})
        return self

    def twice(self):
        return self.look().look()

    @property
    def judgement(self):
        stuck = [finding for finding in self.findings if finding.alert == "HTCondorTransfersStuck"]
        return "fine" if not stuck else "unconfirmed" if stuck[0].unconfirmed else "stuck"


def test_it_names_the_schedd_the_holders_the_cpus_and_the_curb():
    jobs = [holder(LONG - number, number=number) for number in range(1, 6)] + [waiter(3600), waiter(60, number=10)]
    [finding] = Schedd(jobs, [side(active=5, waiting=2, limit=5)], is_curbed=True).twice().found("TransfersStuck")
    assert (finding.schedd, finding.figure) == ("ap", 3600)
    assert finding.summary == "Jobs have waited 1h in the transfer queue of ap, and it has not moved"
    assert finding.evidence == (
        "it keeps 2 jobs and 8 CPUs waiting",
        *(f"job {n}.0 has held a place for 1h 59m, for its output, on slot{n}@ep" for n in (1, 2, 3)),
        "it is also held by 2 younger transfers",
        "the schedd has curbed matchmaking, so its idle jobs get no new slots",
    )
    assert "$ condor_vacate_job -fast -name ap 1.0" in finding.next_steps


def test_a_schedd_that_does_not_answer_hides_no_other_schedds_queue():
    watch, phases = Watch(), Phases(START, (holder(), waiter()))
    answers = {"a": DOWN, "b": Queue(load=Load(transfers=(side(),)))}
    for _ in range(2):
        watch.poll(schedds=["a", "b"], schedd=answers, phases=dict.fromkeys(answers, phases))
    assert [finding.schedd for finding in watch.found("TransfersStuck")] == ["b"]


def test_the_notification_does_not_change_as_time_passes():
    schedd = Schedd().twice()
    [before], [after] = schedd.findings, schedd.look(after=120).findings
    assert before.notification == after.notification
    assert "job 1.0" in after.notification


@pytest.mark.parametrize(
    ("jobs", "sides", "judgement"),
    [
        ([holder(), waiter(1800)], [side()], "stuck"),
        ([holder(), waiter(1799)], [side()], "fine"),
        ([holder(1800), waiter()], [side()], "stuck"),
        ([holder(1799), waiter()], [side()], "fine"),  # it began when another ended
        ([holder(0), waiter()], [side()], "stuck"),  # of unknown age
        ([holder(), holder(5, number=2), waiter()], [side()], "stuck"),  # a small one skips the queue
        ([holder(), holder(5, number=2), waiter()], [side(active=2, limit=2)], "fine"),
        ([holder()], [side(waiting=0)], "fine"),
        ([holder(), waiter()], [side(waiting=0)], "fine"),  # the list of jobs is older than the counts
        ([holder(), waiter()], [side(rate=1)], "fine"),
        ([holder(), waiter()], [side(rate=0.9)], "stuck"),
        ([holder(), waiter()], [side(rate=None)], "unconfirmed"),
        ([holder(), waiter()], [side(moved=None)], "unconfirmed"),
        ([holder(), waiter()], [], "unconfirmed"),
        ([holder(5), waiter()], [], "fine"),
        ([waiter()], [side()], "stuck"),  # held by something that is no running job, such as spooling
    ],
)
def test_what_shows_that_a_queue_is_at_rest(jobs, sides, judgement):
    assert Schedd(jobs, sides).twice().judgement == judgement


@pytest.mark.parametrize(
    ("uploads", "download_rate", "holders"),
    [
        (side("upload", active=0, limit=100), 0, ["1.0"]),
        (side("upload", active=0, limit=100), 5, None),
        (side("upload", active=1, limit=0), 0, ["1.0", "2.0"]),
        (side("upload", active=1, limit=1), 5, ["2.0"]),
    ],
)
def test_below_its_own_limit_a_transfer_waits_for_both_directions(uploads, download_rate, holders):
    jobs = [holder(), holder(3600, "upload", 2), waiter(direction="upload")]
    findings = Schedd(jobs, [uploads, side(waiting=0, rate=download_rate)]).twice().found("TransfersStuck")
    named = [[line.split()[1] for line in finding.evidence if line.startswith("job ")] for finding in findings]
    assert named == ([holders] if holders else [])


def test_one_answer_is_judged_by_age_alone():
    [finding] = Schedd().look().findings
    assert (finding.unconfirmed, "not moved" in finding.summary) == (True, False)
    assert "by age alone" in finding.evidence[-1]


@pytest.mark.parametrize(("rate", "meanwhile"), [(1000, "fine"), (None, "unconfirmed")])
def test_a_counter_that_stands_still_for_long_enough_confirms_it(rate, meanwhile):
    schedd = Schedd(sides=[side(rate=rate)]).look()
    assert [schedd.look(after=1799).judgement, schedd.look().judgement] == [meanwhile, "stuck"]


def test_a_rise_of_the_counter_ends_it_for_as_long_again():
    schedd = Schedd().twice().look(side(moved=1))
    assert [schedd.judgement, schedd.look(after=1799).judgement, schedd.look().judgement] == ["fine", "fine", "stuck"]


def test_a_queue_whose_bytes_keep_rising_is_never_stuck():
    dice = random.Random(0)
    schedd, moved = Schedd(sides=[side(rate=50)]).look(), 0
    for _ in range(40):
        for _ in range(dice.randrange(3)):
            assert schedd.look(after=dice.uniform(1, 640)).judgement == "fine"
        moved += dice.randint(1, 2**30)
        assert schedd.look(side(moved=moved)).judgement == "fine"


@pytest.mark.parametrize("lost", ["schedd", "phases", "statistics"])
def test_it_is_held_while_it_cannot_be_seen(lost):
    schedd = Schedd().twice()
    for _ in range(12):
        queue = Queue(unread=(LesserQuery.SCHEDD_STATISTICS,)) if lost == "statistics" else Queue(load=Load())
        phases = DOWN if lost == "phases" else Phases(schedd.now, tuple(schedd.jobs))
        schedd.poll(schedds=["ap"], schedd={"ap": DOWN if lost == "schedd" else queue}, phases={"ap": phases})
    tracked = [finding for finding in schedd.memory.tracked.findings if finding.alert == "HTCondorTransfersStuck"]
    assert [(finding.as_last_seen, finding.alerts) for finding in tracked] == [(True, True)]
    assert schedd.look().judgement == "stuck"


@pytest.mark.parametrize(
    ("load", "waiting", "notes"),
    [
        ({"is_curbed": True, "jobs": {"idle": 1}}, 3, 1),
        ({"is_curbed": True}, 3, 1),
        ({"is_curbed": True, "jobs": {"idle": 0}}, 3, 0),
        ({"is_curbed": True, "jobs": {"idle": 1}}, 0, 0),
        ({"jobs": {"idle": 1}}, 3, 0),
    ],
)
def test_a_curb_that_is_not_yet_a_stall_is_a_note(load, waiting, notes):
    schedd = Schedd([waiter(60, "upload")], [side("upload", waiting=waiting)], **load).twice()
    assert not schedd.findings
    said = [(note.topic, note.schedd, note.evidence) for note in schedd.notes]
    assert said == [("matchmaking_curbed", "ap", ("its transfer queue keeps 3 jobs waiting for input",))] * notes


@pytest.mark.parametrize(
    ("jobs", "downloads", "seconds"),
    [
        ([holder(), waiter(500), waiter(900, "upload")], side(), 500),
        ([waiter(500)], side(wait=20), 500),
        ([waiter(500)], side(wait=505), 505),
        ([holder()], side(wait=20), 20),
        ([holder()], side(), None),
        ([waiter(500)], side(waiting=0, wait=20), 0),
    ],
)
def test_the_longest_wait(jobs, downloads, seconds):
    assert Schedd(jobs, [downloads]).twice().series("schedd_transfer_wait_seconds").get("ap download") == seconds


def test_the_other_figures():
    schedd = Schedd(sides=[side(moved=7), side("upload", moved=None)], is_curbed=True).look()
    assert schedd.series("schedd_transfer_bytes_total") == {"ap download": 7}
    assert schedd.series("schedd_matchmaking_curbed") == {"ap": 1}
    assert Schedd().look().series("schedd_matchmaking_curbed") == {"ap": 0}
    assert Schedd(sides=[]).look().series("schedd_matchmaking_curbed") == {}


def test_switched_off_it_says_nothing():
    schedd = Schedd()
    schedd.config = Watch(overview=Families(jobs=False)).config
    assert not schedd.twice().findings and not schedd.series("schedd_transfer_bytes_total")
