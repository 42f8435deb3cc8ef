"""Probes of real startds."""

import pytest

from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.sources.probe import probe_all
from tests.live import faults
from tests.live.namespace import drop_packets, name_host
from tests.live.waiting import eventually

LAYOUTS = {"alone": {}, "master": {"master": True}, "shared-port": {"shared_port": True}}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
SHORT, LONG = 10, 60  # For probes that must run out, and for those that must not.


def target_of(startd):
    return ProbeTarget(startd.machine, startd.slots("MyAddress")[0]["MyAddress"], startd.master_address)


def ask(target, timeout=LONG):
    return probe_all([target], timeout=timeout, concurrency=1)[0]


@each_layout
def test_each_fault_gets_its_own_result(pool, layout):
    startd = pool.start(negotiator=False).add_startd(**layout)
    for fault, timeout, result in [
        (faults.hang, SHORT, ProbeResult.SILENT),
        (faults.cut_off, SHORT, ProbeResult.UNREACHABLE),
        (faults.crash, LONG, ProbeResult.REFUSED),
        (faults.shut_down, LONG, ProbeResult.REFUSED),
    ]:
        target = ProbeTarget(startd.machine, startd.address, startd.master_address)
        assert ask(target) == ProbeResult.ANSWERS
        cure = fault(startd)
        assert ask(target, timeout) == result, fault.__name__
        cure()


@each_layout
def test_a_startd_that_would_deny_us_answers_and_logs_nothing(pool, layout):
    strict = {"SEC_DEFAULT_ENCRYPTION": "REQUIRED", "SEC_DEFAULT_INTEGRITY": "REQUIRED"}
    startd = pool.start(negotiator=False, tokens=True, **strict).add_startd(DENY_READ="*", **layout)
    target = target_of(startd)

    def logs():
        return [startd.log(name) for name in ("StartLog", "SharedPortLog")]

    def two_more_updates():
        heard = startd.slots("LastHeardFrom")[0]["LastHeardFrom"]
        eventually(lambda: startd.slots("Name", constraint=f"LastHeardFrom >= {heard + 4}"))

    two_more_updates()
    before = logs()
    assert probe_all([target] * 200, timeout=LONG, concurrency=20) == [ProbeResult.ANSWERS] * 200
    two_more_updates()
    assert logs() == before


def test_a_startd_restarted_behind_shared_port_is_not_called_down(pool):
    startd = pool.start(negotiator=False).add_startd(shared_port=True)
    old = target_of(startd)
    startd.restart()
    assert ask(old) == ProbeResult.ANSWERS

    startd.master.stop()
    assert ask(old) == ProbeResult.REFUSED
    startd.start()
    assert startd.address != old.address
    assert ask(old) == ProbeResult.UNKNOWN
    assert ask(ProbeTarget(old.machine, old.address, startd.master_address)) == ProbeResult.ANSWERS
    assert ask(ProbeTarget(old.machine, None, startd.master_address)) == ProbeResult.ANSWERS


def test_a_startd_on_ipv6(pool):
    ipv6 = {"ENABLE_IPV4": False, "ENABLE_IPV6": True, "NETWORK_INTERFACE": "::1", "COLLECTOR_HOST": "[::1]:9700"}
    startd = pool.start(negotiator=False).add_startd(shared_port=True, wait=False, **ipv6)
    assert "addrs=[--1]-9618" in startd.address
    assert ask(ProbeTarget(startd.machine, startd.address, None)) == ProbeResult.ANSWERS


def test_a_frozen_shared_port_daemon_does_not_accuse_the_startd(pool):
    startd = pool.start(negotiator=False).add_startd(shared_port=True)
    target = target_of(startd)
    startd.master.named("condor_shared_port")[0].suspend()
    assert ask(target, SHORT) == ProbeResult.UNKNOWN


def test_a_filtered_port_on_a_live_host_is_not_an_unreachable_host(pool):
    startd = pool.start(negotiator=False).add_startd(master=True)
    target = target_of(startd)
    port = startd.address.split("?")[0].split(":")[1]
    drop_packets(f"ip daddr {startd.ip} tcp dport {port}")
    assert ask(target, SHORT) == ProbeResult.UNKNOWN


def test_hosts_that_never_joined(pool):
    pool.start(negotiator=False).add_startd("unheard", shared_port=True, wait=False, COLLECTOR_HOST="127.0.0.200")
    name_host("bare.pool.test", "127.0.0.201")
    name_host("off.pool.test", "127.0.0.202")
    drop_packets("ip daddr 127.0.0.202")
    expected = {
        "unheard.pool.test": ProbeResult.ANSWERS,
        "bare.pool.test": ProbeResult.REFUSED,
        "off.pool.test": ProbeResult.UNREACHABLE,
        "typo.pool.test": ProbeResult.NO_SUCH_HOST,
    }
    targets = [ProbeTarget(machine, None, None) for machine in expected]
    assert probe_all(targets, timeout=1.5 * SHORT, concurrency=4) == list(expected.values())
