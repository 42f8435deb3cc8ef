"""Long runs, with faults at seeded random moments."""

import random
import time
from collections import Counter

import pytest

from tests.live import faults
from tests.live.install import NEW
from tests.live.pool import Pool
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import exporter_processes, in_sight, made_up_slot, no_warm_up, statuses

pytestmark = pytest.mark.nightly

POLLS, SETTLING_POLLS = 2000, 300
MEBIBYTE = 2**20


@pytest.mark.soak
def test_two_thousand_polls_while_daemons_die_and_freeze(sandbox):
    chance = random.Random(6)
    pool = Pool(NEW).start(negotiator=False)
    daemons = [pool.collector, pool.add_schedd(), pool.add_schedd(epoch_history=False), pool.add_startd()]
    config = no_warm_up(ad_stale="5s", recent_window="10s") | {"probes": {"timeout": "1s"}}
    exporter = Exporter(
        pool, config=config | {"poll": {"interval": "200ms", "timeout": "190ms"}}, interval=None
    ).start()
    lasting = [exporter.process, *exporter.parts("engine"), *exporter.parts("forkserver")]
    cures, seen, usage = {}, Counter(), []

    while (polls := exporter.polls()) < POLLS:
        metrics = exporter.metrics()
        assert not metrics.value("htcondor_data_stale")
        for name in ("htcondor_up", "htcondor_schedd_up"):
            seen.update((name, sample.value) for sample in metrics.select(name))
        if polls >= SETTLING_POLLS:
            sizes = [process.memory_info().rss / MEBIBYTE for process in lasting]
            usage.append([*sizes, *(process.num_fds() for process in lasting), len(exporter.descendants())])
        for daemon in daemons:
            if daemon in cures and chance.random() < 0.15:
                cures.pop(daemon)()
            elif daemon not in cures and chance.random() < 0.06:
                cures[daemon] = chance.choice([faults.hang, faults.crash])(daemon)
        time.sleep(chance.uniform(0, 1))

    def floors(rows):
        """Work in hand comes and goes; a leak raises the least that is ever held."""
        return [min(column) for column in zip(*rows, strict=True)]

    early, late = floors(usage[: len(usage) // 4]), floors(usage[-len(usage) // 4 :])
    print(f"MiB and descriptors of server, engine and fork server, and children: from {early} to {late}; {seen}")
    allowed = [2] * 3 + [2] * 3 + [2]
    assert all(after - before <= most for before, after, most in zip(early, late, allowed, strict=True))
    assert len(seen) == 4 and min(seen.values()) >= 10, "both kinds of daemon were often up, and often down"
    assert "Traceback" not in exporter.log() and "polling process" not in exporter.log()

    for cure in cures.values():
        cure()
    exporter.configure(no_warm_up() | {"poll": {"interval": "3s"}})
    exporter.reload()
    in_sight(exporter, 1)


def test_sigkill_at_any_moment_loses_nothing_and_leaves_no_child(sandbox):
    chance = random.Random(6)
    pool = Pool(NEW).start(negotiator=False)
    pool.add_startd()
    pool.add_schedd().freeze()  # so that a worker is blocked
    exporter = Exporter(pool, "--no-probe", config=no_warm_up(), interval="1s")
    served = set()

    def kill():
        exporter.kill()
        eventually(lambda: not exporter_processes(), "its children to end", every=0.05)

    for turn in range(5):
        began = time.monotonic()
        exporter.start()
        start_up = time.monotonic() - began
        machines = {f"node{turn}-{number}.test" for number in range(40)}
        pool.advertise(map(made_up_slot, machines))
        exporter.shows("htcondor_machine_slots_advertised", 1, machine=max(machines))
        served |= eventually(lambda: exporter.metrics().by("machine", "htcondor_machine_slots_expected")).keys()
        if turn % 2:  # in the middle of a write
            (roster,) = exporter.state_dir.glob("*.sqlite")
            eventually(roster.with_name(f"{roster.name}-journal").exists, every=0)
        else:
            time.sleep(chance.uniform(0, 1))
        kill()
        pool.collector.restart()  # now only the roster knows them
        exporter.launch()
        time.sleep(chance.uniform(0, start_up))
        kill()

    exporter.start()
    eventually(lambda: statuses(exporter.metrics()).keys() >= served - {pool.startds[0].machine})
    assert len(served) > 5 and "damaged" not in exporter.log()
