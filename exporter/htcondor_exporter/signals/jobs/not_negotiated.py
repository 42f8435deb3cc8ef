"""Schedds that the negotiator does not get through to."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import Alert
from htcondor_exporter.signals.shared.idle_jobs import (
    LET_THE_NEGOTIATOR_IN,
    LONGEST_WAIT,
    THREE_ANALYSES,
    OldestJob,
    analysis_of,
    is_unanalysed,
    not_negotiated,
)

NOT_NEGOTIATED = Alert(
    name="HTCondorScheddNotNegotiated",
    summary="The HTCondor negotiator does not get through to a schedd.",
    tile="Schedd not negotiated",
    when="The negotiator cannot get through to a schedd, whose jobs have waited `waiting` although they match free"
    " slots",
    rank=76,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
)


class CutOffSchedd(Facts, frozen=True):
    schedd: str
    jobs: int
    oldest: OldestJob

    def wording(self) -> Wording:
        words = Wording(
            f"The negotiator does not get through to {self.schedd}, with {counted(self.jobs, 'job')} waiting",
            key_evidence=["they match free slots, and the negotiator lists their submitters as failed"],
            steps=LET_THE_NEGOTIATOR_IN,
        )
        return self.oldest.added_to(words)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    cut_off = () if analysis_of(pool).no_negotiator else not_negotiated(pool)
    for schedd in sorted({wait.schedd for wait in cut_off}):
        waits = [wait for wait in cut_off if wait.schedd == schedd]
        jobs, oldest = sum(wait.jobs for wait in waits), OldestJob.of(min(waits, key=lambda wait: wait.since), pool)
        is_young = oldest.waited < LONGEST_WAIT(config)
        yield NOT_NEGOTIATED(
            jobs, CutOffSchedd(schedd, jobs, oldest), shown_by=[schedd], pending=is_young, schedd=schedd
        )
