"""Each source's health, and its last answer for as long as that stands."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import ANSWER_LIFETIME_POLLS
from htcondor_exporter.model.answers import (
    ACCOUNTING,
    COLLECTOR,
    CUSTOM,
    FORGET,
    HOLDS,
    INVENTORY,
    LIVENESS,
    PROBES,
    SCHEDD,
    Answer,
    SourceId,
)
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.listing import last_good_lists
from htcondor_exporter.state.schedds import remember_schedds

Answers = Sequence[Answer[Any]]

_NOT_OF_A_SCHEDD = (COLLECTOR, ACCOUNTING, INVENTORY, LIVENESS)


def bodies(answers: Answers, kind: str) -> list[tuple[Any, float]]:
    """The good answers of one kind, each with its moment."""
    return [(answer.body, answer.at) for answer in answers if answer.source.kind == kind and answer.body is not None]


def take_sources(roster: Roster, before: Pool, answers: Answers, config: Config, now: float) -> tuple[Roster, Pool]:
    """A pool with nothing in it but its sources, less those that are no longer asked."""
    sources = {key: each for key, each in _updated(before, answers, config, now).items() if _is_configured(key, config)}
    pool = Pool(now, sources)
    collectors = pool.answered(COLLECTOR)
    schedds = remember_schedds(roster.schedds, collectors, pool.sources_of(SCHEDD), config, now)

    # A schedd that no collector names, as in a dump of jobs alone, counts only beside its answer.
    unnamed = {answer.source.name for answer in answers if answer.source.kind == SCHEDD} - roster.schedds.keys()
    gone = pool.sources_of(SCHEDD).keys() - schedds.keys() - unnamed
    roster = replace(
        roster,
        schedds=schedds,
        collectors=roster.collectors | {name: source.answered for name, source in collectors.items()},
        inventories=last_good_lists(roster.inventories, answers, config),
    )
    asked = {key: each for key, each in sources.items() if key.name not in gone or key.kind in _NOT_OF_A_SCHEDD}
    return roster, Pool(now, asked)


def _updated(before: Pool, answers: Answers, config: Config, now: float) -> dict[SourceId, Source]:
    sources = dict(before.sources)
    for answer in answers:
        if answer.body is not None:
            sources[answer.source] = Source(True, "", answer.at, answer.seconds, answer.at, answer.body)
        else:
            last = sources.get(answer.source) or Source(False)
            sources[answer.source] = Source(False, answer.error, answer.at, answer.seconds, last.answered, last.body)
    oldest = now - ANSWER_LIFETIME_POLLS * config.poll.interval
    return {key: source if source.answered >= oldest else replace(source, body=None) for key, source in sources.items()}


def _is_configured(source: SourceId, config: Config) -> bool:
    of_a_collector = source.name in config.collectors or not config.collectors
    if source.kind == COLLECTOR:
        return of_a_collector
    if source.kind == ACCOUNTING:
        return of_a_collector and (config.overview.users or config.overview.accounting_groups)
    if source.kind == HOLDS:
        return config.overview.holds
    if source.kind.startswith(CUSTOM):
        metrics = config.custom_metrics_on
        return any(each.source_kind == source.kind and (each.of_jobs or of_a_collector) for each in metrics)
    if source.kind == INVENTORY:
        return any(source.name == each.name for each in config.inventory_settings)
    if source.kind == LIVENESS:
        return config.liveness is not None and source.name == config.liveness.name
    return source.kind not in (PROBES, FORGET)
