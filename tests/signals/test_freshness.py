import pytest

from htcondor_exporter.model.collector import Updates
from tests.state.watching import Watch, startd, with_slot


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


def test_a_collector_that_falls_behind_its_twin_is_named_and_its_machines_are_not():
    watch = Watch(pool="cm1,cm2")
    watch.poll(startd("a"), startd("b"), of={"cm2": [startd("a"), startd("b", 700)]})
    assert watch.series("collector_machines_fresh") == {"cm1": 2, "cm2": 1}
    assert [(each.alert, each.collector) for each in watch.findings] == [("HTCondorCollectorsDisagree", "cm2")]
