"""Stats, bars and graphs in the house style. The present comes from instant queries, so no dead value lingers."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as option
from grafana_foundation_sdk.models import dashboard as model

from grafana.builders.states import BLUE, GREY

AnyPanel = TypeVar("AnyPanel", stat.Panel, bargauge.Panel, table.Panel, timeseries.Panel)
Words = Mapping[int, tuple[str, str]] | Mapping[str, tuple[str, str]]  # for each value, its text and its colour

NOTHING = "Nothing reported"


class Line(NamedTuple):
    legend: str
    query: str
    colour: str | None = None
    limit: bool = False  # dashed, and not filled


def instant(query: str, legend: str = "") -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(query).legend_format(legend).instant()


def titled(panel: AnyPanel, title: str, description: str, unit: str = "locale") -> AnyPanel:
    """With a grey base, since Grafana paints `No data` in the base colour, which is green by default."""
    grey = dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps([model.Threshold(None, GREY)])
    return panel.title(title).description(description).unit(unit).thresholds(grey).overrides([])


def worded(words: Words) -> model.ValueMap:
    keys = (f"{value:d}" if isinstance(value, int) else value for value in words)
    return model.ValueMap({key: model.ValueMappingResult(*to) for key, to in zip(keys, words.values(), strict=True)})


def settings(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(name, value) for name, value in values.items()]


def fixed(colour: str) -> dict[str, str]:
    return {"mode": "fixed", "fixedColor": colour}


def link(panel: stat.Panel, target: dict[str, str]) -> stat.Panel:
    config = panel.build().field_config
    assert config
    config.defaults.links = [target]  # type: ignore[list-item]  # the SDK has a dashboard's kind of link here
    return panel


def sign(title: str, description: str, query: str, sizes: tuple[int, int], unit: str = "locale") -> stat.Panel:
    """A field of colour with a large value, and its `name` label above it. `sizes` are those of name and value."""
    return (
        titled(stat.Panel(), title, description, unit)
        .with_target(instant(query, "{{name}}"))
        .decimals(0)
        .no_value("Unknown")
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .color_mode(option.BigValueColorMode.BACKGROUND_SOLID)
        .graph_mode(option.BigValueGraphMode.NONE)
        .text_mode(option.BigValueTextMode.VALUE_AND_NAME)
        .justify_mode(option.BigValueJustifyMode.CENTER)
        .wide_layout(False)
        .text(common.VizTextDisplayOptions().title_size(sizes[0]).value_size(sizes[1]))
    )


def bars(title: str, description: str, *rows: Line, unit: str = "locale", size: int = 14) -> bargauge.Panel:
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
        .max_viz_height(size * 2.5)
        .text(common.VizTextDisplayOptions().title_size(size).value_size(size * 1.25))
    )


def graph(title: str, description: str, *lines: Line, unit: str = "locale", stacked: bool = False) -> timeseries.Panel:
    """A gap is a time that nothing is known of, or one without such a fault."""
    panel = (
        titled(timeseries.Panel(), title, description, unit)
        .targets([prometheus.Dataquery().expr(line.query).legend_format(line.legend).range() for line in lines])
        .min(0)
        .no_value(NOTHING)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC))
        .draw_style(option.GraphDrawStyle.LINE)
        .line_width(1 if stacked else 2)
        .fill_opacity(60 if stacked else 8)
        .show_points(option.VisibilityMode.AUTO)
        .stacking(common.StackingConfig().mode(option.StackingMode.NORMAL if stacked else option.StackingMode.NONE))
        .legend(common.VizLegendOptions().show_legend(True))
        .tooltip(common.VizTooltipOptions().mode(option.TooltipDisplayMode.MULTI).sort(option.SortOrder.DESCENDING))
    )
    dashed = {"custom.lineStyle": {"fill": "dash", "dash": [8, 8]}, "custom.fillOpacity": 0, "color": fixed("text")}
    for line in lines:
        if line.limit or line.colour:
            panel.override_by_name(line.legend, settings({"color": fixed(line.colour)} if line.colour else dashed))
    return panel
