"""Deciding which collectors and schedds are asked only for what has changed. All others are read in full. Pure."""

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.collector import CollectorAds, Startd
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.sources.changes import FIRST_SLOT, Since, is_plain_name
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY, SCHEDD

# A constraint that names more slots than both of these limits is no cheaper than a full read.
_MOST_NAMED_SHARE = 0.2
_MOST_NAMED_ANYWAY = 1000
_LEAST_FOR_A_ROLL_CALL = 10_000  # with fewer, the collector spends more on the query than it saves on the answer


def plan_changes(pool: Pool, config: Config, poll: int, now: float) -> dict[SourceId, Since]:
    """`poll` is the number of this poll. The sources take turns at being read in full."""
    interval, limit = config.poll.interval, config.poll.full_read
    cycle = max(1, int(limit // interval))
    keys = sorted(key for key in pool.sources if key.kind in (COLLECTOR, SCHEDD))
    planned = {}
    for index, key in enumerate(keys):
        source, body = pool.sources[key], pool.sources[key].body
        is_due = (poll + index * cycle // len(keys)) % cycle == 0 or now + interval / 2 > source.read_in_full + limit
        if is_due or not source.up or now - source.answered > 2 * interval:
            continue
        if isinstance(body, CollectorAds):
            since = _of_collector(pool, key.name, body, source.answered)
        else:
            since = _of_schedd(pool, key.name, body, source.answered) if isinstance(body, Queue) else None
        if since:
            planned[key] = since
    return planned


def may_skip_refusals(pool: Pool, poll: int) -> set[str]:
    """The collectors that this poll does not ask which slots are closed to every job, or why any are broken.

    Those two queries are dear for a large collector. So while they find nothing, every other poll leaves them out.
    """
    if poll % 2 == 0:
        return set()
    return {
        name
        for name, ads in pool.answers(COLLECTOR).items()
        if LesserQuery.START_POLICIES not in ads.unread and LesserQuery.BROKEN_REASONS not in ads.unread
        if not any(startd.broken or slot.refusal for startd in ads.startds for slot in startd.slots)
    }


def further_slots(ads: CollectorAds, since: Since | None) -> int:
    """How many slots besides each startd's first will be read with all their attributes, judging by the last answer."""
    top_slots = [slot for startd in ads.startds for slot in startd.slots[1:] if not (since and slot.may_be_carried)]
    return len(top_slots) + _not_busy(ads)


def needs_roll_call(ads: CollectorAds, config: Config) -> bool:
    """Whether very many dynamic slots are not busy, as when they are stuck, or the whole pool is being drained."""
    # An unusable ad must be read to be counted, and the site's expression may change its mind about an unchanged ad.
    must_read_all = ads.unusable or config.expressions.idle_on_purpose
    return not must_read_all and _not_busy(ads) >= _LEAST_FOR_A_ROLL_CALL


def _not_busy(ads: CollectorAds) -> int:
    return sum([startd.dynamic.not_busy for startd in ads.startds])


def _of_collector(pool: Pool, name: str, ads: CollectorAds, answered: float) -> Since | None:
    if LesserQuery.START_POLICIES in ads.unread:  # its busy slots would be carried over without their refusals
        return None
    # The first slot shows that a startd is there. Where it is missing, all the others are read.
    without_first = (startd for startd in ads.startds if len(startd.slots) > 1 and not _has_first_slot(startd))
    slots = pool.claims.doubtful.union([slot.name for startd in without_first for slot in startd.slots])
    if ads.started is None or pool.collectors[name].warming or not _can_be_named(slots, ads.slot_count):
        return None
    return Since(answered, ads.started, ads.offset, slots)


def _has_first_slot(startd: Startd) -> bool:
    return any(slot.name.startswith(FIRST_SLOT) for slot in startd.slots)


def _of_schedd(pool: Pool, name: str, queue: Queue, answered: float) -> Since | None:
    """None if the queue must be read in full. Only an epoch history with no gap tells which jobs have left it."""
    history = pool.answered(HISTORY).get(name)
    if not history or not history.up or history.body.method != "epoch_history" or history.body.gap:
        return None
    if queue.changes and len(queue.jobs) > queue.changes.running:  # one has left without a record
        return None
    # No constraint finds a job that begins to execute, or whose shadow exits late, so their slots are named.
    ended = {(run.cluster, run.proc): run.ended for run in pool.recent[name].runs}
    just_read = queue.changes.jobs if queue.changes else queue.jobs
    slots = pool.claims.doubtful.union(
        [run.slot for run in history.body.runs],
        [job.slot for job in just_read if not job.may_be_carried or ended.get((job.cluster, job.proc), 0) >= job.born],
    )
    return Since(answered, queue.run, queue.offset, slots) if _can_be_named(slots, len(queue.jobs)) else None


def _can_be_named(slots: frozenset[str], size: int) -> bool:
    return len(slots) <= max(_MOST_NAMED_ANYWAY, _MOST_NAMED_SHARE * size) and all(map(is_plain_name, slots))
