"""What can go wrong around the exporter. Each costs only its own part, is reported, and heals by itself."""

import contextlib
import signal
import socket
import socketserver
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from tests.live import faults
from tests.live.install import FAKETIME, NEW
from tests.live.pool import Pool
from tests.live.process import new_folder, signal_all
from tests.live.services import Exporter, Prometheus
from tests.live.waiting import eventually, eventually_passes
from tests.live.watching import exporter_processes, in_sight, made_up_slot, no_warm_up, statuses, while_answering

pytestmark = pytest.mark.nightly


@pytest.fixture
def small_pool(sandbox):
    """For faults in which HTCondor's release plays no part."""
    pool = Pool(NEW).start(negotiator=False)
    pool.add_startd()
    return pool


def test_forty_hung_schedds_of_fifty_delay_none_of_the_others(small_pool):
    with ThreadPoolExecutor(5) as threads:
        schedds = list(
            threads.map(lambda number: small_pool.add_schedd(f"ap{number:02}", SCHEDD_INTERVAL=300), range(50))
        )
    well = {schedd.name for schedd in schedds[4::5]}
    cures = [faults.hang(schedd) for schedd in schedds if schedd.name not in well]
    exporter = Exporter(small_pool, config=no_warm_up(), interval="16s").start()

    @eventually_passes
    def one_poll_hears_all_the_others_and_does_not_wait_out_the_deadline():
        before = exporter.metrics().by("schedd", "htcondor_schedd_last_success_timestamp_seconds")
        metrics = exporter.after_polls(1)
        assert metrics.by("schedd", "htcondor_schedd_up") == {schedd.name: schedd.name in well for schedd in schedds}
        answered = metrics.by("schedd", "htcondor_schedd_last_success_timestamp_seconds")
        assert all(answered[name] > before.get(name, 0) for name in well)
        assert metrics.value("htcondor_poll_duration_seconds") < 12

    for cure in cures:
        cure()
    in_sight(exporter, 1)
    eventually(lambda: len(exporter.parts("worker")) <= 4)


def dripping_relay(daemon, dripping):
    """An address that leads to the daemon, but passes its answers a byte at a time while `dripping` is set."""
    host, port = daemon.address.strip("<>").partition("?")[0].split(":")

    def pump(source, sink, slow):
        with contextlib.suppress(OSError):
            while data := source.recv(1 if slow() else 65536):
                sink.sendall(data)
                time.sleep(0.05 * slow())
            sink.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((host, port)) as upstream:
                threading.Thread(target=pump, args=(self.request, upstream, bool), daemon=True).start()
                pump(upstream, self.request, dripping.is_set)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"<127.0.0.1:{server.server_address[1]}>"


def test_a_dripping_schedd_and_a_history_that_never_ends(pool):
    helper = new_folder("helper") / "history"
    helper.write_text(
        f'#!/bin/sh\n[ -e "$0.stuck" ] && exec sleep 3600\nexec {pool.release.program("condor_history")} "$@"\n'
    )
    helper.chmod(0o755)
    pool.start(negotiator=False)
    pool.add_startd()
    endless, behind = pool.add_schedd(HISTORY_HELPER=helper), pool.add_schedd()
    dripping = threading.Event()
    (ad,) = pool.ads("schedd", "MyType", "CondorVersion", constraint=f'Name == "{behind.name}"')
    pool.advertise([ad | {"Name": "drips", "MyAddress": dripping_relay(behind, dripping)}], "UPDATE_SCHEDD_AD")
    exporter = Exporter(pool, config=no_warm_up(), interval="3s").start()
    exporter.shows("htcondor_schedd_history_up", 1, schedd="drips")

    dripping.set()
    helper.with_suffix(".stuck").touch()
    eventually(lambda: endless.named("sleep"))
    exporter.shows("htcondor_schedd_up", 0, schedd="drips")
    exporter.shows("htcondor_schedd_history_up", 0, schedd=endless.name)

    def are_down(metrics):
        history = metrics.value("htcondor_schedd_history_up", schedd=endless.name)
        return history == metrics.value("htcondor_schedd_up", schedd="drips") == 0

    while_answering(exporter, are_down, "schedd", endless.name)
    exporter.logs("schedd drips", "timed out")
    exporter.logs(f"history {endless.name}", "timed out")
    exporter.shows("htcondor_slots_fresh", 1)

    dripping.clear()
    helper.with_suffix(".stuck").unlink()
    in_sight(exporter, 1)


def test_its_own_processes_are_killed_and_stopped(small_pool):
    schedd = small_pool.add_schedd()
    exporter = Exporter(small_pool, config=no_warm_up()).start()
    in_sight(exporter, 1)

    def signal_parts(part, number):
        processes = exporter.parts(part)
        signal_all(processes, number)
        return processes

    def carries_on():
        while_answering(exporter, bool, "schedd", schedd.name, answers=2)
        in_sight(exporter, 1)

    thaw = faults.hang(schedd)
    eventually(lambda: signal_parts("worker", signal.SIGKILL) and "worker process that asked it" in exporter.log())
    thaw()
    carries_on()

    eventually(lambda: signal_parts("worker", signal.SIGSTOP))
    carries_on()

    signal_parts("forkserver", signal.SIGKILL)
    exporter.logs("the process that starts workers had failed")
    carries_on()

    signal_parts("engine", signal.SIGKILL)
    exporter.logs("the polling process has ended")
    carries_on()

    (engine,) = signal_parts("engine", signal.SIGSTOP)
    withdrawn = exporter.shows("htcondor_data_stale", 1)
    assert withdrawn.value("htcondor_up") is withdrawn.value("htcondor_slots_fresh") is None
    assert exporter.get("/-/ready").ok
    exporter.logs("the polling process is stuck")
    exporter.shows("htcondor_data_stale", 0)
    carries_on()
    assert not engine.is_running()
    eventually(lambda: set(exporter_processes()) <= {psutil.Process(exporter.process.pid), *exporter.descendants()})


def test_as_a_containers_first_process_it_leaves_no_zombies(small_pool):
    exporter = Exporter(small_pool, config=no_warm_up())
    exporter.command[:0] = ["unshare", "--pid", "--fork", "--mount-proc"]
    exporter.start()
    for part in ("forkserver", "engine"):
        doomed = eventually(lambda: exporter.parts("worker")) + exporter.parts("forkserver")
        exporter.parts(part)[0].kill()
        eventually(lambda doomed=doomed: not any(process.is_running() for process in doomed))
        in_sight(exporter, 1)


@pytest.mark.parametrize("also_stopped", [None, "engine"])
def test_sigterm_ends_everything_while_workers_are_blocked(pool, also_stopped):
    pool.start(negotiator=False)
    schedd = pool.add_schedd()
    schedd.freeze()
    exporter = Exporter(pool, interval="10m")
    exporter.launch()

    def is_blocked():
        port = int(schedd.address.partition("?")[0].rpartition(":")[2])
        return any(link.raddr and link.raddr.port == port and link.pid for link in psutil.net_connections())

    eventually(is_blocked)
    early = exporter.shows("htcondor_up", 1)
    assert early.value("htcondor_polls_total") == 0, "the others' answers do not wait for a straggler"
    for process in exporter.parts(also_stopped):
        process.suspend()
    exporter.signal(signal.SIGTERM)
    eventually(lambda: not exporter_processes(), timeout=30, every=0.1)
    assert exporter.wait() == 0


def test_a_full_and_a_read_only_disk(small_pool):
    exporter = Exporter(small_pool, config=no_warm_up())
    disk = exporter.state_dir
    disk.mkdir()
    subprocess.run(["mount", "--no-mtab", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk], check=True)
    exporter.start()
    in_sight(exporter, 1)

    def fill():
        with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        return True

    def remount(mode):
        """Over the disk, since the exporter's lock keeps a file of it open for writing."""
        subprocess.run(["mount", "--no-mtab", "--bind", disk, disk], check=True)
        return subprocess.run(["mount", "--no-mtab", "-o", f"remount,bind,{mode}", disk]).returncode == 0

    troubles = [(fill, (disk / "filler").unlink, "full"), (lambda: remount("ro"), lambda: remount("rw"), "written")]
    for number, (spoil, mend, word) in enumerate(troubles):
        eventually(lambda spoil=spoil: spoil() and exporter.value("htcondor_roster_up") == 0)
        exporter.logs(word, "kept in memory")
        exporter.kill()
        exporter.start()
        small_pool.advertise([made_up_slot(f"new{number}.test")])
        assert exporter.shows("htcondor_machines", 2 + number, status="present").value("htcondor_roster_up") == 0
        mend()
        exporter.shows("htcondor_roster_up", 1)

    exporter.kill()
    small_pool.collector.restart()
    exporter.start()
    eventually(lambda: statuses(exporter.metrics()) == {"new0.test": "missing", "new1.test": "missing"})


def test_its_clock_steps(small_pool):
    schedd = small_pool.add_schedd()
    setting = new_folder("clock") / "offset"

    def set_clock(offset):
        setting.with_suffix(".new").write_text(f"{offset:+}\n")
        setting.with_suffix(".new").rename(setting)

    set_clock(0)
    faked = {"LD_PRELOAD": str(FAKETIME), "FAKETIME_TIMESTAMP_FILE": str(setting), "FAKETIME_CACHE_DURATION": "1"}
    exporter = Exporter(small_pool, config=no_warm_up(), env=faked | {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}).start()
    in_sight(exporter, 1)

    def is_calm(metrics):
        return not statuses(metrics) and not metrics.value("htcondor_data_stale")

    for offset in (7200, -7200, 0):
        set_clock(offset)
        exporter.shows("htcondor_exporter_clock_step_seconds", offset)
        while_answering(exporter, is_calm, "schedd", schedd.name, answers=2)
        metrics = in_sight(exporter, 1)
        assert metrics.value("htcondor_machine_ad_age_seconds") < 60
        assert metrics.value("htcondor_warming_up") == 0
        exporter.shows("htcondor_collector_clock_skew_seconds", pytest.approx(-offset, abs=3))


def test_an_inventory_and_a_liveness_query_change_break_and_mend(small_pool):
    prometheus = Prometheus(NEW).start()
    inventory = new_folder("inventory") / "machines.csv"
    inventory.write_text("machine,slots\nep1,1\nup.test,2\n")
    liveness = {"source": prometheus.url, "query": 'label_replace(vector(1), "instance", "up.test:9100", "", "")'}
    exporter = Exporter(
        small_pool, "--inventory", inventory, "--no-probe", config=no_warm_up() | {"liveness": liveness}
    )
    exporter.start().shows("htcondor_slots_expected", 3)
    exporter.shows("htcondor_machine_alive", 1, machine="up.test")

    inventory.write_text("machine,slots\nep1,1\nup.test,2\noff.test,4\n")
    exporter.shows("htcondor_slots_expected", 7)
    exporter.shows("htcondor_machine_alive", 0, machine="off.test")

    inventory.write_text("machine,slots\nep1,1\nup.test,many\n")
    revive = faults.crash(prometheus)
    exporter.shows("htcondor_inventory_up", 0)
    exporter.shows("htcondor_liveness_up", 0)
    exporter.logs(f"{inventory}:3")
    exporter.kill()
    inventory.unlink()
    exporter.start().logs(str(inventory), "No such file")
    while_answering(
        exporter, lambda metrics: metrics.value("htcondor_slots_expected") in (7, None), "collector", small_pool.hosts
    )
    assert exporter.shows("htcondor_slots_expected", 7).value("htcondor_machine_alive", machine="off.test") is None

    inventory.write_text("machine,slots\nep1,1\nup.test,2\n")
    revive()
    exporter.shows("htcondor_machine_alive", 1, machine="up.test")
    assert statuses(in_sight(exporter, 1)) == {"up.test": "missing"}


def test_reloading(small_pool):
    exporter = Exporter(small_pool, config=no_warm_up()).start()

    def post():
        return requests.post(f"{exporter.url}/-/reload", timeout=120)

    def grouped(name):
        return no_warm_up() | {"groups": [{"name": name, "machines": ["ep*"]}], "web": {"enable_lifecycle": True}}

    assert post().status_code == 403
    exporter.configure(grouped("first"))
    exporter.reload()
    exporter.shows("htcondor_slots_fresh", 1, machine_group="first")

    exporter.configure(grouped("never") | {"treshold": 1})
    exporter.reload()
    exporter.shows("htcondor_config_last_reload_successful", 0)
    exporter.logs("the old one stays", "treshold")
    for mistake, words in [
        ({"inventories": ["mistyped.txt"]}, "mistyped.txt"),
        ({"token_file": str(exporter.config_file)}, "not an IDTOKEN"),
        ({"web": {"config_file": "/dev/null"}}, "needs a restart"),
    ]:
        exporter.configure(grouped("never") | mistake)
        assert (reply := post()).status_code == 500 and words in reply.text

    (engine,) = exporter.parts("engine")
    engine.kill()
    exporter.logs("the polling process has ended")
    while_answering(exporter, bool, "collector", small_pool.hosts, answers=2)
    assert (
        exporter.shows("htcondor_slots_fresh", 1, machine_group="first").value("htcondor_config_last_reload_successful")
        == 0
    )

    exporter.configure(grouped("second"))
    assert post().status_code == 200
    assert exporter.shows("htcondor_slots_fresh", 1, machine_group="second").value(
        "htcondor_config_last_reload_successful"
    )
