"""Comparing the schedds' running jobs with each other and with the slot ads."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.model.claim_hashes import unpack_hashes
from htcondor_exporter.model.collector import Slot, Startd, TopSlot, active_claims, host_of, parent_name, startd_name
from htcondor_exporter.model.pool import Answered, Claim, Claims, Duplicate, Mismatch, Stranded
from htcondor_exporter.model.schedd import Job, Jobs, Queue
from htcondor_exporter.state.changes import JustRead
from htcondor_exporter.state.confirm import Confirmations

_ROUNDING_SECONDS = 3  # of two clocks, each known to the second
_SELDOM_BUSY_SECONDS = 2 * 86400  # with only one answer, any younger job may just have ended between two queries


def compare_claims(
    schedds: Mapping[str, Answered[Queue]],
    startds: Sequence[Startd],
    just_read: JustRead,
    confirm: Confirmations,
    thresholds: Thresholds,
) -> Claims:
    """A job or a slot that was carried over from an earlier poll may have ended since.

    So a mismatch with one is not reported. Its slot is marked as doubtful, and the next poll reads it again.
    """
    slots = _Slots(startds)
    jobs, unmatched = _doubtful(schedds, startds, slots)
    jobs_on = Counter(job.slot for running in jobs.values() for job in running)
    sharing: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
    ghosts, stalled, idle_under_job = [], [], set()
    doubtful = {*_unsettled_children(startds)}
    for schedd, source in schedds.items():
        for job in jobs[schedd]:
            startd, slot = slots.of(job)
            # Old daemons name the partitionable slot for all its jobs, and a flocked job's slot may be another pool's.
            if (isinstance(slot, TopSlot) and slot.partitionable) or (job.flocked and not startd):
                continue
            if startd or jobs_on[job.slot] > 1:  # otherwise nothing can contradict the job
                doubtful.add(job.slot)
            is_current = just_read.job(schedd, job)
            claim = Claim(
                startd.machine if startd else host_of(job.slot),
                schedd,
                job,
                seconds=max(0.0, source.answered - job.born) if job.born else None,
                holds_slot=slot.claim == job.claim if slot and job.claim else None,
            )
            identity = (schedd, job.cluster, job.proc, job.claim)
            if jobs_on[job.slot] > 1 and (slot or _is_one_slot(job) or confirm.saw(("shared", *identity))):
                confirmed = confirm.see(("shared", *identity), source.answered)
                if is_current and (confirmed or source.up):
                    sharing[job.slot, job.host].append(replace(claim, confirmed=confirmed))
            if startd and _is_ghost(job, startd, slot, thresholds):
                confirmed = confirm.see(("ghost", *identity), source.answered, startd.seen)
                if is_current and (not slot or just_read.slot(slot)):
                    ghosts.append(replace(claim, holds_slot=False, confirmed=confirmed))
            elif (
                is_current and startd and slot and _is_stalled(job, slot, min(source.answered, startd.seen), thresholds)
            ):
                stalled.append(claim)
            if slot and claim.holds_slot and slot.kept_idle and (claim.seconds or 0) >= thresholds.claimed_idle:
                idle_under_job.add(slot.name)
    jobless = [(startd, slot) for startd, slot in slots.named(unmatched) if _schedd_of(slot) in schedds]
    stranded = [
        held
        for held in _stranded(jobless, schedds, jobs, just_read, confirm, thresholds)
        if just_read.slot(held.slot) and just_read.jobs_on(held.schedd, held.slot.name)
    ]
    return Claims(
        duplicates=_duplicates(sharing),
        ghosts=_distinct(ghosts),
        stalled=_distinct(stalled),
        unadvertised=tuple(child for child in _unadvertised(startds, confirm) if just_read.ads_of(child.slot)),
        stranded=tuple(stranded),
        idle_under_job=frozenset(idle_under_job),
        doubtful=frozenset(doubtful.union([slot.name for _, slot in jobless])),
    )


def _doubtful(
    schedds: Mapping[str, Answered[Queue]], startds: Sequence[Startd], slots: "_Slots"
) -> tuple[dict[str, list[Job]], set[str]]:
    """The jobs, by schedd, and the slots that need a closer look.

    Nearly every job is alone on a busy slot that holds its claim. Those jobs and slots are left out.
    """
    if not schedds:
        return {}, set()
    of_top_slots = active_claims(slot for startd in startds for slot in startd.slots)
    jobless = set(unpack_hashes(b"".join([of_top_slots, *(startd.dynamic.claims for startd in startds)])))
    odd = {name: _without_a_slot(source.body.jobs, jobless) for name, source in schedds.items()}
    names = {job.slot for running in odd.values() for job in running}
    names.update(_holding(jobless, startds) if jobless else ())
    if not jobless.issuperset(unpack_hashes(active_claims(slot for _, slot in slots.named(names)))):
        # A slot of one of those names holds the claim of a job that was left out, so that job must be compared too.
        odd = {name: [job for job in source.body.jobs if job.slot in names] for name, source in schedds.items()}
    return odd, names


def _without_a_slot(jobs: Jobs, claims: set[int]) -> list[Job]:
    """The jobs whose claim is not among `claims`. Each of the others takes its claim out of that set."""
    odd = []
    for index, claim in enumerate(unpack_hashes(jobs.claims)):
        if claim in claims:
            claims.remove(claim)
        else:
            odd.append(index)
    unpacked = list(jobs) if odd else []
    return [unpacked[index] for index in odd]


def _holding(claims: Set[int], startds: Sequence[Startd]) -> Iterator[str]:
    """The names of the slots that hold those claims."""
    for startd in startds:
        dynamic = () if claims.isdisjoint(unpack_hashes(startd.dynamic.claims)) else startd.dynamic
        yield from [slot.name for slot in (*startd.slots, *dynamic) if hash((slot.name, slot.claim)) in claims]


def _unsettled_children(startds: Sequence[Startd]) -> Iterator[str]:
    """The dynamic slots that either have an ad or are listed by their parent, but not both."""
    for startd in startds:
        if startd.agrees_on_children:
            continue
        listed = {child for parent in startd.slots for child, _ in parent.children or ()}
        yield from listed.symmetric_difference([slot.name for slot in startd.dynamic])


def _schedd_of(slot: Slot) -> str:
    return slot.job.rpartition("#")[0]


def _stranded(
    jobless: Sequence[tuple[Startd, Slot]],
    schedds: Mapping[str, Answered[Queue]],
    jobs: Mapping[str, list[Job]],
    just_read: JustRead,
    confirm: Confirmations,
    thresholds: Thresholds,
) -> Iterator[Stranded]:
    """The slots that work for a job which its schedd does not run there.

    `jobs` are the doubtful jobs. They include those for which an old daemon names the partitionable slot.
    """
    claims = {(schedd, startd_name(job.slot), job.claim) for schedd in jobs for job in jobs[schedd]}
    # A dump may lack the claims' ids, and then a job is known by its number.
    by_number = {f"{schedd}#{job.cluster}.{job.proc}" for schedd in jobs for job in jobs[schedd] if not job.claim}
    parallel: dict[str, set[str]] = {}  # a parallel job names only its first node
    for startd, slot in jobless:
        schedd, _, number = slot.job.rpartition("#")
        source = schedds[schedd]
        if not source.body.complete or not slot.claim or startd.seen - slot.heard >= thresholds.ad_stale:
            continue
        if (schedd, startd.name, slot.claim) in claims or slot.job in by_number:
            continue
        if schedd not in parallel:
            parallel[schedd] = {str(job.cluster) for job in source.body.jobs if job.parallel}
        if number.partition(".")[0] not in parallel[schedd]:
            # The update that freed the slot may have been lost, so only a newer ad of it confirms this.
            # An ad that was carried over may have been sent at any time up to the collector's answer.
            heard = slot.heard if just_read.slot(slot) else startd.seen
            confirmed = confirm.see(("stranded", slot.name, slot.claim, slot.job), source.answered, heard)
            if confirmed or 0 < slot.busy_since < slot.heard - _SELDOM_BUSY_SECONDS:
                yield Stranded(startd.machine, schedd, slot, confirmed)


class _Slots:
    """Finds slots by name, and unpacks only the startds that are asked for."""

    def __init__(self, startds: Sequence[Startd]) -> None:
        self._startds = defaultdict(list)
        self._unpacked: dict[tuple[str, str], dict[str, Slot]] = {}
        for startd in startds:
            self._startds[startd.name].append(startd)

    def of(self, job: Job) -> tuple[Startd | None, Slot | None]:
        """Glideins, and the startds of other pools, may share a name. Then the address tells which is the job's."""
        startds = self._startds.get(startd_name(job.slot), [])
        if job.host and (job.flocked or len(startds) > 1 or any(startd.ephemeral for startd in startds)):
            startds = [startd for startd in startds if startd.address.startswith(f"<{job.host}:")]
        if not startds:
            return None, None
        return startds[0], self._slots_of(startds[0]).get(job.slot)

    def named(self, names: Set[str]) -> Iterator[tuple[Startd, Slot]]:
        for name in sorted(names):
            for startd in self._startds.get(startd_name(name), ()):
                if slot := self._slots_of(startd).get(name):
                    yield startd, slot

    def _slots_of(self, startd: Startd) -> dict[str, Slot]:
        if (key := (startd.name, startd.machine)) not in self._unpacked:
            self._unpacked[key] = {slot.name: slot for slot in (*startd.dynamic, *startd.slots)}
        return self._unpacked[key]


def _is_one_slot(job: Job) -> bool:
    """Whether the job names a dynamic slot. With no ad, any other name may be a partitionable slot's."""
    prefix, at, _ = job.slot.partition("@")
    return bool(at) and "_" in prefix and prefix.rpartition("_")[2].isdigit()


def _is_ghost(job: Job, startd: Startd, slot: Slot | None, thresholds: Thresholds) -> bool:
    """An ad that is newer than the job's run shows that its slot is gone, or holds another claim or none."""
    if not job.claim:
        return False
    if slot:
        taken = slot.claim != job.claim if slot.claim else slot.state not in ("Claimed", "Preempting")
        return taken and slot.heard > job.born + _ROUNDING_SECONDS
    return any(
        parent.children is not None
        and job.slot not in dict(parent.children)
        and parent.heard > max(job.born + _ROUNDING_SECONDS, startd.seen - thresholds.ad_stale)
        for parent in startd.slots
        if parent.name == parent_name(job.slot)
    )


def _is_stalled(job: Job, slot: Slot, at: float, thresholds: Thresholds) -> bool:
    """The shadow has long been running, and the slot has been waiting for it all that time."""
    waiting = slot.claim == job.claim and (slot.state, slot.activity) == ("Claimed", "Idle")
    if not waiting or job.executing or job.parallel or not job.born:
        return False
    return slot.since <= job.born + _ROUNDING_SECONDS and at - job.born >= thresholds.activation_stall


def _duplicates(sharing: Mapping[tuple[str, str], list[Claim]]) -> tuple[Duplicate, ...]:
    duplicates: dict[str, Duplicate] = {}
    for (slot, _), all_claims in sharing.items():
        claims = _distinct(all_claims)
        confirmed = sum(claim.confirmed for claim in claims) >= 2
        if len(claims) > (len(duplicates[slot].claims) if slot in duplicates else 1):
            duplicates[slot] = Duplicate(claims[0].machine, slot, claims, confirmed)
    return tuple(duplicates.values())


def _distinct(claims: Sequence[Claim]) -> tuple[Claim, ...]:
    """One schedd may be reached under two names, and the nodes of a parallel job count once."""
    distinct = {}
    for claim in claims:
        job = claim.job
        node = (claim.schedd,) if job.parallel else (job.proc, job.claim or claim.schedd)
        distinct[job.slot, job.cluster, *node] = claim
    return tuple(distinct.values())


def _unadvertised(startds: Sequence[Startd], confirm: Confirmations) -> Iterator[Mismatch]:
    """The dynamic slots that their parent lists and the collector lacks.

    Only a second ad of the parent confirms one, since the slot may have ended just after the first.
    """
    for startd in startds:
        if startd.agrees_on_children:
            continue
        advertised = {slot.name for slot in startd.dynamic}
        for parent in startd.slots:
            for child, since in parent.children or ():
                if child not in advertised:
                    identity = (child, startd.run, since)
                    yield Mismatch(startd.machine, child, confirm.see(("unadvertised", *identity), parent.heard))
