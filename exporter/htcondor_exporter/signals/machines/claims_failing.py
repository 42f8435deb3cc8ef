"""Machines that are matched again and again, and refuse the claim."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import MACHINE
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.idle_jobs import (
    LONGEST_WAIT,
    THREE_ANALYSES,
    OldestJob,
    is_unanalysed,
    passed_over,
)
from htcondor_exporter.signals.shared.notes import Topic

CLAIMS_FAILING = Alert(
    name="HTCondorClaimsFailing",
    summary="An HTCondor machine is matched again and again, and refuses the claim.",
    tile="Claims refused",
    useless_as="claims_refused",
    when="The negotiator keeps matching jobs to a machine, which starts none of them. The jobs have waited `waiting`",
    rank=45,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
)
ONE_USERS_CLAIMS_FAIL = Topic(
    name="one_users_claims_fail",
    when="Machines refuse the claims of just one job, or of one user on several machines, and no clause of `START`"
    " explains it",
    runbook=CLAIMS_FAILING.name,
)

_COUNTERS = ("RecentClaimRequests", "RecentJobStarts", "RecentNewDSlotNotMatch")


class RefusedClaims(Facts, frozen=True):
    machine: str
    why: str
    oldest: OldestJob

    def wording(self) -> Wording:
        words = Wording(
            f"{self.machine} is matched again and again, and refuses the claim",
            key_evidence=[self.why] if self.why else [],
            steps=[
                show_slots(self.machine, *_COUNTERS),
                "Read StartLog there. START must be true of the carved slot too, "
                "and without the negotiator's attributes.",
            ],
        )
        return self.oldest.added_to(words)


class OneUsersClaims(Facts, frozen=True):
    machine: str  # the first
    machines: int
    oldest: OldestJob

    def wording(self) -> Wording:
        where = self.machine if self.machines == 1 else f"{self.machines:,} machines"
        words = Wording(
            f"The claims of one user's jobs fail on {where}",
            evidence=["the fault may lie with those jobs"],
            steps=[show_slots(self.machine, *_COUNTERS), "Read StartLog there for why it refuses the claim."],
        )
        return self.oldest.added_to(words)


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    refusing, unproven = list(passed_over(pool, "claims_refused")), []
    unexplained = sum(not passed.why for passed in refusing)
    for passed in refusing:
        jobs, oldest = passed.jobs, OldestJob.of(passed.jobs, pool)
        is_young = oldest.waited < LONGEST_WAIT(config)
        fail_only_here = jobs.count > 1 and unexplained == 1
        if passed.why or jobs.are_of_several_users or fail_only_here:
            facts = RefusedClaims(passed.machine, passed.why, oldest)
            yield CLAIMS_FAILING(
                jobs.count, facts, shown_by=[jobs.schedd], pending=is_young, **on(pool, passed.machine)
            )
        elif not is_young:
            unproven.append(passed)
    if unproven:
        claims = OneUsersClaims(unproven[0].machine, len(unproven), OldestJob.of(unproven[0].jobs, pool))
        yield ONE_USERS_CLAIMS_FAIL(claims, machines=[passed.machine for passed in unproven])
