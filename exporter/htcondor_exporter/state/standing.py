"""Each source's health, and its last answer for as long as that stands."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Source


def take_answers(
    before: Mapping[SourceId, Source], answers: Iterable[Answer[Any]], oldest: float
) -> dict[SourceId, Source]:
    sources = dict(before)
    for answer in answers:
        if answer.body is not None:
            sources[answer.source] = Source(True, "", answer.at, answer.seconds, answer.at, answer.body)
        else:
            last = sources.get(answer.source) or Source(False)
            sources[answer.source] = Source(False, answer.error, answer.at, answer.seconds, last.answered, last.body)
    return {key: source if source.answered >= oldest else replace(source, body=None) for key, source in sources.items()}
