"""Pools with waiting and stuck jobs, and their snapshots."""

from msgspec.structs import replace

from htcondor_exporter import signals
from htcondor_exporter.findings.tracking import track
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.findings import Tracked
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.pool import Source
from htcondor_exporter.model.waiting import Wait, Waiting
from htcondor_exporter.render.own_metrics import OwnHealth
from htcondor_exporter.runtime.snapshots import render
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS, PHASES
from htcondor_exporter.state.advance import Memory
from tests.check.pools import CONFIG, NOW, collector, seen, startd


def wait(why, jobs=1, reason="busy", advice="Wait for jobs to end.", schedd="ap.test", job="7.0"):
    return Wait(schedd, reason, why, advice, jobs, NOW - 600, job)


def suspended(number):
    jobs = (JobInPhase(f"{job}.0", "suspended", NOW - 86400 + job, f"slot1_{job}@ep.test", 1) for job in range(number))
    return Phases(NOW, tuple(jobs))


def queued(waits=(), phases=None, pool=None):
    """`phases` are by schedd."""
    pool = pool or seen(collector([startd("ep.test")]))
    bodies = {SourceId(PHASES, schedd): body for schedd, body in (phases or {}).items()}
    bodies[SourceId(ANALYSIS, IDLE_JOBS)] = Waiting(waits=tuple(waits))
    sources = {key: Source(up=True, answered=NOW, body=body) for key, body in bodies.items()}
    return replace(pool, sources=pool.sources | sources)


def failing(pool, kind, name):
    """The source has just failed, and its last answer still stands."""
    source = replace(pool.sources.get(SourceId(kind, name), Source(up=True)), up=False, error="it timed out")
    return replace(pool, sources=pool.sources | {SourceId(kind, name): source})


def snapshot_of(pool, config=CONFIG, health=None):
    memory = Memory(pool=pool, tracked=track(Tracked(), signals.find(pool, config), pool, config))
    return render(memory, config, health or OwnHealth(polls=1))
