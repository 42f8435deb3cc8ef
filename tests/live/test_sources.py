"""Collectors and schedds that freeze, die, restart, disagree, keep odd time or hold odd ads."""

import subprocess

import pytest

from tests.live import faults
from tests.live.install import FAKETIME
from tests.live.process import new_folder
from tests.live.services import EXPORTER, Exporter
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import in_sight, made_up_slot, no_warm_up, statuses, while_answering


def nothing_missing(metrics):
    return not statuses(metrics) and not metrics.by("status", "htcondor_machines").get("missing")


@pytest.mark.parametrize("shared_port", [False, True], ids=["own_port", "shared_port"])
@pytest.mark.nightly
def test_a_frozen_dead_or_cut_off_daemon_costs_only_its_own_part(pool, shared_port):
    pool.start(negotiator=False, shared_port=shared_port)
    sick, well = pool.add_schedd(shared_port=shared_port), pool.add_schedd()
    pool.add_startd()
    collector = pool.collector
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, 1)

    def is_the_sick_one_down(metrics):
        return metrics.value("htcondor_schedd_up", schedd=sick.name) == 0

    for fault, words in [
        (faults.hang, "does not answer"),
        (faults.cut_off, "cannot be reached"),
        (faults.crash, "refused"),
    ]:
        cure = fault(sick)
        exporter.shows("htcondor_schedd_up", 0, schedd=sick.name)
        exporter.logs(f"schedd {sick.name}", words)
        while_answering(exporter, is_the_sick_one_down, "schedd", well.name, answers=2)
        exporter.shows("htcondor_slots_fresh", 1)
        cure()
        in_sight(exporter, 1)
    exporter.logs(f"schedd {sick.name} answers again")

    thaw = faults.hang(collector)
    exporter.shows("htcondor_up", 0)
    exporter.logs(f"collector {collector.host}", "timed out", "does not answer")
    while_answering(exporter, nothing_missing, "schedd", well.name, answers=5)
    blind = exporter.metrics()
    assert blind.value("htcondor_collector_up") == 0
    assert blind.value("htcondor_slots_fresh") is None, "unknown is not zero"
    thaw()
    assert nothing_missing(in_sight(exporter, 1))

    collector.kill()
    exporter.logs(f"collector {collector.host}", "connection refused")


@pytest.mark.nightly
def test_one_of_two_collectors_dead_and_then_empty(pool):
    pool.start(collectors=2, negotiator=False)
    first, second = pool.collectors
    startds = [pool.add_startd(), pool.add_startd()]
    exporter = Exporter(pool, config=no_warm_up()).start()
    exporter.shows("htcondor_collector_machines_fresh", 2, collector=second.host)
    assert in_sight(exporter, 2).value("htcondor_slots_fresh") == 2, "not doubled"

    first.kill()
    exporter.shows("htcondor_collector_up", 0, collector=first.host)
    while_answering(exporter, nothing_missing, "collector", second.host)
    assert exporter.shows("htcondor_up", 1).value("htcondor_slots_fresh") == 2

    for startd in startds:
        startd.freeze()
    first.start()
    exporter.shows("htcondor_collector_machines_fresh", 0, collector=first.host)

    def nothing_missing_while_the_second_answers(metrics):
        return nothing_missing(metrics) or metrics.value("htcondor_collector_up", collector=second.host) == 0

    while_answering(exporter, nothing_missing_while_the_second_answers, "collector", first.host)
    assert in_sight(exporter, 2).value("htcondor_collector_machines_fresh", collector=second.host) == 2

    for startd in startds:
        startd.thaw()
    exporter.shows("htcondor_collector_machines_fresh", 2, collector=first.host)


@pytest.mark.nightly
def test_a_restarted_collector_warms_up(pool):
    pool.start(negotiator=False)
    _, slow, lost = (pool.add_startd() for _ in range(3))
    exporter = Exporter(pool, config=no_warm_up()).start()
    in_sight(exporter, 3)
    exporter.shows("htcondor_warming_up", 0)

    def set_warm_up(duration):
        exporter.configure({"thresholds": {"collector_warmup": duration}})
        exporter.reload()
        exporter.after_polls(2)

    def restart_the_collector_with_a_long_warm_up():
        pool.collector.kill()
        set_warm_up("1h")
        pool.collector.start()
        exporter.shows("htcondor_up", 1)
        return exporter.shows("htcondor_warming_up", 1)

    slow.freeze()
    lost.kill()
    restart_the_collector_with_a_long_warm_up()
    while_answering(exporter, nothing_missing, "collector", pool.collector.host, answers=3)
    slow.thaw()
    in_sight(exporter, 2)
    set_warm_up("0s")
    exporter.shows("htcondor_warming_up", 0)
    eventually(lambda: statuses(exporter.metrics()) == {lost.machine: "missing"})

    assert statuses(restart_the_collector_with_a_long_warm_up()) == {lost.machine: "missing"}, "it stays missing"


@pytest.mark.parametrize("skew", [3600, -3600])
def test_a_collector_whose_clock_is_an_hour_off(pool, skew):
    pool.start(negotiator=False, SEC_DEFAULT_SESSION_DURATION=86400, SEC_DEFAULT_SESSION_LEASE=86400)
    pool.collector.popen_options["env"] |= {"LD_PRELOAD": str(FAKETIME), "FAKETIME": f"{skew:+}"}
    pool.collector.restart()
    well, dead = pool.add_startd(), pool.add_startd()
    exporter = Exporter(pool, config=no_warm_up(ad_stale="20s")).start()
    in_sight(exporter, 2)
    exporter.shows("htcondor_collector_clock_skew_seconds", pytest.approx(skew, abs=3))

    dead.kill()

    @eventually_passes
    def ages_are_true():
        metrics = exporter.metrics()
        assert statuses(metrics) == {dead.machine: "stale"}
        ages = metrics.by("machine", "htcondor_machine_ad_age_seconds")
        assert 0 <= ages[well.machine] < 20 <= ages[dead.machine] < 200


def test_odd_ads_break_nothing(pool):
    pool.start(negotiator=False)
    schedd = pool.add_schedd()
    odd = {"quote.test": 'a\\"b\\\\c', "bytes.test": "a\udcff\udcfeb", "newline.test": "a\\nb"}
    raw = [
        f'MyType = "Machine"\nName = "slot1@{name}"\nMachine = "{text}.{name}"\nMyAddress = "<127.0.0.1:9>"\n'
        'State = "Matched"\nActivity = "Idle"\nEnteredCurrentState = 1\nMyCurrentTime = 9999'
        for name, text in odd.items()
    ]
    raw.append(
        'MyType = "Machine"\nName = "slot1@undefined.test"\nMachine = "undefined.test"\nMyAddress = "<127.0.0.1:9>"\n'
        'State = "Unclaimed"\nActivity = "Idle"\nCpus = undefined\nMemory = error\nTotalSlots = 1 / 0\n'
        'ChildName = {1, undefined, "x"}\nPartitionableSlot = true\nEnteredCurrentState = real("NaN")\nGPUs = GPUs'
    )
    usable = [
        made_up_slot("types.test", Cpus="many", TotalSlots=-4, UpdatesHistory=7, MyCurrentTime=1e300, SlotType=1),
        made_up_slot("twice.test", Activity="Dancing"),
        made_up_slot("twice.test", MyAddress="<127.0.0.2:9>", Machine="TWICE.test", Activity="Dancing"),
    ]
    unusable = [made_up_slot("state.test", State=3), made_up_slot("activity.test", Activity="")]
    pool.advertise([*raw, *usable, *unusable])
    pool.advertise([{"MyType": "Scheduler", "Name": 'no "version"', "MyAddress": "<127.0.0.1:9>"}], "UPDATE_SCHEDD_AD")

    def run(count, **attributes):
        cluster = schedd.submit(count, **{f"+{name}": value for name, value in attributes.items()})
        schedd.run("condor_qedit", cluster, "JobStatus", 2)

    run(1, RemoteHost=42, PublicClaimId='"x"')
    run(1, RemoteHost='"slot1_1@odd.test"', PublicClaimId=7, ShadowBday='"yesterday"')
    for claim in (1, 2):
        run(1, RemoteHost='"slot1_1@a\\"b\udcff.test"', PublicClaimId=f'"<127.0.0.1:9>#1#{claim}#..."')

    exporter = Exporter(pool, config=no_warm_up()).start()

    def whole_scrape():
        metrics = exporter.metrics()
        assert metrics.value("htcondor_unusable_ads", source_kind="schedd", source=schedd.name) == 1
        assert metrics.value("htcondor_unusable_ads", source_kind="collector") == 2
        assert metrics.value("htcondor_machines", status="present") == 6
        assert metrics.value("htcondor_schedd_up", schedd='no "version"') == 0
        assert metrics.value("htcondor_slot_claims", slot='slot1_1@a"b\\xff.test') == 2
        assert metrics.value("htcondor_machine_slots_advertised", machine="twice.test") == 1
        assert len(metrics.select("htcondor_slot_dwell_seconds")) == 3
        return metrics

    metrics = eventually(whole_scrape)
    series = [(sample.name, *sorted(sample.labels.items())) for sample in metrics.samples]
    assert len(series) == len(set(series))
    subprocess.run([pool.release.program("promtool"), "check", "metrics"], input=metrics.text, text=True, check=True)
    assert exporter.get("/").ok and exporter.get("/api/findings").json()["findings"]
    assert "the exporter failed" not in exporter.log() and "Traceback" not in exporter.log()


def test_the_hosts_configuration_and_a_choice_of_schedds(pool):
    pool.start(negotiator=False)
    wanted, _, _ = (pool.add_schedd(name) for name in ("ap1", "ap2", "other"))
    pool.add_startd()
    config = no_warm_up() | {"schedds": {"include": ["ap*"], "exclude": ["ap2.*"]}}
    exporter = Exporter(None, config=config, env={"CONDOR_CONFIG": str(pool.folder / "condor_config")}).start()
    exporter.shows("htcondor_schedd_up", 1, schedd=wanted.name)
    metrics = in_sight(exporter, 1)
    assert metrics.by("collector", "htcondor_collector_up") == {pool.collector.host: 1}
    assert metrics.by("schedd", "htcondor_schedd_up") == {wanted.name: 1}

    command = [EXPORTER, "--state.dir", new_folder("state"), "--web.listen-address=127.0.0.1:0"]
    unconfigured = subprocess.run(command, env={}, capture_output=True, text=True, timeout=120)
    assert unconfigured.returncode == 1
    assert len(unconfigured.stderr.splitlines()) == 1 and "give --pool HOST" in unconfigured.stderr
