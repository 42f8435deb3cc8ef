"""Each source's health, and its last answer until that is too old."""

from collections.abc import Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.settings import ANSWER_LIFETIME_POLLS
from htcondor_exporter.model.answers import Answer, Body, Kind, SourceId
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.model.schedd import EndedRuns, Queue
from htcondor_exporter.sources.kinds import (
    COLLECTOR,
    CUSTOM,
    SCHEDD,
    declaration_of,
    is_configured,
)
from htcondor_exporter.state.changes import whole_ads, whole_queue
from htcondor_exporter.state.listing import take_lists
from htcondor_exporter.state.schedds import remember_schedds

Answers = Sequence[Answer[object]]


def bodies(answers: Answers, kind: Kind[Body]) -> list[tuple[Body, float]]:
    """The good answers of one kind, each with its moment."""
    of_kind = (answer for answer in answers if answer.source.kind == kind)
    return [(cast(Body, answer.body), answer.at) for answer in of_kind if answer.body is not None]


def take_sources(roster: Roster, before: Pool, answers: Answers, config: Config, now: float) -> tuple[Roster, Pool]:
    """Take in the answers. The pool that is returned has only its sources filled in.

    Sources that have left the config are dropped, and so are those of forgotten schedds.
    """
    lists, answers, accepted = take_lists(roster, answers, before.accepted, config)
    updated = _updated(before, answers, config, now)
    sources = {key: source for key, source in updated.items() if is_configured(key, config)}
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
        inventories=lists,
    )
    asked = {
        key: source for key, source in sources.items() if key.name not in gone or not _may_be_of_a_schedd(key.kind)
    }
    return roster, Pool(now, asked, accepted=accepted)


def _may_be_of_a_schedd(kind: str) -> bool:
    declared = declaration_of(kind)
    return SCHEDD in (kind, declared.daemon) or declared is declaration_of(CUSTOM)


def _whole(answer: Answer[object], last: object, histories: Mapping[str, EndedRuns]) -> object:
    """Join changes to the last answer. If that has expired this gives None, and the next read is a full one."""
    body = answer.body
    if isinstance(body, CollectorAds) and body.reread is not None:
        return whole_ads(last, body, body.reread) if isinstance(last, CollectorAds) else None
    if isinstance(body, Queue) and body.changes:
        history = histories.get(answer.source.name)
        runs = history.runs if history else ()
        return whole_queue(last, body, body.changes, runs) if isinstance(last, Queue) else None
    return body


def _updated(before: Pool, answers: Answers, config: Config, now: float) -> dict[SourceId, Source[object]]:
    sources = dict(before.sources)
    histories = {answer.source.name: answer.body for answer in answers if isinstance(answer.body, EndedRuns)}
    for answer in answers:
        last = sources.get(answer.source) or Source(False)
        if answer.body is None:
            sources[answer.source] = replace(
                last, up=False, error=answer.error, denied=answer.denied, asked=answer.at, seconds=answer.seconds
            )
        elif (body := _whole(answer, last.body, histories)) is not None:
            read_in_full = answer.at if body is answer.body else last.read_in_full
            sources[answer.source] = Source(True, "", answer.at, answer.seconds, answer.at, body, read_in_full)
    return {
        key: source if now - source.answered <= _lifetime(key, config) else replace(source, body=None)
        for key, source in sources.items()
    }


def _lifetime(source: SourceId, config: Config) -> float:
    return ANSWER_LIFETIME_POLLS * max(config.poll.interval, declaration_of(source.kind).interval(config))
