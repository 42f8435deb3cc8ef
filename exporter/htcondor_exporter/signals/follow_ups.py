"""The answers to the questions that follow a daemon's main one."""

from htcondor_exporter.model.answers import Body, Kind
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.sources.kinds import COLLECTOR


def ups(pool: Pool, kind: Kind[Body], daemon_kind: str) -> dict[str, bool]:
    """Whether each was answered. A daemon that is down is not asked them, and then that is unknown."""
    daemons = pool.sources_of(Kind[object](daemon_kind))
    return {name: source.up for name, source in pool.sources_of(kind).items() if name in daemons and daemons[name].up}


def best_answer(pool: Pool, kind: Kind[Body]) -> Body | None:
    """Collectors hold the same ads, so only one counts: that with the fullest view. None if no answer stands."""
    sources, collectors = pool.answered(kind), pool.answered(COLLECTOR)

    def merit(name: str) -> tuple[bool, bool, int]:
        state = pool.collectors[name]
        return not state.warming, sources[name].up and collectors[name].up, state.fresh_machines

    names = sorted(sources.keys() & collectors.keys())
    return sources[max(names, key=merit)].body if names else None
