"""When the idle jobs are looked into, and whom that asks. Pure."""

from htcondor_exporter.config import Config
from htcondor_exporter.sources.idle_jobs import WaitingQuestion
from htcondor_exporter.sources.kinds import ANALYSIS, COLLECTOR, IDLE_JOBS, SCHEDD
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.state.intervals import with_usual_interval

_LEAST_SECONDS, _MOST_SECONDS = 60, 180


def waiting_question(memory: Memory, config: Config, now: float) -> WaitingQuestion | None:
    """None unless one is due. It asks only daemons that have just answered."""
    pool, interval = memory.pool, config.waiting.interval
    last = pool.sources_of(ANALYSIS).get(IDLE_JOBS)
    is_due = last is None or now - last.asked >= interval - config.poll.interval / 2
    collectors = {name: pool.collectors[name] for name, source in pool.answered(COLLECTOR).items() if source.up}
    if not (config.overview.waiting and is_due and collectors):
        return None
    best = max(sorted(collectors), key=lambda name: (not collectors[name].warming, collectors[name].fresh_machines))
    idle = {name: queue.body.load.jobs.get("idle") for name, queue in pool.answered(SCHEDD).items() if queue.up}
    known = memory.roster.schedds
    return WaitingQuestion(
        name=IDLE_JOBS,
        deadline=now + min(max(_LEAST_SECONDS, interval), _MOST_SECONDS),
        background=True,
        config=with_usual_interval(config, pool.update_interval),
        collector=best,
        offset=collectors[best].offset,
        schedds=tuple(known[name].location for name in sorted(idle) if name in known and idle[name] != 0),
        only_routes=pool.only_routes,
        without_idle_jobs=tuple(name for name in sorted(idle) if idle[name] == 0),
    )
