"""Which negotiators to expect, and whether a silent one is only waiting for a schedd."""

from collections.abc import Mapping

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.model.daemons import Negotiator
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.probes import ProbeResult, ProbeTarget
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import COLLECTOR, PROBES, SCHEDD
from htcondor_exporter.state.sources import Answers, bodies


def watch_negotiators(
    roster: Roster, before: Pool, pool: Pool, answers: Answers, config: Config
) -> tuple[Roster, Pool]:
    probes = {name: result for results, _ in bodies(answers, PROBES) for name, result in results.items()}
    negotiators = {
        name: _with_probe(negotiator, before.negotiators.get(name), probes, pool, config)
        for name, negotiator in _expected(roster, before, pool, config).items()
    }
    heard = {name: negotiator.heard for name, negotiator in negotiators.items()}
    due = [ProbeTarget(_probe_name(name), found.address) for name, found in negotiators.items() if found.is_probed]
    pool = replace(pool, negotiators=negotiators, to_probe=(*due, *pool.to_probe))
    return replace(roster, negotiators=heard), pool


def _expected(roster: Roster, before: Pool, pool: Pool, config: Config) -> dict[str, Negotiator]:
    """Each negotiator as its newest ad shows it. One that has no ad keeps just its address and when it was last heard.

    A standby that takes over replaces the one before it.
    """
    addresses = {name: negotiator.address for name, negotiator in before.negotiators.items()}
    known = {
        name: Negotiator(name, heard, address=addresses.get(name, ""))
        for name, heard in roster.negotiators.items()
        if pool.now - heard < config.forget_after
    }
    advertised = (negotiator for ads in pool.answers(COLLECTOR).values() for negotiator in ads.negotiators)
    known |= {negotiator.name: negotiator for negotiator in sorted(advertised, key=lambda found: found.heard)}

    def is_replaced(old: Negotiator) -> bool:
        peers = (other for other in known.values() if _role(other) == _role(old))
        return pool.now - old.heard >= config.thresholds.ad_stale and any(peer.heard > old.heard for peer in peers)

    return {name: negotiator for name, negotiator in known.items() if not is_replaced(negotiator)}


def _role(negotiator: Negotiator) -> str:
    """NEGOTIATOR_NAME, which tells apart those that work side by side."""
    return negotiator.name.rpartition("@")[0]


def _with_probe(
    negotiator: Negotiator, last: Negotiator | None, probes: Mapping[str, ProbeResult], pool: Pool, config: Config
) -> Negotiator:
    """A negotiator sends no update during a cycle, and a frozen schedd can hold a cycle up for very long.

    So while it is late and a schedd does not answer, it is probed. One that accepts the connection is still there.
    """
    is_late = pool.now - negotiator.heard > config.thresholds.ad_late
    if not (is_late and negotiator.address and config.probes.enabled):
        return negotiator
    silent_schedds = tuple(sorted(name for name, source in pool.sources_of(SCHEDD).items() if not source.up))
    waits_for = last.waits_for if last else None  # None until the first probe has answered
    if result := probes.get(_probe_name(negotiator.name)):
        # SILENT: it accepts the connection and says nothing, as in the middle of a cycle. After any other result it is
        # gone or free to answer, so it waits for no schedd.
        waits_for = silent_schedds if result is ProbeResult.SILENT else ()
    return replace(negotiator, waits_for=waits_for, is_probed=bool(silent_schedds or waits_for))


def _probe_name(negotiator: str) -> str:
    """Probes are answered by name, and the negotiator's host may be a machine too."""
    return f"negotiator {negotiator}"
