import pytest

from htcondor_exporter.config.overview import Overview as Families
from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.daemons import Load, Transfers
from htcondor_exporter.model.schedd import Queue
from tests.signals.overview import Overview
from tests.state.watching import DOWN, startd, with_slot

FREE = startd("ep")
AT_LIMIT = Load({"idle": 7}, 95, 100)


def judged(watch):
    return len(watch.found("ScheddAtLimit")), sum(note.topic == "schedd_at_limit" for note in watch.notes)


@pytest.mark.parametrize(
    ("idle", "shadows", "limit", "alerts_and_notes"),
    [
        (1, 95, 100, (1, 0)),
        (1, 94, 100, (0, 0)),
        (0, 100, 100, (0, 0)),
        (1, 0, 0, (0, 1)),
        (1, 5, None, (0, 0)),
        (1, None, 5, (0, 0)),
    ],
)
def test_a_schedd_at_its_limit(idle, shadows, limit, alerts_and_notes):
    watch = Overview()
    watch.poll_schedd(FREE, load=Load({"idle": idle}, shadows, limit))
    assert judged(watch) == alerts_and_notes


@pytest.mark.parametrize(
    ("slot", "is_full"),
    [
        ({"state": "Claimed", "activity": "Busy"}, True),
        ({"refusal": "draining"}, True),
        ({"partitionable": True, "free": Resources(0)}, True),
        ({"partitionable": True, "free": Resources(1)}, False),
    ],
)
def test_in_a_full_pool_the_limit_costs_nothing(slot, is_full):
    watch = Overview()
    watch.poll_schedd(with_slot(FREE, **slot), load=AT_LIMIT)
    assert judged(watch) == (not is_full, is_full)


def test_a_pool_out_of_sight_is_not_taken_for_full():
    watch = Overview()
    watch.poll_schedd(load=AT_LIMIT)
    watch.wait(4, of={"cm": DOWN}, schedd={"ap": Queue(load=AT_LIMIT)})
    [finding] = watch.found("ScheddAtLimit")
    assert (finding.schedd, finding.summary) == ("ap", "The schedd ap runs 95 of at most 100 jobs")


@pytest.mark.parametrize(("limit", "says"), [(0, "MAX_JOBS_RUNNING is 0"), (2, "limit of 2 running jobs")])
def test_what_the_note_says(limit, says):
    watch = Overview()
    watch.poll_schedd(load=Load({"idle": 1}, limit, limit))
    assert [says in note.summary for note in watch.notes] == [True]


def test_the_figures_until_the_schedd_dies():
    watch = Overview()
    transfers = Transfers("upload", 1, 2, 5, 30), Transfers("download", 3, 4, 0, 60)
    watch.poll_schedd(load=Load({"held": 1, "idle": 0}, 8, 9, transfers))
    figures = {
        "schedd_jobs": {"ap held": 1, "ap idle": 0},
        "schedd_shadows": {"ap": 8},
        "schedd_running_jobs_limit": {"ap": 9},
        "schedd_transfers_active": {"ap upload": 1, "ap download": 3},
        "schedd_transfers_waiting": {"ap upload": 2, "ap download": 4},
        "schedd_transfers_limit": {"ap upload": 5},
        "schedd_transfer_wait_seconds": {"ap upload": 30, "ap download": 60},
    }
    assert {name: watch.series(name) for name in figures} == figures
    watch.wait(4, schedd={"ap": DOWN})
    assert not any(map(watch.series, figures))


def test_switched_off_it_says_nothing():
    watch = Overview(overview=Families(jobs=False))
    watch.poll_schedd(FREE, load=AT_LIMIT)
    assert not watch.findings and not watch.series("schedd_jobs")


def test_each_schedd_is_judged():
    watch = Overview()
    loads = {"calm": Load({"idle": 1}, 1, 100), "closed": Load({"idle": 1}, 0, 0)}
    watch.poll(FREE, schedds=loads, schedd={name: Queue(load=load) for name, load in loads.items()})
    assert [(note.schedd, "closed" in note.summary) for note in watch.notes] == [("closed", True)]
