"""One incident, one notification: a finding about many machines stands for their own."""

from collections.abc import Iterable

from msgspec.structs import replace

from htcondor_exporter.model.findings import Finding
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.signals.alert import ANY_WARNING

_POOL = ("pool", "")


class Folds:
    def __init__(self, findings: Iterable[Finding]) -> None:
        """A finding that still waits folds others too, or they would all be sent just before it."""
        self._into: dict[tuple[str, str, str | None], str] = {}
        for finding in findings:
            alert = ALERT_NAMED[finding.alert]
            names = alert.replaces + (alert.replaces_when_critical if finding.severity == "critical" else ())
            if finding.machine and finding.severity == "critical":  # one sick machine is one story
                names += (ANY_WARNING,)
            for scope in _scopes(finding) if names and not finding.unconfirmed else ():
                for name in names:
                    self._into.setdefault((name, *scope), alert.name)

    def into(self, finding: Finding) -> str | None:
        scopes = (
            _POOL,
            ("group", finding.machine_group),
            ("machine", finding.machine),
            ("collector", finding.collector),
            ("schedd", finding.schedd),
        )
        names = (finding.alert, ANY_WARNING) if finding.severity == "warning" else (finding.alert,)
        return next(filter(None, (self._into.get((name, *scope)) for scope in scopes for name in names)), None)

    def apply(self, finding: Finding) -> Finding:
        into = self.into(finding)
        return finding if into == finding.folded_into else replace(finding, folded_into=into)


def _scopes(finding: Finding) -> list[tuple[str, str]]:
    if machines := finding.machines or ((finding.machine,) if finding.machine else ()):
        return [("machine", name) for name in machines]
    if finding.collector or finding.schedd:
        return [("collector", finding.collector) if finding.collector else ("schedd", finding.schedd or "")]
    return [("group", finding.machine_group) if finding.machine_group else _POOL]
