"""Which clause is to blame when no slot would take a job, even if it were empty."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.ads import readable
from htcondor_exporter.matching.closure import Closure
from htcondor_exporter.matching.consumption import reads_a_policy
from htcondor_exporter.matching.lost_abilities import offline_universe
from htcondor_exporter.matching.resources import BYTES, amount_of, requested, size_of
from htcondor_exporter.matching.slots import Check, PoolSlots
from htcondor_exporter.matching.table import in_all, in_any, rows_in, set_of
from htcondor_exporter.matching.texts import Texts, is_literal, reach, shortened
from htcondor_exporter.matching.why_idle import INCOMPLETE, WhyIdle

_OF_PEOPLE = re.compile(r"\w*(owner|user)|accountinggroup|x509\w+|\w*token\w*|iwd|cmd")
_IN_EVERY_SLOT = frozenset(("arch", "opsys", "cpus", "memory", "disk", "filesystemdomain"))
_OF_GLIDEINS = re.compile(r"glidein|^desired_?sites$")
_WAIT_FOR_GLIDEINS = "Wait for a glidein that fits it. If none comes, ask an administrator whether any can."
_MOST_VALUES, _SAMPLE = 3, 200


def blame(job: Texts, checks: list[Check], slots: PoolSlots) -> WhyIdle:
    """If some slots meet the job's requirements, those slots' clauses are to blame. Otherwise the job's own are."""
    if not slots.all:
        return WhyIdle("no_machine", "The pool has no machine now.", "Wait for machines to join the pool.")
    job_wishes = wishes(checks, slots)
    if wanted := _passing(job_wishes, slots):
        if wanted & ~slots.away:
            return _refused(job, checks, wanted & ~slots.away, slots)
        return WhyIdle("no_machine", "The only machines that fit are asleep or silent.", "Wait for them to return.")
    if offline := offline_universe(job_wishes, slots):
        return offline
    guilty = _conflicting(job_wishes, slots)
    sized = next((check for check in guilty if _too_large(check, job, slots, slots.all)), None)
    if len(guilty) == 1:
        return _passed_by_no_slot(guilty[0], job, slots)
    named = " and ".join(f"`{shortened(check.clause)}`" for check in guilty)
    why = f"No machine passes {named} at once, though each is true somewhere."
    others = _passing([check for check in guilty if check is not sized], slots)
    if sized and (size := _too_large(sized, job, slots, others)):
        why += f" Of those that pass the rest, {size}."
    return WhyIdle("no_machine", why, "Drop or loosen one of them.")


def wishes(checks: list[Check], slots: PoolSlots) -> list[Check]:
    """The clauses that a slot must pass to suit the job.

    A slot that has none of a resource, such as disk, passes the clauses that read it: that lack is not the job's fault.
    """
    return [check._replace(empty=check.empty | _excused(check, slots)) for check in checks if check.side != "slot"]


def values_in(clause: str, ad: Texts, *, as_target: bool) -> str:
    """The values that a clause reads in this ad, in words such as `Project is undefined`."""
    own, other = reach(clause, {} if as_target else ad)
    names = {name: found for name, found in other.items() if found.scope or name in ad} if as_target else own
    shown = (name for name in names if readable([name]) and not _OF_PEOPLE.fullmatch(name))
    values = ((names[name].spelling, ad.get(name, "undefined")) for name in shown)
    return shortened(", ".join(f"{name} is {text}" for name, text in values if is_literal(text)))


def describe_for_slot(check: Check, job: Texts, slot: Texts) -> str:
    """A clause that is false between the two, with the values that it reads in the slot."""
    if check.side == "job":
        asked = " ".join(f"TARGET.{found.spelling}" for found in reach(check.clause, job)[1].values())
        values = values_in(asked, slot, as_target=True)
    else:
        values = values_in(check.clause, slot, as_target=False)
    return f"{shortened(check.clause)} is false" + (f": its {values}" if values else "")


def _conflicting(job_wishes: list[Check], slots: PoolSlots) -> list[Check]:
    """Clauses that no slot passes together, although some slot would if any one of them were dropped."""
    for few in itertools.chain(*(itertools.combinations(job_wishes, size) for size in (1, 2))):
        if not _passing(few, slots):
            return list(few)
    guilty = job_wishes
    for spared in job_wishes:
        if not _passing(others := [check for check in guilty if check is not spared], slots):
            guilty = others
    return guilty


def _passing(checks: Iterable[Check], slots: PoolSlots) -> int:
    return in_all([check.empty for check in checks], slots.all)


def _excused(check: Check, slots: PoolSlots) -> int:
    return in_any([rows for name, rows in slots.lacking.items() if name in check.inputs.of_slot])


def _passed_by_no_slot(check: Check, job: Texts, slots: PoolSlots) -> WhyIdle:
    resource, _, other = slots.table.sides(check.clause, job, of_slot=check.side != "job") or ("", "", "")
    if size := _too_large(check, job, slots, slots.all):
        return WhyIdle("no_machine", f"No machine is large enough: {size}.", f"Lower request_{resource}.")
    if reads_a_policy(check.inputs) and other.lower().rpartition(".")[2] == f"request{resource}":
        why = f"The machines' consumption policy changes its request, which then fails `{shortened(check.clause)}`."
        return WhyIdle("refused_by_machines", why, "Ask an administrator what the policy makes of that request.")
    why = f"No machine in the pool now passes `{shortened(check.clause)}`"
    if asked := values_in(check.clause, job, as_target=check.side != "job"):
        why += f", where the job's {asked}"
    if "availablegpus" in check.inputs.of_slot:
        wish = shortened(job.get("requiregpus", "its wishes"))
        return WhyIdle("no_machine", f"{why}: none has that many GPUs with `{wish}`.", "Ask for fewer or other GPUs.")
    spellings = {name: found.spelling for name, found in reach(check.clause, job)[1].items()}
    awaits_glideins = slots.come_and_go or any(map(_OF_GLIDEINS.search, (*job, *check.inputs.of_slot)))
    for name in sorted(check.inputs.of_slot & spellings.keys()):
        offered = Counter(slot[name] for slot in slots.emptied if name in slot)
        if not offered and name in _IN_EVERY_SLOT:
            return INCOMPLETE
        if not offered:
            advice = f"Check the spelling of {spellings[name]}, or ask for something that the pool has."
            advice = _WAIT_FOR_GLIDEINS if awaits_glideins else advice
            return WhyIdle("no_machine", f"{why}. No machine has the attribute {spellings[name]}.", advice)
        if len(spellings) == 1 and name not in ("machine", "name"):
            commonest = ", ".join(text for text, _ in offered.most_common(_MOST_VALUES))
            why += f". Machines have {spellings[name]} = {shortened(commonest)}"
    advice = _WAIT_FOR_GLIDEINS if awaits_glideins else "Change that clause of the job's requirements."
    return WhyIdle("no_machine", f"{why}.", advice)


def _too_large(check: Check, job: Texts, slots: PoolSlots, among: int) -> str:
    """Words such as "the largest has 256 GB of memory; the job asks for 2 TB". Empty if size is not the trouble."""
    sides = slots.table.sides(check.clause, job, of_slot=check.side != "job")
    if not sides or sides[1] != ">=" or f"request{sides[0]}" not in check.inputs.of_job:
        return ""
    name = sides[0]
    largest, asked = slots.table.numbers(name).largest(among), requested(job, name, slots.now)
    if not isinstance(largest, float) or asked <= largest:
        return ""
    if name in BYTES:
        have, want = size_of(largest * BYTES[name]), size_of(asked * BYTES[name])
        if have == want:
            have, want = (f"{size * BYTES[name] / 2**20:,.10g} MB" for size in (largest, asked))
        return f"the largest has {have} of {name}; the job asks for {want}"
    return f"the largest has {amount_of(name, largest)}; the job asks for {asked:g}"


def _refused(job: Texts, checks: list[Check], wanted: int, slots: PoolSlots) -> WhyIdle:
    """Why the `wanted` slots, which suit the job, refuse it.

    Faulty slots are named first, since mending them would let the job run, whatever the other machines do.
    """
    closed = (wanted & slots.out_of_order) or (wanted & slots.draining)
    open_slots = wanted & ~set_of(slots.closures)
    if closed or not open_slots:
        rows = itertools.islice(rows_in(closed or wanted), _SAMPLE)
        [(closure, _)] = Counter(slots.closures[row] for row in rows).most_common(1)
        refused = _refused_by_closed(closure, are_all_closed=closed in (0, wanted))
        return _with_jobs_own_clause(refused, checks, slots) if closure.kind == "undefined" else refused
    slot_clauses = (check for check in checks if check.side == "slot")
    worst = max(slot_clauses, key=lambda check: (wanted & ~check.empty).bit_count(), default=None)
    if worst is None or not wanted & ~worst.empty:
        return WhyIdle("unknown", "The machines that fit refuse it, and their ads do not say why.")
    values = values_in(worst.clause, job, as_target=True)
    why = f"The machines that fit refuse this job by `{shortened(worst.clause)}`" + (
        f": its {values}." if values else "."
    )
    advice = "Give the job what that clause asks for, or wait until it is true."
    if slots.come_and_go or any(map(_OF_GLIDEINS.search, worst.inputs.of_slot)):
        advice = "Give the job what that clause asks for, or wait for a glidein that accepts it."
    return _with_jobs_own_clause(WhyIdle("refused_by_machines", why, advice), checks, slots)


def _with_jobs_own_clause(refused: WhyIdle, checks: list[Check], slots: PoolSlots) -> WhyIdle:
    """If other machines would accept the job, adds the clause of the job that excludes the most of their slots."""
    accepting = _passing((check for check in checks if check.side != "job"), slots) & ~slots.away & ~slots.draining
    own = (check for check in checks if check.side == "job")
    worst = max(own, key=lambda check: (accepting & ~check.empty).bit_count(), default=None)
    if worst is None or not (excluded := accepting & ~worst.empty):
        return refused
    machines = count(slots.machine_count(excluded), "machine")
    which = f"the {machines}" if excluded == accepting else machines
    why = f"{refused.why} The job's own clause `{shortened(worst.clause)}` excludes {which} that would accept it."
    return refused._replace(why=why, advice=f"{refused.advice} Or loosen the job's own clause.")


def _refused_by_closed(closure: Closure, are_all_closed: bool) -> WhyIdle:
    match closure.kind:
        case "draining":
            why, advice = "The machines that would take it are draining.", "Wait for the drain."
        case "shutting_down":
            why, advice = "The machines that fit are shutting down.", "Wait for them to return."
        case "out_of_service":
            why, advice = "The machines that fit are out of service.", "Wait for them to return."
        case "policy":
            why = f"The machines that fit take no jobs now, by the site's policy: {closure.sentence}."
            advice = "Wait until the policy lets jobs in."
        case "undefined":
            why = f"The machines that fit refuse it: {closure.sentence}."
            advice = "If jobs are meant to set that attribute, set it. Otherwise an administrator must mend START."
        case _:
            why = f"{'The machines' if are_all_closed else 'Machines'} that fit refuse every job: {closure.sentence}."
            advice = "An administrator must mend those machines."
    return WhyIdle("refused_by_machines", why, advice, closure.is_fault)
