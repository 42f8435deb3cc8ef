"""Machines that keep restarting or dropping out, and so look well at most moments."""

from collections import Counter
from collections.abc import Iterator, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import VALUE, Wording
from htcondor_exporter.signals.machines.outages import FLAPPING_WINDOW, OUTAGES
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import command, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.state.outages import Drop

DROPS = Metric("machine_recent_restarts", "Its restarts and dropouts within flapping_window; only from 2.", MACHINE)

LEAST = Threshold("flapping", 3, "Restarts and dropouts in that window at which a machine is flapping")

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


def flapping_machines(pool: Pool, config: Config) -> dict[str, Sequence[Drop]]:
    """The machines of an optional group may come and go as they please."""
    least = LEAST(config)
    return {
        name: drops
        for name, drops in _drops(pool, least).items()
        if _times(drops) >= least and not config.group(pool.group_of(name)).optional
    }


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, drops in _drops(pool, 2).items():
        yield DROPS(_times(drops), name, pool.group_of(name))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, drops in flapping_machines(pool, config).items():
        dropouts = sum(not drop.startd for drop in drops)
        restarts = _times(drops) - dropouts
        what = " or ".join(words for words, n in (("restarted", restarts), ("dropped out", dropouts)) if n)
        yield FLAPPING(
            restarts + dropouts,
            Wording(
                f"{name} has {what} {VALUE} times within {humanize(FLAPPING_WINDOW(config))}",
                evidence=[
                    f"{count(restarts, 'restart')} of its startd, and {count(dropouts, 'dropout')} from the pool;"
                    f" the last was {humanize(pool.now - max(drops).at)} ago"
                ],
                steps=[
                    show_slots(name, "MyCurrentTime - DaemonStartTime", "UpdatesLost"),
                    command("htcondor-exporter", "report", "--since", "1d", name),
                    "Read MasterLog there for how each run of the startd ended."
                    " If none did, its updates are being lost on the way to the collector.",
                ],
            ),
            **on(pool, name),
        )


def _drops(pool: Pool, least: int) -> dict[str, Sequence[Drop]]:
    seen = OUTAGES(pool).machines
    return {name: each.drops for name, each in seen.items() if len(each.drops) >= least and name in pool.machines}


def _times(drops: Sequence[Drop]) -> int:
    """An upgrade restarts each of a host's startds in turn, so only the one that restarted most counts."""
    times = Counter(drop.startd for drop in drops)
    return times.pop("", 0) + max(times.values(), default=0)
