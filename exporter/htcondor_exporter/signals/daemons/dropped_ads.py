"""Collectors that keep losing the ads of glideins, and getting them back from the same startds.

Nobody misses an ephemeral machine. But one that returns with the same DaemonStartTime was alive all the while.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.collector import CollectorAds, Startd
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.sources.kinds import COLLECTOR

REJOINING = Metric(
    "collector_rejoining_startds",
    "Ephemeral startds whose ads have gone and come back twice within rejoining_window, with no restart.",
    ("collector",),
)

LEAST = Threshold(
    "rejoining", 3, "Warn when this many ephemeral machines keep vanishing from a collector and coming back"
)
WINDOW = Threshold(
    "rejoining_window",
    minutes(120),
    "A machine counts for `rejoining` if it vanishes and comes back twice within this time",
)

DROPPING = Alert(
    name="HTCondorCollectorDroppingAds",
    summary="An HTCondor collector keeps losing the ads of live glideins.",
    tile="Collector drops ads",
    when="`rejoining` glideins or other ephemeral machines have each vanished from a collector and come back twice"
    " within `rejoining_window`, although their startds kept running",
    rank=76,
    subject=("collector",),
    dashboard="htcondor-daemons",
    rests_on=(COLLECTOR,),
)

_DEPARTURES_ALWAYS_KEPT = 10_000
_MOST_NAMED = 5


class Rejoining(Facts, frozen=True):
    collector: str
    startds: tuple[str, ...]
    advertised: int
    window: float

    def wording(self) -> Wording:
        return Wording(
            f"The collector {self.collector} keeps losing {counted(len(self.startds), 'live glidein')}",
            key_evidence=[f"each has left and rejoined twice or more within {humanize(self.window)}, with no restart"],
            evidence=[
                f"among them: {', '.join(self.startds[:_MOST_NAMED])}",
                f"the collector holds {count(self.advertised, 'glidein')} at present",
            ],
            steps=[
                command("condor_status", "-pool", self.collector, "-collector", "-af:h", "RecentDaemonCoreDutyCycle"),
                "A duty cycle near 1 means that it cannot keep up. Otherwise check that its CLASSAD_LIFETIME is well"
                " above their UPDATE_INTERVAL, and look for lost updates on the way to it.",
            ],
        )


class Event(NamedTuple):
    startd: str
    run: int
    at: Moment


class Attendance(msgspec.Struct, frozen=True):
    """The ephemeral startds of one collector."""

    runs: dict[str, int] = {}  # `Startd.run` of each advertised startd, by name; a restart changes it
    departures: tuple[Event, ...] = ()  # of the startds that are still away
    returns: tuple[Event, ...] = ()


def _watch_collectors(before: dict[str, Attendance], pool: Pool, config: Config) -> dict[str, Attendance]:
    """A collector that has restarted has lost every ad for a known reason, so its count begins again."""
    after = {name: attendance for name, attendance in before.items() if name in pool.collectors}
    for name, ads in pool.answers(COLLECTOR).items():
        last = Attendance() if pool.collectors[name].warming else before.get(name, Attendance())
        after[name] = _take_attendance(last, ads, pool, oldest=pool.now - WINDOW(config))
    return after


def _take_attendance(last: Attendance, ads: CollectorAds, pool: Pool, oldest: float) -> Attendance:
    """A hibernating machine's ads are still there. Absent ads stand for ads that have expired."""
    runs = {
        startd.name: startd.run
        for startd in ads.startds
        if startd.slots and startd.presence != "absent" and (startd.name in last.runs or _is_ephemeral(startd, pool))
    }
    departures = [event for event in last.departures if event.at > oldest and event.startd not in runs]
    departures += [Event(name, run, pool.now) for name, run in last.runs.items() if name not in runs]
    returns = [event for event in last.returns if event.at > oldest]
    returns += [event._replace(at=pool.now) for event in last.departures if runs.get(event.startd) == event.run]
    # Where glideins turn over fast, the oldest departures make room, so that the memory stays level.
    most = max(_DEPARTURES_ALWAYS_KEPT, len(last.departures), len(last.runs))
    return Attendance(runs, tuple(departures[-most:]), tuple(returns))


def _is_ephemeral(startd: Startd, pool: Pool) -> bool:
    """By its own ad, or by its machine's group."""
    machine = pool.machines.get(startd.machine)
    return startd.ephemeral or bool(machine and machine.ephemeral)


ATTENDANCE = Remembered("ephemeral_attendance", dict[str, Attendance], _watch_collectors)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for collector, attendance in _of_answering_collectors(pool).items():
        yield REJOINING(len(_rejoining(attendance)), collector)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for collector, attendance in _of_answering_collectors(pool).items():
        startds = _rejoining(attendance)
        if len(startds) >= LEAST(config):
            facts = Rejoining(collector, startds, len(attendance.runs), WINDOW(config))
            yield DROPPING(len(startds), facts, collector=collector)


def _of_answering_collectors(pool: Pool) -> dict[str, Attendance]:
    answering = pool.answers(COLLECTOR)
    return {name: attendance for name, attendance in ATTENDANCE(pool).items() if name in answering}


def _rejoining(attendance: Attendance) -> tuple[str, ...]:
    """One return may be a single fault of the network, which is over."""
    returns = Counter((event.startd, event.run) for event in attendance.returns)
    return tuple(sorted({startd for (startd, _), times in returns.items() if times >= 2}))
