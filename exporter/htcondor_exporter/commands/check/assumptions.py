"""The one place where `check` differs from a serving exporter: it has no past, and cannot wait for a future.

So it assumes what an exporter would wait to learn. All other code judges its answers just as it judges an exporter's.
"""

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.durations import Duration
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import SCHEDD
from htcondor_exporter.state.advance import Memory

_LONG_AGO = 1.0


def asking_in_full(config: Config) -> Config:
    """The second poll of `check` must be independent of the first, so it reads everything again."""
    return replace(config, poll=replace(config.poll, full_read=Duration(0)))


def assumed_memory(roster: Roster, config: Config, now: float) -> Memory:
    """A memory as if the pool had long been watched, so that any trouble counts as older than its grace."""
    thresholds = config.thresholds
    # Ads that would have expired by now tell nothing of a clean shutdown, or of when it was.
    records = {
        name: replace(record, goodbye_until=0.0) if record.goodbye_until <= now else record
        for name, record in roster.machines.items()
    }
    return Memory(
        replace(roster, machines=records),
        Pool(now=0.0, watched_since=_LONG_AGO),
        head_start=max(thresholds.missing_grace, thresholds.slots_short, thresholds.collector_warmup) + 1,
    )


def as_one_visit(memory: Memory, stored: Roster) -> Pool:
    """The pool to report on, given the roster that `check` began with."""
    pool = memory.pool
    # `check` has no earlier counters to subtract, so it uses each schedd's own counts of the last 20 minutes.
    recent = {
        name: replace(pool.recent[name], steps=((pool.now, queue.recent),))
        for name, queue in pool.answers(SCHEDD).items()
        if queue.total
    }
    # The machines that `check` itself has just learned cannot show which are missing.
    has_baseline = bool(stored.machines or memory.roster.inventories)
    return replace(pool, recent=pool.recent | recent, has_baseline=has_baseline)
