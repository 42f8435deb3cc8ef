"""Which negotiators to expect."""

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.daemons import Negotiator
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import COLLECTOR


def watch_negotiators(roster: Roster, pool: Pool, config: Config) -> tuple[Roster, Pool]:
    negotiators = _negotiators(roster, pool, config)
    heard = {name: negotiator.heard for name, negotiator in negotiators.items()}
    return replace(roster, negotiators=heard), replace(pool, negotiators=negotiators)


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
