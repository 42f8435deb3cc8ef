"""The config file's shape. Flags are laid over it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.config.overview import CustomMetric, Overview, check_distinct
from htcondor_exporter.config.thresholds import Count, Ratio, Thresholds, minutes
from htcondor_exporter.config.values import Expression, Pattern, any_matches
from htcondor_exporter.durations import Duration
from htcondor_exporter.strict_yaml import Settings

DEFAULT_GROUP = "default"
ANSWER_LIFETIME_POLLS = 3  # a source's last answer is still used for this many poll intervals

_COLLECTOR = re.compile(r"(\[[0-9a-f:.]+\]|\w[\w.-]*)(?::([0-9]{1,5}))?(\?sock=[\w.-]+)?", re.IGNORECASE | re.ASCII)


class Poll(Settings, frozen=True):
    interval: Duration = minutes(1)
    timeout: Duration | None = None
    full_read: Duration = minutes(15)  # the longest time between full reads of a source; 0s makes every read one

    def __post_init__(self) -> None:
        if self.interval <= 0:
            raise ValueError("the poll interval must be above zero")
        if self.full_read > minutes(15):
            raise ValueError("`full_read` may be at most 15m")
        if self.timeout is not None and not 0 < self.timeout < self.interval:
            raise ValueError(
                f"the poll timeout must be above zero and below the poll interval (--poll.interval, {self.interval:g}s)"
            )

    @property
    def deadline(self) -> float:
        return self.timeout or self.interval * 0.75

    @property
    def longest_gap(self) -> float:
        """Between two polls that are further apart than this, the pool counts as not watched."""
        return ANSWER_LIFETIME_POLLS * self.interval


class Analysis(Settings, frozen=True):
    interval: Duration = minutes(5)

    def __post_init__(self) -> None:
        if self.interval <= 0:
            raise ValueError("`interval` must be above zero")


class Web(Settings, frozen=True):
    listen_address: str = ":19618"
    config_file: Path | None = None
    enable_lifecycle: bool = False


class Log(Settings, frozen=True):
    level: Literal["debug", "info", "warn", "error"] = "info"
    format: Literal["logfmt", "json"] = "logfmt"


class Probes(Settings, frozen=True):
    enabled: bool = True
    timeout: Duration = Duration(20)  # as long as a shadow waits for a startd
    at_once: Annotated[int, Meta(ge=1, le=250)] = 200

    def __post_init__(self) -> None:
        if self.timeout <= 0:
            raise ValueError("`timeout` must be above zero")


class Schedds(Settings, frozen=True):
    include: tuple[Pattern, ...] = ()
    exclude: tuple[Pattern, ...] = ()

    def wants(self, name: str) -> bool:
        """Patterns match a schedd's name, or the host in it."""
        names = (name, name.rpartition("@")[2])
        included = not self.include or any(any_matches(self.include, name) for name in names)
        return included and not any(any_matches(self.exclude, name) for name in names)


class Group(Settings, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    machines: tuple[Pattern, ...] = ()
    optional: bool = False
    ephemeral: bool = False
    slots: Count = 1  # what is expected of a listed host that was never seen, as is the next
    cpus: Count = 1
    min_cpus: Count | None = None
    slots_missing_warning: Ratio | None = None
    slots_missing_critical: Ratio | None = None


class Expressions(Settings, frozen=True):
    """Evaluated on slot ads."""

    group: Expression | None = None
    ephemeral: Expression | None = None  # machines that come and go; glideins are recognised without it
    idle_on_purpose: Expression | None = None
    healthy: Expression | None = None
    out_of_service: Expression | None = None  # the site's own switch: such a machine is in maintenance


class Series(Settings, frozen=True):
    healthy_machines: bool = True
    fault_limit: Count = 30_000


class Alerts(Settings, frozen=True):
    speed_up: Annotated[float, Meta(ge=1, le=3600)] = 1  # for drills: divides how long alerts wait and linger


class HistorySettings(Settings, frozen=True):
    keep: Duration = Duration(90 * 86400)
    keep_totals: Duration = Duration(400 * 86400)
    max_megabytes: Count = 200


class Config(Settings, frozen=True):
    pool: str | tuple[str, ...] = ()
    demo: bool = False
    token_file: Path | None = None
    state_dir: Path | None = None
    poll: Poll = Poll()
    waiting: Analysis = Analysis()
    web: Web = Web()
    log: Log = Log()
    probes: Probes = Probes()
    schedds: Schedds = Schedds()
    inventories: tuple[InventorySettings | str, ...] = ()
    liveness: InventorySettings | None = None
    groups: tuple[Group, ...] = ()
    maintenance: tuple[Pattern, ...] = ()
    retired: tuple[Pattern, ...] = ()
    traits: tuple[str, ...] = ()
    forget_after: Duration = Duration(30 * 86400)
    history: HistorySettings = HistorySettings()
    expressions: Expressions = Expressions()
    series: Series = Series()
    overview: Overview = Overview()
    custom_metrics: tuple[CustomMetric, ...] = ()
    alerts: Alerts = Alerts()
    thresholds: Thresholds = Thresholds()

    def __post_init__(self) -> None:
        for collector in self.collectors:
            match = _COLLECTOR.fullmatch(collector)
            if not match or not 0 < int(match[2] or 1) < 65536:
                raise ValueError(f"`pool` takes collectors as HOST or HOST:PORT, not {collector!r}")
        names = [group.name for group in self.groups]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"`groups` has {twice[0]!r} twice")
        sources = [inventory.name for inventory in self.inventory_settings]
        if twice := [name for name in sources if sources.count(name) > 1]:
            raise ValueError(f"the inventory {twice[0]} is given twice")
        check_distinct(self.custom_metrics)

    @property
    def collectors(self) -> tuple[str, ...]:
        listed = self.pool if isinstance(self.pool, str) else ",".join(self.pool)
        return tuple(dict.fromkeys(listed.replace(",", " ").split()))

    @property
    def inventory_settings(self) -> tuple[InventorySettings, ...]:
        return tuple(InventorySettings(item) if isinstance(item, str) else item for item in self.inventories)

    @property
    def custom_metrics_on(self) -> tuple[CustomMetric, ...]:
        return self.custom_metrics if self.overview.custom else ()

    def group(self, name: str) -> Group:
        return next((group for group in self.groups if group.name == name), None) or Group(name)
