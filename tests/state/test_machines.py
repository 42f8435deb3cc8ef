import pytest

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.settings import Group, Probes
from htcondor_exporter.config.values import Pattern
from htcondor_exporter.model.collector import Master, Updates
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.probes import ProbeResult
from tests.state.watching import DOWN, Watch, startd, with_slot

A, STALE = startd("a"), startd("a", age=660)
OPTIONAL = (Group("desks", (Pattern("*"),), optional=True),)


def probed(result):
    return {"probes": {"": {"a": result}}}


def master(startd_running):
    return {"masters": [Master("a", "<192.0.2.1:9618>", 10, startd_running)]}


@pytest.mark.parametrize(
    ("ad", "status"),
    [
        (startd("a", age=659), "present"),
        (STALE, "stale"),
        (with_slot(startd("a", slots=2), heard=-660), "stale"),
        (startd("a", age=9999, presence="offline"), "offline"),
        (startd("a", presence="absent"), "missing"),
    ],
)
def test_status(ad, status):
    assert Watch().poll(ad).machines["a"].status == status


@pytest.mark.parametrize(
    ("ad", "evidence", "cause", "alive"),
    [
        (STALE, {}, "unknown", None),
        (STALE, probed(ProbeResult.ANSWERS), "updates_not_arriving", True),
        (STALE, probed(ProbeResult.SILENT), "startd_hung", True),
        (STALE, probed(ProbeResult.REFUSED), "startd_down", True),
        (STALE, probed(ProbeResult.UNREACHABLE), "host_unreachable", False),
        (STALE, probed(ProbeResult.UNKNOWN), "unknown", None),
        (STALE, master(False), "startd_down", True),
        (STALE, master(True), "unknown", True),
        (STALE, master(True) | probed(ProbeResult.UNREACHABLE), "unknown", True),
        (STALE, {"liveness": {"pings": ()}}, "host_unreachable", False),
        (STALE, {"liveness": {"pings": (Host("a"),)}}, "unknown", True),
        (with_slot(STALE, updates=Updates(20, 10, 30, 10)), {}, "updates_not_arriving", None),
    ],
)
def test_cause(ad, evidence, cause, alive):
    watch = Watch(liveness=InventorySettings("pings"))
    watch.poll(ad, **evidence)
    assert [(finding.cause, finding.alive) for finding in watch.found("MachineAdStale")] == [(cause, alive)]


@pytest.mark.parametrize(("age", "gap", "cause"), [(10, 60, "shut_down"), (400, 60, "unknown"), (10, 1000, "unknown")])
def test_only_ads_that_vanish_on_time_and_before_they_can_expire_are_a_goodbye(age, gap, cause):
    watch = Watch()
    watch.poll(startd("a", age=age))
    assert watch.poll(after=gap).machines["a"].cause == cause


@pytest.mark.parametrize("gap", [60, 3600])
def test_a_machine_that_left_while_we_were_not_looking_still_has_time_to_reboot(gap):
    watch = Watch()
    watch.poll(startd("a", age=290))
    watch.poll(after=gap)

    watch.wait(10)
    assert watch.findings == []
    watch.poll()
    assert len(watch.found("MachineMissing")) == 1


def test_check_cannot_sit_out_a_grace():
    watch = Watch(serving=False, inventories=("hosts",))
    watch.poll(A, inventory={"hosts": (Host("a", slots=2), Host("b"))})
    assert [(each.alert, each.machine) for each in watch.findings] == [
        ("HTCondorMachineMissing", "b"),
        ("HTCondorMachineSlotsMissing", "a"),
    ]


def test_a_cause_outlasts_a_restart_and_ends_with_the_trouble():
    watch = Watch()
    watch.poll(STALE, **probed(ProbeResult.SILENT))
    watch.restart()
    assert watch.poll().machines["a"].cause == "startd_hung"

    assert watch.poll(A).machines["a"].cause is None
    assert watch.poll(STALE, after=660).machines["a"].cause == "unknown"


def test_suspects_are_probed_in_turn_and_the_stuck_first():
    watch = Watch()
    ads = [startd("fine"), startd("glidein", 400, ephemeral=True), with_slot(startd("z"), state="Matched", since=-90)]

    def due(minute, **sources):
        late = [startd(name, age=400 + 60 * minute) for name in "ab"]
        return [target.machine for target in watch.poll(*ads, *late, **sources).to_probe]

    assert due(0) == ["z", "a", "b"]
    assert due(1, **probed(ProbeResult.ANSWERS)) == due(2) == due(3) == ["z", "b"]
    assert due(4) == ["z", "b", "a"]


def test_a_machine_that_has_long_been_silent_is_probed_once_in_ad_stale():
    watch, gone = Watch(), startd("a", age=86400, presence="absent")
    watch.poll(gone, **probed(ProbeResult.UNREACHABLE))
    assert watch.wait(10, gone).to_probe == ()
    assert len(watch.poll(gone).to_probe) == 1


def test_nobody_is_probed_when_probes_are_off_or_no_collector_answers():
    assert Watch(probes=Probes(enabled=False)).poll(STALE).to_probe == ()
    watch = Watch()
    assert watch.poll(STALE).to_probe
    assert watch.wait(4, of={"cm": DOWN}).to_probe == ()


@pytest.mark.parametrize(
    ("ads", "evidence", "status"),
    [
        ([], {}, "offline"),
        ([], probed(ProbeResult.REFUSED), "missing"),
        ([STALE], {}, None),
        ([STALE], probed(ProbeResult.UNREACHABLE), "offline"),
        ([STALE], probed(ProbeResult.ANSWERS), "stale"),
        ([STALE], probed(ProbeResult.UNKNOWN), "stale"),
    ],
)
def test_an_optional_group_excuses_only_what_was_shut_down_or_cannot_be_reached(ads, evidence, status):
    watch = Watch(groups=OPTIONAL)
    watch.poll(A)

    watch.poll(*ads, after=660, **evidence)

    assert watch.statuses == {"a": status}
    assert watch.series("slots_lost") == {"desks": status == "stale"}


def test_maintenance_counts_on_neither_side_and_its_end_brings_a_new_grace():
    watch = Watch(maintenance=(Pattern("a"),))
    watch.poll(A, startd("b"))
    assert watch.series("slots_expected") == watch.series("slots_advertised") == {"default": 1}
    watch.wait(30, startd("b"))
    watch.restart(maintenance=())

    watch.wait(11, startd("b"))
    assert watch.findings == []
    watch.poll(startd("b"))
    assert len(watch.found("MachineMissing")) == 1
