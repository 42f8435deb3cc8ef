"""Each kind of source, declared once. Its health metrics, and the alert for its failure, follow from this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Kind, SourceId, TokenExpiry
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.counts import Accounts, Holds, Readings
from htcondor_exporter.model.cpu_use import CpuUse
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.model.modes import GpuUse
from htcondor_exporter.model.phases import Phases
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.schedd import EndedRuns, Queue
from htcondor_exporter.model.waiting import Waiting

Body = TypeVar("Body")


@dataclass(frozen=True)
class Declaration:
    body_type: type
    what: str = ""  # names the source in the help of its health metrics; if empty, it has no such metrics
    daemon: str = ""  # the kind of daemon that is asked this, once it has answered its main question
    is_on: Callable[[Config, SourceId], bool] = lambda config, source: True
    loss: str = ""  # what the exporter cannot do without it, unless it has an alert of its own
    interval: Callable[[Config], float] = lambda config: 0  # where it is asked less often than at every poll


KINDS: dict[str, Declaration] = {}


def declaration_of(kind: str) -> Declaration:
    """What follows a colon tells apart the sources of one kind on one daemon."""
    return KINDS[kind.partition(":")[0]]


def is_configured(source: SourceId, config: Config) -> bool:
    declared = declaration_of(source.kind)
    of_a_collector = COLLECTOR in (source.kind, declared.daemon)
    is_named = not of_a_collector or source.name in config.collectors or not config.collectors
    return is_named and declared.is_on(config, source)


def _declare(
    name: str,
    body_type: type[Body],
    what: str = "",
    daemon: str = "",
    is_on: Callable[[Config, SourceId], bool] = Declaration.is_on,
    loss: str = "",
    interval: Callable[[Config], float] = Declaration.interval,
) -> Kind[Body]:
    KINDS[name] = Declaration(body_type, what, daemon, is_on, loss, interval)
    return Kind(name)


COLLECTOR = _declare("collector", CollectorAds, "the collector")
SCHEDD = _declare("schedd", Queue, "the schedd")
HISTORY = _declare(
    "history",
    EndedRuns,
    "the schedd's record of ended runs",
    SCHEDD,
    loss="cannot read a schedd's ended runs, so it may miss black holes and failed activations",
)
HOLDS = _declare(
    "holds",
    Holds,
    "the count of the schedd's held jobs",
    SCHEDD,
    lambda config, _: config.overview.holds,
    "cannot count a schedd's held jobs",
)
PHASES = _declare(
    "phases",
    Phases,
    "the list of the schedd's transferring, suspended and ended jobs",
    SCHEDD,
    lambda config, _: config.overview.jobs,
    "cannot list a schedd's transferring, suspended and ended jobs, so it may miss stuck ones",
)
CPU_USE = _declare(
    "cpu_use",
    CpuUse,
    "the reading of the CPU use of the schedd's jobs",
    SCHEDD,
    lambda config, _: config.overview.jobs,
    "cannot read how much CPU a schedd's jobs use, so it may miss stalled machines",
)
ACCOUNTING = _declare(
    "accounting",
    Accounts,
    "the collector's submitter and accounting ads",
    COLLECTOR,
    lambda config, _: config.overview.users or config.overview.accounting_groups,
    "cannot read the users' priorities and the groups' quotas",
)
GPU_USE = _declare(
    "gpu_use",
    GpuUse,
    "the collector's ads of claimed GPUs",
    COLLECTOR,
    lambda config, _: config.overview.resources,
    "cannot read how busy the claimed GPUs are",
)
ANALYSIS = _declare(
    "analysis",
    Waiting,
    "the analysis of idle jobs",
    is_on=lambda config, _: config.overview.waiting,
    loss="cannot tell why jobs wait, so it may miss a pool that starts none",
    interval=lambda config: config.waiting.interval,
)
IDLE_JOBS = "idle_jobs"  # the name of its one source
CUSTOM = _declare(  # each of a site's own metrics is a source, of a collector or a schedd
    "custom",
    Readings,
    is_on=lambda config, source: any(
        metric.source_kind == source.kind
        and (metric.of_jobs or is_configured(SourceId(COLLECTOR, source.name), config))
        for metric in config.custom_metrics_on
    ),
    loss="cannot measure a metric that its config defines",
)
INVENTORY = _declare(
    "inventory",
    Inventory,
    "the inventory",
    is_on=lambda config, source: any(source.name == settings.name for settings in config.inventory_settings),
)
LIVENESS = _declare(  # the hosts that are up
    "liveness",
    tuple[Host, ...],
    "the liveness source",
    is_on=lambda config, source: config.liveness is not None and source.name == config.liveness.name,
    loss="cannot read its liveness source, so it knows less of missing machines",
)
TOKEN = _declare(  # it is named by its file, and answers with the token that is in use
    "token",
    TokenExpiry,
    is_on=lambda config, source: config.token_file is not None and source.name == str(config.token_file),
)

# The answers of these two are used in the step in which they arrive, and are not kept.
PROBES = _declare("probes", dict[str, ProbeResult], is_on=lambda config, source: False)  # by machine
FORGET = _declare("forget", tuple[str, ...], is_on=lambda config, source: False)  # the names given to `roster forget`

# Only `usage` asks this, of each schedd.
JOB_USE = _declare("job_use", tuple[JobUse, ...], is_on=lambda config, source: False)
