"""Why a machine is stale, missing or stuck."""

from typing import NamedTuple

from htcondor_exporter.model.collector import Master
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.model.roster import Cause, Record

_PROBE_CLUES = {
    ProbeResult.ANSWERS: "the startd answers when asked directly",
    ProbeResult.SILENT: "the startd accepts a connection and then says nothing",
    ProbeResult.REFUSED: "the host is up, and no startd listens there",
    ProbeResult.UNREACHABLE: "the host does not answer",
    ProbeResult.NO_SUCH_HOST: "its name does not resolve",
    ProbeResult.UNKNOWN: "the startd cannot be asked directly, as behind CCB",
}
_HOST_UP = (ProbeResult.ANSWERS, ProbeResult.SILENT, ProbeResult.REFUSED)
_HOST_OFF = (ProbeResult.UNREACHABLE, ProbeResult.NO_SUCH_HOST)


class Evidence(NamedTuple):
    record: Record
    master: Master | None  # only while its ad is up to date
    live: bool | None  # by the liveness source
    lossy: bool  # its last ads show lost updates

    @property
    def alive(self) -> bool | None:
        if self.record.probe in _HOST_UP or self.master or self.live:
            return True
        return False if self.record.probe in _HOST_OFF or self.live is False else None

    @property
    def cause(self) -> Cause:
        record = self.record
        is_silent = record.status != "present"  # otherwise it only has a stuck slot
        if record.probe is ProbeResult.SILENT:
            return "startd_hung"
        if not record.heard and not record.master_address:
            return "never_seen"
        if record.probe is ProbeResult.ANSWERS:
            return "updates_not_arriving" if is_silent else "unknown"
        if record.shut_down:
            return "shut_down"
        if record.probe is ProbeResult.REFUSED or (is_silent and self.master and not self.master.startd_running):
            return "startd_down"
        if is_silent and self.alive is False:
            return "host_unreachable"
        return "updates_not_arriving" if is_silent and self.lossy else "unknown"

    @property
    def clues(self) -> tuple[str, ...]:
        clues = [_PROBE_CLUES[self.record.probe]] if self.record.probe else []
        if self.record.shut_down:
            clues.append("it withdrew its ads while they were fresh, as a clean shutdown does")
        if self.master:
            startd = "a startd process" if self.master.startd_running else "no startd process"
            clues.append(f"its master still updates, and reports {startd}")
        if self.live is not None:
            clues.append(f"the liveness source says that the host is {'up' if self.live else 'off'}")
        if self.lossy:
            clues.append("its last ads show lost updates")
        return tuple(clues)
