"""Central daemons in maintenance, and all that rests on them."""

import pytest
from msgspec.structs import replace

from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.daemons import DaemonId, DaemonStats
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.render.report import report_on
from tests.signals.idle_jobs import on_machines, poll, wait
from tests.signals.overview import Overview, negotiator
from tests.signals.test_not_starting import stall
from tests.state.watching import DOWN, START, startd

COLLECTOR, NEGOTIATOR, SCHEDD, OTHER = "cm.test:9618", "main@cm.test", "jobs@ap.test", "jobs@ap2.test"
NODE = startd("node")
UP = {SCHEDD: Queue(), OTHER: Queue()}


def excuse(watch, *names, minutes=60):
    windows = tuple(Window(name, START, watch.now + 60 * minutes, "upgrade", "kim") for name in names)
    watch.memory = replace(watch.memory, windows=windows)
    return watch


def watching(*names, **settings):
    watch = Overview(**{"pool": COLLECTOR} | settings)
    watch.negotiators = (negotiator(NEGOTIATOR),)
    excuse(watch, *names).wait(2, NODE, schedds=UP, schedd=UP)
    return watch


def outcome(watch):
    report = report_on(watch.pool, watch.config, tracked=watch.memory.tracked)
    return report.verdict, {finding.alert.removeprefix("HTCondor") for finding in report.findings}


@pytest.mark.parametrize(
    ("name", "excused"),
    [
        (SCHEDD, {SCHEDD}),
        ("ap.test", {SCHEDD}),
        ("ap", {SCHEDD}),
        (COLLECTOR, {COLLECTOR}),
        (NEGOTIATOR, {NEGOTIATOR}),
        ("cm.test", {COLLECTOR, NEGOTIATOR}),
        ("cm.test:9619", set()),
        ("other@ap.test", set()),
        ("ap.elsewhere", set()),
    ],
)
def test_a_daemon_is_excused_by_its_name_or_its_hosts(name, excused):
    for watch in (watching(name), watching(maintenance=(Pattern(name),))):
        assert {daemon.name for daemon in watch.pool.excused} == excused


@pytest.mark.parametrize(
    ("name", "host"),
    [("a@b@AP.test", "ap.test"), ("cm:9618?sock=collector", "cm"), ("[::1]:9618", "::1"), ("<10.0.0.1:1>", "10.0.0.1")],
)
def test_the_host_of_a_name(name, host):
    assert DaemonId("collector", name).host == host


def test_it_is_shown():
    watch = watching(SCHEDD, maintenance=(Pattern(NEGOTIATOR),))
    assert watch.series("daemon_in_maintenance") == {f"schedd {SCHEDD}": 1, f"negotiator {NEGOTIATOR}": 1}
    assert watch.series("daemon_maintenance_end_timestamp_seconds") == {f"schedd {SCHEDD}": START + 3600}
    assert [(note.summary, len(note.evidence)) for note in watch.notes] == [
        (f"The negotiator {NEGOTIATOR} is in maintenance: marked in the config", 2),
        (f"The schedd {SCHEDD} is in maintenance for another 58m: upgrade (kim)", 1),
    ]


def test_a_silent_schedd_leaves_the_verdict_ok_until_its_window_ends():
    watch, silent = watching(SCHEDD), UP | {SCHEDD: DOWN}
    watch.wait(57, NODE, schedds=[OTHER], schedd=silent)
    assert outcome(watch) == ("ok", set())
    assert any("in maintenance, cannot be seen" in gap.text for gap in report_on(watch.pool, watch.config).gaps)
    watch.poll(NODE, schedds=[OTHER], schedd=silent)
    assert outcome(watch) == ("unknown", {"ScheddUnreachable"})


def test_when_the_last_other_schedd_goes_only_that_one_pages():
    watch = watching(SCHEDD)
    watch.wait(10, NODE, schedd=dict.fromkeys(UP, DOWN))
    assert [(finding.schedd, finding.severity) for finding in watch.findings] == [(OTHER, "critical")]


@pytest.mark.parametrize(("pool", "verdict"), [(COLLECTOR, "unknown"), (f"{COLLECTOR},cm2", "ok")])
def test_a_silent_collector_raises_no_alert_and_hides_the_pool_all_the_same(pool, verdict):
    watch = watching(COLLECTOR, pool=pool)
    watch.wait(20, NODE, schedds=UP, schedd=UP, of={COLLECTOR: DOWN})
    assert outcome(watch) == (verdict, set())


def test_a_negotiator_may_be_gone_until_its_window_ends():
    watch = watching(NEGOTIATOR)
    watch.negotiators = ()
    watch.wait(57, NODE, schedds=UP, schedd=UP)
    assert outcome(watch) == ("ok", set())
    watch.poll(NODE, schedds=UP, schedd=UP)
    assert outcome(watch) == ("critical", {"NegotiatorMissing"})


def test_a_finding_that_was_held_as_last_seen_ends():
    watch, silent = watching(), UP | {SCHEDD: DOWN}
    watch.poll(NODE, schedds=UP, schedd=UP, holds={SCHEDD: Holds({}, 100, 100, 50)})
    watch.wait(15, NODE, schedds=UP, schedd=silent)
    assert outcome(watch)[1] == {"HeldJobsSurge", "ScheddUnreachable"}
    excuse(watch, SCHEDD).poll(NODE, schedds=UP, schedd=silent)
    assert outcome(watch) == ("ok", set())


@pytest.mark.parametrize(("names", "restarts"), [([SCHEDD], 0), ([], 4)])
def test_restarts_in_a_window_do_not_count_after_it(names, restarts):
    watch = watching(*names)
    for run in range(5):
        watch.poll(NODE, schedds=UP, schedd=UP | {SCHEDD: Queue(stats=DaemonStats(100 * run, 10))})
    excuse(watch).poll(NODE, schedds=UP, schedd=UP)
    assert watch.series("daemon_recent_restarts")[f"schedd {SCHEDD}"] == restarts


@pytest.mark.parametrize(
    ("analysis", "unless"),
    [
        ({"stall": stall()}, [NEGOTIATOR, "ap1"]),
        ({"waits": (wait(),)}, [NEGOTIATOR, "ap1"]),
        ({"passed_over": on_machines(5, "closed", "START is false")}, ["ap1"]),
    ],
    ids=["no known cause", "not negotiated", "machines refuse"],
)
@pytest.mark.parametrize("name", [NEGOTIATOR, "ap1", COLLECTOR])
def test_jobs_that_do_not_start(analysis, unless, name):
    watch = Overview(pool=COLLECTOR)
    watch.negotiators = (negotiator(NEGOTIATOR),)
    poll(excuse(watch, name), **analysis)
    assert bool(watch.found("JobsNotStarting")) == (name not in unless)
    assert bool(watch.found("ScheddNotNegotiated")) == ("waits" in analysis and name not in unless)
