"""Asking one schedd for its jobs that transfer files, are suspended, or have ended and not left."""

from dataclasses import dataclass

from htcondor_exporter import clock
from htcondor_exporter.model.phases import Phases
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.kinds import PHASES
from htcondor_exporter.sources.phases import ATTRIBUTES, in_a_phase, read_phases
from htcondor_exporter.sources.schedd import ScheddQuestion


@dataclass(frozen=True, kw_only=True)
class PhasesQuestion(ScheddQuestion):
    kind = PHASES

    offset: float  # the schedd's clock, less our timeline
    time_to_leave: float  # that a job gets once it has ended
    polls_to_skip: int = 0  # after this one
    known: Phases | None = None  # with it, the schedd is left in peace

    def ask(self) -> Phases:
        if self.known:
            return self.known
        now = clock.now()
        with explained(self.location.address, self):
            ads = self.jobs(in_a_phase(now + self.offset - self.time_to_leave), ATTRIBUTES)
        return Phases(now, read_phases(ads, self.offset), self.polls_to_skip)
