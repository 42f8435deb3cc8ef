"""Whether the exporter can see the pool."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.model.answers import Kind
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import GRADED, MINUTE, Alert
from htcondor_exporter.signals.shared.answers import when_asked
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.sources.kinds import COLLECTOR, INVENTORY, KINDS, SCHEDD, Declaration


class Health(NamedTuple):
    up: Metric
    last_success: Metric
    duration: Metric


def _health(kind: str, declared: Declaration) -> Health:
    prefix, labels, what = f"{declared.daemon}_{kind}".lstrip("_"), (str(declared.daemon or kind),), declared.what
    return Health(
        Metric(f"{prefix}_up", f"1 if {what} answered when last asked.", labels),
        Metric(f"{prefix}_last_success_timestamp_seconds", f"When {what} last answered.", labels),
        Metric(f"{prefix}_query_duration_seconds", f"How long {what} took to answer, or to fail.", labels),
    )


UP = Metric("up", "1 if at least one collector answered the last poll.")
HEALTH = {kind: _health(kind, declared) for kind, declared in KINDS.items() if declared.what}
FULL_READ = Metric(
    "last_full_read_timestamp_seconds",
    "When a collector or schedd was last asked for more than changes.",
    ("source_kind", "source"),
)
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

DISAGREEMENT = Threshold(
    "collectors_disagree",
    0.1,
    "Warn when a collector lacks over this share of the machines that another has recent ads of",
)
# Well over a schedd's 5 minutes between ads, and just under the warning's wait, so that the page comes in its place.
SCHEDDS_GONE = Threshold(
    "schedds_gone", minutes(9), "It is critical when no schedd has answered or sent an ad for this long"
)

COLLECTOR_UNREACHABLE = Alert(
    name="HTCondorCollectorUnreachable",
    summary="An HTCondor collector does not answer.",
    tile="Collector down",
    when="A collector does not answer. It is critical when no collector does",
    rank=96,
    subject=("collector",),
    severities=GRADED,
    dashboard="htcondor-daemons",
    wait=5 * MINUTE,
    needs_pool=False,
    replaces=("HTCondorCollectorsDisagree",),
)
DISAGREE = Alert(
    name="HTCondorCollectorsDisagree",
    summary="An HTCondor collector knows far fewer machines than another.",
    tile="Collectors disagree",
    when="A collector has recent ads of over `collectors_disagree` fewer machines than another collector",
    rank=94,
    subject=("collector",),
    unit="ratio",
    dashboard="htcondor-daemons",
    wait=10 * MINUTE,
    is_hidden=lambda pool, config, finding: (
        finding.collector in pool.sources_of(COLLECTOR)
        and len(pool.sources_of(COLLECTOR)) > 1
        and finding.collector not in _comparable(pool)
    ),
)
SCHEDD_UNREACHABLE = Alert(
    name="HTCondorScheddUnreachable",
    summary="An HTCondor schedd does not answer.",
    tile="Schedd down",
    when="A schedd does not answer. It is critical, with no further wait, once every schedd has been silent and sent"
    " no ad for `schedds_gone`",
    rank=92,
    subject=("schedd",),
    severities=GRADED,
    dashboard="htcondor-daemons",
    wait=10 * MINUTE,
    waits_when_critical=False,
    needs_pool=False,
    is_hidden=lambda pool, config, finding: (
        finding.severity == "critical"
        and finding.schedd in pool.sources_of(SCHEDD)
        and _are_all_schedds_silent(pool)
        and not _have_ads_been_in_sight(pool, config)
    ),
)
INVENTORY_FAILING = Alert(
    name="HTCondorInventoryFailing",
    summary="An inventory of HTCondor machines cannot be used.",
    tile="Inventory failing",
    when="An inventory cannot be read, has an error, or has lost so many machines that it is held back",
    rank=90,
    subject=("inventory",),
    dashboard="htcondor-daemons",
    wait=10 * MINUTE,
    needs_pool=False,
)

_DENIAL_CURE = "Give a valid READ token as --token.file, or allow this host in ALLOW_READ."


class SilentCollector(Facts, frozen=True):
    name: str
    error: str
    denied: bool
    is_the_last: bool  # no other collector answers either

    def wording(self) -> Wording:
        consequence = "another collector answers, so the pool is still in sight"
        if self.is_the_last:
            consequence = "no collector answers, so the state of the machines is unknown"
        return Wording(
            f"The collector {self.name} {_trouble(self.denied)}",
            key_evidence=[self.error, consequence],
            steps=[
                command("condor_status", "-pool", self.name, "-collector"),
                _DENIAL_CURE if self.denied else "Read CollectorLog on its host.",
            ],
        )


class SilentSchedd(Facts, frozen=True):
    name: str
    error: str
    denied: bool

    def wording(self) -> Wording:
        cure = "Read SchedLog on its host. If it is gone for good, give its name to `htcondor-exporter roster forget`."
        return Wording(
            f"The schedd {self.name} {_trouble(self.denied)}",
            key_evidence=[self.error],
            steps=[
                command("condor_status", "-schedd", "-constraint", f"Name == {quoted(self.name)}"),
                _DENIAL_CURE if self.denied else cure,
            ],
        )


class GoneSchedd(Facts, frozen=True):
    name: str
    error: str

    def wording(self) -> Wording:
        return Wording(
            f"The schedd {self.name} is down, and no other schedd answers, so nobody can submit or start a job",
            key_evidence=[self.error, "no schedd's ads reach the collector either, so it is not just our own access"],
            steps=[
                command("condor_status", "-schedd", "-af:h", "Name", "time() - LastHeardFrom"),
                "Read MasterLog and SchedLog on its host. Running jobs are lost unless it is back within their lease.",
            ],
        )


class FailingInventory(Facts, frozen=True):
    name: str
    error: str

    def wording(self) -> Wording:
        return Wording(
            f"The inventory {self.name} cannot be used",
            key_evidence=[self.error],
            steps=["Mend it; its last good list stays in use meanwhile."],
        )


class LaggingCollector(Facts, frozen=True):
    name: str
    fresh_machines: int
    most: int  # the most fresh machines that any collector has

    def wording(self) -> Wording:
        return Wording(
            f"The collector {self.name} has {VALUE} fewer fresh machines than another",
            evidence=[f"it has fresh ads of {count(self.fresh_machines, 'machine')}, and the best has {self.most:,}"],
            steps=[
                command("condor_status", "-pool", self.name, "-total"),
                "Check that COLLECTOR_HOST on the machines names it, and read its CollectorLog.",
            ],
        )


class ScheddAdsSight(msgspec.Struct, frozen=True):
    last_lost: Moment = 0.0  # the last moment at which no collector could have shown a schedd's new ad


def _note_sight(before: ScheddAdsSight, pool: Pool, config: Config) -> ScheddAdsSight:
    has_heard_all = not any(source.kind == COLLECTOR for source in pool.awaited)
    return ScheddAdsSight(pool.now) if has_heard_all and not _shows_schedd_ads(pool) else before


SCHEDD_ADS_SIGHT = Remembered("schedd_ads_sight", ScheddAdsSight, _note_sight)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    yield UP(any(source.up for source in pool.sources_of(COLLECTOR).values()))
    for kind, health in HEALTH.items():
        sources, current = pool.sources_of(Kind[object](kind)), when_asked(pool, Kind[object](kind))
        for name, source in sources.items():
            if source.answered:
                yield health.last_success(source.answered + pool.clock_step, name)
            if name in current:
                yield health.up(source.up, name)
                yield health.duration(source.seconds, name)
    for key, source in pool.sources.items():
        if key.kind in (COLLECTOR, SCHEDD) and source.read_in_full:
            yield FULL_READ(round(source.read_in_full + round(pool.clock_step), 3), *key)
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
    none_answers = not any(source.up for source in collectors.values())
    for name, source in collectors.items():
        if not source.up:
            facts = SilentCollector(name, source.error, source.denied, none_answers)
            yield COLLECTOR_UNREACHABLE(1, facts, severity="critical" if none_answers else "warning", collector=name)
    yield from _disagreements(pool, config)
    are_all_gone = _are_all_schedds_gone(pool, config)
    for name, schedd in pool.sources_of(SCHEDD).items():
        if are_all_gone:
            yield SCHEDD_UNREACHABLE(1, GoneSchedd(name, schedd.error), severity="critical", schedd=name)
        elif not schedd.up:
            may_have_moved = not schedd.denied and _is_address_awaited(name, pool)
            silent = SilentSchedd(name, schedd.error, schedd.denied)
            yield SCHEDD_UNREACHABLE(1, silent, pending=may_have_moved, schedd=name)
    for name, inventory in pool.sources_of(INVENTORY).items():
        if not inventory.up:
            yield INVENTORY_FAILING(1, FailingInventory(name, inventory.error), inventory=name)


def _is_address_awaited(schedd: str, pool: Pool) -> bool:
    """A schedd that restarts gets a new address, and a collector that is refilling may not have been told it yet."""
    advertised = (location.name for ads in pool.answers(COLLECTOR).values() for location in ads.schedds)
    return pool.warming and schedd not in advertised


def _are_all_schedds_gone(pool: Pool, config: Config) -> bool:
    """A schedd behind a firewall goes on sending its ads."""
    if not (_are_all_schedds_silent(pool) and _have_ads_been_in_sight(pool, config)):
        return False
    asked = max(collector.answered for collector in pool.answered(COLLECTOR).values())
    return asked - max(pool.schedds_heard.values(), default=asked) >= SCHEDDS_GONE(config)


def _are_all_schedds_silent(pool: Pool) -> bool:
    """One that denies us access is alive, and one that is yet to be asked may be."""
    schedds = pool.sources_of(SCHEDD)
    is_any_alive = any(schedd.up or schedd.denied for schedd in schedds.values())
    return not is_any_alive and schedds.keys() >= pool.schedds_heard.keys()


def _have_ads_been_in_sight(pool: Pool, config: Config) -> bool:
    """After a collector's own outage, even a living schedd's ad is old for a while."""
    return _shows_schedd_ads(pool) and pool.now - SCHEDD_ADS_SIGHT(pool).last_lost >= SCHEDDS_GONE(config)


def _shows_schedd_ads(pool: Pool) -> bool:
    collectors = pool.answers(COLLECTOR).keys() - pool.failing(LesserQuery.SCHEDD_ADS)
    return any(not pool.collectors[name].warming for name in collectors)


def _comparable(pool: Pool) -> list[str]:
    settled = [name for name in pool.answers(COLLECTOR) if not pool.collectors[name].warming]
    return settled if len(settled) > 1 else []


def _disagreements(pool: Pool, config: Config) -> Iterator[Finding]:
    fresh = {
        name: pool.collectors[name].fresh_machines - _asleep_but_fresh(ads, pool, config)
        for name, ads in pool.answers(COLLECTOR).items()
    }
    most = max(fresh.values(), default=0)
    for name, machines in fresh.items():
        if most and not pool.collectors[name].warming and (lacking := 1 - machines / most) > DISAGREEMENT(config):
            yield DISAGREE(lacking, LaggingCollector(name, machines, most), collector=name)


def _asleep_but_fresh(ads: CollectorAds, pool: Pool, config: Config) -> int:
    """A startd tells only its first collector that it hibernates, so in the others it stays fresh for a while."""
    asleep = {name for name, machine in pool.machines.items() if machine.status == "offline"}
    live = (startd for startd in ads.startds if startd.machine in asleep and startd.presence == "live" and startd.slots)
    return len({startd.machine for startd in live if startd.age < config.thresholds.ad_stale})


def _trouble(denied: bool) -> str:
    return "denies us READ access" if denied else "does not answer"
