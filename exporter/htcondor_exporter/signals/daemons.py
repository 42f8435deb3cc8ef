"""The collectors, negotiators and schedds: whether they are there, stay up, and keep up."""

from htcondor_exporter.metrics import Metric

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
