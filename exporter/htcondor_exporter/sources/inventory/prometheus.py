"""The answer of Prometheus's query API: one machine a series, whatever its value."""

from collections.abc import Iterator
from typing import Any

import msgspec

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.sources.inventory.entries import ContentError, Entry, quoted
from htcondor_exporter.sources.inventory.fields import Vocabulary


class _Series(msgspec.Struct, gc=False):
    metric: dict[str, str]


class _Data(msgspec.Struct):
    result: list[_Series]


class _Answer(msgspec.Struct):
    data: _Data
    warnings: list[str] | None = None


def is_answer(tree: Any) -> bool:
    return isinstance(tree, dict) and tree.get("status") in ("success", "error") and bool({"data", "error"} & set(tree))


def read_answer(tree: Any, settings: InventorySettings) -> Iterator[Entry]:
    if not is_answer(tree):
        raise ContentError("the answer is not from Prometheus's query API; `source` must be its base URL")
    if tree["status"] == "error":
        raise ContentError(f"the query failed: {str(tree.get('error'))[:300]}")
    try:
        answer = msgspec.convert(tree, _Answer)
    except msgspec.ValidationError:
        raise ContentError('the query must give series, as up{job="node"} does') from None
    for warning in answer.warnings or ():
        if not warning.startswith("PromQL "):  # those are remarks on style; others tell of stores that did not answer
            raise ContentError(f"the answer may be incomplete: {warning[:300]}")

    label = settings.label or "instance"
    vocabulary = Vocabulary(settings, variables=True)
    for series in answer.data.result:
        labels = series.metric
        if not labels.get(label):
            raise ContentError(
                f"a series has no label {quoted(label)}; set `label` to one of {quoted(', '.join(labels))}"
            )
        if settings.group_label != "status":
            labels.pop("status", None)  # on a metric, it is about something else
        yield labels[label], vocabulary.read(labels)[1], None
