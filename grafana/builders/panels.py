"""Stats, bars and graphs in one style. Current values use instant queries, so an ended series is not shown."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as option
from grafana_foundation_sdk.models import dashboard as model

from grafana.builders.board import ref_id

AnyPanel = TypeVar("AnyPanel", stat.Panel, bargauge.Panel, table.Panel, timeseries.Panel)
Words = Mapping[Any, tuple[str, str]]  # for each value, its text and its colour

NOTHING = "Nothing reported"

# Grey is unknown, and blue is a figure with no judgement on it.
GREEN, AMBER, RED, BLUE, GREY = "dark-green", "#ffb833", "dark-red", "semi-dark-blue", "#565b64"
# The same, as text on a dark or a light background.
TEXT = {GREEN: "green", AMBER: "orange", RED: "red", BLUE: "blue", GREY: "#8e9199"}
# htcondor_alert_rank orders the alerts, the worst highest. These are the lowest ranks of each severity.
WARNING, CRITICAL = 1000, 2000


class Line(NamedTuple):
    legend: str
    query: str
    colour: str | None = None  # several series get shades of it
    limit: bool = False  # a limit is drawn dashed


def instant(query: str, legend: str = "") -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(query).legend_format(legend).instant()


def titled(panel: AnyPanel, title: str, description: str, unit: str = "locale") -> AnyPanel:
    """Set what all panels share. The base colour is grey, because Grafana shows `No data` in it (default: green)."""
    grey = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps([model.Threshold(None, GREY)])
    return panel.title(title).description(description).unit(unit).thresholds(grey).overrides([])


def worded(words: Words) -> list[model.ValueMapping]:
    """Grafana's value mappings for these words. A key that is a `range` maps all of its values."""
    results = {value: model.ValueMappingResult(*to) for value, to in words.items()}
    spans = {value: results.pop(value) for value in words if isinstance(value, range)}
    return [
        model.ValueMap({str(value): result for value, result in results.items()}),
        *(model.RangeMap(model.DashboardRangeMapOptions(span[0], span[-1], to)) for span, to in spans.items()),
    ]


def severities(spell: Callable[[str], str] = str, as_text: bool = False) -> dict[Any, tuple[str, str]]:
    """The word and colour for each severity's ranks. `spell` sets the word's case."""
    levels = ((WARNING, "warning", AMBER), (CRITICAL, "critical", RED))
    return {range(low, low + 1000): (spell(word), TEXT[colour] if as_text else colour) for low, word, colour in levels}


def settings(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(name, value) for name, value in values.items()]


def fixed(colour: str) -> dict[str, str]:
    return {"mode": "fixed", "fixedColor": colour}


def link(panel: stat.Panel, target: dict[str, str]) -> stat.Panel:
    config = panel.build().field_config
    assert config
    config.defaults.links = [target]  # type: ignore[list-item]  # the SDK has a dashboard's kind of link here
    return panel


def sign(
    title: str, description: str, *lines: Line, size: int, unit: str = "locale", scale: float = 1.75
) -> stat.Panel:
    """A coloured tile for each series. Its legend is `size` pixels high, and its value `scale` times as high."""
    return (
        titled(stat.Panel(), title, description, unit)
        .targets([instant(line.query, line.legend) for line in lines])
        .decimals(0)
        .no_value("Unknown")
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .color_mode(option.BigValueColorMode.BACKGROUND_SOLID)
        .graph_mode(option.BigValueGraphMode.NONE)
        .text_mode(option.BigValueTextMode.VALUE_AND_NAME)
        .justify_mode(option.BigValueJustifyMode.CENTER)
        .wide_layout(False)
        .text(common.VizTextDisplayOptions().title_size(size).value_size(round(size * scale)))
    )


def figures(title: str, description: str, *lines: Line, unit: str = "locale", size: int = 22) -> stat.Panel:
    """Big numbers with no judgement on them."""
    return sign(title, description, *lines, size=size, unit=unit, scale=2).color_mode(option.BigValueColorMode.NONE)


def bars(title: str, description: str, *rows: Line, unit: str = "locale") -> bargauge.Panel:
    return (
        titled(bargauge.Panel(), title, description, unit)
        .targets([instant(row.query, row.legend) for row in rows])
        .min(0)
        .decimals(0)
        .no_value(NOTHING)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(BLUE))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .orientation(option.VizOrientation.HORIZONTAL)
        .display_mode(option.BarGaugeDisplayMode.BASIC)
        .value_mode(option.BarGaugeValueMode.TEXT)
        .name_placement(option.BarGaugeNamePlacement.LEFT)
        .sizing(option.BarGaugeSizing.MANUAL)
        .max_viz_height(36)
        .text(common.VizTextDisplayOptions().value_size(18))
    )


def graph(title: str, description: str, *lines: Line, unit: str = "locale", stacked: bool = False) -> timeseries.Panel:
    """A graph over time. A gap means that nothing is known of that time, or that there was no such fault."""
    panel = (
        titled(timeseries.Panel(), title, description, unit)
        .targets([prometheus.Dataquery().expr(line.query).legend_format(line.legend).range() for line in lines])
        .min(0)
        .no_value(NOTHING)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC))
        .draw_style(option.GraphDrawStyle.LINE)
        .line_width(0 if stacked else 2)
        .fill_opacity(70 if stacked else 0)
        .show_points(option.VisibilityMode.AUTO)
        .stacking(common.StackingConfig().mode(option.StackingMode.NORMAL if stacked else option.StackingMode.NONE))
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(option.TooltipDisplayMode.MULTI).sort(option.SortOrder.DESCENDING))
    )
    if unit == "percentunit":
        panel.axis_soft_max(0.01)  # else a line at zero gets an axis of 10,000%
    dashed = {"custom.lineStyle": {"fill": "dash", "dash": [8, 8]}, "color": fixed("text")}
    for number, line in enumerate(lines):
        if line.limit:
            panel.override_by_query(ref_id(number), settings(dashed))
        elif line.colour:
            colour = fixed(line.colour) | ({"mode": "shades"} if "{{" in line.legend else {})
            panel.override_by_query(ref_id(number), settings({"color": colour}))
    return panel
