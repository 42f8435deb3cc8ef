"""Each fault on real daemons gets its own cause from the real exporter, and probes stay within their bounds."""

import json
import select
import socket
import subprocess

import pytest

from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.sources.probe import probe_all
from htcondor_exporter.sources.sinful import parse_sinful
from tests.live import faults
from tests.live.daemons import PORT
from tests.live.install import NEW
from tests.live.namespace import name_host
from tests.live.pool import Pool
from tests.live.process import new_folder
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import causes

pytestmark = pytest.mark.nightly

LAYOUTS = {"alone": {}, "master": {"master": True}, "shared-port": {"shared_port": True}}
FAULTS = {
    "updates_not_arriving": faults.lose_all_updates,
    "startd_hung": faults.hang,
    "startd_down": faults.crash,
    "shut_down": faults.shut_down,
    "host_unreachable": faults.cut_off,
}
QUICK = {"thresholds": {"ad_stale": "30s", "collector_warmup": "0s"}, "probes": {"timeout": "10s"}}
STRANGER, STRANGER_IP = "stranger.pool.test", "127.0.0.200"


def inventory_of(*machines):
    file = new_folder("inventory") / "hosts.txt"
    file.write_text("\n".join(machines))
    return file


def wait_for_causes(exporter, expected):
    def as_expected():
        assert causes(exporter.metrics()) == expected
        return True

    eventually(as_expected, "the causes", every=1)


@pytest.mark.lengthy
def test_each_fault_gets_its_own_cause(pool):
    # The ads stay until the test has them expire, so that each machine is seen stale first and missing after.
    pool.start(negotiator=False, CLASSAD_LIFETIME=3600, **faults.UDP_UPDATES)
    plan = []

    def add(name, fault, cause, **layout):
        plan.append((pool.add_startd(name.replace("_", "-"), cpus=1, wait=False, **layout), fault, cause))

    for layout_name, layout in LAYOUTS.items():
        for cause, fault in FAULTS.items():
            add(f"{cause}-{layout_name}", fault, cause, **layout)
    add("all-shut-down", lambda startd: startd.master.stop(), "shut_down", shared_port=True)
    add("behind-ccb", faults.hang, "unknown", master=True, CCB_ADDRESS=pool.hosts, UPDATE_COLLECTOR_WITH_TCP=True)
    pool.add_startd("healthy", cpus=1)
    eventually(lambda: pool.slots("Name", constraint='regexp("CCBID", MyAddress)'))
    name_host(STRANGER, STRANGER_IP)
    exporter = Exporter(pool, "--inventory", inventory_of(STRANGER), config=QUICK, interval="3s").start()
    eventually(lambda: exporter.value("htcondor_machines", status="present") == len(pool.startds))

    for startd, fault, _ in plan:
        fault(startd)
    expected = {startd.machine: cause for startd, _, cause in plan} | {STRANGER: "never_seen"}
    wait_for_causes(exporter, expected)

    pool.expire_ads(*(startd for startd, _, _ in plan))
    eventually(lambda: exporter.value("htcondor_machines", status="missing") == len(expected))
    exporter.after_polls(4)
    wait_for_causes(exporter, expected)


def test_no_probe_is_sent_with_no_probe(sandbox):
    pool = Pool(NEW).start(negotiator=False)
    startd = pool.add_startd()
    faults.crash(startd)
    name_host(STRANGER, STRANGER_IP)
    listeners = [socket.create_server(at) for at in (parse_sinful(startd.address).endpoints[0], (STRANGER_IP, PORT))]
    inventory = inventory_of(STRANGER)

    def called():
        return select.select(listeners, [], [], 0)[0]

    quiet = Exporter(pool, "--no-probe", "--inventory", inventory, config=QUICK).start()
    wait_for_causes(quiet, {startd.machine: "unknown", STRANGER: "never_seen"})
    quiet.after_polls(3)
    assert not called()

    Exporter(pool, "--inventory", inventory, config=QUICK).start()
    eventually(lambda: called() == listeners)


def test_the_demo_sends_nothing(sandbox):
    # Here every address leads to this namespace's own loopback, so whatever is sent is counted.
    subprocess.run(["ip", "route", "add", "local", "default", "dev", "lo"], check=True)
    exporter = Exporter(None, "--demo", "--probe")
    port = exporter.host.partition(":")[2]
    rules = f"type filter hook output priority 0\n tcp dport {port} accept\n tcp sport {port} accept\n counter"
    subprocess.run(
        ["nft", "-f", "-"], input=f"table inet watch {{\nchain out {{\n{rules}\n}}\n}}\n", text=True, check=True
    )

    def packets():
        listing = json.loads(subprocess.check_output(["nft", "--json", "list", "table", "inet", "watch"]))
        return listing["nftables"][-1]["rule"]["expr"][0]["counter"]["packets"]

    suspects = causes(exporter.start().metrics())
    for machine in suspects:
        name_host(machine, STRANGER_IP)
    exporter.after_polls(3)
    assert packets() == 0

    probe_all([ProbeTarget(next(iter(suspects)), None, None)], timeout=60, concurrency=1)
    assert packets() > 0


def test_polls_go_on_while_probes_wait(sandbox):
    pool = Pool(NEW).start(negotiator=False)
    pool.add_startd()
    strangers = [f"silent{number}.pool.test" for number in range(300)]
    for machine in strangers:
        name_host(machine, STRANGER_IP)
    silent = socket.create_server((STRANGER_IP, PORT), backlog=len(strangers))
    config = QUICK | {"probes": {"timeout": "10m"}}
    exporter = Exporter(pool, "--inventory", inventory_of(*strangers), config=config).start()

    eventually(lambda: select.select([silent], [], [], 0)[0])
    late = pool.add_startd()
    exporter.after_polls(5)
    exporter.shows("htcondor_machine_slots_advertised", 1, machine=late.machine)
    assert exporter.shows("htcondor_probes_waiting", len(strangers)).value("htcondor_probes_total") == 0
