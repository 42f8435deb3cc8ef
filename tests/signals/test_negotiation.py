import pytest

from htcondor_exporter.config.overview import Overview as Families
from htcondor_exporter.model.daemons import Cycle
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Queue
from tests.signals.overview import Overview, negotiator
from tests.state.watching import DOWN, startd


@pytest.fixture
def watch():
    """It has seen a negotiator, whose ad has just gone."""
    watch = Overview(pool="cm1,cm2")
    watch.negotiators = [negotiator()]
    watch.poll(startd("a"))
    watch.negotiators = []
    return watch


def test_a_pool_that_never_had_one_misses_none():
    watch = Overview()
    watch.wait(20, startd("a"))
    assert not watch.findings
    assert watch.series("daemon_present") == {"collector cm": 1}


def test_missing_after_the_threshold_and_found_again(watch):
    watch.wait(14, startd("a"))
    assert not watch.findings
    watch.poll(startd("a"))
    assert [(each.alert, each.severity) for each in watch.findings] == [("HTCondorNegotiatorMissing", "critical")]
    assert watch.series("negotiator_ad_age_seconds") == {"cm": 900}
    assert watch.series("daemon_present")["negotiator cm"] == 0
    watch.negotiators = [negotiator()]
    watch.poll(startd("a"))
    assert not watch.findings


def test_a_dead_ones_lingering_ad_says_nothing_more(watch):
    watch.negotiators = [negotiator(age=1500)]
    watch.poll(startd("a"), after=1500)
    assert [each.alert for each in watch.findings] == ["HTCondorNegotiatorMissing"]
    assert not watch.series("negotiation_cycle_matches")
    assert "negotiator cm" not in watch.series("daemon_duty_cycle_ratio")


def test_it_is_not_missed_while_the_collectors_are_down_or_refilling(watch):
    watch.wait(30, of={"cm1": DOWN, "cm2": DOWN})
    assert not watch.series("negotiator_ad_age_seconds")
    watch.started = dict.fromkeys(watch.started, watch.now)
    watch.wait(5, startd("a"))
    assert not watch.found("NegotiatorMissing")
    watch.wait(10, startd("a"))
    assert watch.found("NegotiatorMissing")


@pytest.mark.parametrize(("successor", "missed"), [("standby", 0), ("gpus@cm", 1)])
def test_only_a_standby_replaces_it(watch, successor, missed):
    watch.negotiators = [negotiator(successor)]
    watch.wait(16, startd("a"))
    assert len(watch.found("NegotiatorMissing")) == missed


@pytest.mark.parametrize(
    ("ad", "age", "stalled"),
    [
        (negotiator(age=300, cycle_age=899), 1199, 0),
        (negotiator(age=300, cycle_age=900), 1200, 1),
        (negotiator(cycle=Cycle(1200, 0, 0)), 10, 1),
        (negotiator(cycle=None, cycle_age=1200), 1200, 1),
    ],
)
def test_stalled(watch, ad, age, stalled):
    watch.negotiators = [ad]
    watch.poll(startd("a"), after=400)
    assert watch.series("negotiation_cycle_age_seconds") == {"cm": age}
    assert len(watch.found("NegotiationStalled")) == stalled


def test_switched_off_it_is_not_missed(watch):
    watch.restart(overview=Families(daemons=False))
    watch.wait(20, startd("a"))
    assert not watch.findings
    assert not watch.series("daemon_present")


def test_it_stays_missing_over_a_restart_until_it_is_forgotten(watch):
    watch.wait(15, startd("a"))
    watch.restart()
    watch.poll(startd("a"))
    assert watch.found("NegotiatorMissing")
    watch.poll(startd("a"), forget={"": ("cm",)})
    assert not watch.findings


def test_the_figures_of_the_last_cycle():
    watch = Overview()
    watch.negotiators = [negotiator(age=20, cycle=Cycle(1200, 3, 2))]
    watch.poll(startd("a"))
    names = ("duration_seconds", "matches", "rejections", "age_seconds")
    assert [watch.series(f"negotiation_cycle_{name}") for name in names] == [{"cm": n} for n in (1200, 3, 2, 30)]
    [finding] = watch.findings
    assert (finding.negotiator, finding.figure) == ("cm", 1200)
    assert finding.evidence == ("no cycle is known to have ended for 30s", "the last one took 20m")


def silent_beside(watch, schedd, probe, minutes=16):
    """The probe's answer comes only if it was asked for, as with a real poller."""
    for _ in range(minutes):
        probes = {target.machine: probe for target in watch.pool.to_probe} if probe else {}
        watch.poll(startd("a"), schedds=["ap"], schedd={"ap": schedd}, probes={"": probes})
    return {(found.alert.removeprefix("HTCondor"), found.pending) for found in watch.findings if found.negotiator}


@pytest.mark.parametrize(
    ("schedd", "probe", "found"),
    [
        (DOWN, ProbeResult.SILENT, ("NegotiationStalled", False)),
        (DOWN, ProbeResult.REFUSED, ("NegotiatorMissing", False)),
        (DOWN, ProbeResult.UNKNOWN, ("NegotiatorMissing", False)),
        (DOWN, None, ("NegotiatorMissing", True)),
        (Queue(), ProbeResult.SILENT, ("NegotiatorMissing", False)),
    ],
    ids=["waiting", "dead", "cannot tell", "not yet probed", "hung by itself"],
)
def test_only_a_live_one_beside_a_silent_schedd_is_stalled(watch, schedd, probe, found):
    assert silent_beside(watch, schedd, probe) == {found}


def test_it_is_probed_only_once_it_is_late_and_is_gone_if_it_stays_silent_after_the_schedd_is_back(watch):
    silent_beside(watch, DOWN, ProbeResult.SILENT, minutes=5)
    assert not watch.pool.to_probe
    silent_beside(watch, DOWN, ProbeResult.SILENT)
    assert watch.found("NegotiationStalled")[0].evidence[-1].endswith("does not answer us either: ap")
    assert silent_beside(watch, Queue(), None, minutes=1) == {("NegotiationStalled", False)}
    assert silent_beside(watch, Queue(), ProbeResult.SILENT, minutes=1) == {("NegotiatorMissing", False)}


def test_it_is_not_missed_while_only_the_query_for_it_fails(watch):
    watch.unread = (LesserQuery.NEGOTIATOR_ADS,)
    watch.wait(20, startd("a"))
    assert not watch.findings and not watch.series("negotiator_ad_age_seconds")
