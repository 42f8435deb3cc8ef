"""Scenarios through the pack: their real samples as Prometheus would scrape them, at the worst phase."""

import functools
import re
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import PREFIX
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from htcondor_exporter.render.report import report_on, served_samples
from htcondor_exporter.sources.demo import Demo
from htcondor_exporter.state.advance import Memory, advance
from tests.rules.promtool import PACK, firings, input_series, scrape_of
from tests.scenarios.replay import FAULT, Poll, replay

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


def demo_polls(minutes):
    """The sick demo pool, which has the daemons' and queues' faults too."""
    demo, memory = Demo(FAULT, Config()), Memory()
    moments = [*demo.past(), *(FAULT + 60 * minute for minute in range(minutes))]
    for count, moment in enumerate(moments, 1):
        memory = advance(memory, demo.answers(moment, memory.pool.to_probe), demo.config, moment)
        if moment >= FAULT:
            report = report_on(memory.pool, demo.config)
            samples = [*served_samples(memory.pool, report, demo.config), *measure_own(OwnHealth(count), demo.config)]
            yield Poll(moment, samples, report.findings, memory.pool, demo.config)


def record(polls):
    scrapes, findings = [], {}
    for poll in polls:
        scrapes += [None] * (round(poll.minute - max(findings)) - 1 if findings else 0)
        scrapes.append(scrape_of(sample for sample in poll.samples if sample.metric.name in _USED))
        findings[poll.minute] = {identity(each.alert, each.severity, each) for each in poll.confirmed}
    return Recording(scrapes, findings)


@functools.cache
def recording_of(scenario):
    return record(replay(scenario))


def play(release, folder, recordings, step):
    """The alerts of each recording, whose times are in minutes from the fault.

    Each is a pool of its own, so that they share one run of promtool; they end together.
    """
    repeats = 60 // step
    longest = max(len(recording.scrapes) for recording in recordings)
    inputs = []
    for pool, recording in enumerate(recordings):
        scrapes = [scrape for scrape in recording.scrapes for _ in range(repeats)]
        inputs += input_series(scrapes, longest * repeats - len(scrapes), pool=str(pool), instance=f"host{pool}:19618")
    fired = firings(release, folder, inputs, (longest - 1) * repeats + 1, step)
    assert all(alert.pool for alert in fired)
    for pool, recording in enumerate(recordings):
        zero = recording.last - (longest - 1)
        own = [alert for alert in fired if alert.pool == str(pool)]
        yield [a._replace(start=zero + a.start / 60, end=zero + a.end / 60) for a in own]
