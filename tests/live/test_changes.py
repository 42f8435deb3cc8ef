"""Two exporters watch one real pool. One reads it all at each poll, the other only what has changed."""

import random
import signal
import subprocess

import pytest

from tests.live import faults
from tests.live.namespace import drop_packets
from tests.live.process import signal_all
from tests.live.services import Exporter
from tests.live.waiting import eventually
from tests.live.watching import in_sight, no_warm_up

COUNTS = ("slots", "machines", "ghost_jobs", "duplicate_claim_slots", "slot_claims", "machine_stranded_claims")


def view(exporter):
    findings = exporter.get("/api/findings").json()["findings"]
    metrics = exporter.metrics()
    counts = {str(each[:3]) for name in COUNTS for each in metrics.select(f"htcondor_{name}")}
    return {
        (each["alert"], each.get("machine"), each.get("slot")) for each in findings if not each.get("unconfirmed")
    }, counts


def full_reads(exporter):
    return exporter.metrics().by("source", "htcondor_last_full_read_timestamp_seconds")


@pytest.mark.nightly
@pytest.mark.lengthy
def test_the_findings_are_those_of_full_reads(pool):
    chance = random.Random(pool.release.name)
    pool.start(collectors=2, UPDATE_INTERVAL=10, RECONNECT_BACKOFF_CEILING=2)
    schedds = [pool.add_schedd(), pool.add_schedd()]
    static, dynamic, victim = pool.add_startd(cpus=3, static=True), pool.add_startd(cpus=3), pool.add_startd(cpus=2)
    config = no_warm_up(ad_stale="30s", updates_lost=1.0)
    full, sparing = (
        Exporter(pool, config=config | {"poll": {"full_read": each}}, interval="3s").start() for each in ("0s", "15m")
    )

    def agree(*alerts):
        """Once the full reads show these alerts, the other may end the poll under way, make its own, and one more."""

        def shown():
            assert {alert.removeprefix("HTCondor") for alert, *_ in view(full)[0]} == set(alerts)
            return True

        eventually(shown)
        sparing.after_polls(3)
        expected = view(full)[0]
        assert expected == view(sparing)[0] or {alert.removeprefix("HTCondor") for alert, *_ in expected} != set(alerts)
        eventually(lambda: view(full) == view(sparing))

    for schedd, startd in zip(schedds, (static, dynamic), strict=True):
        schedd.submit(2, on=startd)
    in_sight(sparing, 3)
    eventually(lambda: all(len(schedd.running_jobs()) == 2 for schedd in schedds))
    agree()
    before = full_reads(sparing)
    for _ in range(6):
        chance.choice(schedds).submit(seconds=chance.randint(0, 4), on=chance.choice((static, dynamic)))
    eventually(lambda: all(len(schedd.jobs("ProcId")) == 2 for schedd in schedds))
    agree()
    assert full_reads(sparing)[pool.collector.host] == before[pool.collector.host], "it was asked only for changes"

    cure = faults.duplicate_claims(victim, schedds)
    agree("GhostJobs", "DuplicateClaims")
    cure()
    agree()

    for schedd, startd in zip(schedds, (static, dynamic), strict=True):
        if not schedd.running_jobs():
            schedd.submit(2, on=startd)
    eventually(lambda: all(len(schedd.running_jobs()) == 2 for schedd in schedds))
    schedds[0].restart()
    pool.collectors[1].restart()
    agree()
    assert full_reads(sparing)[schedds[0].name] > before[schedds[0].name]

    # Its jobs are disconnected and get no new shadow, while the startd comes back without them.
    mend = drop_packets(f"ip saddr {schedds[1].ip} ip daddr {dynamic.ip}")
    subprocess.run(["ss", "-K", "src", schedds[1].ip, "dst", dynamic.ip], capture_output=True, check=False)
    signal_all(dynamic.descendants(), signal.SIGKILL)
    dynamic.kill()
    dynamic.start()
    agree("GhostJobs")
    mend()
    schedds[1].remove_jobs()

    cure = drop_packets(f"ip saddr {static.ip} ip daddr {{ {', '.join(each.ip for each in pool.collectors)} }}")
    agree("MachineAdStale")
    cure()
    agree()


def test_epoch_history_that_rotates_away_unread_is_a_gap(pool):
    pool.start()
    schedd = pool.add_schedd(MAX_EPOCH_HISTORY_LOG=6000, MAX_EPOCH_HISTORY_ROTATIONS=1)
    pool.add_startd(cpus=2)
    exporter = Exporter(pool, config=no_warm_up(), interval="10m").start()

    def poll_after(jobs):
        schedd.submit(jobs, seconds=1)
        eventually(lambda: not schedd.jobs("ProcId"))
        polls = exporter.value("htcondor_polls_total")
        exporter.reload()
        return exporter.shows("htcondor_polls_total", polls + 1)

    metrics = poll_after(1)
    assert (metrics.value("htcondor_schedd_history_gap_seconds"), metrics.value("htcondor_black_holes")) == (0, 0)
    metrics = poll_after(12)
    assert metrics.value("htcondor_schedd_history_gap_seconds") > 0
    assert metrics.value("htcondor_black_holes") is metrics.value("htcondor_recent_activation_failures") is None
    assert "rotated away unread" in exporter.get("/api/findings").text
