"""A dashboard's frame: its variables, its links to the others, and its grid."""

import json
from typing import Any

from grafana_foundation_sdk.builders import bargauge, stat, table, timeseries
from grafana_foundation_sdk.builders import dashboard as build
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models import prometheus
from grafana_foundation_sdk.models.common import DataSourceRef

from grafana.builders.queries import SELECTOR, scoped
from htcondor_exporter.commands.dashboards import DEFAULT_JOB

Panel = stat.Panel | bargauge.Panel | table.Panel | timeseries.Panel

_DATASOURCE = DataSourceRef("prometheus", "${datasource}")
_COLUMNS = 24
_TITLES = {"wall": "Wall", "health": "Pool health", "machine": "Machine", "daemons": "Daemons and jobs"}
# What a link carries over to another dashboard.
_KEPT = "${datasource:queryparam}&${job:queryparam}&${pool:queryparam}&${__url_time_range}"


def link_to(name: str, machine: str | None = None) -> dict[str, str]:
    """A data link. `machine` is the Grafana variable that holds the machine's name."""
    chosen = f"&var-machine=${{{machine}:percentencode}}" if machine else ""
    return {"title": _TITLES[name], "url": f"/d/htcondor-{name}?{_KEPT}{chosen}"}


def ref_id(position: int) -> str:
    """The name of a panel's query."""
    return chr(ord("A") + position)


class Board:
    """Builds one dashboard from top to bottom. `span` is its default time range."""

    def __init__(self, name: str, description: str, span: str) -> None:
        self._one_machine = name == "machine"
        self._top = self._count = 0
        others = build.DashboardLink("HTCondor").type(model.DashboardLinkType.DASHBOARDS).tags(["htcondor"])
        self._builder = (
            build.Dashboard(f"HTCondor: {_TITLES[name]}")
            .uid(f"htcondor-{name}")
            .description(description)
            .tags(["htcondor"])
            .readonly()
            .tooltip(model.DashboardCursorSync.CROSSHAIR)
            .time(f"now-{span}", "now")
            .refresh("30s" if name == "wall" else "1m")
            .link(others.include_vars(True).keep_time(True))
            .with_variable(
                build.DatasourceVariable("datasource")
                .label("Data source")
                .type("prometheus")
                .current(model.VariableOption(True, "default", "default"))  # else Grafana takes the first in its list
            )
            .with_variable(
                _variable("job", "htcondor_exporter_build_info")
                .description("The exporter's scrape job. All means the jobs that the alert rules select.")
                .multi(True)
                .include_all(True)
                .all_value(DEFAULT_JOB)
                .current(model.VariableOption(True, ["All"], ["$__all"]))
            )
            # From `up`, so that a pool stays on the list when its exporter dies.
            .with_variable(_variable("pool", 'up{job=~"$job"}').description("Empty if no target has a pool label."))
        )
        if self._one_machine:
            self._builder.with_variable(_variable("machine", f'{{__name__=~"htcondor_(machine|slot)_.+", {SELECTOR}}}'))

    def section(self, title: str) -> None:
        self._count += 1
        self._builder.with_row(build.Row(title).id(self._count).grid_pos(model.GridPos(1, _COLUMNS, 0, self._top)))
        self._top += 1

    def row(self, height: int, *columns: tuple[int, *tuple[Panel, ...]]) -> None:
        """Add a row of panels. Each column is a width, followed by the panels that are stacked in it."""
        left = 0
        for width, *panels in columns:
            panel_height = height // len(panels)
            for position, panel in enumerate(panels):
                self._place(panel, model.GridPos(panel_height, width, left, self._top + position * panel_height))
            left += width
        self._top += height

    def finish(self) -> dict[str, Any]:
        """The dashboard as JSON, without some defaults that the SDK adds.

        `placement` would hide the links in a menu, and Grafana's own types do not have the other fields.
        """
        dashboard: dict[str, Any] = json.loads(JSONEncoder().encode(self._builder.build()))
        for link in dashboard["links"]:
            del link["placement"]
        for variable in dashboard["templating"]["list"]:
            del variable["auto"], variable["auto_min"], variable["auto_count"]
        for panel in dashboard["panels"]:
            panel.get("options", {}).pop("footer", None)
        return dashboard

    def _place(self, panel: Panel, position: model.GridPos) -> None:
        self._count += 1
        panel.id(self._count).datasource(_DATASOURCE).grid_pos(position)
        for number, target in enumerate(panel.build().targets or ()):
            assert isinstance(target, prometheus.Dataquery)
            target.ref_id, target.expr = ref_id(number), scoped(target.expr, self._one_machine)
        self._builder.with_panel(panel)


def _variable(label: str, series: str) -> build.QueryVariable:
    return (
        build.QueryVariable(label)
        .label(label.capitalize())
        .datasource(_DATASOURCE)
        .query(f"label_values({series}, {label})")
        # Only on load: at each refresh, Grafana would replace a chosen value that has left the list with the first.
        .refresh(model.VariableRefresh.ON_DASHBOARD_LOAD)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
