"""What the signals that rest on the analysis of the idle jobs have in common."""

from collections.abc import Iterator, Sequence

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Answered, Pool
from htcondor_exporter.model.waiting import IdleJobs, Obstacle, PassedOver, Wait, Waiting
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.signals.shared.alert import MINUTE
from htcondor_exporter.signals.shared.answers import no_collector_answers
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.excuses import is_negotiation_excused
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS, SCHEDD

LONGEST_WAIT = Threshold("waiting", minutes(15), "Alert when jobs have waited this long beside free capacity")

THREE_ANALYSES = 10 * MINUTE

LET_THE_NEGOTIATOR_IN = (
    command("condor_status", "-negotiator", "-af", "Name", "LastNegotiationCycleSubmittersFailed0"),
    "Look for PERMISSION DENIED in SchedLog, and mend ALLOW_NEGOTIATOR. Else check the firewall on the way.",
)


class OldestJob(msgspec.Struct, frozen=True):
    job: str
    schedd: str
    waited: float

    @classmethod
    def of(cls, jobs: IdleJobs | Wait, pool: Pool) -> "OldestJob":
        return cls(jobs.example, jobs.schedd, max(0, pool.now - jobs.since))

    def added_to(self, words: Wording) -> Wording:
        """Adds this job to the evidence, but not to the notification, whose text must not change from poll to poll."""
        return Wording(
            words.headline,
            steps=[*words.steps, command("htcondor-exporter", "why", self.job, "--schedd", self.schedd)],
            evidence=[
                *words.evidence,
                *words.key_evidence,
                f"the job {self.job} of {self.schedd} has waited {humanize(self.waited)}",
            ],
            notification=words.lines,
        )


def analysis_of(pool: Pool) -> Waiting:
    """The last analysis of the idle jobs, or an empty one."""
    return pool.answers(ANALYSIS).get(IDLE_JOBS) or Waiting()


def current_analysis(pool: Pool) -> Answered[Waiting] | None:
    """The last analysis outlives a failure, so that findings do not flap. People must not take it for the present."""
    analysis = pool.answered(ANALYSIS).get(IDLE_JOBS)
    return analysis if analysis and analysis.up and not no_collector_answers(pool) else None


def is_unanalysed(pool: Pool, config: Config, finding: Finding) -> bool:
    waiting = pool.answers(ANALYSIS).get(IDLE_JOBS)
    schedds = {*finding.shown_by} & pool.sources_of(SCHEDD).keys()
    return config.overview.waiting and (waiting is None or not schedds.issubset(waiting.schedds))


def passed_over(pool: Pool, *obstacles: Obstacle) -> Iterator[PassedOver]:
    """The present machines that waiting jobs should be using, and do not for one of these obstacles."""
    for passed in analysis_of(pool).passed_over:
        machine = pool.machines.get(passed.machine)
        if passed.obstacle in obstacles and machine and machine.status == "present":
            yield passed


def not_negotiated(pool: Pool) -> Sequence[Wait]:
    """Jobs that could start if the negotiator got through to their schedd. Daemons in maintenance are left out."""
    if is_negotiation_excused(pool):
        return []
    cut_off = (wait for wait in analysis_of(pool).waits if wait.reason == "not_negotiated" and wait.fault)
    return [wait for wait in cut_off if wait.schedd not in pool.excused_of(SCHEDD)]
