import pytest

from tests.scenarios.alerts import check_alerts
from tests.scenarios.quiet import QUIET
from tests.scenarios.replay import replay


@pytest.mark.parametrize("scenario", QUIET, ids=lambda scenario: scenario.name)
def test_nobody_is_paged_and_no_healthy_machine_is_accused(scenario):
    polls = list(replay(scenario))

    wrong = [
        (round(poll.minute), finding.alert, finding.summary)
        for poll in polls
        for finding in poll.confirmed
        if not scenario.allows(finding.alert, finding.machine, finding.severity)
        if not (finding.alert in scenario.passing and 0 <= poll.minute < 4)
    ]
    assert wrong == []
    check_alerts(scenario, polls)
    assert polls[0].pool.machines["node0.test"].status == "present"


def test_no_kind_is_left_out():
    assert {int(scenario.name.split()[0]) for scenario in QUIET} >= set(range(1, 19))
