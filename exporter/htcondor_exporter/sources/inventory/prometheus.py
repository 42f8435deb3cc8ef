"""The answer of Prometheus's query API: one machine a series, whatever its value."""

from collections.abc import Iterator
from typing import Any

import msgspec

from htcondor_exporter.errors import ContentError, quoted
from htcondor_exporter.sources.inventory.entries import Entry
from htcondor_exporter.sources.inventory.fields import Reading


def is_answer(tree: Any) -> bool:
    return isinstance(tree, dict) and tree.get("status") in ("success", "error") and bool({"data", "error"} & set(tree))


def read_answer(tree: Any, reading: Reading) -> Iterator[Entry]:
    if not is_answer(tree):
        raise ContentError("the answer is not from Prometheus's query API; `source` must be its base URL")
    if tree["status"] == "error":
        raise ContentError(f"the query failed: {str(tree.get('error'))[:300]}")
    try:
        series = msgspec.convert([result["metric"] for result in tree["data"]["result"]], list[dict[str, str]])
    except (KeyError, TypeError, msgspec.ValidationError):
        raise ContentError('the query must give series, as up{job="node"} does') from None
    for warning in map(str, tree.get("warnings") or ()):
        if not warning.startswith("PromQL "):  # those are remarks on style; others tell of stores that did not answer
            raise ContentError(f"the answer may be incomplete: {warning[:300]}")

    if reading.known:
        reading.choose_column(series, "instance")
    label = reading.column or "instance"
    for labels in series:
        if not labels.get(label):
            choice = quoted(", ".join(labels))
            raise ContentError(f"a series has no label {quoted(label)}; set `label` to one of {choice}")
        if reading.settings.group_label != "status":
            labels.pop("status", None)  # on a metric, it is about something else
        yield labels[label], reading.read(labels, None, variables=True)[1], None
