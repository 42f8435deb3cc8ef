"""Tables: one query chooses the rows and their labels, and each further one adds a column."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from grafana_foundation_sdk.builders import common, table
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import TableAutoCellOptions
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.builders.board import link_to, ref_id
from grafana.builders.panels import NOTHING, Words, instant, settings, titled, worded
from grafana.builders.queries import first
from grafana.builders.states import TEXT, State, severity
from htcondor_exporter.rules.promql import enclosed, lines

_HEADINGS = {"machine_group": "Group", "daemon_name": "Name", "summary": "Condition", "accounting_group": "Group"}
_WIDTHS = {"machine": 200, "slot": 260, "cause": 180, "summary": 440, "daemon_name": 240, "instance": 260}
_WIDTHS |= dict.fromkeys(("schedd", "collector", "negotiator", "accounting_group"), 200) | {"user": 320}
_NARROWEST = 60
_LEVELS = {
    State.CRITICAL: ("Critical", TEXT[State.CRITICAL.colour]),
    State.WARNING: ("Warning", TEXT[State.WARNING.colour]),
    State.OK: ("No alert", "text"),
}

YES_OR_NO = {1: ("Yes", TEXT[State.OK.colour]), 0: ("No", TEXT[State.WARNING.colour])}


class Column(NamedTuple):
    heading: str
    query: str
    unit: str = "locale"
    words: Words | None = None
    otherwise: str = "NaN"  # for a row that the query has nothing on
    decimals: int = 0


def level(alerts: Iterable[str], *key: str) -> Column:
    return Column("Level", severity(alerts, *key), words=_LEVELS, otherwise=f"{State.OK:d}")


def _with_label(keys: str, key: tuple[str, ...], label: str, metric: str) -> str:
    """The rows, with a label from `metric` where it has one. Of several, that of the greatest value counts."""
    shared = ", ".join(name for name in key if name != "slot" or metric.startswith("slot_"))
    source = f"group by ({shared}, {label}) (topk by ({shared}) (1, htcondor_{metric}))"
    return first(lines(keys, f"* on ({shared}) group_left ({label}) {source}"), keys, on=", ".join(key))


def listing(
    title: str,
    description: str,
    rows: str,
    key: tuple[str, ...],
    *columns: Column,
    labels: Mapping[str, str] | None = None,
) -> table.Panel:
    """A row for each `key` in `rows`, sorted by the first column. `labels` are further ones, each with its metric."""
    labels, by = labels or {}, ", ".join(key)
    keys = f"group by ({by}) {enclosed(rows)}"
    panel = titled(table.Panel(), title, description).no_value(NOTHING).min_width(_NARROWEST).filterable(False)
    panel.cell_options(TableAutoCellOptions())
    panel.sort_by([common.TableSortByFieldState().display_name(columns[0].heading).desc(True)])

    # No query may be empty while another has rows: Grafana would then merge them on their time alone.
    texts = (_with_label(keys, key, label, metric) for label, metric in labels.items())
    figures = (
        first(lines(f"max by ({by}) {enclosed(c.query)}", f"and {keys}"), f"{c.otherwise} * {keys}", on=by)
        for c in columns
    )
    panel.targets([instant(query).format(PromQueryFormat.TABLE) for query in (*figures, *texts)])

    names = {label: _HEADINGS.get(label, label.capitalize()) for label in (*key, *labels)}
    values = [f"Value #{ref_id(number)}" for number in range(len(columns) + len(labels))]
    values = values if values[1:] else ["Value"]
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


def _label_style(label: str) -> dict[str, object]:
    style: dict[str, object] = {"unit": "string", "noValue": "-", "custom.minWidth": _WIDTHS.get(label, 100)}
    return style | ({"links": [link_to("machine", "__value.raw")]} if label == "machine" else {})


def _column_style(column: Column) -> dict[str, object]:
    absent = model.DashboardSpecialValueMapOptions(model.SpecialValueMatch.NULL_AND_NAN, model.ValueMappingResult("-"))
    mappings = [model.SpecialValueMap(absent), *([worded(column.words)] if column.words else [])]
    style: dict[str, object] = {"unit": column.unit, "decimals": column.decimals, "mappings": mappings}
    return style | ({"custom.cellOptions": {"type": "color-text"}} if column.words else {})
