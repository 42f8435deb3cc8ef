"""The pack on the signals' real output: the deadlines, the quiet cases, and agreement with `check`."""

import pytest

from htcondor_exporter.rules import ALERTS
from tests.live.install import NEW
from tests.rules.scenarios import demo_polls, identity, play, record, recording_of
from tests.scenarios.incidents import INTERRUPTED, RELATIVES, THE_FIVE
from tests.scenarios.quiet import QUIET

# The pool is polled once a minute, so finer steps mostly repeat themselves, at four times the cost.
BATCHES = {
    "incidents": (THE_FIVE, lambda release: 15),
    "relatives": (RELATIVES, lambda release: 15 if release == NEW else 60),
    "quiet": (QUIET, lambda release: 15 if release == NEW else 60),
    "interrupted": (INTERRUPTED, lambda release: 60),
}
SETTLING = max(max(alert.wait, alert.linger) for alert in ALERTS) / 60 + 2  # minutes


def matching(expect, alerts):
    return [
        a for a in alerts if (a.alertname, a.machine, a.severity) == (expect.alert, expect.machine, expect.severity)
    ]


def late_or_interrupted(scenario, recording, alerts):
    for expect in scenario.expected:
        until = min(expect.until, recording.last)
        if not any(alert.start <= expect.within and alert.end > until for alert in matching(expect, alerts)):
            yield f"expected {expect}, got {matching(expect, alerts)}"


def uncalled_for(scenario, recording, alerts):
    for alert in alerts:
        if not scenario.allows(alert.alertname, alert.machine, alert.severity):
            yield f"uncalled for: {alert}"
        if min(alert.end, recording.last) > scenario.cleared + SETTLING:
            yield f"not resolved: {alert}"


def unlike_the_findings(recording, alerts, blind=(0, 0)):
    """A finding that has stood for longer than any alert waits is firing, and what fires was found of late."""
    for minute in recording.findings:
        lately = [found for at, found in recording.findings.items() if minute - SETTLING <= at <= minute]
        if len(lately) >= SETTLING and not blind[0] < minute < blind[1] + SETTLING * any(blind):
            firing = {identity(a.alertname, a.severity, a) for a in alerts if a.start <= minute < a.end}
            if wrong := (set.intersection(*lately) - firing) | (firing - set.union(*lately)):
                yield f"at {minute:.0f} min, either only found or only firing: {wrong}"
                return


@pytest.mark.parametrize("batch", BATCHES)
def test_alerts_come_in_time_stay_resolve_and_equal_the_findings(release, tmp_path, batch):
    scenarios, step = BATCHES[batch]
    problems = []
    recordings = [recording_of(scenario) for scenario in scenarios]
    fired = play(release, tmp_path, recordings, step(release))
    for scenario, recording, alerts in zip(scenarios, recordings, fired, strict=True):
        found = [*late_or_interrupted(scenario, recording, alerts), *uncalled_for(scenario, recording, alerts)]
        found += unlike_the_findings(recording, alerts, scenario.blind)
        problems += [f"{scenario.name}: {problem}" for problem in found]
        for expect in scenario.expected:  # `pytest -s` shows the figures of docs/alerts.md
            start = min((alert.start for alert in matching(expect, alerts)), default=float("inf"))
            print(f"{scenario.name}: {expect.alert} {expect.machine or ''} after {start:.1f} min")
    assert not problems, "\n".join(problems)


def test_the_sick_demo_pools_alerts_equal_its_findings(release, tmp_path):
    recording = record(demo_polls(round(SETTLING) + 3))

    [alerts] = play(release, tmp_path, [recording], 60)

    assert list(unlike_the_findings(recording, alerts)) == []
    assert len({alert.alertname for alert in alerts}) >= 12
