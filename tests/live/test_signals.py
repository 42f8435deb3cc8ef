"""Each fault, on real daemons, moves the right metric of the right machine, and the metric clears on recovery."""

import pytest

from tests.live import faults
from tests.live.namespace import drop_packets
from tests.live.process import new_folder
from tests.live.services import Exporter, Prometheus
from tests.live.waiting import eventually, eventually_passes, throughout
from tests.live.watching import accused, causes, in_sight, is_quiet, no_warm_up, statuses, while_answering


@pytest.mark.nightly
def test_silent_machines(pool):
    pool.start(negotiator=False, **faults.UDP_UPDATES, CLASSAD_LIFETIME=3600)
    healthy, unheard, hung, dead = (pool.add_startd(cpus=2, static=True) for _ in range(4))
    silent = {startd.machine for startd in (unheard, hung, dead)}
    exporter = Exporter(pool, config=no_warm_up(ad_stale="20s") | {"probes": {"timeout": "5s"}}).start()
    assert accused(in_sight(exporter, 4)) == set()

    cures = [faults.lose_all_updates(unheard), faults.hang(hung), faults.crash(dead)]

    @eventually_passes
    def are_stale():
        metrics = exporter.metrics()
        assert statuses(metrics) == dict.fromkeys(silent, "stale")
        ages = metrics.by("machine", "htcondor_machine_ad_age_seconds")
        assert ages[healthy.machine] < 20 <= min(ages[machine] for machine in silent)
        assert [metrics.value(f"htcondor_slots_{count}") for count in ("expected", "advertised", "fresh")] == [8, 8, 2]

    pool.expire_ads(unheard, hung, dead)

    def are_missing():
        metrics = exporter.metrics()
        assert statuses(metrics) == dict.fromkeys(silent, "missing")
        assert causes(metrics) == {
            unheard.machine: "updates_not_arriving",
            hung.machine: "startd_hung",
            dead.machine: "startd_down",
        }
        assert [metrics.value(f"htcondor_cpus_{count}") for count in ("expected", "advertised", "fresh")] == [8, 2, 2]
        assert metrics.value("htcondor_machine_slots_expected", machine=dead.machine) == 2
        assert metrics.value("htcondor_machine_slots_advertised", machine=dead.machine) == 0
        return True

    eventually(are_missing)
    exporter.kill()
    exporter.start()
    eventually(are_missing)

    for cure in cures:
        cure()
    recovered = in_sight(exporter, 4)
    assert not statuses(recovered) and not recovered.select("htcondor_machine_diagnosis")
    exporter.shows("htcondor_slots_fresh", 8)


def test_lost_updates(pool):
    pool.start(negotiator=False, **faults.UDP_UPDATES)
    _, lossy = pool.add_startd(), pool.add_startd(UPDATE_INTERVAL=1)
    exporter = Exporter(pool, config=no_warm_up(), interval="3s").start()
    in_sight(exporter, 2)

    cure = faults.lose_some_updates(lossy)

    @eventually_passes
    def it_alone_is_accused():
        metrics = exporter.metrics()
        assert 0.1 <= (metrics.value("htcondor_machine_update_loss_ratio", machine=lossy.machine) or 0) <= 0.6
        assert accused(metrics) == {lossy.machine}

    cure()

    @eventually_passes
    def the_counts_are_the_collectors():
        metrics, lost = exporter.metrics(), lossy.slots("UpdatesLost")[0]["UpdatesLost"]
        assert metrics.value("htcondor_collector_updates_lost_total") == lost
        assert metrics.value("htcondor_machine_recent_updates_lost", machine=lossy.machine) == lost

    exporter.shows("htcondor_machine_update_loss_ratio", None, machine=lossy.machine)


@pytest.mark.nightly
def test_stuck_and_duplicate_claims_reach_prometheus(pool):
    pool.start(**faults.MATCH_NOTICES)
    schedds = [pool.add_schedd() for _ in range(3)]
    shared, stuck = pool.add_startd(cpus=1), pool.add_startd(cpus=16)
    # A match notice that races with its claim can leave this one in Matched too, so it gets none.
    drop_packets(f"ip saddr {pool.negotiator.ip} ip daddr {shared.ip} tcp flags & (syn | ack) == syn")
    exporter = Exporter(pool, config=no_warm_up(dwell_report="15s", ad_stale="30s"), interval="3s").start()
    prometheus = Prometheus(pool.release, [exporter], interval="3s").start()
    in_sight(exporter, 2)

    cures = [faults.duplicate_claims(shared, schedds), faults.stick_in_matched(stuck, schedds[0], frozen=True)]

    def scraped(expression, label="machine"):
        return {labels[label]: value for labels, value in prometheus.query(expression)}

    def has_all_five():
        assert scraped("htcondor_slots_expected - htcondor_slots_fresh", "machine_group") == {"default": 1}
        assert scraped("htcondor_machine_ad_age_seconds >= 30").keys() == {stuck.machine}
        assert scraped('htcondor_slot_dwell_seconds{state="Matched"} >= 30', "slot").keys() == {
            f"slot1@{stuck.machine}"
        }
        assert scraped("htcondor_slot_claims", "slot") == {f"slot1_1@{shared.machine}": 3}
        assert scraped("htcondor_duplicate_claim_slots", "job") == {"htcondor": 1}
        assert scraped("htcondor_machine_ghost_jobs") == {shared.machine: 2}
        assert scraped("htcondor_schedd_activations_total", "schedd") == {schedd.name: 1 for schedd in schedds}
        assert scraped("htcondor_schedd_activation_failures_total", "schedd") == {schedd.name: 0 for schedd in schedds}
        return True

    eventually(has_all_five)
    dwell = eventually(lambda: exporter.value("htcondor_slot_dwell_max_seconds", state="Matched"))
    eventually(lambda: (exporter.value("htcondor_slot_dwell_seconds", state="Matched") or 0) > dwell + 2)

    for cure in cures:
        cure()
    eventually(lambda: (metrics := exporter.metrics()).all_up and not accused(metrics))
    exporter.shows("htcondor_duplicate_claim_slots", 0)
    exporter.shows("htcondor_slot_dwell_max_seconds", 0, state="Matched")


@pytest.mark.parametrize("method", ["epoch_history", "queue"])
def test_activations_hang_and_then_fail(pool, method):
    pool.start()
    schedd = pool.add_schedd(epoch_history=method == "epoch_history", gated=True)
    startd = pool.add_startd()
    exporter = Exporter(pool, config=no_warm_up(activation_stall="5s")).start()
    exporter.shows("htcondor_schedd_activation_method_info", 1, method=method)

    faults.hold_activations(startd, schedd, started=1, held=3)
    exporter.shows("htcondor_machine_stalled_activations", 3, machine=startd.machine)
    faults.time_out_held_activations(startd, schedd, held=3)

    exporter.shows("htcondor_schedd_activation_failures_total", 3, schedd=schedd.name)
    eventually(
        lambda: exporter.metrics().by("machine", "htcondor_machine_recent_activation_failures") == {startd.machine: 3}
    )
    if method == "epoch_history":
        exporter.shows("htcondor_machine_recent_activation_failures", 3, reason="timed_out_or_refused")
    exporter.shows("htcondor_schedd_activations_total", 7, schedd=schedd.name)

    exporter.configure(no_warm_up(activation_stall="5s", recent_window="10s"))
    exporter.reload()
    eventually(lambda: (metrics := exporter.metrics()).all_up and not accused(metrics))


@pytest.mark.nightly
def test_black_holes_are_told_from_broken_jobs(pool):
    wrapper = new_folder("wrapper") / "wrapper"
    wrapper.write_text('#!/bin/sh\n[ -e "$0.mended" ] && exec "$@"\nexit 1\n')
    wrapper.chmod(0o755)
    pool.start()
    schedd = pool.add_schedd()
    read_only, hasty = pool.add_startd(cpus=1), pool.add_startd(cpus=1, USER_JOB_WRAPPER=wrapper)
    sound = [pool.add_startd(cpus=2), pool.add_startd(cpus=2)]
    config = no_warm_up(quick_exit="10s", black_hole_jobs=3)
    exporter = Exporter(pool, config=config).start()
    in_sight(exporter, 4)

    # One user's broken jobs, which fail wherever they run.
    for startd in pool.startds:
        schedd.submit(3, on=startd, executable="/bin/false")
    eventually(lambda: not schedd.jobs("ProcId"))
    while_answering(exporter, lambda metrics: not accused(metrics), "schedd", schedd.name, answers=3)

    # One cluster: four jobs fill the sound machines, and four meet each black hole. They are kept apart, since one
    # black hole could otherwise swallow all twelve first.
    cure = faults.black_hole(read_only)
    is_sound = " || ".join(f'Machine == "{startd.machine}"' for startd in sound)
    black_hole = f'($(Process) < 8 ? "{read_only.machine}" : "{hasty.machine}")'
    schedd.submit(12, requirements=f"$(Process) < 4 ? ({is_sound}) : Machine == {black_hole}")
    metrics = exporter.shows("htcondor_black_holes", 2)
    assert metrics.by("machine", "htcondor_machine_recent_start_failures").keys() == {read_only.machine}
    assert metrics.by("machine", "htcondor_machine_recent_quick_exits").keys() == {hasty.machine}
    assert accused(metrics).isdisjoint(startd.machine for startd in sound)

    cure()
    wrapper.with_suffix(".mended").touch()

    def counts_every_failed_start():
        epochs = (schedd.folder / "spool/epoch").read_text().split("\n***")
        failed = [text for text in epochs if f'@{read_only.machine}"' in text and "\nVacateReasonCode = 10" in text]
        assert exporter.value("htcondor_machine_recent_start_failures", machine=read_only.machine) == len(failed)
        return True

    eventually(counts_every_failed_start)
    exporter.configure(no_warm_up(quick_exit="10s", black_hole_jobs=3, recent_window="15s"))
    exporter.reload()
    exporter.shows("htcondor_black_holes", 0)
    eventually(lambda: (metrics := exporter.metrics()).all_up and not accused(metrics))


@pytest.mark.nightly
def test_a_busy_healthy_pool_moves_nothing(pool):
    pool.start()
    schedds = [pool.add_schedd(), pool.add_schedd(epoch_history=False)]
    pool.add_startd(cpus=3, CLAIM_WORKLIFE=0)  # so that slot names are reused
    pool.add_startd(cpus=2, static=True)
    exporter = Exporter(pool, config=no_warm_up(), interval="3s").start()
    in_sight(exporter, 2)
    for schedd in schedds:
        schedd.submit(14, seconds=1)

    def is_healthy():
        metrics = exporter.metrics()
        refused = sum(schedd.refusals() for schedd in schedds)
        assert is_quiet(metrics, refused)
        assert metrics.value("htcondor_slots_fresh") in (3, None)
        assert not any(sample.value for sample in metrics.select("htcondor_unusable_ads"))
        assert sum(sample.value for sample in metrics.select("htcondor_schedd_activation_failures_total")) <= refused
        return True

    def all_are_counted():
        attempts = exporter.metrics().by("schedd", "htcondor_schedd_activations_total")
        return attempts == {schedd.name: 14 + schedd.refusals() for schedd in schedds}

    throughout(is_healthy, until=all_are_counted, timeout=300)
    while_answering(exporter, lambda _: is_healthy(), "collector", pool.collector.host)
