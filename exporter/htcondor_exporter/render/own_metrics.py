"""The exporter's own health."""

import platform
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from htcondor_exporter import __version__
from htcondor_exporter.bugs import Bug, Part
from htcondor_exporter.config import Config
from htcondor_exporter.model.answers import Kind
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LOSSES
from htcondor_exporter.revision import revision
from htcondor_exporter.signals.shared.answers import when_asked
from htcondor_exporter.sources.kinds import declaration_of

BUILD = Metric(
    "exporter_build_info",
    "1, with the exporter's version, its Python's version and its commit.",
    ("version", "python_version", "revision"),
)
DEMO = Metric("demo", "1 when every figure comes from the simulated demo pool.")
POLLS = Metric("polls_total", "Polls ended, well or badly. A scrape returns the last one's figures.")
POLL_DURATION = Metric(
    "poll_duration_seconds", "How long the last whole poll took, until its metrics were ready to serve."
)
POLL_INTERVAL = Metric("poll_interval_seconds", "The configured time from one poll to the next.")
STALE = Metric("data_stale", "1 when polling has stopped; all figures of the pool are then withdrawn.")
ROSTER_UP = Metric("roster_up", "1 if the roster was last saved without error; otherwise it lives on in memory.")
HISTORY_SAVED = Metric("exporter_history_saved", "1 if the history that `report` reads was last saved without error.")
PROBES = Metric("probes_total", "Probes made, in which a daemon is asked directly whether it is alive.")
PROBES_WAITING = Metric("probes_waiting", "Machines whose probe is due.")
RELOADED = Metric("config_last_reload_successful", "1 if the last attempt to load the config succeeded.")
RELOADED_AT = Metric("config_last_reload_success_timestamp_seconds", "When the config was last loaded.")
CLOCK_STEP = Metric("exporter_clock_step_seconds", "How far the exporter's wall clock has stepped since its start.")
PART_FAILING = Metric(
    "exporter_part_failing",
    "1, only while a part of the exporter fails; the label text says what is lost.",
    ("part", "text"),
)

ROSTER_PART = Part("roster", "cannot save its roster, so a restart would forget which machines to expect")
HISTORY_PART = Part("report", "cannot save its history, so a restart would lose the latest outages")


@dataclass
class OwnHealth:
    polls: int = 0
    poll_seconds: float | None = None
    stale: bool = False
    roster_up: bool = True
    history_saved: bool = True
    probes: int = 0
    probes_waiting: int = 0
    reloaded: bool = True
    reloaded_at: float = 0.0
    clock_step: float = 0.0


def measure_own(health: OwnHealth, config: Config, pool: Pool = Pool(0), bugs: Iterable[Bug] = ()) -> Iterator[Sample]:
    yield BUILD(1, __version__, platform.python_version(), revision())
    yield DEMO(config.demo)
    yield POLL_INTERVAL(config.poll.interval)
    yield STALE(health.stale)
    if health.stale:
        return
    yield POLLS(health.polls)
    if health.poll_seconds is not None:
        yield POLL_DURATION(health.poll_seconds)
    yield ROSTER_UP(health.roster_up)
    yield HISTORY_SAVED(health.history_saved)
    yield PROBES(health.probes)
    yield PROBES_WAITING(health.probes_waiting)
    yield RELOADED(health.reloaded)
    yield RELOADED_AT(health.reloaded_at + health.clock_step)
    yield CLOCK_STEP(round(health.clock_step))
    failing = dict(_failing_parts(health, pool)) | {bug.part.name: bug.part.loss for bug in bugs}
    yield from (PART_FAILING(1, part, loss) for part, loss in failing.items())


def _failing_parts(health: OwnHealth, pool: Pool) -> Iterator[tuple[str, str]]:
    if not health.roster_up:
        yield ROSTER_PART.name, ROSTER_PART.loss
    elif not health.history_saved:
        yield HISTORY_PART.name, HISTORY_PART.loss
    if not health.reloaded:
        yield "config", "refused its new config, and still uses the old one"
    yield from ((query.value, loss.text) for query, loss in LOSSES.items() if pool.failing(query))
    for kind in {key.kind for key, source in pool.sources.items() if not source.up}:
        loss = declaration_of(kind).loss
        if loss and not all(source.up for source in when_asked(pool, Kind[object](kind)).values()):
            yield kind.partition(":")[0], loss
