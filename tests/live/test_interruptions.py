"""A daemon is slow, frozen or restarted at an awkward moment. The exporter keeps watching, and blames the right one."""

import signal

import pytest

from tests.live import faults
from tests.live.drill import Drill
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.services import Exporter
from tests.live.waiting import eventually, throughout
from tests.live.watching import in_sight, no_warm_up

pytestmark = pytest.mark.nightly


def report_of(exporter):
    return exporter.get("/api/findings").json()


def test_a_restart_against_a_slow_and_a_frozen_collector(pool):
    pool.start(negotiator=False)
    pool.add_startd()
    schedd = pool.add_schedd()
    exporter = Exporter(pool, config=no_warm_up()).start()
    exporter.shows("htcondor_schedd_up", 1, schedd=schedd.name)
    exporter.stop()

    # With so long a deadline the collector is only slow, and the remembered schedd answers first.
    thaw = faults.hang(pool.collector)
    patient = Exporter(pool, "--state.dir", exporter.state_dir, config=no_warm_up(), interval="10m").launch()
    patient.logs("Listening on")
    eventually(lambda: patient.value("htcondor_schedd_up", schedd=schedd.name) == 1)
    assert report_of(patient)["verdict"] == "unknown"
    assert "no collector has answered yet" in patient.get("/").text
    thaw()
    in_sight(patient, 1)
    patient.stop()

    thaw = faults.hang(pool.collector)
    exporter.start()
    named = f"The collector {pool.collector.host} does not answer"
    eventually(lambda: named in exporter.get("/").text)
    exporter.shows("htcondor_schedd_up", 1, schedd=schedd.name)
    thaw()
    in_sight(exporter, 1)
    assert "crashed" not in exporter.log() + patient.log() and "a bug" not in exporter.log() + patient.log()


@pytest.mark.lengthy
def test_a_collector_restart_in_mid_incident_sends_nothing(sandbox):
    pool = Pool(NEW).start(negotiator=False)
    startds = [pool.add_startd(cpus=1) for _ in range(8)]
    drill = Drill(pool, ad_stale=120, missing_grace=10)
    for startd in startds[:5]:
        startd.signal(signal.SIGQUIT)
    drill.message("HTCondorSlotsMissing", "drill")
    eventually(lambda: len(drill.folded("HTCondorMachineMissing")) == 5)
    eventually(lambda: drill.finding("HTCondorSlotsMissing").get("shared"))
    sent = len(drill.webhook.notifications)

    def nothing_is_sent():
        assert drill.firing("HTCondorSlotsMissing") and not drill.firing("HTCondorMachinesFailingTogether")
        return True

    def nothing_is_sent_while(warming_up, polls):
        throughout(nothing_is_sent, until=lambda: drill.exporter.value("htcondor_warming_up") == warming_up, every=1)
        last_poll = drill.exporter.polls() + polls
        throughout(nothing_is_sent, until=lambda: drill.exporter.polls() >= last_poll, every=1)

    drill.set_thresholds(collector_warmup=3600)
    pool.collector.restart()
    nothing_is_sent_while(warming_up=1, polls=5)
    drill.set_thresholds(collector_warmup=2)
    nothing_is_sent_while(warming_up=0, polls=3)
    assert len(drill.webhook.notifications) == sent


def test_a_negotiator_that_waits_for_a_frozen_schedd_is_stalled_and_not_gone(pool):
    pool.start(NEGOTIATOR_UPDATE_INTERVAL=2, NEGOTIATOR_TIMEOUT=3600)
    pool.add_startd()
    schedd = pool.add_schedd()
    config = no_warm_up(ad_stale="20s", negotiator_missing="15s") | {"probes": {"timeout": "4s"}}
    exporter = Exporter(pool, config=config, interval="4s").start()
    schedd.submit(requirements=False)
    eventually(lambda: pool.ads("submitter", "Name", constraint="IdleJobs > 0"))
    exporter.shows("htcondor_daemon_present", 1, daemon="negotiator")

    def of_the_negotiator():
        findings = [found for found in report_of(exporter)["findings"] if not found.get("pending")]
        return {found["alert"]: found for found in findings if found.get("negotiator")}

    faults.hang(schedd)
    stalled = eventually(lambda: of_the_negotiator().get("HTCondorNegotiationStalled"))
    assert schedd.name in stalled["notification"]
    assert "HTCondorNegotiatorMissing" not in of_the_negotiator()

    pool.negotiator.kill()
    eventually(lambda: of_the_negotiator().keys() == {"HTCondorNegotiatorMissing"})
