"""What findings cost: some make a machine useless, although it is present and its ads look well."""

from htcondor_exporter.model.findings import Tracked
from htcondor_exporter.model.history import Useless
from htcondor_exporter.signals import ALERT_NAMED


def useless_machines(tracked: Tracked) -> dict[str, Useless]:
    """By name. Of several findings on one machine, the worst gives the cause.

    A finding costs nothing until it has sat out its wait, and then it costs that time too. One that is only held as
    last seen costs nothing, since nobody knows whether it is still true.
    """
    useless: dict[str, Useless] = {}
    for finding in tracked.findings:
        cause = ALERT_NAMED[finding.alert].useless_as
        if cause and finding.machine and not (finding.pending or finding.unconfirmed or finding.as_last_seen):
            useless.setdefault(finding.machine, Useless(cause, finding.since))
    return useless
