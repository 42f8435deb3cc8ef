"""The collectors, negotiators and schedds: whether they are there, stay up, and keep up."""

from collections.abc import Iterator, Mapping

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.daemons import NEGOTIATOR, DaemonId, DaemonStats, Negotiator, Start
from htcondor_exporter.model.findings import Finding, Subject
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.model.wording import VALUE, Facts, Wording, counted
from htcondor_exporter.signals.daemons.negotiation import silences
from htcondor_exporter.signals.shared.alert import MINUTE, Alert
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD

Starts = dict[DaemonId, tuple[Start, ...]]  # each daemon's recent starts, oldest first

_DAEMON = ("daemon", "daemon_name")
_COLLECTOR = ("collector",)

PRESENT = Metric("daemon_present", "1 if the collector or schedd answers, or the negotiator's ad is fresh.", _DAEMON)
STARTED = Metric(
    "daemon_start_timestamp_seconds", "When the daemon started (DaemonStartTime), on its own clock.", _DAEMON
)
RESTARTS = Metric(
    "daemon_recent_restarts", "The daemon's restarts within restart_window, while the exporter ran.", _DAEMON
)
DUTY_CYCLE = Metric(
    "daemon_duty_cycle_ratio", "Share of recent time in which the daemon was busy (RecentDaemonCoreDutyCycle).", _DAEMON
)
DROPPED = Metric(
    "collector_dropped_queries_total", "Queries that the collector had no room for (DroppedQueries).", _COLLECTOR
)
RECENT_DROPPED = Metric(
    "collector_recent_dropped_queries",
    "Queries that the collector dropped in HTCondor's recent window (RecentDroppedQueries).",
    _COLLECTOR,
)

BUSY = Threshold("duty_cycle", 0.95, "Warn when a collector or schedd is busy for this share of its time")
LEAST_DROPPED = Threshold("dropped_queries", 10, "Warn when a collector has recently dropped this many queries")
WINDOW = Threshold("restart_window", minutes(60), "A central daemon's restarts are counted over this time")
LEAST_RESTARTS = Threshold(
    "daemon_restarts", 3, "Warn when a central daemon restarts this many times within restart_window"
)

SATURATED = Alert(
    name="HTCondorDaemonSaturated",
    summary="A central HTCondor daemon cannot keep up.",
    tile="Daemon saturated",
    when="A collector or a schedd is busy for `duty_cycle` of its time, or a collector has recently dropped"
    " `dropped_queries` queries",
    rank=30,
    subject=_DAEMON,
    dashboard="htcondor-daemons",
    wait=5 * MINUTE,
    rests_on=(COLLECTOR, SCHEDD),
    needs_queries=(LesserQuery.COLLECTOR_AD, LesserQuery.SCHEDD_STATISTICS),
)
RESTARTING = Alert(
    name="HTCondorDaemonRestarting",
    summary="A central HTCondor daemon keeps restarting.",
    tile="Daemon restarting",
    when="A collector, a negotiator or a schedd has restarted `daemon_restarts` times within `restart_window`",
    rank=32,
    subject=_DAEMON,
    dashboard="htcondor-daemons",
    rests_on=(COLLECTOR, SCHEDD),
)

_ROUNDING_SECONDS = 2
_START_UP_SECONDS = 300  # a daemon that has just read its queue has been busy all its life
_LOGS: dict[str, str] = {COLLECTOR: "CollectorLog", NEGOTIATOR: "NegotiatorLog", SCHEDD: "SchedLog"}
_RELIEF: dict[str, str] = {
    COLLECTOR: "Find in CollectorLog who floods it; raise COLLECTOR_QUERY_WORKERS, or spread updates over a tree.",
    SCHEDD: "Find in SchedLog who floods it with queries, submissions or very short jobs; check the disk of its SPOOL.",
}


class RestartLoop(Facts, frozen=True):
    daemon: DaemonId
    restarts: int
    window: float

    def wording(self) -> Wording:
        kind, name = self.daemon
        return Wording(
            f"The {kind} {name} has restarted {counted(self.restarts, 'time')} in the last {humanize(self.window)}",
            evidence=["the start time in its ad has changed that often"],
            steps=[
                _show(self.daemon),
                f"On its host, read MasterLog for how it ended, and {_LOGS[kind]} for what it did last.",
            ],
        )


class Saturation(Facts, frozen=True):
    """Each figure is 0 unless it is beyond its threshold."""

    daemon: DaemonId
    duty_cycle: float
    dropped_queries: int

    def wording(self) -> Wording:
        kind, name = self.daemon
        evidence = [f"it is busy {self.duty_cycle:.0%} of the time"] if self.duty_cycle else []
        trouble = f"it is busy {VALUE}% of the time"
        if self.dropped_queries:
            evidence.append(f"queries that it has lately dropped: {self.dropped_queries:,}")
            trouble = f"it has lately dropped {VALUE} queries"
        return Wording(f"The {kind} {name} is saturated: {trouble}", [_show(self.daemon), _RELIEF[kind]], evidence)


def _note_starts(before: Starts, pool: Pool, config: Config) -> Starts:
    oldest, known = pool.now - WINDOW(config), _known(pool)
    starts = {daemon: runs for daemon, runs in before.items() if daemon in known or (runs[-1].noticed or 0) > oldest}
    for daemon, stats in _all_stats(pool).items():
        runs = starts.get(daemon, ())
        if all(abs(run.started - stats.started) > _ROUNDING_SECONDS for run in runs):
            counts_as_restart = runs and daemon not in pool.excused
            runs += (Start(stats.started, pool.now if counts_as_restart else None),)
        starts[daemon] = (*(run for run in runs[:-1] if run.noticed is None or run.noticed > oldest), runs[-1])
    return starts


STARTS = Remembered("daemon_starts", Starts, _note_starts)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not config.overview.daemons:
        return
    yield from (PRESENT(source.up, *key) for key, source in pool.sources.items() if key.kind in (COLLECTOR, SCHEDD))
    for name, silence in silences(pool, config).items():
        yield PRESENT(silence < config.thresholds.ad_stale, NEGOTIATOR, name)
    for daemon, stats in _stats(pool, config).items():
        yield STARTED(stats.started, *daemon)
        if (duty_cycle := _duty_cycle(stats)) is not None:
            yield DUTY_CYCLE(duty_cycle, *daemon)
    yield from (RESTARTS(restarts, *daemon) for daemon, restarts in _restarts(pool, config).items())
    for name, ads in pool.answers(COLLECTOR).items():
        if ads.dropped:
            yield DROPPED(ads.dropped.total, name)
            yield RECENT_DROPPED(ads.dropped.recent, name)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    if not config.overview.daemons:
        return
    for daemon, restarts in _restarts(pool, config).items():
        if restarts >= LEAST_RESTARTS(config):
            yield RESTARTING(restarts, RestartLoop(daemon, restarts, WINDOW(config)), **_about(daemon))
    dropped = {
        DaemonId(COLLECTOR, name): ads.dropped.recent
        for name, ads in pool.answers(COLLECTOR).items()
        if ads.dropped and ads.dropped.recent >= LEAST_DROPPED(config)
    }
    for daemon, stats in _all_stats(pool).items():
        duty_cycle, queries = _duty_cycle(stats) or 0, dropped.get(daemon, 0)
        is_busy = duty_cycle >= BUSY(config) and daemon.kind != NEGOTIATOR  # a negotiator is meant to be busy
        if is_busy or queries:
            facts = Saturation(daemon, duty_cycle if is_busy else 0, queries)
            yield SATURATED(queries or round(100 * duty_cycle), facts, **_about(daemon))


def _known(pool: Pool) -> set[tuple[str, str]]:
    return {*pool.sources, *((NEGOTIATOR, name) for name in pool.negotiators)}


def _all_stats(pool: Pool) -> dict[DaemonId, DaemonStats]:
    bodies: dict[str, Mapping[str, CollectorAds | Negotiator | Queue]]
    bodies = {COLLECTOR: pool.answers(COLLECTOR), NEGOTIATOR: pool.negotiators, SCHEDD: pool.answers(SCHEDD)}
    return {
        DaemonId(str(kind), name): body.stats
        for kind, by_name in bodies.items()
        for name, body in by_name.items()
        if body.stats
    }


def _stats(pool: Pool, config: Config) -> dict[DaemonId, DaemonStats]:
    """The daemons' statistics, without those of a silent negotiator, whose ad lingers after its death."""
    heard = {name for name, silence in silences(pool, config).items() if silence < config.thresholds.ad_stale}
    return {
        daemon: stats for daemon, stats in _all_stats(pool).items() if daemon.kind != NEGOTIATOR or daemon.name in heard
    }


def _duty_cycle(stats: DaemonStats) -> float | None:
    return stats.duty_cycle if stats.uptime >= _START_UP_SECONDS else None


def _restarts(pool: Pool, config: Config) -> dict[DaemonId, int]:
    oldest, known = pool.now - WINDOW(config), _known(pool)
    starts = STARTS(pool).items()
    return {daemon: sum((run.noticed or 0) > oldest for run in runs) for daemon, runs in starts if daemon in known}


def _about(daemon: DaemonId) -> Subject:
    kind, name = daemon
    return {
        "daemon": kind,
        "daemon_name": name,
        "schedd": name if kind == SCHEDD else None,
        "collector": name if kind == COLLECTOR else None,
    }


def _show(daemon: DaemonId) -> str:
    kind, name = daemon
    which = {"collector": ("-pool", name), "schedd": ("-constraint", f"Name == {quoted(name)}")}.get(kind, ())
    return command("condor_status", f"-{kind}", *which, "-af:h", "Name", "RecentDaemonCoreDutyCycle")
