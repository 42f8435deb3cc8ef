"""A job's id, in any of the ways in which HTCondor writes it."""

import re
from typing import NamedTuple, Self

# As condor_q, a job's event log or a GlobalJobId writes it: 12, 12., 12.0, 012.000.000, ap.example.org#12.0#1700000000
_JOB = re.compile(
    r"(?:(?P<schedd>.+?)#)?0*(?P<cluster>[0-9]{1,9})(?:\.(?:0*(?P<proc>[0-9]{1,9})(?:\.0+)?)?)?(?:#[0-9]+)?"
)


class JobId(NamedTuple):
    job: str  # as `12.0`
    schedd: str | None

    @classmethod
    def read(cls, text: str) -> Self | None:
        found = _JOB.fullmatch(text.strip())
        return cls(f"{found['cluster']}.{found['proc'] or 0}", found["schedd"]) if found else None
