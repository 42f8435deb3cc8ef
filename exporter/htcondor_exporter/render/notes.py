"""Notes arranged for people."""

from collections import defaultdict
from collections.abc import Iterable

from htcondor_exporter.model.findings import WordedNote


def by_topic(notes: Iterable[WordedNote]) -> dict[str, list[WordedNote]]:
    alike = defaultdict(list)
    for note in notes:
        alike[note.topic].append(note)
    return dict(alike)
