"""Jobs that have started or ended, and are not executing: they transfer files, are suspended, or have yet to leave."""

from typing import Literal

from htcondor_exporter.model.base import Value
from htcondor_exporter.model.daemons import Direction

# A transfer is named as the schedd sees it: it uploads a job's input, and downloads its output or checkpoint.
Phase = Direction | Literal["suspended", "removed", "completed"]


class JobInPhase(Value, frozen=True):
    id: str  # as in `12.0`
    phase: Phase
    since: float  # when it entered that phase, or left the transfer queue; 0 when unknown
    slot: str = ""  # empty when it names none
    cpus: float = 0  # of that slot
    gpus: float = 0
    queued: bool = False  # its transfer waits for a place in the schedd's transfer queue
    flocked: bool = False  # its slot may be another pool's
    needs_slot: bool = True  # False in the grid, local and scheduler universes


class Phases(Value, frozen=True):
    """One schedd's such jobs. A long queue is not read at every poll, so this may be some minutes old."""

    read_at: float
    jobs: tuple[JobInPhase, ...] = ()  # longest in its phase first
    polls_to_skip: int = 0

    def seconds_of(self, job: JobInPhase) -> float:
        """For how long it had been in its phase when it was read; 0 when unknown."""
        return max(0.0, self.read_at - job.since) if job.since else 0.0
