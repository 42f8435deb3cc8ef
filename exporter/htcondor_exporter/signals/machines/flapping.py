"""Machines that keep restarting or dropping out, and so look well at most moments."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.machines.outages import FLAPPING_WINDOW, OUTAGES
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import command, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold

DROPS = Metric(
    "machine_recent_restarts",
    "The machine's restarts and dropouts within flapping_window; only when 2 or more.",
    MACHINE,
)

LEAST = Threshold("flapping", 3, "Warn when a machine restarts or drops out this many times within flapping_window")

FLAPPING = Alert(
    name="HTCondorMachineFlapping",
    summary="An HTCondor machine keeps restarting or dropping out.",
    tile="Flapping",
    when="A machine has restarted or dropped out `flapping` times within `flapping_window`",
    rank=54,
    subject=MACHINE,
    dashboard="htcondor-machine",
    replaces=("HTCondorMachineMissing", "HTCondorMachineAdStale", "HTCondorJobsRestarting", "HTCondorGhostJobs"),
)

_LEAST_MEASURED = 2


class Drops(Facts, frozen=True):
    machine: str
    restarts: int
    dropouts: int
    window: float
    since_last: float

    @property
    def times(self) -> int:
        return self.restarts + self.dropouts

    def wording(self) -> Wording:
        happenings = {"restarted": self.restarts, "dropped out": self.dropouts}
        what = " or ".join(words for words, times in happenings.items() if times)
        return Wording(
            f"{self.machine} has {what} {counted(self.times, 'time')} within {humanize(self.window)}",
            evidence=[
                f"{count(self.restarts, 'restart')} of its startd, and {count(self.dropouts, 'dropout')} from the pool;"
                f" the last was {humanize(self.since_last)} ago"
            ],
            steps=[
                show_slots(self.machine, "MyCurrentTime - DaemonStartTime", "UpdatesLost"),
                command("htcondor-exporter", "report", "--since", "1d", self.machine),
                "Read MasterLog there for how each run of the startd ended."
                " If none did, its updates are being lost on the way to the collector.",
            ],
        )


def flapping_machines(pool: Pool, config: Config) -> dict[str, Drops]:
    """The machines of an optional group may come and go as they please."""
    return {
        drops.machine: drops
        for drops in _recent_drops(pool, config)
        if drops.times >= LEAST(config) and not config.group(pool.group_of(drops.machine)).optional
    }


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for drops in _recent_drops(pool, config):
        if drops.times >= _LEAST_MEASURED:
            yield DROPS(drops.times, drops.machine, pool.group_of(drops.machine))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, drops in flapping_machines(pool, config).items():
        yield FLAPPING(drops.times, drops, **on(pool, name))


def _recent_drops(pool: Pool, config: Config) -> Iterator[Drops]:
    """An upgrade restarts each of a host's startds in turn, so only the startd that restarted most counts."""
    for name, seen in OUTAGES(pool).machines.items():
        if seen.drops and name in pool.machines:
            restarts = Counter(drop.startd for drop in seen.drops if drop.startd)
            yield Drops(
                name,
                restarts=max(restarts.values(), default=0),
                dropouts=len(seen.drops) - restarts.total(),
                window=FLAPPING_WINDOW(config),
                since_last=pool.now - max(drop.at for drop in seen.drops),
            )
