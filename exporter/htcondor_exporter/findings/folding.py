"""One incident, one notification: a finding about many machines stands for their own findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.signals.shared.alert import ANY_WARNING

Scope = tuple[str, str | None]  # such as ("machine", its name)

_POOL: Scope = ("pool", "")


class Folds:
    """Which alerts the given findings stand for, and where."""

    def __init__(self, findings: Iterable[Finding], pool: Pool) -> None:
        """A pending finding folds others too. Otherwise they would all be sent just before it."""
        self._pool = pool
        self._stand_ins: defaultdict[Scope, dict[str, list[str]]] = defaultdict(dict)  # by the alert that is folded
        for finding in findings:
            for folded in () if finding.unconfirmed else _alerts_folded_by(finding):
                for scope in _scopes_of(finding):
                    self._stand_ins[scope].setdefault(folded, []).append(finding.alert)

    def into(self, finding: Finding) -> str | None:
        """The alert that stands for this finding, if there is one."""
        scopes = (
            _POOL,
            ("group", finding.machine_group),
            ("machine", finding.machine),
            ("collector", finding.collector),
            ("schedd", finding.schedd),
        )
        for scope in scopes:
            if stand_ins := self._stand_ins.get(scope):
                alerts = stand_ins.get(finding.alert) or (finding.severity == "warning" and stand_ins.get(ANY_WARNING))
                if alerts:
                    return alerts[0]
        return self._into_with_its_machines(finding)

    def apply(self, finding: Finding) -> Finding:
        into = self.into(finding)
        return finding if into == finding.folded_into else replace(finding, folded_into=into)

    def _into_with_its_machines(self, finding: Finding) -> str | None:
        """A finding that sums up its machines' findings is not needed where another alert stands for most of those."""
        if not finding.waits_as:
            return None
        covered = Counter[str]()
        for machine in finding.machines:
            scopes = [_POOL, ("group", self._pool.group_of(machine)), ("machine", machine)]
            stand_ins = (self._stand_ins.get(scope, {}).get(finding.waits_as, ()) for scope in scopes)
            covered.update(set().union(*stand_ins))
        return next((alert for alert, machines in covered.most_common(1) if 2 * machines > len(finding.machines)), None)


def _alerts_folded_by(finding: Finding) -> tuple[str, ...]:
    alert = ALERT_NAMED[finding.alert]
    if finding.severity != "critical":
        return alert.replaces
    # A machine's warnings are not sent beside its critical fault.
    return alert.replaces + alert.replaces_when_critical + ((ANY_WARNING,) if finding.machine else ())


def _scopes_of(finding: Finding) -> list[Scope]:
    if finding.machines:
        return [("machine", name) for name in finding.machines]
    if finding.machine:
        return [("machine", finding.machine)]
    if finding.collector:
        return [("collector", finding.collector)]
    if finding.schedd:
        return [("schedd", finding.schedd)]
    return [("group", finding.machine_group) if finding.machine_group else _POOL]
