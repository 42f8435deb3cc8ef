"""Each finding from poll to poll: it waits, alerts, stays while it cannot be judged, and lingers once it has ended."""

from collections.abc import Sequence

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.findings.folding import Folds
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.findings import Finding, Tracked
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals import ALERT_NAMED, worst_first
from htcondor_exporter.signals.alert import Alert
from htcondor_exporter.state.confirm import CONFIRMING_SECONDS

_SETTLING_POLLS = 3  # once its sources are back, a fault takes two answers to be confirmed, and a third for its probe
_JITTER_SECONDS = 0.5  # a wait of five polls must not take six


def track(before: Tracked, found: Sequence[Finding], pool: Pool, config: Config) -> Tracked:
    now = pool.now
    last = {_key(finding): finding for finding in before.findings if not finding.unconfirmed}
    lingering = {_key(finding): (finding, ended) for finding, ended in before.lingering}
    alerting = lingering.keys() | {key for key, finding in last.items() if finding.alerts}

    current: dict[tuple[str | None, ...], Finding] = {}
    for finding in (finding for finding in found if not finding.unconfirmed):
        key = _key(finding)
        earlier = last.pop(key, None) or lingering.pop(key, (None,))[0]
        since = earlier.since if earlier else now
        waits = (
            finding.pending
            or now - since < wait_of(ALERT_NAMED[finding.waits_as or finding.alert], config) - _JITTER_SECONDS
        )
        current.setdefault(key, replace(finding, since=since, pending=waits and (not earlier or earlier.pending)))

    for key, finding in last.items():
        if not finding.pending and _is_hidden(finding, pool, config):  # what only waits must not ripen unseen
            current[key] = replace(finding, as_last_seen=True)
        elif finding.alerts:
            refilling = finding.as_last_seen and bool(ALERT_NAMED[finding.alert].rests_on)
            lingering[key] = replace(finding, as_last_seen=refilling), now
    lingering = {key: (f, ended) for key, (f, ended) in lingering.items() if now - ended < _linger_of(f, config)}

    # To fold what has been sent, and is still true, would send RESOLVED for it.
    folds = Folds([*current.values(), *(finding for finding, _ in lingering.values())])
    findings = [finding if key in alerting else folds.apply(finding) for key, finding in current.items()]
    unconfirmed = [finding for finding in found if finding.unconfirmed]
    returning = set(map(_key, unconfirmed))  # as after a restart, when all must be confirmed again
    return Tracked(
        now,
        tuple(worst_first([*findings, *unconfirmed])),
        tuple(each for key, each in lingering.items() if key in returning or not folds.into(each[0])),
        before.polling_since or (now if pool.sources else 0),
        before.pool_seen_since or (now if pool.settled else 0),
    )


def is_judging(alert: Alert, tracked: Tracked, config: Config) -> bool:
    """Whether the lack of a finding means that there is no fault. After a start with no memory, that takes a while."""
    since = tracked.pool_seen_since if alert.needs_pool else tracked.polling_since
    settling = max(_SETTLING_POLLS * config.poll.interval, 2 * CONFIRMING_SECONDS)
    return since > 0 and tracked.at - since >= wait_of(alert, config) + settling


def wait_of(alert: Alert, config: Config) -> float:
    return alert.wait / config.alerts.speed_up


def _linger_of(finding: Finding, config: Config) -> float:
    """Twice as long once a daemon is back in sight, since the evidence of its recent past must gather again."""
    linger = ALERT_NAMED[finding.alert].linger * (2 if finding.as_last_seen else 1)
    return max(linger / config.alerts.speed_up, _SETTLING_POLLS * config.poll.interval)


def _key(finding: Finding) -> tuple[str | None, ...]:
    """A machine that moves to another group is still the same subject."""
    labels = (label for label in ALERT_NAMED[finding.alert].subject if label != "machine_group" or not finding.machine)
    return finding.alert, finding.severity, *(getattr(finding, label) for label in labels)


def _is_hidden(finding: Finding, pool: Pool, config: Config) -> bool:
    """Only the daemons that showed the fault count, so one that is down for weeks keeps no other's findings."""
    alert, machine = ALERT_NAMED[finding.alert], pool.machines.get(finding.machine or "")
    if not pool.sources or (alert.needs_pool and (not pool.settled or (machine and machine.status is None))):
        return True
    daemons = filter(None, (*finding.shown_by, finding.schedd, finding.collector))
    sources = (pool.sources.get(SourceId(kind, daemon)) for daemon in daemons for kind in alert.rests_on)
    return any(each and (not each.up or each.body is None) for each in sources) or alert.is_hidden(
        pool, config, finding
    )
