"""How often a schedd is asked for its jobs' phases. Each time it walks its whole queue, which is dear. Pure."""

from msgspec.structs import replace

from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.phases import Phases

_JOBS_A_POLL = 5000  # a longer queue is walked at every second poll, every third, and so on
_MOST_POLLS = 10
_OLDEST_SECONDS = 600  # however far apart the polls are
_STATUSES_WITH_PHASES = ("running", "suspended", "removed", "completed")


def polls_to_skip(load: Load) -> int:
    return min(_MOST_POLLS - 1, sum(load.jobs.values()) // _JOBS_A_POLL)


def known_phases(last: Phases | None, load: Load, now: float) -> Phases | None:
    """The answer for this poll, if it can be given without asking."""
    if all(load.jobs.get(status) == 0 for status in _STATUSES_WITH_PHASES):
        return Phases(now)
    if last and last.polls_to_skip and now - last.read_at < _OLDEST_SECONDS:
        return replace(last, polls_to_skip=last.polls_to_skip - 1)
    return None
