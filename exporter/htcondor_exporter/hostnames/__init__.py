"""Host names: one spelling for each, ranges of them, and matching one list to another."""

from htcondor_exporter.hostnames.names import is_address, match_names, normalize
from htcondor_exporter.hostnames.ranges import MACHINE_LIMIT, count, expand, fold

__all__ = ["MACHINE_LIMIT", "count", "expand", "fold", "is_address", "match_names", "normalize"]
