import pytest

from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import EndedRuns, Queue
from tests.signals.overview import Overview
from tests.state.watching import DOWN, Watch, startd

TEN = [startd(f"ep{number}") for number in range(10)]


@pytest.mark.parametrize(
    ("down", "severity", "up"), [([], None, 1), (["cm1"], "warning", 1), (["cm1", "cm2"], "critical", 0)]
)
def test_a_silent_collector_is_critical_only_when_none_answers(down, severity, up):
    watch = Watch(pool="cm1,cm2")
    watch.poll(*TEN, of=dict.fromkeys(down, DOWN))
    assert [(found.collector, found.severity) for found in watch.findings] == [(name, severity) for name in down]
    assert all(("unknown" in found.evidence[-1]) == (not up) for found in watch.findings)
    assert watch.series("up") == {"": up}
    assert watch.series("collector_up") == {name: name not in down for name in ("cm1", "cm2")}


@pytest.mark.parametrize(("lacking", "found"), [(1, 0), (2, 1)])
def test_a_collector_that_lacks_over_a_tenth(lacking, found):
    watch = Watch(pool="cm1,cm2")
    watch.poll(*TEN, of={"cm2": TEN[lacking:]})
    assert [(finding.collector, finding.figure) for finding in watch.found("CollectorsDisagree")] == [
        ("cm2", 0.2)
    ] * found
    assert watch.series("collector_machines_fresh") == {"cm1": 10, "cm2": 10 - lacking}


def test_a_refilling_collector_is_not_compared():
    watch = Watch(pool="cm1,cm2")
    watch.started["cm2"] = watch.now
    watch.poll(*TEN, of={"cm2": TEN[:1]})
    assert not watch.findings
    assert (watch.series("collector_warming_up"), watch.series("warming_up")) == ({"cm1": 0, "cm2": 1}, {"": 0})


def test_two_empty_collectors_agree():
    watch = Watch(pool="cm1,cm2")
    watch.poll()
    assert not watch.findings


@pytest.mark.parametrize(("other", "held"), [(DOWN, True), (TEN[5:], False)], ids=["out of sight", "they agree"])
def test_a_disagreement_ends_only_when_both_are_seen(other, held):
    watch = Watch(pool="cm1,cm2")
    watch.wait(11, *TEN, of={"cm2": TEN[5:]})
    watch.wait(5, of={"cm1": other, "cm2": TEN[5:]})
    assert ("HTCondorCollectorsDisagree" in {found.alert for found in watch.memory.tracked.findings}) == held


@pytest.mark.parametrize("kind", ["collector", "schedd"])
@pytest.mark.parametrize(("denied", "says", "cure"), [(True, "denies us", "token"), (False, "does not answer", "Log")])
def test_a_denial_has_its_own_words_and_cure(kind, denied, says, cure):
    watch = Watch()
    watch.poll(schedds=["cm"])
    failure = Answer(SourceId(kind, "cm"), watch.now, error="the error", denied=denied)
    watch.memory = judge(watch.memory, [failure], watch.config, watch.now)
    [finding] = watch.findings
    assert getattr(finding, kind) == "cm" and "the error" in finding.evidence
    assert says in finding.summary and cure in finding.next_steps[-1]


@pytest.mark.parametrize(
    ("is_refilling", "advertised", "denied", "pending"),
    [(True, [], False, True), (False, [], False, False), (True, ["ap"], False, False), (True, [], True, False)],
)
def test_a_schedd_may_have_moved_while_the_collector_refills(is_refilling, advertised, denied, pending):
    watch = Watch()
    watch.poll(*TEN, schedds=["ap"], schedd={"ap": Queue()})
    if is_refilling:
        watch.started["cm"] = watch.now
    watch.poll(*TEN[:1], schedds=advertised)
    failure = Answer(SourceId("schedd", "ap"), watch.now, error="refused", denied=denied)
    watch.memory = judge(watch.memory, [failure], watch.config, watch.now)
    assert [finding.pending for finding in watch.found("ScheddUnreachable")] == [pending]


def test_a_failing_inventory_keeps_its_last_list():
    watch = Watch(inventories=("hosts",))
    watch.poll(TEN[0], inventory={"hosts": (Host("ep0"),)})
    assert not watch.findings
    watch.poll(TEN[0], inventory={"hosts": DOWN})
    assert [(found.alert, found.inventory) for found in watch.findings] == [("HTCondorInventoryFailing", "hosts")]
    assert (watch.series("inventory_machines"), watch.series("baseline_known")) == ({"hosts": 1}, {"": 1})


def test_a_dead_schedds_further_questions_are_neither_up_nor_down():
    watch = Watch()
    watch.poll(schedds=["ap"], schedd={"ap": Queue(unusable=2)}, history={"ap": EndedRuns("queue")}, offset=7)
    answered = watch.now
    assert watch.series("schedd_history_up") == {"ap": 1}
    assert watch.series("unusable_ads")["schedd ap"] == 2
    assert watch.series("collector_clock_skew_seconds") == {"cm": 7}
    assert watch.series("last_full_read_timestamp_seconds") == {"collector cm": answered, "schedd ap": answered}
    watch.poll(schedd={"ap": DOWN})
    assert (watch.series("schedd_up"), watch.series("schedd_history_up")) == ({"ap": 0}, {})
    assert watch.series("schedd_last_success_timestamp_seconds") == {"ap": answered}


def test_a_collector_that_never_answered_has_no_moments_and_no_pool():
    watch = Watch()
    watch.poll(of={"cm": DOWN})
    names = ("collector_last_success_timestamp_seconds", "last_full_read_timestamp_seconds", "baseline_known")
    assert not any(map(watch.series, names))


def test_machines_that_told_only_the_first_collector_that_they_hibernate():
    watch = Watch(pool="cm1,cm2")
    watch.poll(*TEN)
    for age in (60, 660, 1200):
        asleep = [startd(ad.name, age=age - 10, run=0, presence="offline") for ad in TEN[:5]]
        last_ads = [startd(ad.name, age=age) for ad in TEN[:5] if age < 900]
        watch.poll(of={"cm1": asleep + TEN[5:], "cm2": last_ads + TEN[5:]})
        assert not watch.findings


BOTH = ("ap1", "ap2")
SILENT = dict.fromkeys(BOTH, DOWN)


def with_two_schedds():
    watch = Overview()
    watch.poll(TEN[0], schedds=BOTH, schedd=dict.fromkeys(BOTH, Queue()))
    return watch


def schedd_alerts(watch):
    findings = watch.memory.tracked.findings
    return {(found.schedd, found.severity) for found in findings if found.alerts and found.schedd}


def test_when_all_schedds_are_gone_the_page_comes_in_place_of_the_tickets():
    watch = with_two_schedds()
    for minute in range(1, 25):
        watch.poll(TEN[0], schedd=SILENT)
        assert schedd_alerts(watch) == ({(name, "critical") for name in BOTH} if minute >= 9 else set())
    finding = watch.findings[0]
    assert finding.figure == 1 and "ap1 is down, and no other" in finding.summary and "down" in finding.evidence


def test_the_page_for_a_schedd_that_had_a_ticket_comes_with_that_for_the_last():
    watch = with_two_schedds()
    watch.wait(30, TEN[0], schedds=["ap2"], schedd={"ap1": DOWN, "ap2": Queue()})
    watch.wait(8, TEN[0], schedd=SILENT)
    assert schedd_alerts(watch) == {("ap1", "warning")}
    watch.poll(TEN[0], schedd=SILENT)
    assert schedd_alerts(watch) == {(name, "critical") for name in BOTH}


@pytest.mark.parametrize("advertising", [BOTH, ["ap2"]])
def test_behind_a_firewall_ads_go_on_coming(advertising):
    watch = with_two_schedds()
    watch.wait(20, TEN[0], schedds=advertising, schedd=SILENT)
    assert schedd_alerts(watch) == {(name, "warning") for name in BOTH}


def test_a_schedd_that_denies_us_is_alive_although_its_ad_is_gone():
    watch = with_two_schedds()
    for _ in range(20):
        watch.poll(TEN[0], schedd={"ap1": DOWN})
        denial = Answer(SourceId("schedd", "ap2"), watch.now, error="denied", denied=True)
        watch.memory = judge(watch.memory, [denial], watch.config, watch.now)
    assert schedd_alerts(watch) == {(name, "warning") for name in BOTH}


def test_a_schedd_that_is_yet_to_be_asked_may_be_alive():
    watch = with_two_schedds()
    watch.restart()
    watch.poll(TEN[0], schedd={"ap1": DOWN}, after=3600)
    assert [found.severity for found in watch.found("ScheddUnreachable")] == ["warning"]
    watch.poll(TEN[0], schedd=SILENT)
    assert [found.severity for found in watch.found("ScheddUnreachable")] == ["critical"] * 2


@pytest.mark.parametrize(("of", "unread"), [({"cm": DOWN}, ()), ({}, (LesserQuery.SCHEDD_ADS,))])
def test_ads_that_could_not_be_seen_have_not_stopped(of, unread):
    watch = with_two_schedds()
    watch.unread = unread
    watch.wait(30, TEN[0], schedd=SILENT, of=of)
    watch.unread = ()
    watch.wait(8, TEN[0], schedd=SILENT)
    assert schedd_alerts(watch) == {(name, "warning") for name in BOTH}
    watch.poll(TEN[0], schedd=SILENT)
    assert schedd_alerts(watch) == {(name, "critical") for name in BOTH}


def test_the_page_is_held_while_the_collector_is_down_and_ends_when_a_schedd_answers():
    watch = with_two_schedds()
    watch.wait(10, TEN[0], schedd=SILENT)
    watch.wait(30, schedd=SILENT, of={"cm": DOWN})
    assert ("ap1", "critical") in schedd_alerts(watch)
    watch.poll(schedd={"ap1": DOWN, "ap2": Queue()}, of={"cm": DOWN})
    assert schedd_alerts(watch) == {("ap1", "warning")}
