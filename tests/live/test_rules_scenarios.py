"""Rules in promtool, on the signals' real output: the pack, the released packs, and the docs' plain rules.

A few scenarios are enough here. All of them are checked on the exported series in tests/scenarios/.
"""

import functools
import re

from tests.live.install import NEW
from tests.rules.promtool import FOLDER, RELEASED_PACKS
from tests.rules.scenarios import DEMOS_PAGES, demo_polls, play
from tests.scenarios.alerts import SETTLING, alerting, identity
from tests.scenarios.incidents import INTERRUPTED, THE_FIVE
from tests.scenarios.quiet import QUIET
from tests.scenarios.replay import VICTIM, replay

PAGE = FOLDER.parent / "docs/alerting.md"
RESTARTS = [
    scenario for scenario in INTERRUPTED if re.match("(missing machines|black hole), while the exporter", scenario.name)
]
BLINDNESS = [scenario for scenario in INTERRUPTED if scenario.name == "hung startd, while the collector is unreachable"]


@functools.cache
def polls_of(scenario):
    return list(replay(scenario))


def problems(scenario, alerts, expected, settling=SETTLING):
    last = polls_of(scenario)[-1].minute
    for expect in expected:
        wanted = (expect.alert, expect.machine, expect.severity)
        matching = [alert for alert in alerts if (alert.alertname, alert.machine, alert.severity) == wanted]
        if not any(alert.start <= expect.within and alert.end > min(expect.until, last) for alert in matching):
            yield f"{scenario.name}: expected {expect}, got {matching}"
    for alert in alerts:
        if not scenario.allows(alert.alertname, alert.machine, alert.severity):
            yield f"{scenario.name}: uncalled for: {alert}"
        if min(alert.end, last) > scenario.cleared + settling:
            yield f"{scenario.name}: not resolved: {alert}"


def unlike_the_findings(polls, alerts):
    for poll in polls:
        firing = {
            identity(alert.alertname, alert.labels) for alert in alerts if alert.start <= poll.minute + 0.75 < alert.end
        }
        if wrong := firing ^ alerting(poll):
            yield f"at {poll.minute:.0f} min, either only found or only firing: {wrong}"


def test_alerts_come_in_time_stay_resolve_and_equal_the_findings(release, tmp_path):
    scenarios = [*THE_FIVE, *RESTARTS]
    assert len(RESTARTS) == 2

    fired = play(release, tmp_path, [polls_of(scenario) for scenario in scenarios], step=15 if release == NEW else 60)

    for scenario, alerts in zip(scenarios, fired, strict=True):
        assert list(problems(scenario, alerts, [expect for expect in scenario.expected if not expect.folded])) == []
        assert scenario in RESTARTS or list(unlike_the_findings(polls_of(scenario), alerts)) == []


def test_the_sick_demo_pools_alerts_equal_its_findings(release, tmp_path):
    polls = list(demo_polls(3))

    [alerts] = play(release, tmp_path, [polls])

    assert list(unlike_the_findings(polls, alerts)) == []
    assert {alert.alertname for alert in alerts} >= DEMOS_PAGES


def test_the_pack_of_0_1_0_still_works(release, tmp_path):
    """It folds nothing, and holds its alerts by itself, for up to 12 minutes."""
    scenarios = [*THE_FIVE] if release == NEW else [*RESTARTS, *BLINDNESS, QUIET[0]]
    pack = RELEASED_PACKS["0.1.0"]

    fired = play(release, tmp_path, [polls_of(scenario) for scenario in scenarios], pack=pack)

    for scenario, alerts in zip(scenarios, fired, strict=True):
        released = [expect for expect in scenario.expected if f"alert: {expect.alert}\n" in pack.read_text()]
        assert list(problems(scenario, alerts, released, settling=13)) == []


def test_the_pack_of_0_2_0_still_works(release, tmp_path):
    """It follows the exported findings, so it fires exactly those whose alerts it knows."""
    scenarios = [*THE_FIVE] if release == NEW else [*RESTARTS, *BLINDNESS, QUIET[0]]
    pack = RELEASED_PACKS["0.2.0"]

    fired = play(release, tmp_path, [polls_of(scenario) for scenario in scenarios], pack=pack)

    for scenario, alerts in zip(scenarios, fired, strict=True):
        expected = [expect for expect in scenario.expected if not expect.folded]
        assert list(problems(scenario, alerts, expected)) == []
        assert scenario not in THE_FIVE or list(unlike_the_findings(polls_of(scenario), alerts)) == []


def test_each_plain_rule_in_the_docs_catches_its_incident_and_no_healthy_machine(release, tmp_path):
    rules = tmp_path / "plain.yml"
    rules.write_text(re.search(r"```yaml\n(groups:.*?)```", PAGE.read_text(), re.DOTALL)[1])
    names = ["SlotsMissing", "AdStale", "StuckInMatched", "DuplicateClaims", "ActivationFailures"]

    fired = play(release, tmp_path, [polls_of(scenario) for scenario in THE_FIVE[:5]], pack=rules)

    for name, scenario, alerts in zip(names, THE_FIVE, fired, strict=False):
        first = min((alert for alert in alerts if alert.alertname == name), key=lambda alert: alert.start)
        assert first.start <= scenario.expected[0].within
        assert first.machine == (None if name == "SlotsMissing" else VICTIM)
        assert not [alert for alert in alerts if (alert.machine or "").startswith("node")]
