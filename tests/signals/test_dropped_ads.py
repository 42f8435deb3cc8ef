import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from tests.state.watching import DOWN, Watch, startd

ALERT = "CollectorDroppingAds"


def glideins(number=3, **fields):
    return [startd(f"glidein_{index}@wn{index}", **{"ephemeral": True} | fields) for index in range(number)]


def after_polls(*polls, **settings):
    watch = Watch(**settings)
    for ads in polls:
        watch.poll(*ads)
    return watch


def rejoining(watch):
    return watch.series("collector_rejoining_startds")


def test_three_glideins_that_rejoin_twice_are_a_warning_about_the_collector():
    watch = after_polls(glideins(4), [], glideins(), [], [], glideins(5))
    [finding] = watch.findings
    assert (finding.alert, finding.severity, finding.collector) == (f"HTCondor{ALERT}", "warning", "cm")
    assert finding.summary == "The collector cm keeps losing 3 live glideins"
    assert finding.evidence == (
        "among them: glidein_0@wn0, glidein_1@wn1, glidein_2@wn2",
        "the collector holds 5 glideins at present",
        "each has left and rejoined twice or more within 2h, with no restart",
    )
    assert rejoining(watch) == {"cm": 3}


def test_two_are_too_few():
    watch = after_polls(glideins(2), [], glideins(2), [], glideins(2))
    assert (watch.findings, rejoining(watch)) == ([], {"cm": 2})


@pytest.mark.parametrize(
    "polls",
    [
        pytest.param([glideins(), [], glideins(), glideins(), glideins(), []], id="one return"),
        pytest.param([glideins(run=1), [], glideins(run=2), [], glideins(run=3)], id="new startds of the same names"),
        pytest.param([glideins(), [], glideins(), glideins(run=2), [], glideins(run=2)], id="one return of each run"),
        pytest.param([glideins(run=run) for run in (1, 2, 1, 2, 1)], id="namesakes replace each other's ads"),
        pytest.param([glideins(age=age) for age in (0, 800, 0, 800, 0)], id="slow updates"),
        pytest.param([glideins(presence=word) for word in ("live", "offline") * 3], id="hibernation"),
        pytest.param([glideins(ephemeral=False), []] * 3, id="expected machines"),
    ],
)
def test_what_is_no_rejoining(polls):
    assert rejoining(after_polls(*polls)) == {"cm": 0}


def test_an_absent_ad_has_left():
    assert after_polls(*[glideins(presence=word) for word in ("live", "absent") * 3]).found(ALERT)


def test_the_machines_of_an_ephemeral_group_count_also_while_their_ads_are_stale():
    cloud = {"groups": (Group("cloud", (Pattern("wn*"),), ephemeral=True),)}
    fresh, stale = glideins(ephemeral=False), glideins(ephemeral=False, age=800)
    assert after_polls(fresh, [], fresh, [], fresh, **cloud).found(ALERT)
    assert rejoining(after_polls(fresh, stale, fresh, stale, fresh, **cloud)) == {"cm": 0}


@pytest.mark.parametrize(("seconds", "startds"), [(7200 - 121, 3), (7200 - 120, 0)])
def test_returns_leave_the_window(seconds, startds):
    watch = after_polls(glideins(), [], glideins(), [], glideins())
    watch.poll(*glideins(), after=seconds)
    assert rejoining(watch) == {"cm": startds}


def test_glideins_that_have_gone_for_good_are_forgotten():
    watch = after_polls(glideins(), [])
    watch.poll(after=7200)
    assert watch.pool.remembered["ephemeral_attendance"]["cm"].departures == ()


def test_a_collector_that_restarts_has_a_reason():
    watch = after_polls(glideins(), [], glideins())
    watch.started["cm"] = watch.now
    watch.poll()
    watch.poll(*glideins())
    assert rejoining(watch) == {"cm": 0}


def test_each_collector_has_its_own_count_which_outlasts_its_silence():
    watch = Watch(pool="cm1,cm2")
    for second_holds in (glideins(), [], glideins(), [], glideins()):
        watch.poll(*glideins(), of={"cm2": second_holds})
    watch.wait(5, *glideins(), of={"cm2": DOWN})
    assert rejoining(watch) == {"cm1": 0}
    watch.poll(*glideins())
    assert [finding.collector for finding in watch.found(ALERT)] == ["cm2"]


def test_glideins_that_turn_over_fast_leave_only_the_latest_departures(monkeypatch):
    monkeypatch.setattr("htcondor_exporter.signals.daemons.dropped_ads._DEPARTURES_ALWAYS_KEPT", 2)
    polls = [[startd(f"glidein_{poll}@wn{index}", ephemeral=True) for index in range(5)] for poll in range(6)]
    departures = after_polls(*polls).pool.remembered["ephemeral_attendance"]["cm"].departures
    assert [event.startd for event in departures] == [ad.name for ad in polls[-2]]
