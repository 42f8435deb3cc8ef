"""Each lesser query in turn fails, and what rests on it is held."""

import classad2
import htcondor2
import pytest
from htcondor2 import AdType
from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.findings import judge
from htcondor_exporter.findings.gaps import gaps_in
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.runtime.rereading import plan_changes
from htcondor_exporter.sources import collector, policies
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.kinds import COLLECTOR
from tests.state.watching import Watch, startd

FAILING = {
    LesserQuery.COLLECTOR_AD: AdType.Collector,
    LesserQuery.NEGOTIATOR_ADS: AdType.Negotiator,
    LesserQuery.SCHEDD_ADS: AdType.Schedd,
    LesserQuery.MASTER_ADS: AdType.Master,
    LesserQuery.START_POLICIES: policies.MAY_REFUSE,
    LesserQuery.BROKEN_REASONS: AdType.StartDaemon,
}


@pytest.fixture
def read(monkeypatch):
    """Asks a made-up collector, whose one machine has a slot that it never made, and whose negotiator is long gone."""

    def read(failing=None, collector_version="25.0.13", startd_version="25.0.13"):
        now = int(clock.now())
        daemon = {"MyAddress": "<127.0.0.1:9618>", "LastHeardFrom": now, "DaemonStartTime": now - 86400}
        slot = {"Name": "slot1@node", "Machine": "node", "State": "Unclaimed", "Activity": "Idle", "Cpus": 1}
        ads = {
            AdType.Collector: {"CondorVersion": f"$CondorVersion: {collector_version} $"},
            AdType.Negotiator: {"Name": "cm", "LastHeardFrom": now - 3600},
            AdType.Schedd: {"Name": "ap"},
            AdType.Master: {"Machine": "node", "STARTD_StartTime": 1},
            AdType.Startd: slot | {"CondorVersion": f"$CondorVersion: {startd_version} $"},
            AdType.StartDaemon: {"Name": "node", "BrokenReasons": ["no room for slot 2"]},
        }

        def query(name, ad_type, constraint, attributes):
            if failing is ad_type or failing is constraint:
                raise htcondor2.HTCondorException("Failed communication with collector.")
            ad = classad2.ClassAd(daemon | ads[ad_type])
            is_of_slots = ad_type is AdType.Startd
            return [] if is_of_slots and classad2.ExprTree(constraint).eval(ad) is not True else [Ad(ad)]

        monkeypatch.setattr(collector, "query", query)
        settings = {"expressions": Config().expressions, "offset": 0, "negotiators": True}
        return collector.CollectorQuestion(name="127.0.0.1", deadline=now + 45, **settings).ask()

    return read


@pytest.mark.parametrize("query", FAILING)
def test_the_slots_are_read_all_the_same(read, query):
    ads = read(failing=FAILING[query])
    assert ads.unread == (query,)
    assert [found.machine for found in ads.startds] == ["node"]
    parts = {
        LesserQuery.COLLECTOR_AD: ads.started,
        LesserQuery.NEGOTIATOR_ADS: ads.negotiators,
        LesserQuery.SCHEDD_ADS: ads.schedds,
        LesserQuery.MASTER_ADS: ads.masters,
        LesserQuery.BROKEN_REASONS: ads.startds[0].broken,
    }
    assert {lacking for lacking, part in parts.items() if not part} == {query} & parts.keys()


@pytest.mark.parametrize(
    ("collector_version", "startd_version", "is_asked"),
    [
        ("10.0.9", "25.0.13", False),
        ("23.1.0", "25.0.13", False),
        ("23.2.0", "24.5.1", True),
        ("25.0.1", "24.4.0", False),
    ],
)
def test_daemon_ads_are_asked_for_only_where_they_can_be(read, collector_version, startd_version, is_asked):
    assert bool(read(AdType.StartDaemon, collector_version, startd_version).unread) == is_asked


@pytest.mark.parametrize(
    ("query", "held", "could_hide_faults"),
    [
        (LesserQuery.BROKEN_REASONS, {"HTCondorMachineBroken"}, False),
        (LesserQuery.NEGOTIATOR_ADS, {"HTCondorNegotiatorMissing"}, True),
        (LesserQuery.MASTER_ADS, set(), False),
    ],
)
def test_what_rests_on_it_is_held_as_last_seen(read, query, held, could_hide_faults):
    watch = Watch()

    def wait(minutes, ads):
        for _ in range(minutes):
            watch.now += 60
            slots = tuple(replace(slot, heard=watch.now) for slot in ads.startds[0].slots)
            negotiators = tuple(replace(negotiator, heard=watch.now - 3600) for negotiator in ads.negotiators)
            startds = (replace(ads.startds[0], seen=watch.now, slots=slots),)
            body = replace(ads, startds=startds, negotiators=negotiators, schedds=(), started=0.0)
            answers = [Answer(SourceId(COLLECTOR, "cm"), watch.now, body)]
            watch.memory = judge(watch.memory, answers, watch.config, watch.now)
        return {finding.alert: finding.as_last_seen for finding in watch.memory.tracked.findings if finding.alerts}

    alerts = wait(5, read())
    assert alerts == {"HTCondorMachineBroken": False, "HTCondorNegotiatorMissing": False}
    assert wait(30, read(failing=FAILING[query])) == {alert: alert in held for alert in alerts}
    assert [gap.could_hide_faults for gap in gaps_in(watch.pool, watch.config)] == [could_hide_faults]
    assert wait(1, read()) == alerts


def test_a_collector_whose_policies_were_unread_is_read_in_full(read):
    def planned(ads):
        watch = Watch()
        answer = Answer(SourceId(COLLECTOR, "cm"), watch.now, replace(ads, started=0.0))
        return plan_changes(judge(watch.memory, [answer], watch.config, watch.now).pool, watch.config, 1, watch.now)

    assert planned(read()) and not planned(read(failing=policies.MAY_REFUSE))


@pytest.mark.parametrize(("failing", "is_held"), [("ap1", True), ("ap2", False)])
def test_only_the_findings_of_the_schedd_that_fails_the_query_are_held(failing, is_held):
    watch, schedds = Watch(), ["ap1", "ap2"]
    at_limit = Queue(load=Load({"idle": 5}, shadows=10, most_shadows=10))
    watch.wait(20, startd("node"), schedds=schedds, schedd={"ap1": at_limit, "ap2": Queue()})
    assert watch.found("ScheddAtLimit")
    queues = dict.fromkeys(schedds, Queue()) | {failing: Queue(unread=(LesserQuery.JOB_TOTALS,))}
    watch.wait(20, startd("node"), schedds=schedds, schedd=queues)
    held = [(finding.alert, finding.as_last_seen) for finding in watch.memory.tracked.findings]
    assert held == ([("HTCondorScheddAtLimit", True)] if is_held else [])
