"""The scenario for a healthy pool."""

import statistics
import time

from bench import meters, stage
from bench.busy_pool import BusyPool
from bench.checks import figures_of, ratio, same_findings, saw_a_healthy_pool, total
from bench.exporter import SETTINGS, Subject, scrape_p99s
from bench.figures import Figure
from htcondor_exporter.runtime.plan import HISTORY_OVERLAP_SECONDS
from htcondor_exporter.state.confirm import CONFIRMING_SECONDS

_FULL_READS = 4


def compare(release, size):
    """A healthy, full pool with jobs waiting, beside condor_status and condor_q."""
    busy = BusyPool(release, size.machines, idle_jobs=2 * size.slots)
    pool = busy.pool
    status, queue = (pool.run(*command) for command in meters.BASELINE)
    yield Figure("slots that condor_status lists", status.count("@node"), exactly=size.slots)
    yield Figure("jobs that condor_q lists", queue.count("@node"), exactly=size.slots)

    exporter = Subject(pool, thresholds=SETTINGS["thresholds"] | {"long_transfer": "1h"})
    first = exporter.cost_of(exporter.first_poll)
    released = Subject(pool, "0.2.0")
    released.first_poll()
    baselines, polls, released_polls, histories, asked = [], [], [], [], time.time()
    for turn in range(size.rounds):
        busy.live_a_minute()
        if turn % 3 == 0:
            baselines.append(meters.baseline_cost(pool))
        since, asked = asked - HISTORY_OVERLAP_SECONDS, time.time()
        polls.append(exporter.cost_of(exporter.poll))
        released_polls.append(released.cost_of(released.poll))
        histories.append(exporter.cost_of(lambda since=since: busy.read_history(since)).schedds)
    baseline, poll, history = meters.mean(baselines), meters.mean(polls), statistics.mean(histories)
    metrics, before = exporter.metrics(), meters.mean(released_polls)
    yield from same_findings(exporter, released)
    released.stop()
    yield from saw_a_healthy_pool(exporter, metrics, size.slots, len(size.machines))
    yield Figure("running jobs seen", total(metrics, "schedd_jobs", status="running"), exactly=size.slots)
    transferring = total(metrics, "schedd_stuck_jobs", kind="transferring")
    yield Figure("long transfers seen", transferring, exactly=busy.long_transfers)
    yield Figure("idle jobs explained", total(metrics, "schedd_jobs_waiting"), exactly=2 * size.slots)
    yield Figure("seconds of history unread", total(metrics, "schedd_history_gap_seconds"), exactly=0)
    yield Figure("series", len(metrics.samples), at_most=15_000)
    costs = {
        "baseline": baseline,
        "0.2.0": before,
        "poll": poll,
        "cheapest poll": min(polls),
        "dearest poll": max(polls),
    }
    for name, cost in (costs | {"start, first poll and analysis": first}).items():
        yield from figures_of(name, cost)
    yield Figure("poll: of the schedds' CPU, for history", history, "s")
    yield Figure("poll / 0.2.0: own CPU", poll.client / before.client, at_most=1.1)
    yield Figure("poll / baseline: wall time", poll.wall / baseline.wall, at_most=0.45)
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=0.45)
    yield Figure("poll / baseline: the collector's CPU", ratio(poll.collector, baseline.collector), at_most=0.7)
    schedds = ratio(poll.schedds - history, baseline.schedds)
    yield Figure("poll / baseline: the schedds' CPU, history aside", schedds, at_most=0.6)

    for when, action in (("idle", lambda: time.sleep(1)), ("mid-poll", exporter.poll)):
        scrape, file = scrape_p99s(exporter, lambda action=action: [action() for _ in range(min(3, size.rounds))])
        yield Figure(f"{when}: p99 of a scrape", scrape * 1000, "ms")
        yield Figure(f"{when}: scrape / static file", scrape / file, at_most=5)
    peak = meters.peak_megabytes(exporter, lambda: [exporter.poll() for _ in range(size.rounds)])
    yield Figure("peak memory over a cycle", peak, "MB", at_most=280)
    yield Figure("memory between polls", meters.resting_megabytes(exporter), "MB")

    exporter.stop()
    yield from _full_reads(busy, size)
    exporter.first_poll()

    # A pool that looks healthy might also be one whose jobs were never read.
    machine = size.machines[-1]
    stage.run_jobs(pool.schedds[0], [(machine.slot("1_2"), busy.samples.claim(machine, 999))], int(time.time()))
    exporter.poll()
    time.sleep(CONFIRMING_SECONDS)
    exporter.poll()
    found = total(exporter.metrics(), "slot_claims") / 2
    yield Figure("duplicate claims found, once one is planted", found, exactly=1)


def _full_reads(busy, size):
    """Polls that read everything, in turn with those of release 0.1.0, which knows no other kind."""
    ours, released = Subject(busy.pool, poll={"full_read": "0s"}), Subject(busy.pool, "0.1.0")
    costs = {ours: [], released: []}
    baselines = []
    for exporter in costs:
        exporter.first_poll()
    for _ in range(min(_FULL_READS, size.rounds)):
        busy.live_a_minute()
        baselines.append(meters.baseline_cost(busy.pool))
        for exporter, polls in costs.items():
            polls.append(exporter.cost_of(exporter.poll))
    for exporter, name in ((ours, "full read"), (released, "0.1.0")):
        yield Figure(f"{name}: slots seen", total(exporter.metrics(), "slots"), exactly=size.slots)
        yield from figures_of(name, meters.mean(costs[exporter]))
        exporter.stop()
    baseline, full, before = map(meters.mean, (baselines, costs[ours], costs[released]))
    yield Figure("full read / 0.1.0: wall time", full.wall / before.wall, at_most=1)
    yield Figure("full read / 0.1.0: own CPU", full.client / before.client, at_most=1)
    yield Figure("full read / baseline: the collector's CPU", ratio(full.collector, baseline.collector), at_most=1.3)
