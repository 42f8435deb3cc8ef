import pytest

from tests.scenarios.alerts import SCRAPE_AND_EVALUATION, check_alerts
from tests.scenarios.incidents import INCIDENTS, RELATIVES, THE_FIVE, THOUSANDS_SILENT
from tests.scenarios.replay import replay


def first_minute(polls, expect):
    found = (poll.minute for poll in polls if any(map(expect.matches, poll.confirmed)))
    return next(found, float("inf"))


def check(scenario, polls):
    for expect in scenario.expected:
        due = expect.within - SCRAPE_AND_EVALUATION
        assert first_minute(polls, expect) <= due, expect
        watched = [poll for poll in polls if due <= poll.minute < expect.until]
        assert watched, expect
        for poll in watched:
            causes = [finding.cause for finding in poll.confirmed if expect.matches(finding)]
            if not scenario.blind[0] <= poll.minute < scenario.blind[1]:
                assert causes, (poll.minute, expect)
                assert expect.cause in (None, *causes), (poll.minute, causes)
    for poll in polls:
        for finding in poll.confirmed:
            assert scenario.allows(finding.alert, finding.machine, finding.severity), (poll.minute, finding)
            assert poll.minute < scenario.cleared, (poll.minute, finding)


@pytest.mark.parametrize(
    "scenario",
    [scenario for scenario in INCIDENTS if scenario is not THOUSANDS_SILENT],
    ids=lambda scenario: scenario.name,
)
def test_it_is_caught_in_time_and_stays_caught(scenario):
    polls = list(replay(scenario))

    check(scenario, polls)
    check_alerts(scenario, polls)


@pytest.mark.parametrize("phase", [-59.5, -30])
@pytest.mark.parametrize("scenario", THE_FIVE + RELATIVES[:3], ids=lambda s: s.name)
def test_at_other_phases_of_the_poll(scenario, phase):
    check(scenario, list(replay(scenario, phase, with_samples=False)))


def test_when_thousands_fall_silent_the_page_comes_before_any_ticket():
    polls = [poll._replace(pool=None, memory=None) for poll in replay(THOUSANDS_SILENT, with_samples=False)]

    check(THOUSANDS_SILENT, polls)
    first = next(poll.findings for poll in polls if poll.findings)
    assert (first[0].alert, first[0].severity) == ("HTCondorSlotsMissing", "critical")
    assert "2,000 machines" in first[0].summary
    assert sum(finding.cause == "updates_not_arriving" for finding in polls[-1].findings) == 2000
