"""A fully loaded pool in which jobs end and start between polls."""

import itertools
import math
import time

from bench import stage
from bench.ads import Machine, Samples
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.sources.schedd import HistoryQuestion

SCHEDDS = 5
_TURNOVER = 50  # one job in this many ends before each poll
_UPDATES = 5  # one machine in this many sends its ads again before each poll


class BusyPool:
    """A job runs on every dynamic slot, and there are as many jobs as slots.

    A partitionable slot runs no job, so for each of those one more job runs on a machine of another pool.
    """

    def __init__(self, release, machines, idle_jobs, thin=False, running_with=None):
        """`running_with` holds further attributes for the jobs that run at first."""
        self.samples = Samples.take(release).thin() if thin else Samples.take(release)
        self.pool, self.machines = stage.empty_pool(release), machines
        elsewhere = [Machine(len(machines) + machine.number, children=1) for machine in machines]
        places = [(machine, number) for machine in machines + elsewhere for number in range(1, machine.children + 1)]
        self._began = int(time.time()) - 3600
        self._turns = itertools.count()
        self._renewed = {}  # by slot: the claim's number and the start time of its new job
        self._places = {}  # by schedd: the machine and dynamic slot number of each of its jobs
        for number in range(SCHEDDS):
            schedd = self.pool.add_schedd()
            self._places[schedd] = places[number::SCHEDDS]
            claims = [
                (machine.slot(f"1_{child}"), self.samples.claim(machine, child))
                for machine, child in self._places[schedd]
            ]
            stage.run_jobs(schedd, claims, self._began, running_with)
            stage.await_ad(schedd.pool, schedd, len(claims))
            self._write_epochs(schedd, [((9999, 0), "slot1@elsewhere.pool.test")])
        if idle_jobs:
            self.queue_idle_jobs(idle_jobs)
        self._advertise(machines)

    def queue_idle_jobs(self, jobs):
        kinds = math.gcd(jobs // SCHEDDS, jobs // 100 // SCHEDDS or 1)
        for number, schedd in enumerate(self._places):
            stage.queue_idle_jobs(schedd, jobs // SCHEDDS, kinds, number * kinds)

    @property
    def long_transfers(self):
        """How many jobs have been sending their output for an hour. They are among the last to end."""
        return sum(stage.is_transferring(proc) for places in self._places.values() for proc in range(len(places)))

    def live_a_minute(self):
        """Do at once what a minute would: replace some jobs with new ones, and send some machines' ads again."""
        turn, now, touched = next(self._turns), int(time.time()), {}
        for schedd, places in self._places.items():
            ended = [(proc, *place) for proc, place in enumerate(places) if proc % _TURNOVER == turn]
            chosen = f"ClusterId == 1 && ProcId % {_TURNOVER} == {turn}"
            schedd.run("condor_qedit", "-constraint", chosen, "JobStatus", 1)
            schedd.run("condor_rm", "-constraint", chosen)
            self._write_epochs(schedd, [((1, proc), machine.slot(f"1_{child}")) for proc, machine, child in ended])
            claims = [
                (machine.slot(f"1_{child}"), self.samples.claim(machine, 100 + child)) for _, machine, child in ended
            ]
            stage.run_jobs(schedd, claims, now)
            for _, machine, number in ended:
                self._renewed[machine.slot(f"1_{number}")] = 100 + number, now
                touched.setdefault(machine, []).append(number)
        ours = {machine: numbers for machine, numbers in touched.items() if machine.number < len(self.machines)}
        stage.advertise(self.pool, (ad for machine, numbers in ours.items() for ad in self._ads(machine, numbers)))
        # These minutes take only seconds. Date the new jobs back, or they would still look new when sent again.
        self._renewed = {name: (claim, min(began, now - 600)) for name, (claim, began) in self._renewed.items()}
        due = [machine for machine in self.machines if machine.number % _UPDATES == turn % _UPDATES]
        self._advertise([machine for machine in due if machine not in ours])
        due_with_new_jobs = [machine for machine in ours if machine.number % _UPDATES == turn % _UPDATES]
        for machine in due_with_new_jobs:
            for child in ours[machine]:
                self._renewed[machine.slot(f"1_{child}")] = 100 + child, now
        self._advertise(due_with_new_jobs)

    def _ads(self, machine, chosen=None):
        return self.samples.partitionable_ads(machine, renewed=self._renewed, only=chosen)

    def _advertise(self, machines):
        stage.advertise_machines(self.pool, self.samples, machines, self._ads)

    def _write_epochs(self, schedd, runs):
        """Append a record for each run. Only the last gets the newest time, as if they had ended over a minute."""
        stamps = [int(time.time()) - 2] * (len(runs) - 1) + [int(time.time())]
        with (schedd.folder / "spool/epoch").open("a") as epochs:
            for (job, slot), ended in zip(runs, stamps, strict=False):
                epochs.write(self.samples.epoch_record(job, slot, self._began, ended))

    def read_history(self, since):
        """Read the epoch history as a poll does, so that the schedds' CPU time for it can be measured alone."""
        for ad in self.pool.ads("schedd", "Name", "MyAddress", "CondorVersion"):
            location = ScheddLocation(ad["Name"], ad["MyAddress"], ad["CondorVersion"])
            HistoryQuestion(
                name="", deadline=math.inf, location=location, since=since, offset=0, newest=since + 1
            ).ask()
