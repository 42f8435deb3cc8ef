"""Free CPUs that the waiting jobs cannot use: no memory or disk is left beside them, or they are too scattered."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.findings import Note
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import Leftover, Wait
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.idle_jobs import OldestJob, analysis_of
from htcondor_exporter.signals.shared.notes import Topic

LARGE_SHARE = Threshold(
    "leftover", 0.1, "Make a note when this share of the pool's CPUs is free but fits no waiting job"
)
LONG_WAIT = Threshold(
    "leftover_wait", minutes(60), "Make a note of left-over CPUs only once jobs have waited this long beside them"
)

LEFT_OVER = Topic(
    name="cpus_left_over",
    when="`leftover` of the CPUs are free on machines that have too little memory or disk left, and a job has waited"
    " `leftover_wait` for that memory or disk",
)
SCATTERED = Topic(
    name="wide_jobs_wait",
    when="`leftover` of the CPUs are free, but only a few on each machine, and a job that needs more has waited"
    " `leftover_wait`",
)

_TOPICS = {"memory": LEFT_OVER, "disk": LEFT_OVER, "cpus": SCATTERED}
_FEWEST_CPUS = 8  # in a small pool, the last CPU or two of each machine would be a large share


class LeftOverCpus(Facts, frozen=True):
    resource: str
    cpus: float
    pool_cpus: float
    machines: tuple[str, ...]
    jobs: int
    oldest: OldestJob

    def wording(self) -> Wording:
        free = f"{self.cpus:,.10g} of {count(self.pool_cpus, 'CPU')} are free"
        steps = [command("htcondor-exporter", "usage")]
        if self.resource == "cpus":
            headline = f"{free}, but too scattered for {count(self.jobs, 'waiting job')}"
            steps.append("Run condor_defrag, or let NEGOTIATOR_PRE_JOB_RANK fill one machine before the next.")
        else:
            headline = f"{free}, with too little {self.resource} left for {count(self.jobs, 'waiting job')}"
            steps.append(f"Ask the users whose jobs hold more than they use to lower request_{self.resource}.")
        evidence = [f"they are on {naming(self.machines, 'machine')}"]
        return self.oldest.added_to(Wording(headline, evidence=evidence, steps=steps))


def find(pool: Pool, config: Config) -> Iterator[Note]:
    present = {name: machine for name, machine in pool.machines.items() if machine.status == "present"}
    pool_cpus = sum(machine.advertised.cpus for machine in present.values())
    for resource, topic in _TOPICS.items():
        leftovers = [leftover for leftover in _leftovers(pool, resource) if leftover.machine in present]
        cpus, waits = sum(leftover.cpus for leftover in leftovers), _waits(pool, resource)
        if not waits or cpus < max(_FEWEST_CPUS, LARGE_SHARE(config) * pool_cpus):
            continue
        oldest = OldestJob.of(min(waits, key=lambda wait: wait.since), pool)
        if oldest.waited >= LONG_WAIT(config):
            machines = tuple(sorted({leftover.machine for leftover in leftovers}))
            jobs = sum(wait.jobs for wait in waits)
            yield topic(LeftOverCpus(resource, cpus, pool_cpus, machines, jobs, oldest), machines=machines)


def _leftovers(pool: Pool, resource: str) -> list[Leftover]:
    return [leftover for leftover in analysis_of(pool).leftovers if leftover.resource == resource]


def _waits(pool: Pool, resource: str) -> list[Wait]:
    """The jobs that find free CPUs, and too little of that resource beside them."""
    waits = analysis_of(pool).waits
    return [wait for wait in waits if wait.shortage and wait.shortage.resource == resource and wait.shortage.free_cpus]
