"""`check`, run beside the exporter in the replayed incidents and quiet cases, agrees with it."""

import pytest

from htcondor_exporter.commands.check.past import between_looks, first_memory
from htcondor_exporter.findings import judge
from htcondor_exporter.render.report import report_on
from htcondor_exporter.render.terminal import Screen
from tests.scenarios import replay
from tests.scenarios.incidents import THE_FIVE
from tests.scenarios.quiet import QUIET

# These two are quiet only because the exporter saw the clock step, or knows which machines are late by habit.
NEED_A_PAST = ("one collector's clock steps", "every 10 minutes, and one machine dies")
QUIET_AT_A_GLANCE = [scenario for scenario in QUIET if not any(part in scenario.name for part in NEED_A_PAST)]


def checks_beside_the_exporter(scenario, monkeypatch, until=40):
    """At each poll, the exporter's findings and the report of a `check` that had that poll and the one before."""
    polls = []

    def watched(memory, answers, config, now):
        polls.append((memory.roster, answers, now))
        return judge(memory, answers, config, now)

    monkeypatch.setattr(replay, "judge", watched)
    for poll in replay.replay(scenario, with_samples=False):
        if poll.minute > until:
            return
        if len(polls) > 1 and poll.minute > 0:
            memory = first_memory(polls[-2][0], poll.config, polls[-2][2])
            for _, answers, now in polls[-2:]:
                memory = judge(between_looks(memory, now), answers, poll.config, now)
            yield poll, report_on(memory.pool, poll.config)


@pytest.mark.parametrize("scenario", THE_FIVE, ids=lambda scenario: scenario.name)
def test_it_finds_what_the_exporter_does(scenario, monkeypatch):
    found = set()
    for poll, report in checks_beside_the_exporter(scenario, monkeypatch):
        for expected in scenario.expected:
            if expected.within <= poll.minute <= min(expected.until, expected.within + 2):
                assert any(map(expected.matches, report.findings)), (poll.minute, expected)
                assert expected.alert in Screen().render(report)
                found.add(expected)
    assert found == set(scenario.expected)


@pytest.mark.parametrize("scenario", QUIET_AT_A_GLANCE, ids=lambda scenario: scenario.name)
def test_it_accuses_nothing_that_the_exporter_does_not(scenario, monkeypatch):
    for poll, report in checks_beside_the_exporter(scenario, monkeypatch, until=14):
        own = {(finding.alert, finding.machine) for finding in poll.findings}
        extra = [f.summary for f in report.findings if (f.alert, f.machine) not in own and not f.unconfirmed]
        assert not extra, poll.minute
