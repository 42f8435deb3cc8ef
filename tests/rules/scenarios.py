"""Scenarios through the pack: their real samples as Prometheus would scrape them, at the worst phase."""

import functools
import re
from typing import NamedTuple

from htcondor_exporter.metrics import PREFIX
from tests.rules.promtool import PACK, firings, input_series, scrape_of
from tests.scenarios.replay import replay

LAG = 30  # seconds from a poll to the rules: a scrape just misses the poll, and an evaluation just misses the scrape
SUBJECT = ("machine", "machine_group", "slot", "schedd", "collector")

_USED = set(re.findall(rf"\b{PREFIX}(\w+)", PACK.read_text()))


class Recording(NamedTuple):
    scrapes: list  # one a minute; None while the exporter is down
    findings: dict  # by the poll's minute, each as `identity` gives it

    @property
    def last(self):
        return max(self.findings) + LAG / 60


def identity(alert, severity, subject):
    return alert, severity, *(getattr(subject, label) for label in SUBJECT)


def record(scenario):
    scrapes, findings = [], {}
    for poll in replay(scenario):
        scrapes += [None] * (round(poll.minute - max(findings)) - 1 if findings else 0)
        scrapes.append(scrape_of(sample for sample in poll.samples if sample.metric.name in _USED))
        findings[poll.minute] = {identity(each.alert, each.severity, each) for each in poll.confirmed}
    return Recording(scrapes, findings)


def play(release, folder, scenarios, step):
    """Each scenario with its recording and its alerts, whose times are in minutes from the fault.

    Each is a pool of its own, so that they share one run of promtool; they end together.
    """
    recordings, repeats = [_recorded(scenario) for scenario in scenarios], 60 // step
    longest = max(len(recording.scrapes) for recording in recordings)
    inputs = []
    for pool, recording in enumerate(recordings):
        scrapes = [scrape for scrape in recording.scrapes for _ in range(repeats)]
        inputs += input_series(scrapes, longest * repeats - len(scrapes), pool=str(pool), instance=f"host{pool}:19618")
    fired = firings(release, folder, inputs, (longest - 1) * repeats + 1, step)
    assert all(alert.pool for alert in fired)
    for pool, (scenario, recording) in enumerate(zip(scenarios, recordings, strict=True)):
        zero = recording.last - (longest - 1)
        own = [alert for alert in fired if alert.pool == str(pool)]
        yield scenario, recording, [a._replace(start=zero + a.start / 60, end=zero + a.end / 60) for a in own]


_recorded = functools.cache(record)
