"""Slots at work for a job that its schedd does not run there: the reverse of a ghost job."""

from collections import defaultdict
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool, Stranded
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import MINUTE, Alert, on
from htcondor_exporter.signals.shared.commands import quoted, show_slots, vacate_slot
from htcondor_exporter.sources.kinds import SCHEDD

CLAIMS = Metric(
    "machine_stranded_claims",
    "Slots at work for a job (GlobalJobId) that its schedd does not run there, in two updates; only above 0.",
    MACHINE,
)

STRANDED = Alert(
    name="HTCondorClaimStranded",
    summary="An HTCondor slot is held for a job that its schedd does not have.",
    tile="Claim stranded",
    when="A slot says that it runs a job, but by the job's schedd that job has ended or runs elsewhere",
    rank=46,
    subject=MACHINE,
    dashboard="htcondor-machine",
    wait=20 * MINUTE,  # a job that is removed or held gets ten minutes to end, by default
    rests_on=(SCHEDD,),
)

_MOST_LISTED = 20
_MOST_COMMANDS = 3


class StrandedClaims(Facts, frozen=True):
    machine: str
    claims: tuple[Stranded, ...]

    def wording(self) -> Wording:
        return Wording(
            f"{self.machine} holds {counted(len(self.claims), 'slot')} for work that is gone",
            evidence=[_describe(claim) for claim in self.claims[:_MOST_LISTED]],
            steps=[
                show_slots(self.machine, "State", "Activity", "GlobalJobId"),
                *(
                    vacate_slot(claim.slot.name, only_if=f"JobId == {quoted(_job_id(claim))}")
                    for claim in self.claims[:_MOST_COMMANDS]
                ),
                "That frees one slot, and ends no other job. If it cannot find the slot, follow the runbook.",
            ],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, claims in _by_machine(pool).items():
        if confirmed := sum(claim.confirmed for claim in claims):
            yield CLAIMS(confirmed, machine, pool.group_of(machine))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for machine, seen in _by_machine(pool).items():
        claims = [claim for claim in seen if claim.confirmed] or seen
        yield STRANDED(
            len(claims),
            StrandedClaims(machine, tuple(claims)),
            shown_by=sorted({claim.schedd for claim in claims}),
            unconfirmed=not claims[0].confirmed,
            **on(pool, machine),
        )


def _by_machine(pool: Pool) -> dict[str, list[Stranded]]:
    claims = defaultdict(list)
    for claim in pool.claims.stranded:
        if (machine := pool.machines.get(claim.machine)) and machine.status == "present":
            claims[claim.machine].append(claim)
    return claims


def _job_id(claim: Stranded) -> str:
    return claim.slot.job.rpartition("#")[2]


def _describe(claim: Stranded) -> str:
    slot = claim.slot
    how = f"is {slot.activity}"
    if slot.busy_since:
        how = f"has been {slot.activity} for {humanize(slot.heard - slot.busy_since)}"
    return f"{slot.name} {how} with job {_job_id(claim)}, which {claim.schedd} does not run there"
