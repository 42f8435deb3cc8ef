"""The verdict: what counts as being unable to tell."""

import pytest
from msgspec.structs import replace

from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import EndedRuns, Job, Jobs, Queue
from htcondor_exporter.render.report import report_on
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY, HOLDS, INVENTORY, SCHEDD
from tests.check.pools import CONFIG, NOW, collector, known, seen, startd

NAMES = [f"ep{number:02}.test" for number in range(20)]
WELL = collector(map(startd, NAMES))
QUEUE = Answer(SourceId(SCHEDD, "ap.test"), NOW, Queue())
SHARING = replace(QUEUE, body=Queue(Jobs.of([Job(n, 0, "slot1_1@ep00.test", "", "", 0) for n in range(3)])))


def down(kind, name):
    return Answer(SourceId(kind, name), NOW, error="refused")


def without(machines, **more):
    return collector(map(startd, NAMES[machines:]), **more)


CASES = {
    "healthy": ([WELL, QUEUE], {}, "ok", ""),
    "no baseline": ([WELL], {"roster": None}, "ok", "missing ones may go unnoticed"),
    "no collector": ([down(COLLECTOR, "cm.test")], {}, "unknown", "no collector answers"),
    "one of two collectors": ([WELL, down(COLLECTOR, "b.test")], {"pool": "cm.test,b.test"}, "warning", ""),
    "an empty pool": ([collector([])], {"roster": None}, "unknown", "no machine is in the pool"),
    "a schedd down": ([WELL, down(SCHEDD, "ap.test")], {}, "unknown", "the jobs of 1 schedd (ap.test)"),
    "critical beats blind": ([without(9), down(SCHEDD, "ap.test")], {}, "critical", "the jobs of 1 schedd"),
    "a history down": ([WELL, QUEUE, down(HISTORY, "ap.test")], {}, "unknown", "the failed starts of"),
    "an extra down": ([WELL, QUEUE, down(HOLDS, "ap.test")], {}, "ok", "the query for holds fails"),
    "no epochs": (
        [WELL, QUEUE, Answer(SourceId(HISTORY, "ap.test"), NOW, EndedRuns("queue"))],
        {},
        "ok",
        "lower bounds",
    ),
    "an inventory down": ([WELL, down(INVENTORY, "list")], {"inventories": ("list",)}, "unknown", "inventory list"),
    "refilled": ([without(0, started=NOW - 60)], {}, "ok", "has just started"),
    "refilling": ([without(1, started=NOW - 60)], {}, "unknown", "1 machine (ep00.test) cannot be judged"),
    "one missing": ([without(1)], {}, "warning", ""),
    "a reboot": ([without(1)], {"roster": known(NAMES, away=120)}, "ok", "too early to tell: 1 machine (ep00.test)"),
    "many just gone": ([without(9)], {"roster": known(NAMES, away=120)}, "unknown", "9 machines (ep[00-08].test)"),
    "late": ([collector([startd(NAMES[0], age=400)])], {"roster": known(NAMES[:1])}, "ok", "too early to tell"),
}


@pytest.mark.parametrize(("answers", "changes", "verdict", "gap"), CASES.values(), ids=CASES)
def test_verdict(answers, changes, verdict, gap):
    config = replace(CONFIG, **{key: value for key, value in changes.items() if key != "roster"})
    report = report_on(seen(*answers, roster=changes.get("roster", known(NAMES)), config=config), config)
    assert report.verdict == verdict
    assert gap in report.gaps[0].text if gap else not report.gaps


def test_an_unconfirmed_finding_counts_only_where_no_second_look_is_possible():
    pool = seen(WELL, SHARING, roster=known(NAMES))
    report = report_on(pool, CONFIG)
    assert (report.verdict, report.tally) == ("ok", "1 unconfirmed")
    assert report_on(pool, CONFIG, one_look=True).verdict == "critical"


@pytest.mark.parametrize(
    ("query", "collectors", "verdict"),
    [
        (LesserQuery.START_POLICIES, ["cm.test"], "unknown"),
        (LesserQuery.START_POLICIES, ["cm.test", "b.test"], "ok"),
        (LesserQuery.MASTER_ADS, ["cm.test"], "ok"),
    ],
)
def test_a_lesser_query_that_fails_is_a_caveat(query, collectors, verdict):
    config = replace(CONFIG, pool=tuple(collectors))
    failing = replace(WELL, body=replace(WELL.body, unread=(query,)))
    report = report_on(
        seen(failing, *(without(0, name=name) for name in collectors[1:]), roster=known(NAMES), config=config), config
    )
    assert report.verdict == verdict
    assert "that query fails on 1 daemon (cm.test)" in report.gaps[0].text
