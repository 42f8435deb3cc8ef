"""Central daemons in maintenance. No fault of theirs alerts, so they are shown."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.daemons import NEGOTIATOR, DaemonId
from htcondor_exporter.model.findings import Note
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.notes import Topic

_DAEMON = ("daemon", "daemon_name")

EXCUSED = Metric("daemon_in_maintenance", "1, only while a collector, negotiator or schedd is in maintenance.", _DAEMON)
ENDS = Metric(
    "daemon_maintenance_end_timestamp_seconds", "When the daemon's maintenance ends, if it has an end.", _DAEMON
)

IN_MAINTENANCE = Topic(name="daemon_in_maintenance", when="A collector, a negotiator or a schedd is in maintenance")


class ExcusedDaemon(Facts, frozen=True):
    daemon: DaemonId
    window: Window
    wall_clock: float

    def wording(self) -> Wording:
        kind, name = self.daemon
        evidence = ["no fault of it alerts"]
        if kind == NEGOTIATOR:
            evidence.append("nor do jobs that wait beside free slots, unless the machines refuse them")
        if self.window.until is None:
            return Wording(f"The {kind} {name} is in maintenance: {self.window.text}", evidence=evidence)
        left = humanize(self.window.until - self.wall_clock)
        return Wording(
            f"The {kind} {name} is in maintenance for another {left}: {self.window.text}",
            evidence=evidence,
            steps=[command("htcondor-exporter", "maintenance", "list")],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for daemon, window in pool.excused.items():
        yield EXCUSED(1, *daemon)
        if window.until:
            yield ENDS(round(window.until), *daemon)


def find(pool: Pool, config: Config) -> Iterator[Note]:
    """These notes have no subject, since any note about an excused daemon is dropped."""
    for daemon, window in pool.excused.items():
        yield IN_MAINTENANCE(ExcusedDaemon(daemon, window, pool.now + pool.clock_step))
