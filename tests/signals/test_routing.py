import pytest
from msgspec.structs import replace

from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.counts import Holds
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.render.report import report_on
from tests.signals.idle_jobs import poll, wait
from tests.state.watching import DOWN, Watch, startd

AP = {"schedds": ["ap"], "schedd": {"ap": Queue()}}


class WithJobRouter(Watch):
    def _answer(self, kind, name, body):
        return super()._answer(kind, name, replace(body, has_job_router=True) if type(body) is CollectorAds else body)


def verdict(watch):
    return report_on(watch.pool, watch.config).verdict


@pytest.mark.parametrize(
    ("watch", "sources", "level"),
    [
        (WithJobRouter, AP, "ok"),
        (Watch, AP, "unknown"),
        (WithJobRouter, {}, "unknown"),
        (WithJobRouter, AP | {"schedd": {"ap": DOWN}}, "unknown"),
    ],
    ids=["a CE", "no job router", "no schedd", "a silent schedd"],
)
def test_the_verdict_on_a_pool_without_machines(watch, sources, level):
    watch = watch()
    watch.poll(**sources)
    assert verdict(watch) == level


def test_a_pool_that_expects_machines_is_no_ce():
    lost, listed = WithJobRouter(), WithJobRouter(inventories=("hosts",))
    lost.poll(startd("node"), **AP)
    assert not lost.poll(**AP).only_routes
    assert not listed.poll(inventory={"hosts": (Host("node"),)}, **AP).only_routes


def test_nor_is_one_whose_collector_is_still_filling():
    watch = WithJobRouter()
    watch.started["cm"] = watch.now
    assert not watch.poll(**AP).only_routes


@pytest.mark.parametrize(
    ("reason", "waited", "held", "ends"),
    [
        ("not_routed", 900, {}, ["7 jobs that the job router has not taken"]),
        ("not_routed", 900, {"a": 2, "b": 1}, ["7 jobs that the job router has not taken, and 3 on hold"]),
        ("not_routed", 899, {}, []),
        ("set_aside", 900, {}, []),
    ],
)
def test_jobs_that_are_long_unrouted_are_a_note(reason, waited, held, ends):
    more = {"holds": {"ap1": Holds(held)}} if held else {}
    watch = poll(WithJobRouter(), ads=(), more=more, waits=(wait(reason=reason, waited=waited, fault=False),))
    assert [note.summary.removeprefix("The schedd ap1 has ") for note in watch.notes] == ends
    assert verdict(watch) == "ok"
