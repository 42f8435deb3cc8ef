"""Whether the exporter can see the pool."""

from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Body
from htcondor_exporter.model.findings import Finding, Severity
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.signals.advice import command, count, quoted
from htcondor_exporter.sources.kinds import COLLECTOR, HISTORY, INVENTORY, LIVENESS, SCHEDD


class Health(NamedTuple):
    up: Metric
    last_success: Metric
    duration: Metric


def _health(prefix: str, label: str, what: str) -> Health:
    return Health(
        Metric(f"{prefix}_up", f"1 if {what} answered when last asked.", (label,)),
        Metric(f"{prefix}_last_success_timestamp_seconds", f"When {what} last answered.", (label,)),
        Metric(f"{prefix}_query_duration_seconds", f"How long {what} took to answer, or to fail.", (label,)),
    )


UP = Metric("up", "1 if at least one collector answered the last poll.")
COLLECTOR_HEALTH = _health("collector", "collector", "the collector")
SCHEDD_HEALTH = _health("schedd", "schedd", "the schedd")
HISTORY_HEALTH = _health("schedd_history", "schedd", "the schedd's record of ended runs")
INVENTORY_HEALTH = _health("inventory", "inventory", "the inventory")
LIVENESS_HEALTH = _health("liveness", "liveness", "the liveness source")
WARMING_UP = Metric("warming_up", "1 while every collector that answers is refilling, so shortfalls are withheld.")
COLLECTOR_WARMING_UP = Metric(
    "collector_warming_up", "1 while the collector refills after a restart or a step of its clock.", ("collector",)
)
MACHINES_FRESH = Metric("collector_machines_fresh", "Machines whose ads in this collector are fresh.", ("collector",))
COLLECTOR_SKEW = Metric(
    "collector_clock_skew_seconds", "How far the collector's clock is ahead of the exporter's.", ("collector",)
)
BASELINE = Metric("baseline_known", "0 at a first start with no inventory: nothing says yet which machines to expect.")
INVENTORY_MACHINES = Metric("inventory_machines", "Hosts in the inventory's last good list.", ("inventory",))
AMBIGUOUS = Metric("inventory_ambiguous_names", "Inventory names that match several machines, and so are left out.")
UNUSABLE = Metric(
    "unusable_ads", "Ads in the source's last answer that lack what is needed to read them.", ("source_kind", "source")
)

_HEALTH = {
    COLLECTOR: COLLECTOR_HEALTH,
    SCHEDD: SCHEDD_HEALTH,
    HISTORY: HISTORY_HEALTH,
    INVENTORY: INVENTORY_HEALTH,
    LIVENESS: LIVENESS_HEALTH,
}


_SCHEDD_CURE = "Read SchedLog on its host. If it is gone for good, name it to `htcondor-exporter roster forget`."
_DENIAL_CURE = "Give a valid READ token as --token.file, or allow this host in ALLOW_READ."


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    yield UP(any(source.up for source in pool.sources_of(COLLECTOR).values()))
    for (kind, name), source in pool.sources.items():
        if health := _HEALTH.get(kind):
            yield health.up(source.up, name)
            yield health.duration(source.seconds, name)
            if source.answered:
                yield health.last_success(source.answered + pool.clock_step, name)
    yield from (UNUSABLE(ads, *source) for source, ads in pool.unusable_ads.items())
    for name in pool.answers(COLLECTOR):
        collector = pool.collectors[name]
        yield COLLECTOR_WARMING_UP(collector.warming, name)
        yield MACHINES_FRESH(collector.fresh_machines, name)
        yield COLLECTOR_SKEW(round(collector.offset - pool.clock_step), name)
    for name, hosts in pool.listed.items():
        yield INVENTORY_MACHINES(hosts, name)
    if pool.visible:
        yield WARMING_UP(pool.warming)
        yield BASELINE(pool.has_baseline)
        yield AMBIGUOUS(len(pool.ambiguous))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    collectors = pool.sources_of(COLLECTOR)
    severity: Severity = "warning" if any(source.up for source in collectors.values()) else "critical"
    for name, source in collectors.items():
        if not source.up:
            steps = (
                command("condor_status", "-pool", name, "-collector"),
                _cure(source, "Read CollectorLog on its host."),
            )
            summary = f"The collector {name} {_trouble(source)}"
            yield Finding("HTCondorCollectorUnreachable", severity, summary, (source.error,), steps, collector=name)
    yield from _disagreements(pool, config)
    for name, schedd in pool.sources_of(SCHEDD).items():
        if not schedd.up:
            steps = (
                command("condor_status", "-schedd", "-constraint", f"Name == {quoted(name)}"),
                _cure(schedd, _SCHEDD_CURE),
            )
            summary = f"The schedd {name} {_trouble(schedd)}"
            yield Finding("HTCondorScheddUnreachable", "warning", summary, (schedd.error,), steps, schedd=name)
    for name, inventory in pool.sources_of(INVENTORY).items():
        if not inventory.up:
            step = "Mend it; its last good list stays in use meanwhile."
            summary = f"The inventory {name} cannot be used"
            yield Finding("HTCondorInventoryFailing", "warning", summary, (inventory.error,), (step,))


def _disagreements(pool: Pool, config: Config) -> Iterator[Finding]:
    fresh = {name: pool.collectors[name].fresh_machines for name in pool.answers(COLLECTOR)}
    most = max(fresh.values(), default=0)
    for name, machines in fresh.items():
        if most and not pool.collectors[name].warming and 1 - machines / most > config.thresholds.collectors_disagree:
            yield Finding(
                "HTCondorCollectorsDisagree",
                "warning",
                f"The collector {name} has fallen behind its twin",
                (f"it has fresh ads of {count(machines, 'machine')}, and the best has {most:,}",),
                (
                    command("condor_status", "-pool", name, "-total"),
                    "Check that COLLECTOR_HOST on the machines names it, and read its CollectorLog.",
                ),
                collector=name,
            )


def _trouble(source: Source[Body]) -> str:
    return "denies us READ access" if source.denied else "does not answer"


def _cure(source: Source[Body], otherwise: str) -> str:
    return _DENIAL_CURE if source.denied else otherwise
