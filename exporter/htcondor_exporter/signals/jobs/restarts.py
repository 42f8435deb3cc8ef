"""Runs that are thrown away: the CPU time that they waste, and the machine or schedd that keeps doing it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Subject
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Waste
from htcondor_exporter.model.wording import Wording, counted
from htcondor_exporter.signals.jobs.shadows import losing_shadows
from htcondor_exporter.signals.machines.outages import FLAPPING_WINDOW
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.runs import recent_runs
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

WASTED = Metric(
    "wasted_cpu_seconds_total", "Job time thrown away by evictions, disconnects and crashes.", ("schedd", "reason")
)
ON_MACHINE = Metric(
    "machine_recent_wasted_cpu_seconds", "Such time since a job last ended well there; only from two rounds.", MACHINE
)

ROUNDS = Threshold("job_restarts", 5, "Times in a row that jobs are thrown back, within flapping_window, that warn")

RESTARTING = Alert(
    name="HTCondorJobsRestarting",
    summary="HTCondor jobs are thrown back again and again.",
    tile="Jobs restarting",
    when="A machine or a schedd throws its running jobs back `job_restarts` times in a row within `flapping_window`",
    rank=53,
    subject=(*MACHINE, "schedd"),
    rests_on=(SCHEDD, HISTORY),
)

_WORDS: dict[Waste, tuple[str, str]] = {  # what each means, and its cure
    "evicted": ("evicted", "Read StartLog on the machine for what evicts them: PREEMPT, WANT_VACATE or a command."),
    "startd_stopped": (
        "ended by a drain or a shutdown",
        "Read MasterLog and StartLog on the machine for who asks that.",
    ),
    "disconnected": (
        "cut off",
        "Check the network between the schedd and the machine, and any firewall's idle timeout.",
    ),
    "crashed": ("ended by an error in the shadow or the starter", "Read ShadowLog, and StarterLog on the machine."),
}
_SEVERAL = 3  # machines, from which they are no longer each to blame
_ROUNDING_SECONDS = 1


class Setback(NamedTuple):
    began: Moment
    ended: Moment
    schedd: str
    job: tuple[int, int]
    attempt: int
    machine: str
    reason: Waste
    cpu_seconds: float
    owner: int


class Wastage(msgspec.Struct, frozen=True):
    setbacks: tuple[Setback, ...] = ()
    ended_well: dict[str, Moment] = {}  # when a job last did, on each machine that has a setback
    totals: dict[str, dict[Waste, float]] = {}  # CPU seconds by schedd


def _step(before: Wastage, pool: Pool, config: Config) -> Wastage:
    known = {(each.schedd, each.job, each.attempt) for each in before.setbacks}
    new = [each for each in _setbacks(pool) if (each.schedd, each.job, each.attempt) not in known]
    schedds = pool.sources_of(SCHEDD) or before.totals
    totals = {name: dict(before.totals.get(name, {})) for name in schedds}
    for each in new:
        totals[each.schedd][each.reason] = totals[each.schedd].get(each.reason, 0) + each.cpu_seconds
    oldest = pool.now - max(FLAPPING_WINDOW(config), config.thresholds.recent_window)
    setbacks = tuple(each for each in (*before.setbacks, *new) if each.ended > oldest)
    ended_well = {each.machine: before.ended_well.get(each.machine, 0.0) for each in setbacks}
    for _, run in recent_runs(pool) if setbacks else ():
        if run.outcome == "finished" and (machine := pool.machine_of(run.slot)) in ended_well:
            ended_well[machine] = max(run.ended, ended_well[machine])
    return Wastage(setbacks, ended_well, totals)


def _setbacks(pool: Pool) -> Iterator[Setback]:
    """A shadow that is killed leaves no record. The next one tells, when it finds the slot still busy."""
    dying = losing_shadows(pool)
    for schedd, run in recent_runs(pool):
        if run.waste or (run.ran_before and schedd in dying):
            ended, seconds = (run.ended, run.seconds) if run.waste else (run.ended - run.seconds, run.ran_before)
            yield Setback(
                *(ended - seconds, ended, schedd, (run.cluster, run.proc), run.attempt - (not run.waste)),
                *(pool.machine_of(run.slot), run.waste or "shadow_died", seconds * run.cpus, run.owner),
            )


WASTAGE = Remembered("wastage", Wastage, _step)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for schedd, totals in WASTAGE(pool).totals.items():
        yield from (WASTED(round(totals.get(reason, 0), 3), schedd, reason) for reason in get_args(Waste))
    for machine, own in _by_machine(_telling(pool)).items():
        if _rounds(own) > 1:
            yield ON_MACHINE(round(sum(each.cpu_seconds for each in own)), machine, pool.group_of(machine))


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    telling, lately = _telling(pool), pool.now - config.thresholds.recent_window
    blamed = set[Setback]()
    for schedd in sorted({each.schedd for each in telling}):
        own = _looping([each for each in telling if each.schedd == schedd], ROUNDS(config))
        if len(machines := _by_machine(own)) >= _SEVERAL:
            blamed.update(each for each in telling if each.schedd == schedd and each.reason in {s.reason for s in own})
            # One user's jobs that every machine evicts, as for their memory, are that user's to mend.
            is_of_one_user = len({each.owner for each in own}) == 1 and {each.reason for each in own} == {"evicted"}
            if max(each.ended for each in own) > lately and not is_of_one_user:
                where = f"of {schedd} were thrown back, on {count(len(machines), 'machine')}"
                yield _finding(own, where, {"schedd": schedd})
    suspects = _by_machine(each for each in telling if each not in blamed)
    suspects = {name: own for name, own in suspects.items() if _rounds(own) >= ROUNDS(config)}
    for machine in sorted(suspects.keys() - _holding_on(pool, suspects)):
        is_ours = machine in pool.machines and not config.group(pool.group_of(machine)).optional
        if is_ours and max(each.ended for each in suspects[machine]) > lately:
            yield _finding(suspects[machine], f"were thrown back by {machine}", on(pool, machine))


def _telling(pool: Pool) -> list[Setback]:
    """Preemption is ordinary, and so is any setback on a machine where a job has since ended well."""
    wastage = WASTAGE(pool)
    return [s for s in wastage.setbacks if s.reason in _WORDS and s.ended > wastage.ended_well[s.machine]]


def _looping(setbacks: Sequence[Setback], rounds: int) -> list[Setback]:
    times = Counter(each.job for each in setbacks)
    return [each for each in setbacks if times[each.job] >= rounds]


def _by_machine(setbacks: Iterable[Setback]) -> dict[str, list[Setback]]:
    machines = defaultdict(list)
    for each in setbacks:
        machines[each.machine].append(each)
    return machines


def _rounds(setbacks: Sequence[Setback]) -> int:
    """All the jobs that are thrown back at once, as by a desktop's owner, count as one round."""
    rounds, last = 0, 0.0
    for each in sorted(setbacks, key=lambda each: each.ended):
        if each.began >= last - _ROUNDING_SECONDS and each.ended > last:
            rounds, last = rounds + 1, each.ended
    return rounds


def _holding_on(pool: Pool, suspects: dict[str, list[Setback]]) -> set[str]:
    """Machines with a job that has run far longer than any that they threw back: they are cured, or choosy."""
    patience = {name: 2 * max(each.ended - each.began for each in own) + 60 for name, own in suspects.items()}
    jobs = (job for queue in pool.answers(SCHEDD).values() for job in queue.jobs) if suspects else ()
    ages = ((pool.machine_of(job.slot), pool.now - job.born) for job in jobs if job.executing and job.born)
    return {machine for machine, age in ages if age > patience.get(machine, age)}


def _finding(setbacks: Sequence[Setback], where: str, subject: Subject) -> Finding:
    [(reason, _)] = Counter(each.reason for each in setbacks).most_common(1)
    meaning, cure = _WORDS[reason]
    worst = max(setbacks, key=lambda each: each.attempt)
    span = humanize(max(each.ended for each in setbacks) - min(each.began for each in setbacks))
    return RESTARTING(
        len(setbacks),
        Wording(
            f"{counted(len(setbacks), 'run')} {where}",
            evidence=[
                f"that was within {span}, and threw away {humanize(sum(s.cpu_seconds for s in setbacks))} of CPU time",
                "the job {}.{} of {} has been started {:,} times".format(*worst.job, worst.schedd, worst.attempt),
            ],
            key_evidence=[f"mostly, they were {meaning} ({reason})"],
            steps=[cure],
        ),
        shown_by=sorted({each.schedd for each in setbacks}),
        **subject,
    )
