"""Each finding from poll to poll: it waits, alerts, is held while it cannot be judged, and lingers after it ends."""

import functools
import operator
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.findings.folding import Folds
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.findings import Finding, Tracked
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals import ALERT_NAMED, Found, worst_first
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.excuses import is_excused
from htcondor_exporter.sources.kinds import COLLECTOR, INVENTORY, SCHEDD
from htcondor_exporter.state.confirm import CONFIRMING_SECONDS

Key = tuple[str | None, ...]  # an alert, its severity and its subject

_SETTLING_POLLS = 3  # once its sources are back, a fault takes two answers to be confirmed, and a third for its probe
_JITTER_SECONDS = 0.5  # so that a wait of five polls does not take six


def track(before: Tracked, found: Found, pool: Pool, config: Config) -> Tracked:
    now = pool.now
    last = _by_key(finding for finding in before.findings if not finding.unconfirmed)
    lingering = {_key(finding): (finding, ended) for finding, ended in before.lingering}
    sent = lingering.keys() | {key for key, finding in last.items() if finding.alerts}

    current = _by_key(finding for finding in found.findings if not finding.unconfirmed)
    unconfirmed = [finding for finding in found.findings if finding.unconfirmed]
    found = found._replace(findings=[])  # each is now replaced by a copy, and a sick pool has too many to hold twice
    for key, finding in current.items():
        earlier = last.pop(key, None) or lingering.pop(key, (None,))[0]
        current[key] = _with_its_wait(finding, earlier, now, config)

    # What is left in `last` was not found this time. It has either ended, or gone out of sight.
    held: dict[Key, Finding] = {}
    for key, finding in last.items():
        if finding.pending:
            continue  # it is never held, so that it cannot start to alert without new evidence
        is_out_of_sight = finding.alert in found.unjudged or _is_hidden(finding, pool, config)
        if is_out_of_sight and not is_excused(finding, pool):
            held[key] = replace(finding, as_last_seen=True)
        elif finding.alerts:
            back_in_sight = finding.as_last_seen and bool(ALERT_NAMED[finding.alert].rests_on)
            lingering[key] = replace(finding, as_last_seen=back_in_sight), now
    lingering = {
        key: (finding, ended)
        for key, (finding, ended) in lingering.items()
        if now - ended < _linger_of(finding, config)
    }

    # Folding an alert that has been sent would resolve it while it is still true. And a held finding stays folded if
    # it was, since nothing new has been seen of it.
    folds = Folds([*current.values(), *held.values(), *(finding for finding, _ in lingering.values())], pool)
    for key, finding in current.items():
        if key not in sent:
            current[key] = folds.apply(finding)
    returning = _by_key(unconfirmed)  # as after a restart, when everything must be confirmed again
    return Tracked(
        at=now,
        findings=tuple(worst_first([*current.values(), *held.values(), *unconfirmed])),
        lingering=tuple(
            (finding, ended)
            for key, (finding, ended) in lingering.items()
            if key in returning or not folds.into(finding)
        ),
        polling_since=before.polling_since or (now if pool.sources else 0),
        pool_seen_since=before.pool_seen_since or (now if pool.settled else 0),
        notes=tuple(found.notes),
        unjudged=found.unjudged,
    )


def without_waiting(found: Found, pool: Pool) -> Tracked:
    """For `check`, which skips the alerts' waits. A finding that its signal marks as pending becomes unconfirmed."""
    findings = worst_first(
        replace(finding, unconfirmed=True, pending=False) if finding.pending else finding for finding in found.findings
    )
    folds = Folds(findings, pool)
    return Tracked(findings=tuple(map(folds.apply, findings)), notes=tuple(found.notes), unjudged=found.unjudged)


def is_judging(alert: Alert, tracked: Tracked, config: Config) -> bool:
    """Whether the lack of a finding means that there is no fault. After a start with no memory, that takes a while."""
    since = tracked.pool_seen_since if alert.needs_pool else tracked.polling_since
    settling = max(_SETTLING_POLLS * config.poll.interval, 2 * CONFIRMING_SECONDS)
    has_settled = since > 0 and tracked.at - since >= wait_of(alert, config) + settling
    return has_settled and alert.name not in tracked.unjudged


def wait_of(alert: Alert, config: Config) -> float:
    return alert.wait / config.alerts.speed_up


def _with_its_wait(finding: Finding, earlier: Finding | None, now: float, config: Config) -> Finding:
    """A finding that has sat out its wait once does not wait again."""
    since = earlier.since if earlier else now
    alert = ALERT_NAMED[finding.waits_as or finding.alert]
    wait = wait_of(alert, config) if alert.waits_when_critical or finding.severity != "critical" else 0
    is_young = finding.pending or now - since < wait - _JITTER_SECONDS
    return replace(finding, since=since, pending=is_young and (not earlier or earlier.pending))


def _linger_of(finding: Finding, config: Config) -> float:
    """Twice as long when a daemon has just come back into sight, since its evidence must first gather again."""
    linger = ALERT_NAMED[finding.alert].linger * (2 if finding.as_last_seen else 1)
    return max(linger / config.alerts.speed_up, _SETTLING_POLLS * config.poll.interval)


def _by_key(findings: Iterable[Finding]) -> dict[Key, Finding]:
    """Of two with the same key, the first counts."""
    by_key: dict[Key, Finding] = {}
    for finding in findings:
        by_key.setdefault(_key(finding), finding)
    return by_key


def _key(finding: Finding) -> Key:
    return _key_reader(finding.alert, bool(finding.machine))(finding)


@functools.cache
def _key_reader(alert: str, of_a_machine: bool) -> Callable[[Finding], Key]:
    """A machine that moves to another group is still the same subject."""
    labels = (label for label in ALERT_NAMED[alert].subject if label != "machine_group" or not of_a_machine)
    return operator.attrgetter("alert", "severity", *labels)


def _is_hidden(finding: Finding, pool: Pool, config: Config) -> bool:
    """Whether the fault could still be there, unseen."""
    alert, machine = ALERT_NAMED[finding.alert], pool.machines.get(finding.machine or "")
    if not pool.sources or _is_awaited(finding, pool):
        return True
    if alert.needs_pool and (not pool.settled or (machine and machine.status is None)):
        return True
    failing = {daemon for query in alert.needs_queries for daemon in pool.failing(query)}
    subject = finding.schedd or finding.collector
    if failing and (subject is None or subject in failing):
        return True
    # Only the daemons that showed the fault count. So a schedd that is down for weeks holds no other's findings.
    daemons = filter(None, (*finding.shown_by, finding.schedd, finding.collector))
    sources = (pool.sources.get(SourceId(kind, daemon)) for daemon in daemons for kind in alert.rests_on)
    is_source_down = any(source and (not source.up or source.body is None) for source in sources)
    return is_source_down or alert.is_hidden(pool, config, finding)


def _is_awaited(finding: Finding, pool: Pool) -> bool:
    """Whether a source that may show the fault is yet to be heard. A collector may show any."""
    names = {*finding.shown_by, finding.schedd, finding.inventory}
    kinds = {SCHEDD, INVENTORY, *ALERT_NAMED[finding.alert].rests_on}
    return any(source.kind == COLLECTOR or (source.kind in kinds and source.name in names) for source in pool.awaited)
