"""The collectors, negotiators and schedds: whether they are there, stay up, and keep up."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.daemons import NEGOTIATOR, DaemonId, Vitals
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.advice import command, count, quoted
from htcondor_exporter.signals.negotiation import silences
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD
from htcondor_exporter.state.daemons import vitals_of

_DAEMON = ("daemon", "daemon_name")
_COLLECTOR = ("collector",)

PRESENT = Metric("daemon_present", "1 if the collector or schedd answers, or the negotiator's ad is fresh.", _DAEMON)
STARTED = Metric("daemon_start_timestamp_seconds", "When it started (DaemonStartTime), on its own clock.", _DAEMON)
RESTARTS = Metric("daemon_recent_restarts", "Restarts within restart_window, while the exporter ran.", _DAEMON)
DUTY_CYCLE = Metric("daemon_duty_cycle_ratio", "Busy share of its recent time (RecentDaemonCoreDutyCycle).", _DAEMON)
DROPPED = Metric("collector_dropped_queries_total", "Queries that it had no room for (DroppedQueries).", _COLLECTOR)
RECENT_DROPPED = Metric(
    "collector_recent_dropped_queries", "Those in HTCondor's recent window (RecentDroppedQueries).", _COLLECTOR
)

_START_UP_SECONDS = 300  # a daemon that has just read its queue has been busy all its life
_LOGS: dict[str, str] = {COLLECTOR: "CollectorLog", NEGOTIATOR: "NegotiatorLog", SCHEDD: "SchedLog"}
_RELIEF: dict[str, str] = {
    COLLECTOR: "Find in CollectorLog who floods it; raise COLLECTOR_QUERY_WORKERS, or spread updates over a tree.",
    SCHEDD: "Find in SchedLog who floods it with queries, submissions or very short jobs; check the disk of its SPOOL.",
}


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not config.overview.daemons:
        return
    yield from (PRESENT(source.up, *key) for key, source in pool.sources.items() if key.kind in (COLLECTOR, SCHEDD))
    for name, silence in silences(pool, config).items():
        yield PRESENT(silence < config.thresholds.ad_stale, NEGOTIATOR, name)
    for daemon, vitals in _vitals(pool, config).items():
        yield STARTED(vitals.started, *daemon)
        if (duty_cycle := _duty_cycle(vitals)) is not None:
            yield DUTY_CYCLE(duty_cycle, *daemon)
    yield from (RESTARTS(_restarts(pool, daemon, config), *daemon) for daemon in pool.starts)
    for name, ads in pool.answers(COLLECTOR).items():
        if ads.dropped:
            yield DROPPED(ads.dropped.total, name)
            yield RECENT_DROPPED(ads.dropped.recent, name)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    if not config.overview.daemons:
        return
    for daemon in pool.starts:
        if (restarts := _restarts(pool, daemon, config)) >= config.thresholds.daemon_restarts:
            evidence = [f"{count(restarts, 'restart')} in the last {humanize(config.thresholds.restart_window)}"]
            cure = f"On its host, read MasterLog for how it ended, and {_LOGS[daemon.kind]} for its last words."
            yield _about(daemon, "HTCondorDaemonRestarting", "keeps restarting", evidence, cure)
    dropped = {name: ads.dropped.recent for name, ads in pool.answers(COLLECTOR).items() if ads.dropped}
    for daemon, vitals in vitals_of(pool).items():
        evidence = []
        if (busy := _duty_cycle(vitals)) and busy >= config.thresholds.duty_cycle:
            evidence.append(f"it is busy {busy:.0%} of the time")
        if daemon.kind == COLLECTOR and dropped.get(daemon.name, 0) >= config.thresholds.dropped_queries:
            evidence.append(f"queries that it has lately dropped: {dropped[daemon.name]:,}")
        if evidence and daemon.kind in _RELIEF:  # a negotiator is meant to be busy
            yield _about(daemon, "HTCondorDaemonSaturated", "is saturated", evidence, _RELIEF[daemon.kind])


def _vitals(pool: Pool, config: Config) -> dict[DaemonId, Vitals]:
    """A dead negotiator's ad lingers."""
    heard = {name for name, silence in silences(pool, config).items() if silence < config.thresholds.ad_stale}
    return {each: vitals for each, vitals in vitals_of(pool).items() if each.kind != NEGOTIATOR or each.name in heard}


def _duty_cycle(vitals: Vitals) -> float | None:
    return vitals.duty_cycle if vitals.uptime >= _START_UP_SECONDS else None


def _restarts(pool: Pool, daemon: DaemonId, config: Config) -> int:
    oldest = pool.now - config.thresholds.restart_window
    return sum(start.noticed is not None and start.noticed > oldest for start in pool.starts[daemon])


def _about(daemon: DaemonId, alert: str, trouble: str, evidence: list[str], cure: str) -> Finding:
    kind, name = daemon
    which = {COLLECTOR: ("-pool", name), SCHEDD: ("-constraint", f"Name == {quoted(name)}")}.get(kind, ())
    show = command("condor_status", f"-{kind}", *which, "-af:h", "Name", "RecentDaemonCoreDutyCycle")
    return Finding(
        alert,
        "warning",
        f"The {kind} {name} {trouble}",
        tuple(evidence),
        (show, cure),
        schedd=name if kind == SCHEDD else None,
        collector=name if kind == COLLECTOR else None,
    )
