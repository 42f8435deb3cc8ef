from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from htcondor_exporter.model.answers import TokenExpiry
from htcondor_exporter.signals.daemons import token
from tests.state.watching import DOWN, START, Watch, startd

FILE, DAY = "/etc/exporter/token", 86400
FIRST_POLL = START + 60


def watching(expires, **sources):
    watch = Watch(token_file=Path(FILE))
    watch.poll(startd("node1"), token={FILE: TokenExpiry(expires)}, **sources)
    return watch


def alerts(watch):
    tracked = watch.memory.tracked
    findings = [*tracked.findings, *(finding for finding, _ in tracked.lingering)]
    return [finding for finding in findings if finding.alert == "HTCondorTokenExpiring" and finding.alerts]


def test_it_warns_a_week_ahead():
    watch = watching(FIRST_POLL + 7 * DAY)
    [finding] = watch.found("TokenExpiring")
    assert (finding.severity, finding.figure) == ("warning", 7 * DAY)
    assert finding.summary == "The exporter's token expires in 7d"
    assert finding.evidence == (f"the token in {FILE} is valid until 2027-01-22 08:01 UTC",)
    assert watch.series("token_expiry_timestamp_seconds") == {"": FIRST_POLL + 7 * DAY}


def test_a_token_that_lasts_longer_has_only_its_metric():
    watch = watching(FIRST_POLL + 7 * DAY + 1)
    assert not watch.found("TokenExpiring")
    assert watch.series("token_expiry_timestamp_seconds") == {"": FIRST_POLL + 7 * DAY + 1}


def test_a_token_that_never_expires_has_neither():
    watch = watching(None)
    assert not watch.found("TokenExpiring") and not watch.series("token_expiry_timestamp_seconds")


@pytest.mark.parametrize(("left", "ending"), [(1, "expires in 1s"), (0, "has expired"), (-DAY, "has expired")])
def test_it_alerts_while_the_pool_cannot_be_seen(left, ending):
    [finding] = alerts(watching(FIRST_POLL + left, of={"cm": DOWN}))
    assert (finding.worded().summary, finding.figure) == (f"The exporter's token {ending}", max(0, left))


def test_it_is_held_while_the_token_is_unknown_and_ends_three_polls_after_a_renewal():
    watch = watching(0)
    watch.wait(10, startd("node1"))
    assert [finding.as_last_seen for finding in alerts(watch)] == [True]
    watch.wait(4, startd("node1"), token={FILE: TokenExpiry(START + 30 * DAY)})
    assert not alerts(watch)


def test_it_ends_when_the_config_names_no_token():
    watch = watching(0)
    watch.config = replace(watch.config, token_file=None)
    watch.wait(4, startd("node1"))
    assert not alerts(watch)


@given(st.integers(-40 * DAY, 40 * DAY), st.integers(-40 * DAY, 40 * DAY))
def test_it_goes_by_the_wall_clock(left, step):
    watch = watching(FIRST_POLL + step + left)
    figures = [finding.figure for finding in token.find(replace(watch.pool, clock_step=step), watch.config)]
    assert figures == ([max(0, left)] if left <= 7 * DAY else [])
