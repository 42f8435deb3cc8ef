import pytest
from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Machine, Pool, Size
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.machines import capacity_lost, clocks, freshness, presence, together
from htcondor_exporter.signals.shared.causes import CURES

CONFIG = Config()
HOUR = 3600


def machines(prefix, number, status="present", silences=(0,), **fields):
    """Their names end in letters, so that they make no range. The prefix is their rack, unless it is `loose`."""
    traits = () if prefix == "loose" else (("Rack", prefix),)
    fields = {"group": "default", "stale_after": 660, "expected": Size(1, 8), "traits": traits} | fields
    letters = [chr(97 + index // 26) + chr(97 + index % 26) for index in range(number)]
    return [
        Machine(f"{prefix}-{status}-{suffix}", status=status, silent_for=silences[index % len(silences)], **fields)
        for index, suffix in enumerate(letters)
    ]


def review(*groups, signals=(presence, freshness), findings=(), healthy=200):
    every = [machine for group in (*groups, machines("well", healthy)) for machine in group]
    pool = Pool(10**6, machines={machine.name: machine for machine in every}, visible=True)
    found = [*findings, *(finding for signal in signals for finding in signal.find(pool, CONFIG))]
    return [finding.worded() for finding in together.review(found, pool, CONFIG)]


def patterns(*groups, **options):
    return [finding for finding in review(*groups, **options) if finding.alert == together.TOGETHER.name]


def wrong_clocks(group, **changes):
    facts = Wording("Its clock is off", ["$ first", "$ date", "Mend it."])
    return [replace(clocks.SKEW(1, facts, machine=machine.name), **changes) for machine in group]


def test_a_rack_that_is_missing():
    rack = machines("r", 6, "missing", (800, 1090), cause="host_unreachable")
    [finding] = patterns(rack)
    assert (finding.figure, finding.trait, finding.waits_as) == (6, "Rack r", presence.MISSING.name)
    assert finding.machines == tuple(machine.name for machine in rack)
    assert finding.summary == "6 machines with Rack r have fallen out of the pool"
    assert finding.evidence == (
        "All 6 machines with Rack r are missing. They fell silent within 5 minutes of each other."
        " Of the other 200 machines, none is affected.",
        "on 6 of them, the host cannot be reached (host_unreachable)",
        "among them: r-missing-aa, r-missing-ab, r-missing-ac, r-missing-ad, r-missing-ae",
    )
    assert finding.shared == finding.evidence[:1]
    assert finding.next_steps[1:] == (CURES["host_unreachable"],)


@pytest.mark.parametrize(("sick", "found"), [(4, 0), (5, 1)])
def test_it_takes_five_machines(sick, found):
    assert len(patterns(machines("r", sick, "missing", (800,)))) == found


@pytest.mark.parametrize(("others", "affected"), [(1, "one is"), (2, "2 are")])
def test_a_part_of_a_rack_that_failed_over_days(others, affected):
    rack = machines("r", 6, "missing", (800, 50 * HOUR)) + machines("r", 1, "stale", (700,)) + machines("r", 2)
    [finding] = patterns(rack, machines("loose", others, "missing", (20 * HOUR,)))
    assert finding.shared == (
        "7 of the 9 machines with Rack r are missing or have stopped updating."
        f" Of the other {200 + others} machines, {affected} affected.",
    )


@pytest.mark.parametrize(
    ("silences", "fields", "within"),
    [
        ((800,), {}, "1 minute"),
        ((800, 1130), {}, "6 minutes"),
        ((800, 1131), {}, ""),
        ((800,), {"never_seen": True}, ""),
    ],
)
def test_they_fell_silent_together_if_within_one_update(silences, fields, within):
    [finding] = patterns(machines("r", 6, "missing", silences, **fields))
    assert finding.shared[0].partition("fell silent within ")[2].partition(" of")[0] == within


def test_machines_that_are_only_late_count_with_one_that_is_stale_and_short_ones_do_not():
    stale = machines("r", 1, "stale", (670,))
    assert [finding.figure for finding in patterns(stale, machines("r", 4, silences=(400,)))] == [5]
    assert patterns(stale, machines("r", 4, short_for=900)) == []


def test_another_fault_is_named_by_its_alert_with_an_example():
    rack = machines("r", 5)
    [finding] = patterns(rack, findings=wrong_clocks(rack, pending=True))
    assert finding.summary == "5 machines with Rack r have HTCondorClockSkew"
    assert finding.evidence[:2] == (
        "All 5 machines with Rack r have HTCondorClockSkew. Of the other 200 machines, none is affected.",
        "for example, Its clock is off",
    )
    assert (finding.next_steps[1:], finding.pending, finding.waits_as) == (
        ("$ date", "Mend it."),
        True,
        clocks.SKEW.name,
    )


@pytest.mark.parametrize("changes", [{"unconfirmed": True}, {"severity": "critical"}])
def test_only_confirmed_warnings_are_summed_up(changes):
    rack = machines("r", 5)
    assert patterns(rack, findings=wrong_clocks(rack, **changes)) == []


def test_excused_machines_are_on_neither_side():
    rack = machines("r", 5, "maintenance")
    assert patterns(rack, findings=wrong_clocks(rack)) == []


def test_machines_that_share_only_their_moment():
    [finding] = patterns(machines("well", 5, "missing", (800, 1130)))
    assert (finding.trait, finding.summary) == ("one moment", "5 machines have fallen out of the pool at once")
    assert finding.shared == (
        "5 of the pool's 205 machines are missing. They fell silent within 6 minutes of each other.",
    )


def test_no_moment_is_shared_beyond_one_update_or_by_machines_never_seen_or_by_another_fault():
    assert patterns(machines("well", 5, "missing", (800, 1131))) == []
    assert patterns(machines("well", 5, "missing", (800,), never_seen=True)) == []
    assert patterns(findings=wrong_clocks(machines("well", 5))) == []


@pytest.mark.parametrize(("earlier", "apart", "found"), [(13, 1000, 1), (14, 1000, 0), (30, 7 * HOUR, 1)])
def test_a_moment_is_no_surprise_where_machines_fail_all_the_time(earlier, apart, found):
    silences = [800] * 5 + [800 + apart * (number + 1) for number in range(earlier)]
    assert len(patterns(machines("well", len(silences), "missing", silences))) == found


def test_where_the_pools_alert_stands_for_them_the_trait_is_a_part_of_it():
    findings = review(machines("r", 20, "missing", (800,)), signals=(presence, capacity_lost))
    assert {finding.alert for finding in findings} == {presence.MISSING.name, capacity_lost.SLOTS_MISSING.name}
    [lost] = [finding for finding in findings if finding.shared]
    assert lost.evidence[0] == lost.shared[0] == lost.notification.split("\n")[1].removeprefix("- ")
    assert lost.shared[0].startswith("All 20 machines with Rack r are missing.")


@pytest.mark.parametrize(("group", "found"), [("default", 0), ("another", 1)])
def test_a_groups_alert_stands_only_for_its_own_machines(group, found):
    lost = capacity_lost.SLOTS_MISSING(0.5, Wording("Lost"), machine_group=group)
    assert len(patterns(machines("r", 6, "missing", (800,)), findings=[lost])) == found


def test_lost_capacity_does_not_stand_for_another_fault():
    rack = machines("r", 5)
    assert patterns(rack, findings=[capacity_lost.SLOTS_MISSING(0.5, Wording("Lost")), *wrong_clocks(rack)])


@pytest.mark.parametrize(("named", "found"), [(3, 1), (4, 0)])
def test_a_finding_that_names_most_of_them_stands_for_them(named, found):
    rack = machines("r", 6)
    wider = capacity_lost.BELOW_MINIMUM(1, Wording("Many"), machines=[machine.name for machine in rack[:named]])
    assert len(patterns(rack, findings=[wider, *wrong_clocks(rack)])) == found
