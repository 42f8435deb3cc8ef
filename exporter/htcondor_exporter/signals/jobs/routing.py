"""An HTCondor-CE, whose jobs go to a job router and not to machines."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Note
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.idle_jobs import LONGEST_WAIT, analysis_of
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import HOLDS

NOT_ROUTED = Topic(
    name="jobs_not_routed",
    when="On an HTCondor-CE, which has a job router and no machines, a job has waited `waiting` to be routed",
)


class UnroutedJobs(Facts, frozen=True):
    schedd: str
    jobs: int
    held: int

    def wording(self) -> Wording:
        held = f", and {self.held:,} on hold" if self.held else ""
        return Wording(
            f"The schedd {self.schedd} has {count(self.jobs, 'job')} that the job router has not taken{held}",
            evidence=["the pool has no execute machines, so its jobs run only once they are routed"],
            steps=[
                *([command("condor_q", "-name", self.schedd, "-allusers", "-hold", "-limit", "20")] if held else []),
                "Read JobRouterLog on its host. Either no route matches them, or their route is at its limit.",
            ],
        )


def find(pool: Pool, config: Config) -> Iterator[Note]:
    """It is only a note, since a route at its MaxIdleJobs leaves jobs waiting on purpose."""
    unrouted = [wait for wait in analysis_of(pool).waits if wait.reason == "not_routed"]
    for wait in unrouted:
        if pool.now - wait.since >= LONGEST_WAIT(config):
            holds = pool.answers(HOLDS).get(wait.schedd)
            held = sum(holds.by_reason.values()) if holds else 0
            yield NOT_ROUTED(UnroutedJobs(wait.schedd, wait.jobs, held), schedd=wait.schedd)
