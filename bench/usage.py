"""The scenario for the `usage` command."""

import json
import resource
import subprocess

from bench import meters
from bench.busy_pool import BusyPool
from bench.figures import Figure
from tests.live.process import Process, new_folder
from tests.live.services import EXPORTER

_ROUNDS = 2
# What a shadow adds to a running job's ad. MemoryUsage is an expression there too.
_USE = {
    "CpusProvisioned": 1,
    "MemoryProvisioned": 4096,
    "RequestMemory": 4096,
    "CpusUsage": 0.97,
    "RemoteUserCpu": 3400.0,
    "RemoteSysCpu": 12.0,
    "ResidentSetSize": 1_000_000,
    "MemoryUsage": "((ResidentSetSize + 1023) / 1024)",
}


def usage(release, size):
    """The `usage` command on a full pool beside condor_status and condor_q, and then with jobs waiting too."""
    busy = BusyPool(release, size.machines, idle_jobs=0, running_with=_USE)
    yield from _figures(busy.pool, size, most_times_the_baseline=2)
    busy.queue_idle_jobs(2 * size.slots)
    for figure in _figures(busy.pool, size, most_times_the_baseline=None):
        yield figure._replace(name=f"with idle jobs: {figure.name}")


def _figures(pool, size, most_times_the_baseline):
    folder = new_folder("usage")
    command = [EXPORTER, "usage", "--pool", pool.hosts, "--state.dir", folder, "--format", "json"]
    printed, baselines, costs = [], [], []

    def run():
        printed.append(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    for _ in range(_ROUNDS):
        baselines.append(meters.baseline_cost(pool))
        costs.append(meters.cost_of(run, pool, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])))
    baseline, cost, answer = meters.mean(baselines), meters.mean(costs), json.loads(printed[-1])
    jobs_here = sum(machine.children for machine in size.machines)  # the rest run in another pool
    yield Figure("CPUs in the modes", round(sum(mode["cpus"] for mode in answer["modes"].values())), exactly=size.slots)
    yield Figure("jobs with a holder", sum(holder["jobs"] for holder in answer["holders"]), exactly=jobs_here)
    advised = sum(advice["jobs"] for advice in answer["advice"] if advice["resource"] == "memory")
    transferring = answer["modes"]["transferring"]["cpus"]  # each job has one CPU
    yield Figure("jobs advised on memory, or transferring", advised + transferring, exactly=jobs_here)
    yield Figure("baseline: wall time", baseline.wall, "s")
    yield Figure("usage: wall time", cost.wall, "s")
    yield Figure("usage: the collector's CPU", cost.collector, "s")
    yield Figure("usage: the schedds' CPU", cost.schedds, "s")
    yield Figure("usage / baseline: wall time", cost.wall / baseline.wall, at_most=most_times_the_baseline)
    program = Process(folder, command).start()
    yield Figure("peak memory", meters.peak_megabytes(program, program.wait), "MB", at_most=500)
