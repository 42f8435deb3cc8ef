"""Several jobs on one slot, and jobs that run only in their schedd's mind."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Claim, Pool
from htcondor_exporter.model.wording import VALUE, Wording, counted
from htcondor_exporter.signals.shared.alert import GRADED, Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted, show_slots
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import SCHEDD

CLAIMS = Metric(
    "slot_claims", "Running jobs on the slot (RemoteHost), over all schedds; only from 2.", (*MACHINE, "slot")
)
DUPLICATES = Metric(
    "duplicate_claim_slots", "Slots with two or more running jobs; a lower bound while a schedd is down."
)
GHOSTS = Metric(
    "machine_ghost_jobs",
    "Jobs called running whose slot holds another claim (PublicClaimId) or is gone; only above 0.",
    MACHINE,
)
ALL_GHOSTS = Metric("ghost_jobs", "Such jobs in the whole pool; a lower bound while a schedd is down.")
FAULT_SOURCE = Metric(
    "machine_fault_source_info",
    "1 for each schedd whose queue or history shows a fault on the machine, so that an alert can outlast its silence.",
    (*MACHINE, "schedd", "source_kind"),
)

CRITICAL = Threshold("duplicate_claims_critical", 3, "Jobs on one slot that are critical")

DUPLICATE = Alert(
    name="HTCondorDuplicateClaims",
    summary="Several jobs are running on one HTCondor slot.",
    tile="Duplicate claims",
    when="Two jobs run on one slot; critical from `duplicate_claims_critical`",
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
    when="A job runs only by its schedd's account",
    rank=56,
    subject=MACHINE,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD,),
)

_MOST_LISTED = 50
_CURE = (
    "Find out from StartLog why the startd or its starters die (a failed disk, often), and take the machine out until"
    " then. Ghosts go back to idle when their lease ends, or at once with condor_vacate_job -fast."
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.answers(SCHEDD) and (pool.sources_of(SCHEDD) or not pool.visible):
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
        claims, slot = duplicate.claims, duplicate.slot
        listing = ("-global", "-allusers", "-nobatch", "-run", "-constraint", f"RemoteHost == {quoted(slot)}")
        schedds = sorted({claim.schedd for claim in claims})
        yield DUPLICATE(
            len(claims),
            Wording(
                f"{VALUE} jobs of {count(len(schedds), 'schedd')} run on {slot}",
                evidence=_describe(claims),
                steps=[command("condor_q", *listing), _CURE],
            ),
            severity="critical" if len(claims) >= CRITICAL(config) else "warning",
            shown_by=schedds,
            unconfirmed=not duplicate.confirmed,
            **on(pool, duplicate.machine) | {"slot": slot},
        )
    ghosts = defaultdict(list)
    for ghost in pool.claims.ghosts:
        ghosts[ghost.machine].append(ghost)
    for machine, seen in ghosts.items():
        confirmed = [ghost for ghost in seen if ghost.confirmed]
        yield GHOST(
            len(confirmed or seen),
            Wording(
                f"{machine} has {counted(len(confirmed or seen), 'ghost job')}",
                evidence=_describe(confirmed or seen),
                steps=[show_slots(machine, "State", "GlobalJobId"), _CURE],
            ),
            shown_by=sorted({ghost.schedd for ghost in seen}),
            unconfirmed=not confirmed,
            **on(pool, machine),
        )


def _describe(claims: Sequence[Claim]) -> list[str]:
    """The job that holds the slot comes first."""
    ordered = sorted(claims, key=lambda claim: (not claim.holds_slot, claim.seconds or 0))
    lines = []
    for claim in ordered[:_MOST_LISTED]:
        running = "" if claim.seconds is None else f", running for {humanize(claim.seconds)}"
        role = {True: "holds the slot", False: "a ghost", None: "no claim to compare with"}[claim.holds_slot]
        job = f"{claim.job.cluster}.{claim.job.proc}" if min(claim.job.cluster, claim.job.proc) >= 0 else "?"
        lines.append(f"job {job} of {claim.schedd}{running}: {role}")
    return lines + ([f"and {len(ordered) - _MOST_LISTED:,} more"] if ordered[_MOST_LISTED:] else [])
