"""Several jobs on one slot, and ghost jobs: those that a schedd calls running, and their machine does not have."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Claim, Pool
from htcondor_exporter.model.wording import VALUE, Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import GRADED, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import SCHEDD

CLAIMS = Metric(
    "slot_claims", "Running jobs on the slot (RemoteHost), over all schedds; only when 2 or more.", (*MACHINE, "slot")
)
DUPLICATES = Metric(
    "duplicate_claim_slots", "Slots with two or more running jobs; a lower bound while a schedd is down."
)
GHOSTS = Metric(
    "machine_ghost_jobs",
    "Jobs shown as running whose slot holds another claim (PublicClaimId) or is gone; only above 0.",
    MACHINE,
)
ALL_GHOSTS = Metric(
    "ghost_jobs",
    "Jobs shown as running whose slot holds another claim or is gone; a lower bound while a schedd is down.",
)
FAULT_SOURCE = Metric(
    "machine_fault_source_info",
    "1 for each schedd whose queue or history shows a fault on the machine, so an alert can be held if it is down.",
    (*MACHINE, "schedd", "source_kind"),
)

CRITICAL = Threshold("duplicate_claims_critical", 3, "It is critical when this many jobs run on one slot")

DUPLICATE = Alert(
    name="HTCondorDuplicateClaims",
    summary="Several jobs are running on one HTCondor slot.",
    tile="Duplicate claims",
    when="The schedds show two jobs as running on one slot. It is critical from `duplicate_claims_critical` jobs",
    rank=58,
    subject=(*MACHINE, "slot"),
    severities=GRADED,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD,),
)
GHOST = Alert(
    name="HTCondorGhostJobs",
    summary="Jobs are shown as running on an HTCondor machine that does not have them.",
    tile="Ghost jobs",
    when="A schedd shows a job as running on a machine, but no slot there runs it",
    rank=56,
    subject=MACHINE,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD,),
)

_MOST_LISTED = 50
_CURE = (
    "Find out from StartLog why the startd or its starters die; often a disk has failed."
    " Ghosts go back to idle when their lease ends, or at once with condor_vacate_job -fast and their job's number."
)


class SharedSlot(Facts, frozen=True):
    slot: str
    claims: tuple[Claim, ...]

    def wording(self) -> Wording:
        schedds = {claim.schedd for claim in self.claims}
        on_the_slot = f"RemoteHost == {quoted(self.slot)}"
        return Wording(
            f"{VALUE} jobs of {count(len(schedds), 'schedd')} run on {self.slot}",
            evidence=_describe(self.claims),
            steps=[command("condor_q", "-global", "-allusers", "-nobatch", "-run", "-constraint", on_the_slot), _CURE],
        )


class Ghosts(Facts, frozen=True):
    machine: str
    claims: tuple[Claim, ...]

    def wording(self) -> Wording:
        return Wording(
            f"{self.machine} has {counted(len(self.claims), 'ghost job')}",
            evidence=_describe(self.claims),
            steps=[show_slots(self.machine, "State", "GlobalJobId"), _CURE],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    has_no_schedds = pool.visible and not pool.sources_of(SCHEDD)
    if not pool.answers(SCHEDD) and not has_no_schedds:
        return
    duplicates = [duplicate for duplicate in pool.claims.duplicates if duplicate.confirmed]
    yield DUPLICATES(len(duplicates))
    for duplicate in duplicates:
        yield CLAIMS(len(duplicate.claims), duplicate.machine, pool.group_of(duplicate.machine), duplicate.slot)
    faulty = [claim for duplicate in duplicates for claim in duplicate.claims]
    faulty += [claim for claim in (*pool.claims.ghosts, *pool.claims.stalled) if claim.confirmed]
    for machine, schedd in {(claim.machine, claim.schedd) for claim in faulty}:
        yield FAULT_SOURCE(1, machine, pool.group_of(machine), schedd, SCHEDD)
    if pool.visible:
        ghosts = Counter(ghost.machine for ghost in pool.claims.ghosts if ghost.confirmed)
        yield ALL_GHOSTS(ghosts.total())
        yield from (GHOSTS(number, machine, pool.group_of(machine)) for machine, number in ghosts.items())


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for duplicate in pool.claims.duplicates:
        claims = duplicate.claims
        yield DUPLICATE(
            len(claims),
            SharedSlot(duplicate.slot, claims),
            severity="critical" if len(claims) >= CRITICAL(config) else "warning",
            shown_by=sorted({claim.schedd for claim in claims}),
            unconfirmed=not duplicate.confirmed,
            **on(pool, duplicate.machine) | {"slot": duplicate.slot},
        )
    by_machine = defaultdict(list)
    for ghost in pool.claims.ghosts:
        by_machine[ghost.machine].append(ghost)
    for machine, ghosts in by_machine.items():
        confirmed = [ghost for ghost in ghosts if ghost.confirmed]
        facts = Ghosts(machine, tuple(confirmed or ghosts))
        yield GHOST(
            len(facts.claims),
            facts,
            shown_by=sorted({ghost.schedd for ghost in ghosts}),
            unconfirmed=not confirmed,
            **on(pool, machine),
        )


def _describe(claims: Sequence[Claim]) -> list[str]:
    """The job that holds the slot comes first, and then the youngest."""
    ordered = sorted(claims, key=lambda claim: (not claim.holds_slot, claim.seconds or 0))
    lines = []
    for claim in ordered[:_MOST_LISTED]:
        running = "" if claim.seconds is None else f", running for {humanize(claim.seconds)}"
        role = {True: "holds the slot", False: "a ghost", None: "no claim to compare with"}[claim.holds_slot]
        job = f"{claim.job.cluster}.{claim.job.proc}" if min(claim.job.cluster, claim.job.proc) >= 0 else "?"
        lines.append(f"job {job} of {claim.schedd}{running}: {role}")
    if len(ordered) > _MOST_LISTED:
        lines.append(f"and {len(ordered) - _MOST_LISTED:,} more")
    return lines
