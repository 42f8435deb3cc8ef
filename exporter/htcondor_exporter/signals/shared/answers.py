"""Which of the sources' answers count."""

from htcondor_exporter.model.answers import Body, Kind
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.sources.kinds import COLLECTOR, CUSTOM, KINDS, SCHEDD


def when_asked(pool: Pool, kind: Kind[Body]) -> dict[str, Source[Body]]:
    """The sources of that kind that were asked. A daemon that is down is not asked, so its sources are left out."""
    daemons = (COLLECTOR, SCHEDD) if kind.startswith(CUSTOM) else (KINDS[kind].daemon,)
    down = {name for (daemon, name), source in pool.sources.items() if daemon in daemons and not source.up}
    return {name: source for name, source in pool.sources_of(kind).items() if name not in down}


def best_answer(pool: Pool, kind: Kind[Body]) -> Body | None:
    """Collectors hold the same ads, so only the one with the fullest view counts."""
    sources, collectors = pool.answered(kind), pool.answered(COLLECTOR)

    def merit(name: str) -> tuple[bool, bool, int]:
        state = pool.collectors[name]
        return not state.warming, sources[name].up and collectors[name].up, state.fresh_machines

    names = sorted(sources.keys() & collectors.keys())
    return sources[max(names, key=merit)].body if names else None


def no_collector_answers(pool: Pool) -> bool:
    return not any(source.up for source in pool.sources_of(COLLECTOR).values())
