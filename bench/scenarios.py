"""Each scenario stages a pool, runs the exporter on it, and yields figures."""

import itertools
import operator
import statistics
import time
from dataclasses import dataclass

from bench import meters, stage
from bench.ads import CPUS, Machine, Samples
from bench.busy_pool import BusyPool
from bench.exporter import SETTINGS, Subject, scrape_p99s
from bench.figures import Figure
from bench.history import history
from bench.usage import usage
from htcondor_exporter.config import Config
from htcondor_exporter.runtime.plan import HISTORY_OVERLAP_SECONDS
from htcondor_exporter.state.confirm import CONFIRMING_SECONDS

CYCLE = 15  # each source is read in full once in this many polls
DEFAULTS = Config()


@dataclass(frozen=True)
class Size:
    slots: int = 100_000
    rounds: int = CYCLE
    turnovers: int = 50

    @property
    def machines(self):
        return [Machine(number) for number in range(self.slots // CPUS)]


def compare(release, size):
    """A healthy, full pool with jobs waiting, beside condor_status and condor_q."""
    busy = BusyPool(release, size.machines, idle_jobs=2 * size.slots)
    pool = busy.pool
    status, queue = (pool.run(*command) for command in meters.BASELINE)
    yield Figure("slots that condor_status lists", status.count("@node"), exactly=size.slots)
    yield Figure("jobs that condor_q lists", queue.count("@node"), exactly=size.slots)

    exporter = Subject(pool, thresholds=SETTINGS["thresholds"] | {"long_transfer": "1h"})
    first = exporter.cost_of(exporter.first_poll)
    baselines, polls, histories, asked = [], [], [], time.time()
    for turn in range(size.rounds):
        busy.live_a_minute()
        if turn % 3 == 0:
            baselines.append(meters.baseline_cost(pool))
        since, asked = asked - HISTORY_OVERLAP_SECONDS, time.time()
        polls.append(exporter.cost_of(exporter.poll))
        histories.append(exporter.cost_of(lambda since=since: busy.read_history(since)).schedds)
    baseline, poll, history = meters.mean(baselines), meters.mean(polls), statistics.mean(histories)
    metrics = exporter.metrics()
    yield from _saw_a_healthy_pool(exporter, metrics, size.slots, len(size.machines))
    yield Figure("running jobs seen", _total(metrics, "schedd_jobs", status="running"), exactly=size.slots)
    transferring = _total(metrics, "schedd_stuck_jobs", kind="transferring")
    yield Figure("long transfers seen", transferring, exactly=busy.long_transfers)
    yield Figure("idle jobs explained", _total(metrics, "schedd_jobs_waiting"), exactly=2 * size.slots)
    yield Figure("seconds of history unread", _total(metrics, "schedd_history_gap_seconds"), exactly=0)
    yield Figure("series", len(metrics.samples), at_most=15_000)
    costs = {"baseline": baseline, "poll": poll, "cheapest poll": min(polls), "dearest poll": max(polls)}
    for name, cost in (costs | {"start, first poll and analysis": first}).items():
        yield from _costs(name, cost)
    yield Figure("poll: of the schedds' CPU, for history", history, "s")
    yield Figure("poll / baseline: wall time", poll.wall / baseline.wall, at_most=0.35)
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=0.4)
    yield Figure("poll / baseline: the collector's CPU", _ratio(poll.collector, baseline.collector), at_most=0.6)
    schedds = _ratio(poll.schedds - history, baseline.schedds)
    yield Figure("poll / baseline: the schedds' CPU, history aside", schedds, at_most=0.6)

    for when, action in (("idle", lambda: time.sleep(1)), ("mid-poll", exporter.poll)):
        scrape, file = scrape_p99s(exporter, lambda action=action: [action() for _ in range(min(3, size.rounds))])
        yield Figure(f"{when}: p99 of a scrape", scrape * 1000, "ms")
        yield Figure(f"{when}: scrape / static file", scrape / file, at_most=5)
    peak = meters.peak_megabytes(exporter, lambda: [exporter.poll() for _ in range(size.rounds)])
    yield Figure("peak memory over a cycle", peak, "MB", at_most=250)
    yield Figure("memory between polls", meters.resting_megabytes(exporter), "MB")

    # A pool that looks healthy might also be one whose jobs were never read.
    machine = size.machines[-1]
    stage.run_jobs(pool.schedds[0], [(machine.slot("1_2"), busy.samples.claim(machine, 999))], int(time.time()))
    exporter.poll()
    time.sleep(CONFIRMING_SECONDS)
    exporter.poll()
    found = _total(exporter.metrics(), "slot_claims") / 2
    yield Figure("duplicate claims found, once one is planted", found, exactly=1)


def waiting(release, size):
    """The analysis of idle jobs alone, beside condor_q."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    machines = [Machine(number, children=number % 4 + 1) for number in range(size.slots // 20)]
    _advertise(pool, samples, machines, samples.varied_ads)
    jobs, schedd = 2 * size.slots, pool.add_schedd()
    stage.queue_idle_jobs(schedd, jobs, kinds=jobs // 100)
    baseline = meters.baseline_cost(pool, [("condor_q", "-name", schedd.name, "-allusers", "-nobatch")])

    exporter = Subject(pool, overview={"waiting": False})
    exporter.first_poll()
    poll, resting = exporter.cost_of(exporter.poll), meters.resting_megabytes(exporter)
    series = len(exporter.metrics().samples)
    exporter.configure(SETTINGS | {"waiting": {"interval": "1s"}})  # so that every poll starts an analysis
    peak = meters.peak_megabytes(exporter, lambda: (exporter.poll(), meters.resting_megabytes(exporter)))
    analysis = meters.Cost(*map(operator.sub, exporter.cost_of(exporter.poll), poll))
    metrics = exporter.metrics()
    yield Figure("idle jobs explained", _total(metrics, "schedd_jobs_waiting"), exactly=jobs)
    yield Figure("of them as unknown", _total(metrics, "schedd_jobs_waiting", reason="unknown"), exactly=0)
    yield Figure("series that it adds", len(metrics.samples) - series, at_most=30)
    yield Figure("wall time", _total(metrics, "analysis_query_duration_seconds"), "s")
    yield Figure("own CPU", analysis.client, "s", at_most=15)
    yield Figure("memory that it adds at its peak", peak - resting, "MB", at_most=200)
    yield Figure("the collector's CPU", analysis.collector, "s")
    yield Figure("the schedd's CPU", analysis.schedds, "s")
    yield Figure("the schedd's CPU / that for condor_q", _ratio(analysis.schedds, baseline.schedds), at_most=1)


def million(release, size):
    """Thin ads with their running jobs, and then ten times as many."""
    seen = []
    for slots in (size.slots, 10 * size.slots):
        busy = BusyPool(release, Size(slots).machines, idle_jobs=0, thin=True)
        exporter, prefix = Subject(busy.pool), f"{slots:,} slots: "
        peak = exporter.peak_over(1)
        exporter.configure(SETTINGS | {"poll": {"full_read": "0s"}})
        full = exporter.cost_of(exporter.poll)
        exporter.configure(SETTINGS)
        busy.live_a_minute()
        changes = exporter.cost_of(exporter.poll)
        for figure in (
            *_saw_a_healthy_pool(exporter, exporter.metrics(), slots, slots // CPUS),
            Figure("a full read: wall time", full.wall, "s", at_most=DEFAULTS.poll.deadline),
            Figure("a full read: own CPU", full.client, "s"),
            Figure("changes: wall time", changes.wall, "s"),
            Figure("changes: own CPU", changes.client, "s"),
            Figure("peak memory", peak, "MB"),
        ):
            yield figure._replace(name=prefix + figure.name)
        average = meters.mean([full] + [changes] * (CYCLE - 1))
        seen.append((average.wall, average.client, peak))
        for process in (exporter, *busy.pool.schedds, busy.pool.collector):
            process.kill()
    for name, small, large in zip(("wall time", "CPU", "peak memory"), *seen, strict=True):
        yield Figure(f"ten times the slots: {name}", large / small, "x", at_most=12)


def static(release, size):
    """Busy static slots, of which a fifth are sent again before each poll, beside condor_status."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    _advertise(pool, samples, size.machines, samples.static_ads)
    exporter, polls = Subject(pool), []
    peak = exporter.peak_over(1)
    for turn in range(size.rounds):
        _advertise(pool, samples, size.machines[turn % 5 :: 5], samples.static_ads)
        polls.append(exporter.cost_of(exporter.poll))
    baseline = meters.mean([meters.baseline_cost(pool, meters.BASELINE[:1]) for _ in range(3)])
    poll = meters.mean(polls)
    yield from _saw_a_healthy_pool(exporter, exporter.metrics(), size.slots, len(size.machines))
    yield from (*_costs("baseline", baseline), *_costs("poll", poll))
    yield Figure("poll / baseline: own CPU", poll.client / baseline.client, at_most=1)
    yield Figure("peak memory", peak, "MB")


def glideins(release, size):
    """Glideins with one job each, all replaced by others before every poll."""
    samples, pool, count = Samples.take(release).thin(), stage.empty_pool(release), size.slots // 2
    exporter, walls, series, memory = Subject(pool), [], [], []
    exporter.first_poll()
    for turn in range(size.turnovers + 2):
        numbers = range(turn * count, (turn + 1) * count)
        machines = [Machine(number, children=1, prefix=f"glidein_{number}_{turn}@") for number in numbers]
        stage.withdraw(pool, "true")
        _advertise(pool, samples, machines, samples.partitionable_ads)
        walls.append(exporter.cost_of(exporter.poll).wall)
        memory.append(meters.resting_megabytes(exporter))
        metrics = exporter.metrics()
        series.append(len(metrics.samples))
    yield from _saw_a_healthy_pool(exporter, metrics, size.slots, machines=None)
    yield Figure("slowest poll", max(walls), "s", at_most=DEFAULTS.poll.deadline)
    yield Figure("series", series[-1], exactly=series[1])
    yield Figure("memory between polls, after one turnover", memory[1], "MB")
    yield Figure(f"memory between polls, after {size.turnovers} more", memory[-1], "MB", at_most=1.05 * memory[1])


def sick(release, size):
    """Every machine is stale and has lost updates, and every dynamic slot is stuck."""
    samples, pool, machines = Samples.take(release).thin(), stage.empty_pool(release), size.machines
    heard = int(time.time() - DEFAULTS.thresholds.ad_stale) - 10
    stale = {"LastHeardFrom": heard, "MyCurrentTime": heard, "ClassAdLifetime": 7200, "DaemonStartTime": heard - 9000}
    stuck = {"State": "Preempting", "Activity": "Vacating", "EnteredCurrentState": heard - 7200}
    _advertise(pool, samples, machines, lambda machine: samples.partitionable_ads(machine, stale, stuck))
    exporter = Subject(pool, thresholds=SETTINGS["thresholds"] | {"ad_stale": "11m"})  # fixed, not learned
    peak = exporter.peak_over(2)
    wall = exporter.cost_of(exporter.poll).wall
    metrics, children = exporter.metrics(), size.slots - len(machines)
    of_machines = sum("machine" in sample.labels for sample in metrics.samples)
    yield Figure("series", len(metrics.samples))
    yield Figure("series of machines", of_machines, at_most=DEFAULTS.series.fault_limit)
    yield Figure("series left out", _total(metrics, "fault_series_omitted"))
    yield Figure("stale machines", _total(metrics, "machines", status="stale"), exactly=len(machines))
    yield Figure("slots expected", _total(metrics, "slots_expected"), exactly=len(machines))
    yield Figure("slots fresh", _total(metrics, "slots_fresh"), exactly=0)
    yield Figure("slots preempting", _total(metrics, "slots", state="Preempting"), exactly=children)
    yield Figure("poll: wall time", wall, "s", at_most=DEFAULTS.poll.deadline)
    yield Figure("peak memory", peak, "MB")


SCENARIOS = {
    scenario.__name__: scenario for scenario in (compare, waiting, million, static, glideins, sick, usage, history)
}


def _advertise(pool, samples, machines, ads_of):
    stage.advertise(pool, map(samples.master_ad, machines), "UPDATE_MASTER_AD")
    stage.advertise(pool, itertools.chain.from_iterable(map(ads_of, machines)))


def _costs(name, cost):
    for what, seconds in zip(("wall time", "own CPU", "the collector's CPU", "the schedds' CPU"), cost, strict=True):
        yield Figure(f"{name}: {what}", seconds, "s")


def _ratio(part, whole):
    return part / whole if whole else float("nan")


def _saw_a_healthy_pool(exporter, metrics, slots, machines):
    report = exporter.report()
    yield Figure("slots seen", _total(metrics, "slots"), exactly=slots)
    if machines:
        yield Figure("machines present", _total(metrics, "machines", status="present"), exactly=machines)
    yield Figure("sources down", sum(not source["up"] for source in report["sources"]), exactly=0)
    yield Figure("findings", len(report["findings"]), exactly=0)


def _total(metrics, name, **labels):
    """The sum of a metric's series. It is NaN if there are none, so that no target is met by accident."""
    samples = metrics.select(f"htcondor_{name}", **labels)
    return sum(sample.value for sample in samples) if samples else float("nan")
