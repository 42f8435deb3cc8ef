"""Each scenario stages a pool, runs the exporter on it, and yields figures."""

import itertools
import time
from dataclasses import dataclass

from bench import meters, stage
from bench.ads import CPUS, Machine, Samples
from bench.exporter import Subject, scrape_p99s
from bench.figures import Figure
from htcondor_exporter.config import Config

SCHEDDS = 5
DEFAULTS = Config()


@dataclass(frozen=True)
class Size:
    slots: int = 100_000
    rounds: int = 5

    @property
    def machines(self):
        return [Machine(number) for number in range(self.slots // CPUS)]


def compare(release, size):
    """A healthy, full pool, beside condor_status and condor_q."""
    pool = full_pool(release, size)
    status, queue = (pool.run(*command) for command in meters.BASELINE)
    yield Figure("slots that condor_status lists", status.count("@node"), exactly=size.slots)
    yield Figure("jobs that condor_q lists", queue.count("@node"), exactly=size.slots)

    exporter = Subject(pool)
    first = exporter.cost_of(exporter.first_poll)
    rounds = [(meters.baseline_cost(pool), exporter.cost_of(exporter.poll)) for _ in range(size.rounds)]
    baseline, poll = map(meters.median, zip(*rounds, strict=True))
    metrics = exporter.metrics()
    yield from _saw_a_healthy_pool(exporter, metrics, size.slots, len(size.machines))
    running = _total(metrics, "schedd_jobs", status="running")
    yield Figure("running jobs seen", running, exactly=size.slots)
    yield Figure("series", len(metrics.samples), at_most=15_000)
    for name, cost in (("baseline", baseline), ("poll", poll), ("start and first poll", first)):
        yield Figure(f"{name}: wall time", cost.wall, "s")
        yield Figure(f"{name}: its own CPU", cost.client, "s")
        yield Figure(f"{name}: the collector's CPU", cost.collector, "s")
        yield Figure(f"{name}: the schedds' CPU", cost.schedds, "s")
    yield Figure("last poll: wall time", rounds[-1][1].wall, "s")
    yield Figure("last poll: by htcondor_poll_duration_seconds", _total(metrics, "poll_duration_seconds"), "s")
    yield Figure("poll / baseline: wall time", poll.wall / baseline.wall, at_most=0.6)
    yield Figure("poll / baseline: CPU", poll.client / baseline.client, at_most=0.75)

    for when, action in (("idle", lambda: time.sleep(2)), ("mid-poll", exporter.poll)):
        scrape, file = scrape_p99s(exporter, lambda action=action: [action() for _ in range(size.rounds)])
        yield Figure(f"{when}: p99 of a scrape", scrape * 1000, "ms")
        yield Figure(f"{when}: p99 of a static file", file * 1000, "ms")
        yield Figure(f"{when}: scrape / static file", scrape / file, at_most=5)
    exporter.stop()

    exporter = Subject(pool)  # its memory takes some fifteen polls to settle
    yield Figure("peak memory", exporter.peak_over(4 * size.rounds), "MB", at_most=350)
    yield Figure("memory between polls", meters.resting_megabytes(exporter), "MB")

    # A pool that looks healthy might also be one whose jobs were never read.
    schedd = pool.schedds[0]
    schedd.run("condor_qedit", "1.0", "RemoteHost", f'"{size.machines[0].slot("1_2")}"')
    exporter.poll()
    exporter.poll()
    yield Figure(
        "duplicate claims found, once one is planted", _total(exporter.metrics(), "slot_claims") / 2, exactly=1
    )


def million(release, size):
    """Thin ads, and then ten times as many."""
    samples, pool, seen = Samples.take(release).thin(), stage.empty_pool(release), []
    for slots in (size.slots, 10 * size.slots):
        machines = Size(slots).machines
        _advertise(pool, samples, machines, samples.partitionable_ads)
        poll, peak = yield from _measure(pool, size, slots, len(machines), f"{slots:,} slots: ")
        seen.append((poll.wall, poll.client, peak))
    for name, small, large in zip(("wall time", "CPU", "peak memory"), *seen, strict=True):
        yield Figure(f"ten times the slots: {name}", large / small, "x", at_most=12)


def static(release, size):
    """Busy static slots, each of which is read in detail."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    _advertise(pool, samples, size.machines, samples.static_ads)
    yield from _measure(pool, size, size.slots, len(size.machines))


def glideins(release, size):
    """Glideins with one job each, all replaced by others before every poll."""
    samples, pool, count = Samples.take(release).thin(), stage.empty_pool(release), size.slots // 2
    exporter, walls, series, memory = Subject(pool), [], [], []
    exporter.first_poll()
    for turn in range(size.rounds + 2):
        numbers = range(turn * count, (turn + 1) * count)
        machines = [Machine(number, children=1, prefix=f"glidein_{number}_{turn}@") for number in numbers]
        stage.withdraw(pool, "true")
        _advertise(pool, samples, machines, samples.partitionable_ads)
        walls.append(exporter.cost_of(exporter.poll).wall)
        memory.append(meters.resting_megabytes(exporter))
        series.append(len((metrics := exporter.metrics()).samples))
    yield from _saw_a_healthy_pool(exporter, metrics, size.slots, machines=None)
    yield Figure("slowest poll", max(walls), "s", at_most=DEFAULTS.poll.deadline)
    yield Figure("series", series[-1], exactly=series[1])
    yield Figure("memory between polls, after one turnover", memory[1], "MB")
    yield Figure(f"memory between polls, after {size.rounds} more", memory[-1], "MB", at_most=1.1 * memory[1])


def sick(release, size):
    """Every machine is stale and has lost updates, and every dynamic slot is stuck."""
    samples, pool, machines = Samples.take(release).thin(), stage.empty_pool(release), size.machines
    heard = int(time.time() - DEFAULTS.thresholds.ad_stale) - 10
    stale = {"LastHeardFrom": heard, "MyCurrentTime": heard, "ClassAdLifetime": 7200, "DaemonStartTime": heard - 9000}
    stuck = {"State": "Preempting", "Activity": "Vacating", "EnteredCurrentState": heard - 7200}
    _advertise(pool, samples, machines, lambda machine: samples.partitionable_ads(machine, stale, stuck))
    exporter = Subject(pool)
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


SCENARIOS = {scenario.__name__: scenario for scenario in (compare, million, static, glideins, sick)}


def full_pool(release, size):
    """A job runs on every dynamic slot. Partitionable slots run none, so one job a machine runs in another pool."""
    samples, pool = Samples.take(release), stage.empty_pool(release)
    elsewhere = [Machine(len(size.machines) + machine.number, children=1) for machine in size.machines]
    claims = [
        (machine.slot(f"1_{number}"), samples.claim(machine, number))
        for machine in size.machines + elsewhere
        for number in range(1, machine.children + 1)
    ]
    stage.run_jobs(pool, claims, SCHEDDS)
    _advertise(pool, samples, size.machines, samples.partitionable_ads)
    return pool


def _advertise(pool, samples, machines, ads_of):
    stage.advertise(pool, map(samples.master_ad, machines), "UPDATE_MASTER_AD")
    stage.advertise(pool, itertools.chain.from_iterable(map(ads_of, machines)))


def _measure(pool, size, slots, machines, prefix=""):
    exporter = Subject(pool)
    peak = exporter.peak_over(2)
    poll = meters.median([exporter.cost_of(exporter.poll) for _ in range(min(3, size.rounds))])
    figures = [
        *_saw_a_healthy_pool(exporter, metrics := exporter.metrics(), slots, machines),
        Figure("series", len(metrics.samples)),
        Figure("wall time", poll.wall, "s", at_most=DEFAULTS.poll.deadline),
        Figure("its own CPU", poll.client, "s"),
        Figure("the collector's CPU", poll.collector, "s"),
        Figure("peak memory", peak, "MB"),
    ]
    exporter.stop()
    yield from (figure._replace(name=prefix + figure.name) for figure in figures)
    return poll, peak


def _saw_a_healthy_pool(exporter, metrics, slots, machines):
    report = exporter.report()
    yield Figure("slots seen", _total(metrics, "slots"), exactly=slots)
    if machines:
        yield Figure("machines present", _total(metrics, "machines", status="present"), exactly=machines)
    yield Figure("sources down", sum(not source["up"] for source in report["sources"]), exactly=0)
    yield Figure("findings", len(report["findings"]), exactly=0)


def _total(metrics, name, **labels):
    """Not a number if there is no such series, so that it meets no target."""
    samples = metrics.select(f"htcondor_{name}", **labels)
    return sum(sample.value for sample in samples) if samples else float("nan")
