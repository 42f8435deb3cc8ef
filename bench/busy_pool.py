"""A full pool that goes on living between polls."""

import itertools
import math
import time

from bench import stage
from bench.ads import Machine, Samples
from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.sources.schedd import HistoryQuestion

SCHEDDS = 5
_TURNOVER, _UPDATES = 50, 5  # one job in 50 ends before each poll, and one machine in 5 sends its ads again


class BusyPool:
    """A job runs on every dynamic slot. Partitionable slots run none, so one job a machine runs in another pool."""

    def __init__(self, release, machines, idle_jobs, thin=False):
        self.samples = Samples.take(release).thin() if thin else Samples.take(release)
        self.pool, self.machines = stage.empty_pool(release), machines
        elsewhere = [Machine(len(machines) + machine.number, children=1) for machine in machines]
        places = [(machine, number) for machine in machines + elsewhere for number in range(1, machine.children + 1)]
        self._began, self._turns, self._renewed = int(time.time()) - 3600, itertools.count(), {}
        self._places = {}
        for number in range(SCHEDDS):
            schedd = self.pool.add_schedd()
            self._places[schedd] = own = places[number::SCHEDDS]
            stage.run_jobs(schedd, [(m.slot(f"1_{n}"), self.samples.claim(m, n)) for m, n in own], self._began)
            if idle_jobs:
                kinds = math.gcd(idle_jobs // SCHEDDS, idle_jobs // 100 // SCHEDDS or 1)
                stage.queue_idle_jobs(schedd, idle_jobs // SCHEDDS, kinds, number * kinds)
            stage.await_ad(schedd.pool, schedd, len(own))
            self._write_epochs(schedd, [((9999, 0), "slot1@elsewhere.pool.test")])
        self._advertise(machines)

    def live_a_minute(self):
        turn, now, touched = next(self._turns), int(time.time()), {}
        for schedd, places in self._places.items():
            ended = [(proc, *place) for proc, place in enumerate(places) if proc % _TURNOVER == turn]
            chosen = f"ClusterId == 1 && ProcId % {_TURNOVER} == {turn}"
            schedd.run("condor_qedit", "-constraint", chosen, "JobStatus", 1)
            schedd.run("condor_rm", "-constraint", chosen)
            self._write_epochs(schedd, [((1, proc), m.slot(f"1_{n}")) for proc, m, n in ended])
            stage.run_jobs(schedd, [(m.slot(f"1_{n}"), self.samples.claim(m, 100 + n)) for _, m, n in ended], now)
            for _, machine, number in ended:
                self._renewed[machine.slot(f"1_{number}")] = 100 + number, now
                touched.setdefault(machine, []).append(number)
        ours = {machine: numbers for machine, numbers in touched.items() if machine.number < len(self.machines)}
        stage.advertise(self.pool, (ad for machine, numbers in ours.items() for ad in self._ads(machine, numbers)))
        # The benchmark's minutes are short, so what was new in one is dated back before it is sent again.
        self._renewed = {name: (claim, min(began, now - 600)) for name, (claim, began) in self._renewed.items()}
        self._advertise([m for m in self.machines if m.number % _UPDATES == turn % _UPDATES and m not in ours])
        both = [m for m in ours if m.number % _UPDATES == turn % _UPDATES]
        self._renewed |= {m.slot(f"1_{n}"): (100 + n, now) for m in both for n in ours[m]}
        self._advertise(both)

    def _ads(self, machine, chosen=None):
        return self.samples.partitionable_ads(machine, renewed=self._renewed, only=chosen)

    def _advertise(self, machines):
        stage.advertise(self.pool, map(self.samples.master_ad, machines), "UPDATE_MASTER_AD")
        stage.advertise(self.pool, itertools.chain.from_iterable(map(self._ads, machines)))

    def _write_epochs(self, schedd, runs):
        """Few share the newest stamp, as when they are spread over a minute."""
        stamps = [int(time.time()) - 2] * (len(runs) - 1) + [int(time.time())]
        with (schedd.folder / "spool/epoch").open("a") as epochs:
            for (job, slot), ended in zip(runs, stamps, strict=False):
                epochs.write(self.samples.epoch_record(job, slot, self._began, ended))

    def read_history(self, since):
        """As a poll does. The schedds' CPU for this is then known, and can be told from the rest."""
        for ad in self.pool.ads("schedd", "Name", "MyAddress", "CondorVersion"):
            location = ScheddLocation(ad["Name"], ad["MyAddress"], ad["CondorVersion"])
            HistoryQuestion(
                name="", deadline=math.inf, location=location, since=since, offset=0, newest=since + 1
            ).ask()
