"""The first HTCondor release that has each thing we ask for. docs/htcondor-releases.md has the whole table."""

import re

Release = tuple[int, ...]

START_DAEMON_QUERY: Release = (23, 2)  # an older collector hangs up on it
DATED_EPOCH_HISTORY: Release = (23, 6)
BROKEN_REASONS: Release = (24, 5)


def release_of(version: str) -> Release:
    """`$CondorVersion: 23.0.28 ...` gives (23, 0). Text without a version gives (), which is before any release."""
    match = re.search(r"([0-9]{1,4})\.([0-9]{1,4})", version)
    return tuple(map(int, match.groups())) if match else ()
