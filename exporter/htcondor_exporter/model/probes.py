"""Asking a startd directly."""

from enum import StrEnum

from htcondor_exporter.model.base import Value


class ProbeResult(StrEnum):
    ANSWERS = "answers"
    SILENT = "silent"  # accepts the connection, and says nothing
    REFUSED = "refused"  # the host is up, the startd is not
    UNREACHABLE = "unreachable"
    NO_SUCH_HOST = "no_such_host"
    UNKNOWN = "unknown"  # behind CCB, or wherever else we would be guessing


class ProbeTarget(Value, frozen=True):
    machine: str
    address: str | None
    master_address: str | None = None
