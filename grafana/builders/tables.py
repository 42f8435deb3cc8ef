"""Tables: one query chooses the rows and their labels, and each further one adds a column."""

from collections.abc import Mapping
from typing import NamedTuple

from grafana_foundation_sdk.builders import common, table
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import TableAutoCellOptions
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.builders.board import link_to, ref_id
from grafana.builders.panels import AMBER, GREEN, NOTHING, TEXT, Words, instant, settings, severities, titled, worded
from grafana.builders.queries import first, ranked

_HEADINGS = {"machine_group": "Group", "daemon_name": "Name", "accounting_group": "Group", "tile": "Fault"}
_HEADINGS |= {"into": "Folded into", "cure": "What to do", "part": "Failing part"}
_WIDTHS = {"machine": 200, "slot": 260, "cause": 180, "tile": 200, "daemon_name": 240, "instance": 260, "where": 480}
_WIDTHS |= dict.fromkeys(("schedd", "collector", "negotiator", "accounting_group", "into"), 200) | {"user": 320}
_NARROWEST = 60

YES_OR_NO = {1: ("Yes", TEXT[GREEN]), 0: ("No", TEXT[AMBER])}
_LEVELS = severities(str.capitalize, as_text=True) | {0: ("No alert", "text")}


class Column(NamedTuple):
    heading: str
    query: str
    unit: str = "locale"
    words: Words | None = None
    otherwise: str = "NaN"  # the value in a row for which the query has no result
    decimals: int = 0


def level(matcher: str, *key: str) -> Column:
    """The worst finding of each row, among the alerts that match."""
    return Column("Level", ranked(*key, matcher=matcher), words=_LEVELS, otherwise="0")


def _with_label(keys: str, key: tuple[str, ...], label: str, metric: str) -> str:
    """The rows, with `label` added from `metric`. If several series match a row, that with the highest value counts."""
    shared = ", ".join(name for name in key if name != "slot" or metric.startswith("slot_"))
    source = f"group by ({shared}, {label}) (topk by ({shared}) (1, htcondor_{metric}))"
    return first(f"{keys}\n* on ({shared}) group_left ({label}) {source}", keys, on=", ".join(key))


def listing(
    title: str,
    description: str,
    rows: str,
    key: tuple[str, ...],
    *columns: Column,
    labels: Mapping[str, str] | None = None,
) -> table.Panel:
    """A table with a row for each `key` in the query `rows`, sorted by the first of `columns`.

    `labels` adds text columns. It maps each label to the metric that has it.
    """
    labels, by = labels or {}, ", ".join(key)
    keys = f"group by ({by}) ({rows})"
    panel = titled(table.Panel(), title, description).no_value(NOTHING).min_width(_NARROWEST).filterable(False)
    panel.cell_options(TableAutoCellOptions())
    panel.sort_by([common.TableSortByFieldState().display_name(columns[0].heading).desc(True)])

    # No query may be empty while another has rows: Grafana would then merge them on their time alone.
    texts = (_with_label(keys, key, label, metric) for label, metric in labels.items())
    figures = []
    for column in columns:
        query = f"max by ({by}) ({column.query})"
        if column.query != rows:
            query += f"\nand {keys}\nor {column.otherwise} * {keys}"
        figures.append(query)
    panel.targets([instant(query).format(PromQueryFormat.TABLE) for query in (*figures, *texts)])

    names = {label: _HEADINGS.get(label, label.capitalize()) for label in (*key, *labels)}
    values = [f"Value #{ref_id(number)}" for number in range(len(columns) + len(labels))]
    if len(values) == 1:  # Grafana adds the query's name only when there are several
        values = ["Value"]
    headings = names | {value: column.heading for value, column in zip(values, columns, strict=False)}
    organized = {
        "excludeByName": dict.fromkeys(("Time", *values[len(columns) :]), True),
        "indexByName": {name: position for position, name in enumerate(headings)},
        "renameByName": headings,
    }
    panel.with_transformation(model.DataTransformerConfig("merge", options={}))
    panel.with_transformation(model.DataTransformerConfig("organize", options=organized))
    for label, heading in names.items():
        panel.override_by_name(heading, settings(_label_style(label)))
    for column in columns:
        panel.override_by_name(column.heading, settings(_column_style(column)))
    return panel


def findings_table(title: str, rows: str, *labels: str) -> table.Panel:
    about = "Worst first. A finding that is folded into another alert raises none of its own."
    return listing(title, about, rows, ("tile", *labels, "into"), Column("Level", rows, words=_LEVELS))


def _label_style(label: str) -> dict[str, object]:
    style: dict[str, object] = {"unit": "string", "noValue": "-", "custom.minWidth": _WIDTHS.get(label, 100)}
    return style | ({"links": [link_to("machine", "__value.raw")]} if label == "machine" else {})


def _column_style(column: Column) -> dict[str, object]:
    absent = model.DashboardSpecialValueMapOptions(model.SpecialValueMatch.NULL_AND_NAN, model.ValueMappingResult("-"))
    mappings = [model.SpecialValueMap(absent), *(worded(column.words) if column.words else ())]
    style: dict[str, object] = {"unit": column.unit, "decimals": column.decimals, "mappings": mappings}
    return style | ({"custom.cellOptions": {"type": "color-text"}} if column.words else {})
