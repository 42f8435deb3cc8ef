import pytest

from htcondor_exporter.config.settings import Group
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.signals.shared.causes import CURES
from tests.state.watching import DOWN, Watch, partitioned, startd

OTHER = startd("other")


def after_leaving(seconds, **settings):
    """`a` withdraws its two slots. A goodbye is dated one poll back."""
    watch = Watch(**settings)
    watch.poll(startd("a", slots=2), OTHER)
    watch.poll(OTHER)
    watch.poll(OTHER, after=seconds - 60)
    return watch


def after_shrinking(seconds):
    watch = Watch()
    watch.poll(startd("a", slots=3), OTHER)
    watch.poll(startd("a"), OTHER)
    watch.poll(startd("a"), OTHER, after=seconds)
    return watch


def test_a_machine_is_missing_once_its_grace_has_passed():
    assert after_leaving(719).findings == []
    [finding] = after_leaving(720).findings
    assert (finding.alert, finding.machine, finding.machine_group) == ("HTCondorMachineMissing", "a", "default")
    assert (finding.figure, finding.cause) == (720, "shut_down")
    assert finding.summary == "a has been missing for 12m: HTCondor was shut down cleanly there, and has not come back"
    assert finding.evidence[0] == "2 slots expected, none advertised"
    assert finding.next_steps == ("""$ condor_status -master -constraint 'Machine == "a"'""", CURES["shut_down"])
    assert finding.notification.split("\n")[:2] == [
        "a has been missing for {value}",
        "- HTCondor was shut down cleanly there, and has not come back (shut_down)",
    ]


def test_a_listed_machine_that_was_never_seen_has_no_time_in_its_words():
    watch = Watch(inventories=("list",))
    watch.wait(14, OTHER, inventory={"list": (Host("a"), Host("other"))})
    [finding] = watch.findings
    assert finding.summary == "a is missing: it is in the inventory, and has not been seen in the pool"
    assert finding.evidence[0].endswith("none advertised; no slot of it is on record")


def test_an_unknown_cause_is_said_once_and_only_in_the_notification():
    watch = Watch()
    watch.poll(startd("a", age=600), OTHER)
    watch.poll(OTHER, after=1000)
    [finding] = watch.findings
    assert (finding.summary, finding.cause) == ("a has been missing for 26m 40s", "unknown")
    assert finding.notification.split("\n")[1] == "- the cause is unknown"


def test_a_stale_machine_is_not_missing():
    watch = Watch()
    watch.poll(startd("a", age=800))
    assert (watch.found("MachineMissing"), watch.series("machine_missing_seconds")) == ([], {})


def test_the_series_of_a_missing_machine():
    watch = after_leaving(300)
    assert watch.series("machines") == {
        **{f"default {status}": 0 for status in ("stale", "offline", "maintenance")},
        "default present": 1,
        "default missing": 1,
    }
    assert watch.series("machines_unjudged") == {"default": 0}
    assert watch.series("machine_status") == {"a default missing": 1}
    assert watch.series("machine_diagnosis") == {"a default shut_down": 1}
    assert watch.series("machine_missing_seconds") == {"a default": 300}
    assert watch.series("machine_slots_expected") == {"a default": 2, "other default": 1}
    assert watch.series("machine_slots_advertised") == {"a default": 0, "other default": 1}
    assert watch.series("machine_alive") == watch.series("machine_short_seconds") == {}


@pytest.mark.parametrize(("probe", "alive"), [(ProbeResult.REFUSED, True), (ProbeResult.UNREACHABLE, False)])
def test_a_probe_tells_whether_it_is_alive(probe, alive):
    watch = after_leaving(720)
    watch.poll(OTHER, probes={"": {"a": probe}})
    assert (watch.series("machine_alive"), watch.findings[0].alive) == ({"a default": alive}, alive)


def test_a_machine_is_short_once_that_has_lasted():
    assert after_shrinking(719).findings == []
    watch = after_shrinking(720)
    [finding] = watch.findings
    assert (finding.alert, finding.machine, finding.figure) == ("HTCondorMachineSlotsMissing", "a", 720)
    assert finding.summary == "a shows 1 of 3 slots and 8 of 24 CPUs"
    assert watch.series("machine_short_seconds") == {"a default": 720}
    assert watch.series("machine_cpus_expected") == {"a default": 24}
    assert watch.series("machine_cpus_advertised") == {"a default": 8}


def test_while_the_collector_refills_no_machine_is_short_and_the_absent_are_unjudged():
    watch = after_shrinking(720)
    watch.started["cm"] = watch.now
    watch.poll(startd("a"), startd("whole"))
    assert watch.findings == []
    assert watch.series("machine_slots_expected") == {"whole default": 1}
    assert watch.series("machines_unjudged") == {"default": 1}
    assert watch.series("machine_status") == {}


def test_a_machine_that_was_missing_before_the_collector_restarted_keeps_its_series():
    watch = after_leaving(720)
    watch.started["cm"] = watch.now
    watch.poll(OTHER)
    assert watch.series("machine_slots_expected")["a default"] == 2


def test_excused_and_ephemeral_machines_are_expected_to_show_nothing():
    watch = Watch(maintenance=(Pattern("a"),), groups=(Group("cloud", (Pattern("vm"),), ephemeral=True),))
    watch.poll(startd("a"), startd("vm"))
    assert watch.series("machine_slots_expected") == {}
    assert watch.series("machine_status") == {"a default maintenance": 1}
    assert watch.series("machines")["cloud present"] == 1


def test_an_empty_pool_has_zeros_and_one_out_of_sight_has_nothing():
    watch = Watch()
    watch.poll()
    assert watch.series("machines")["default present"] == 0
    watch.wait(4, of={"cm": DOWN})
    assert watch.series("machines") == {}


def test_a_dynamic_slot_that_the_collector_lacks_counts_from_the_second_answer():
    watch = Watch()
    for expected in ({}, {"a default": 2}):
        watch.poll(partitioned("a", listed=2))
        assert watch.series("machine_dynamic_slots_unadvertised") == expected


def cause_after_maintenance(*polls, collector_restarts=False):
    watch = Watch(maintenance=(Pattern("a"),))
    for ads in polls:
        watch.poll(*ads, OTHER)
    if collector_restarts:
        watch.started["cm"] = watch.now
    watch.wait(40, OTHER)
    watch.restart(maintenance=())
    watch.wait(13, OTHER)
    [finding] = watch.found("MachineMissing")
    return finding.cause


def test_a_machine_that_is_shut_down_during_maintenance_keeps_that_cause():
    assert cause_after_maintenance([startd("a")]) == "shut_down"


def test_one_whose_ads_expire_during_maintenance_was_not_shut_down():
    assert cause_after_maintenance([startd("a")], [startd("a", age=900)]) == "unknown"
    assert cause_after_maintenance([startd("a")], [], [startd("a")], [startd("a", age=900)]) == "unknown"


def test_nor_was_one_whose_ads_went_with_the_collector():
    assert cause_after_maintenance([startd("a")], collector_restarts=True) == "unknown"
