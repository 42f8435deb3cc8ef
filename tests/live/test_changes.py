"""Two exporters watch one real pool. One reads it all at each poll, the other only what has changed."""

import random
import signal
import subprocess
import time

import pytest

from htcondor_exporter import clock
from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.sources.changes import Since
from htcondor_exporter.sources.collector import CollectorQuestion
from htcondor_exporter.state.changes import whole_ads
from tests.live import faults
from tests.live.namespace import drop_packets
from tests.live.pool import long_form
from tests.live.process import signal_all
from tests.live.services import Exporter
from tests.live.waiting import PATIENCE, eventually, eventually_passes
from tests.live.watching import in_sight, made_up_slot, no_warm_up

COUNTS = ("slots", "machines", "ghost_jobs", "duplicate_claim_slots", "slot_claims", "machine_stranded_claims")


def view(exporter):
    findings = exporter.get("/api/findings").json()["findings"]
    metrics = exporter.metrics()
    counts = {str(sample[:3]) for name in COUNTS for sample in metrics.select(f"htcondor_{name}")}
    confirmed = [finding for finding in findings if not finding.get("unconfirmed")]
    return {(finding["alert"], finding.get("machine"), finding.get("slot")) for finding in confirmed}, counts


def full_reads(exporter):
    return exporter.metrics().by("source", "htcondor_last_full_read_timestamp_seconds")


def last_read_only_changes(exporter, collector):
    metrics = exporter.metrics()
    answered = metrics.value("htcondor_collector_last_success_timestamp_seconds", collector=collector.host)
    return answered > metrics.value("htcondor_last_full_read_timestamp_seconds", source=collector.host)


@pytest.mark.nightly
@pytest.mark.lengthy
def test_the_findings_are_those_of_full_reads(pool):
    chance = random.Random(pool.release.name)
    pool.start(collectors=2, UPDATE_INTERVAL=10, RECONNECT_BACKOFF_CEILING=2)
    schedds = [pool.add_schedd(), pool.add_schedd()]
    static, dynamic, victim = pool.add_startd(cpus=3, static=True), pool.add_startd(cpus=3), pool.add_startd(cpus=2)
    config = no_warm_up(ad_stale="30s", updates_lost=1.0)
    full, sparing = (
        Exporter(pool, config=config | {"poll": {"full_read": period}}, interval="3s").start()
        for period in ("0s", "15m")
    )

    def agree(*alerts):
        """How soon they agree is judged on the simulated clock, in tests/scenarios/test_changes.py."""
        sparing.after_polls(2)

        @eventually_passes
        def both_show_these_alerts():
            findings, counts = view(full)
            assert {alert.removeprefix("HTCondor") for alert, *_ in findings} == set(alerts)
            assert view(sparing) == (findings, counts)

    for schedd, startd in zip(schedds, (static, dynamic), strict=True):
        schedd.submit(2, on=startd)
    in_sight(sparing, 3)
    eventually(lambda: all(len(schedd.running_jobs()) == 2 for schedd in schedds))
    agree()
    for _ in range(6):
        chance.choice(schedds).submit(seconds=chance.randint(0, 4), on=chance.choice((static, dynamic)))
    eventually(lambda: all(len(schedd.jobs("ProcId")) == 2 for schedd in schedds))
    agree()
    eventually(lambda: last_read_only_changes(sparing, pool.collector))

    cure = faults.duplicate_claims(victim, schedds)
    agree("GhostJobs", "DuplicateClaims")
    cure()
    agree()

    for schedd, startd in zip(schedds, (static, dynamic), strict=True):
        if not schedd.running_jobs():
            schedd.submit(2, on=startd)
    eventually(lambda: all(len(schedd.running_jobs()) == 2 for schedd in schedds))
    before = full_reads(sparing)
    schedds[0].restart()
    pool.collectors[1].restart()
    agree()
    eventually(lambda: full_reads(sparing)[schedds[0].name] > before[schedds[0].name])

    # Its jobs are disconnected and get no new shadow, while the startd comes back without them.
    mend = drop_packets(f"ip saddr {schedds[1].ip} ip daddr {dynamic.ip}")
    subprocess.run(["ss", "-K", "src", schedds[1].ip, "dst", dynamic.ip], capture_output=True, check=False)
    signal_all(dynamic.descendants(), signal.SIGKILL)
    dynamic.kill()
    dynamic.start()
    agree("GhostJobs")
    mend()
    schedds[1].remove_jobs()

    cure = drop_packets(
        f"ip saddr {static.ip} ip daddr {{ {', '.join(collector.ip for collector in pool.collectors)} }}"
    )
    agree("MachineAdStale")
    cure()
    agree()


def test_a_roll_call_gives_the_slots_of_a_full_read(pool):
    pool.start(negotiator=False)
    long_ago = int(time.time()) - 100

    def parent(machine):
        children = ", ".join(f'"slot1_{number}@{machine}"' for number in (1, 2, 3))
        return f"{long_form(made_up_slot(machine, PartitionableSlot=True))}\nChildName = {{{children}}}"

    def child(machine, number, **attributes):
        stuck = {"DynamicSlot": True, "State": "Preempting", "Activity": "Vacating", "LastHeardFrom": long_ago}
        return made_up_slot(machine, Name=f"slot1_{number}@{machine}", **stuck | attributes)

    def ask(**how):
        deadline = clock.now() + PATIENCE
        return CollectorQuestion(name=pool.hosts, deadline=deadline, expressions=Expressions(), offset=0, **how).ask()

    def activities(ads):
        return {slot.name: slot.activity for startd in ads.startds for slot in (*startd.slots, *startd.dynamic)}

    def changes_since(before):
        return ask(since=Since(clock.now(), before.started, before.offset, frozenset()), with_roll_call=True)

    def completed(before, changes):
        assert changes.reread is not None
        return whole_ads(before, changes, changes.reread)

    def only_named_after(change=None):
        before = ask()
        if change:
            change()
            eventually(lambda: activities(ask()) != activities(before))
        changes = changes_since(before)
        assert activities(completed(before, changes)) == activities(ask())
        return {name.partition("@")[0] for name in changes.roll_call if name.endswith("@a")}

    pool.advertise([parent("a"), parent("b"), *(child(machine, number) for machine in "ab" for number in (1, 2, 3))])
    eventually(lambda: len(activities(ads := ask())) == 8 and ads.started)
    assert only_named_after() == {"slot1_1", "slot1_2", "slot1_3"}
    assert only_named_after(lambda: pool.withdraw_slots('Name == "slot1_3@a"')) == {"slot1_1", "slot1_2"}
    killing = child("a", 2, Activity="Killing", LastHeardFrom=int(time.time()) + 600)
    assert only_named_after(lambda: pool.advertise([killing])) == {"slot1_1"}
    assert only_named_after(lambda: pool.withdraw_slots('Name == "slot1@b"')) == {"slot1_1"}

    # A collector tree delivers an ad that is new, but dated before the last poll. The old one must not be believed.
    before = ask()
    pool.advertise([parent("b"), child("a", 1, Activity="Killing", LastHeardFrom=long_ago + 50)])
    eventually(lambda: activities(ask())["slot1_1@a"] == "Killing")
    assert "slot1_1@a" not in activities(completed(before, changes_since(before)))


def test_epoch_history_that_rotates_away_unread_is_a_gap(pool):
    pool.start()
    schedd = pool.add_schedd(MAX_EPOCH_HISTORY_LOG=6000, MAX_EPOCH_HISTORY_ROTATIONS=1)
    pool.add_startd(cpus=2)
    exporter = Exporter(pool, config=no_warm_up(), interval="10m").start()

    def poll_after(jobs):
        schedd.submit(jobs, seconds=1)
        eventually(lambda: not schedd.jobs("ProcId"))
        polls = exporter.polls()
        exporter.reload()
        return exporter.shows("htcondor_polls_total", polls + 1)

    metrics = poll_after(1)
    assert (metrics.value("htcondor_schedd_history_gap_seconds"), metrics.value("htcondor_black_holes")) == (0, 0)
    metrics = poll_after(12)
    assert metrics.value("htcondor_schedd_history_gap_seconds") > 0
    assert metrics.value("htcondor_black_holes") is metrics.value("htcondor_recent_activation_failures") is None
    assert "rotated away unread" in exporter.get("/api/findings").text
