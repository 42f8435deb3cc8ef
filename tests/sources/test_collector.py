import classad2
from hypothesis import given
from hypothesis import strategies as st

from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.collector_clock import find_offset
from htcondor_exporter.sources.daemon_ads import own_ad, start_time

NOW = 1_800_000_000.4


class Clock:
    """A collector that is `ahead` of us, and evaluates constraints on `time()`."""

    def __init__(self, ahead):
        self.time, self.queries = int(NOW + ahead), 0

    def holds(self, constraint):
        self.queries += 1
        return classad2.ExprTree(constraint.replace("time()", str(self.time))).eval()


def test_a_right_guess_costs_one_query():
    clock = Clock(3600)
    assert (find_offset(clock.holds, 3600, lambda: NOW), clock.queries) == (3600, 1)


@given(st.floats(-1e9, 1e9), st.floats(-5000, 5000))
def test_any_clock_is_found(ahead, guess):
    clock = Clock(ahead)
    assert abs(find_offset(clock.holds, guess, lambda: NOW) - ahead) <= 2
    assert clock.queries < 60


def test_the_guess_stands_when_the_ads_have_gone():
    assert find_offset(lambda _: False, 7, lambda: NOW) == 7


def collector(address, updated, lifetime):
    return Ad(classad2.ClassAd({"MyAddress": address, "StatsLastUpdateTime": updated, "StatsLifetime": lifetime}))


def test_a_collectors_own_ad_among_its_peers():
    ads = [collector("<10.0.0.1:9618>", 1000, 900), collector("<10.0.0.2:9618>", 1200, 50)]
    assert start_time(own_ad(ads, [("10.0.0.1", 9618)])) == 100
    assert start_time(own_ad(ads, [("an-alias", 9618)])) == 1150
    assert own_ad([], []) is None
