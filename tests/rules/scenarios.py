"""Scenarios through rules: their real samples as Prometheus would scrape them, at the worst phase."""

import re

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import PREFIX
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from tests.render.demo import START, watch_demo
from tests.rules.promtool import PACK, firings, input_series, scrape_of
from tests.scenarios.alerts import SCRAPE_AND_EVALUATION
from tests.scenarios.replay import Poll

DEMOS_PAGES = {f"HTCondor{name}" for name in ("SlotsMissing", "BlackHole", "DuplicateClaims", "ActivationFailures")}


def demo_polls(minutes):
    """The sick demo pool, which has the daemons' and queues' faults too."""
    seconds = range(0, 60 * minutes, 60)
    for second, (findings, samples) in zip(seconds, watch_demo(seconds), strict=True):
        yield Poll(START + second, [*samples, *measure_own(OwnHealth(), Config())], findings, None, None, None)


def play(release, folder, runs, step=60, pack=PACK):
    """The alerts of each list of polls, whose times are in minutes from the fault.

    Each is a pool of its own, so that they share one run of promtool; they end together.
    """
    used = set(re.findall(rf"\b{PREFIX}(\w+)", pack.read_text()))
    recordings = [_scrapes(polls, used) for polls in runs]
    repeats, longest = 60 // step, max(map(len, recordings))
    inputs = []
    for pool, recording in enumerate(recordings):
        scrapes = [scrape for scrape in recording for _ in range(repeats)]
        inputs += input_series(scrapes, longest * repeats - len(scrapes), pool=str(pool), instance=f"host{pool}:19618")
    fired = firings(release, folder, inputs, (longest - 1) * repeats + 1, step, pack)
    assert all(alert.pool for alert in fired)
    for pool, polls in enumerate(runs):
        zero = polls[-1].minute + SCRAPE_AND_EVALUATION - (longest - 1)
        own = [alert for alert in fired if alert.pool == str(pool)]
        yield [a._replace(start=zero + a.start / 60, end=zero + a.end / 60) for a in own]


def _scrapes(polls, used):
    """One a minute; None while the exporter is down."""
    scrapes = {
        round(poll.minute - polls[0].minute): scrape_of(each for each in poll.samples if each.metric.name in used)
        for poll in polls
    }
    return [scrapes.get(minute) for minute in range(max(scrapes) + 1)]
