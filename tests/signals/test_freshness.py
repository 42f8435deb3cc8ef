import pytest

from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.collector import Updates
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.signals.shared.causes import CURES, USE_TCP
from tests.state.watching import DOWN, Watch, startd, with_slot


def test_the_distribution_of_ages_is_cumulative():
    watch = Watch()
    watch.poll(*(startd(f"m{age}", age) for age in (0, 60, 200, 700, 2000)), startd("asleep", 9, presence="offline"))
    assert list(watch.series("machines_heard_within").values()) == [2, 2, 3, 3, 4, 4, 5]


@pytest.mark.parametrize(("latest", "lost", "found"), [(30, 3, 1), (10, 2, 0), (31, 3, 0), (30, 0, 0), (0, 0, 0)])
def test_lost_updates_need_a_share_and_a_number(latest, lost, found):
    watch = Watch()
    watch.poll(with_slot(startd("a"), updates=Updates(500, 99, latest, lost)))
    assert len(watch.found("UpdatesLost")) == found
    assert watch.series("machine_update_loss_ratio") == ({"a default": lost / latest} if lost else {})


def test_skew_shows_only_beyond_its_threshold():
    watch = Watch()
    watch.poll(startd("a", skew=120), startd("b", skew=-3600))
    assert watch.series("machine_clock_skew_seconds") == {"b default": -3600}


def test_a_collector_that_falls_behind_another_is_named_and_its_machines_are_not():
    watch = Watch(pool="cm1,cm2")
    watch.poll(startd("a"), startd("b"), of={"cm2": [startd("a"), startd("b", 700)]})
    assert watch.series("collector_machines_fresh") == {"cm1": 2, "cm2": 1}
    assert [(each.alert, each.collector) for each in watch.findings] == [("HTCondorCollectorsDisagree", "cm2")]


def test_a_machine_is_stale_after_two_missed_updates():
    watch = Watch()
    watch.poll(startd("late", 659), startd("a", 660))
    [finding] = watch.findings
    assert (finding.alert, finding.machine, finding.figure) == ("HTCondorMachineAdStale", "a", 660)
    assert (finding.summary, finding.cause) == ("a has sent no update for 11m", "unknown")
    assert finding.evidence == ("ads are stale from 11m, and the collector soon drops them",)
    assert watch.series("machine_ad_age_seconds") == {"a default": 660, "late default": 659}


@pytest.mark.parametrize(("lost", "cure"), [(1, USE_TCP), (0, CURES["updates_not_arriving"])])
def test_tcp_is_the_whole_cure_only_where_gaps_show_udp(lost, cure):
    watch = Watch()
    watch.poll(
        with_slot(startd("a", 700), updates=Updates(50, lost, 30, lost)), probes={"": {"a": ProbeResult.ANSWERS}}
    )
    [finding] = watch.findings
    assert (finding.cause, finding.alive, finding.next_steps[-1]) == ("updates_not_arriving", True, cure)


def test_lost_updates_are_given_as_a_share_and_a_number():
    watch = Watch()
    watch.poll(with_slot(startd("a"), updates=Updates(500, 99, 20, 5)))
    [finding] = watch.findings
    assert (finding.machine, finding.figure, finding.summary) == ("a", 0.25, "a loses 25% of its updates")
    assert finding.evidence == ("5 of its latest 20 updates never reached the collector",)
    assert watch.series("machine_recent_updates_lost") == {"a default": 5}


def test_a_collector_counts_the_updates_since_the_first_poll():
    watch = Watch()
    for updates in (Updates(100, 10), Updates(107, 12)):
        watch.poll(with_slot(startd("a"), updates=updates))
    assert watch.series("collector_updates_total") == {"cm": 7}
    assert watch.series("collector_updates_lost_total") == {"cm": 2}


def test_ephemeral_and_excused_machines_have_no_age():
    watch = Watch(maintenance=(Pattern("excused"),))
    watch.poll(startd("glidein", 30, ephemeral=True), startd("excused", 900))
    assert (watch.series("machine_ad_age_seconds"), watch.series("machines_heard_within")["+Inf"]) == ({}, 0)


@pytest.mark.parametrize("step", [60, 180, 330, 660, 900, 1800])
def test_each_step_of_the_distribution_includes_its_own_age(step):
    watch = Watch()
    watch.poll(startd("a", step), startd("b", step + 1))
    assert watch.series("machines_heard_within")[str(step)] == 1


def test_a_pool_out_of_sight_has_no_distribution():
    watch = Watch()
    watch.poll(of={"cm": DOWN})
    assert watch.series("machines_heard_within") == {}


def test_the_worst_of_a_machines_startds_gives_its_skew():
    watch = Watch()
    watch.poll(startd("one@a", skew=130), startd("two@a", skew=-200))
    assert watch.series("machine_clock_skew_seconds") == {"a default": -200}
