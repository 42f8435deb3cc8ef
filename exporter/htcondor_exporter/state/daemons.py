"""What is remembered of the central daemons: which negotiators to expect, and when each daemon restarted."""

from collections.abc import Mapping

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.daemons import NEGOTIATOR, DaemonId, Negotiator, Start, Vitals
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.model.schedd import Queue
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD

_ROUNDING_SECONDS = 2


def watch_daemons(roster: Roster, before: Pool, pool: Pool, config: Config) -> tuple[Roster, Pool]:
    pool = replace(pool, negotiators=_negotiators(roster, pool, config))
    known = {*pool.sources, *((NEGOTIATOR, name) for name in pool.negotiators)}
    starts = {daemon: runs for daemon, runs in before.starts.items() if daemon in known}
    for daemon, vitals in vitals_of(pool).items():
        runs = starts.get(daemon, ())
        if all(abs(run.started - vitals.started) > _ROUNDING_SECONDS for run in runs):
            runs += (Start(vitals.started, pool.now if runs else None),)
        oldest = pool.now - config.thresholds.restart_window
        starts[daemon] = (*(run for run in runs[:-1] if run.noticed is None or run.noticed > oldest), runs[-1])
    heard = {name: negotiator.heard for name, negotiator in pool.negotiators.items()}
    return replace(roster, negotiators=heard), replace(pool, starts=starts)


def vitals_of(pool: Pool) -> dict[DaemonId, Vitals]:
    bodies: dict[str, Mapping[str, CollectorAds | Negotiator | Queue]]
    bodies = {COLLECTOR: pool.answers(COLLECTOR), NEGOTIATOR: pool.negotiators, SCHEDD: pool.answers(SCHEDD)}
    return {
        DaemonId(kind, name): body.vitals for kind, each in bodies.items() for name, body in each.items() if body.vitals
    }


def _negotiators(roster: Roster, pool: Pool, config: Config) -> dict[str, Negotiator]:
    """The newest ad of each, or only when it was last heard. A standby that takes over replaces the one before it."""
    held = (negotiator for ads in pool.answers(COLLECTOR).values() for negotiator in ads.negotiators)
    known = {
        name: Negotiator(name, at) for name, at in roster.negotiators.items() if pool.now - at < config.forget_after
    }
    known |= {negotiator.name: negotiator for negotiator in sorted(held, key=lambda negotiator: negotiator.heard)}

    def is_replaced(old: Negotiator) -> bool:
        peers = (other for other in known.values() if _role(other) == _role(old))
        return pool.now - old.heard >= config.thresholds.ad_stale and any(peer.heard > old.heard for peer in peers)

    return {name: negotiator for name, negotiator in known.items() if not is_replaced(negotiator)}


def _role(negotiator: Negotiator) -> str:
    """NEGOTIATOR_NAME, which tells apart those that work side by side."""
    return negotiator.name.rpartition("@")[0]
