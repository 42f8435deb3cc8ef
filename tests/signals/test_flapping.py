import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from tests.state.watching import Watch, startd

RESTART, DROPOUT = "restart", "dropout"


def after(*events, names=("a",), **settings):
    watch = Watch(**settings)
    run = 1
    watch.poll(*(startd(name, run=run) for name in names))
    for event in events:
        if event == DROPOUT:
            watch.poll()
        else:
            run = int(watch.now + 60)
        watch.poll(*(startd(name, run=run) for name in names))
    return watch


@pytest.mark.parametrize(
    ("events", "what", "evidence"),
    [
        ([RESTART] * 3, "restarted 3", "3 restarts of its startd, and 0 dropouts from the pool; the last was 0s ago"),
        ([DROPOUT] * 4, "dropped out 4", "0 restarts of its startd, and 4 dropouts from the pool; the last was 1m ago"),
        (
            [RESTART, DROPOUT, DROPOUT],
            "restarted or dropped out 3",
            "1 restart of its startd, and 2 dropouts from the pool; the last was 1m ago",
        ),
    ],
)
def test_three_restarts_or_dropouts_are_flapping(events, what, evidence):
    watch = after(*events)
    [finding] = watch.found("MachineFlapping")
    assert (finding.machine, finding.figure) == ("a", len(events))
    assert (finding.summary, finding.evidence) == (f"a has {what} times within 1h", (evidence,))
    assert watch.series("machine_recent_restarts") == {"a default": len(events)}


@pytest.mark.parametrize(("restarts", "series"), [(1, {}), (2, {"a default": 2})])
def test_fewer_are_not(restarts, series):
    watch = after(*[RESTART] * restarts)
    assert (watch.findings, watch.series("machine_recent_restarts")) == ([], series)


def test_the_startds_of_one_host_do_not_add_up():
    watch = after(RESTART, RESTART, names=("one@a", "two@a"))
    assert (watch.findings, watch.series("machine_recent_restarts")) == ([], {"a default": 2})


@pytest.mark.parametrize(("optional", "findings"), [(True, 0), (False, 1)])
def test_the_machines_of_an_optional_group_may_come_and_go(optional, findings):
    watch = after(*[RESTART] * 3, groups=(Group("desks", (Pattern("a"),), optional=optional),))
    assert len(watch.found("MachineFlapping")) == findings
    assert watch.series("machine_recent_restarts") == {"a desks": 3}


def test_it_ends_as_the_first_leaves_the_window():
    watch = after(*[RESTART] * 3)
    steady = startd("a", run=int(watch.now))
    watch.wait(57, steady)
    assert watch.found("MachineFlapping")
    watch.poll(steady)
    assert watch.findings == []
